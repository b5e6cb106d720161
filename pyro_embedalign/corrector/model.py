"""A trained corrector: the one that the package ships, or one that has learned further. It needs no torch."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from pyro_embedalign.corrector.graph import Graph, Graphs, compound_parts
from pyro_embedalign.corrector.network import NumpyOps, logits
from pyro_embedalign.counts.model import LinkCounts, Text
from pyro_embedalign.links.probabilities import LinkProbabilities

SHIPPED = Path(__file__).with_name("weights.safetensors")  # made by benchmarks/corrector.py
# The counts take a compound's second part for a word with no link, and the network believes them. So it has a floor.
_PART = np.float32(0.75)
_SUREST = 9.0  # a logit. Only a link that the user gives scores 1.

Scorer = Callable[[np.ndarray, LinkProbabilities], np.ndarray]  # from a batch to its scores, [batch, m, n]


@dataclass(frozen=True)
class Corrector:
    """frequent: the words of each language that have a vector. pairs: how many known pairs it has learned from."""

    weights: Mapping[str, np.ndarray]
    frequent: Sequence[Sequence[str]] = ((), ())
    pairs: int = 0

    def graphs(self, text: Text, counts: LinkCounts) -> Graphs:
        return Graphs(text, counts, self.frequent, is_wide=self.pairs > 0)

    def scorer(self, text: Text, counts: LinkCounts) -> Scorer:
        graphs = self.graphs(text, counts)

        def scores(pairs: np.ndarray, probabilities: LinkProbabilities) -> np.ndarray:
            graph, cells = graphs(pairs, probabilities)
            found = np.zeros_like(probabilities.scores)
            found[cells] = (
                self.scores(graph) if self.pairs else np.maximum(self.scores(graph), _PART * compound_parts(graph))
            )
            return found

        return scores

    def scores(self, graph: Graph) -> np.ndarray:
        """[links]: the probability that each candidate is right."""
        return 1 / (1 + np.exp(-logits(self.weights, graph, NumpyOps).clip(-30, _SUREST)))

    def to_arrays(self) -> dict[str, np.ndarray]:
        words = np.frombuffer(json.dumps(self.frequent).encode(), np.uint8)
        weights = {f"weights.{name}": array for name, array in self.weights.items()}
        return weights | {"words": words, "pairs": np.array([self.pairs])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Corrector":
        weights = {name.removeprefix("weights."): arrays[name] for name in arrays if name.startswith("weights.")}
        return cls(weights, json.loads(arrays["words"].tobytes()), int(arrays["pairs"][0]))


@cache
def shipped() -> Corrector:
    return Corrector.from_arrays(load_file(SHIPPED))
