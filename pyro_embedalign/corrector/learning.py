"""Training a corrector with torch, and finding by cross-validation what that is worth."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pyro_embedalign.corrector.graph import Cells, Graph
from pyro_embedalign.corrector.model import Corrector
from pyro_embedalign.corrector.network import NumpyOps, logits
from pyro_embedalign.corrector.settings import ConvCorrector
from pyro_embedalign.links.files import Gold, Link
from pyro_embedalign.links.scores import score

_BATCH = 8  # pairs
_FEWEST_STEPS = 200
_LEARNING_RATE, _WORD_RATE, _WEIGHT_DECAY = 1e-3, 10.0, 0.05  # a word's vector learns that many times as fast
_WORD_DROPOUT = 0.2
_POSSIBLE = -4.0  # a candidate with a lower logit is never a link, and is left out of the scaling


class Example(NamedTuple):
    """One pair. targets: [links], the probability that each of the `candidates` is right. weights: [links]."""

    graph: Graph
    candidates: list[Link]
    targets: np.ndarray
    weights: np.ndarray
    style: int = 0  # of the gold links. 0 is that of a new text.

    @classmethod
    def of_gold(cls, graph: Graph, cells: Cells, gold: Gold) -> "Example":
        """A link that is only possible is neither right nor wrong."""
        links = _links(cells)
        targets = np.array([link in gold.sure for link in links], np.float32)
        is_wrong = np.array([link not in gold.possible for link in links], np.float32)
        return cls(graph, links, targets, np.maximum(targets, is_wrong))

    @classmethod
    def of_scores(cls, graph: Graph, cells: Cells, scores: Mapping[Link, float]) -> "Example":
        """The `scores` are a better aligner's."""
        links = _links(cells)
        targets = np.array([scores.get(link, 0) for link in links], np.float32)
        return cls(graph, links, targets, np.ones_like(targets))


class TorchOps:
    """As `NumpyOps`, with gradients."""

    product = staticmethod(torch.matmul)

    @staticmethod
    def activate(values: Tensor, bias: Tensor, table: Tensor, indices: Tensor) -> Tensor:
        parts = table.chunk(indices.shape[1], 1)
        return (values + bias + sum(_rows(part, indices[:, k]) for k, part in enumerate(parts))).relu()

    @staticmethod
    def side_by_side(table: Tensor, indices: Tensor) -> Tensor:
        return _rows(table, indices.flatten()).view(len(indices), indices.shape[1] * table.shape[1])

    @staticmethod
    def add_maxima(words: Tensor, links: Tensor, ends: Tensor) -> Tensor:
        owners = ends.T.reshape(-1, 1).expand(-1, links.shape[1])
        return words + torch.zeros_like(words).scatter_reduce(0, owners, links.repeat(2, 1), "amax")


def _rows(table: Tensor, indices: Tensor) -> Tensor:
    """With zeros for -1."""
    return F.pad(table, (0, 0, 1, 0)).index_select(0, 1 + indices)


@torch.enable_grad()
@torch.inference_mode(False)
def fit(
    start: Corrector, batches: Iterable[Sequence[Example]], steps: int, rate: float = _LEARNING_RATE, styles: int = 0
) -> Corrector:
    """The rate rises and then falls to zero. Each of the `styles` has a vector, which is not kept."""
    weights = {name: torch.tensor(array, requires_grad=True) for name, array in start.weights.items()}
    style_vectors = torch.zeros(1 + styles, len(weights["word.bias"]), requires_grad=True)
    others = [style_vectors, *(tensor for name, tensor in weights.items() if name != "frequent")]
    groups = [{"params": others}, {"params": [weights["frequent"]]}]
    optimizer = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
    for step, batch in zip(range(steps), batches, strict=False):
        progress = (step + 0.5) / steps
        for group, factor in zip(optimizer.param_groups, (1, _WORD_RATE), strict=True):
            group["lr"] = factor * rate * min(progress / 0.1, (1 - progress) / 0.9)
        graph = Graph(*map(torch.from_numpy, Graph.joined([example.graph for example in batch])))  # type: ignore[arg-type]
        graph = graph._replace(frequent=graph.frequent * (torch.rand(len(graph.frequent)) > _WORD_DROPOUT))  # type: ignore[arg-type]
        style = torch.from_numpy(np.concatenate([np.full(len(example.targets), example.style) for example in batch]))
        found = logits(weights, graph, TorchOps, F.embedding(style, style_vectors, padding_idx=0))
        targets, link_weights = map(torch.from_numpy, _targets(batch))
        optimizer.zero_grad()
        (F.binary_cross_entropy_with_logits(found, targets, link_weights, reduction="sum") / len(batch)).backward()
        weights["frequent"].grad[0] = 0  # type: ignore[index]  # the row of all other words
        optimizer.step()
    return replace(start, weights={name: tensor.detach().numpy() for name, tensor in weights.items()})


def with_words(corrector: Corrector, frequent: Sequence[Sequence[str]]) -> Corrector:
    """Gives the `frequent` words vectors of zeros, unless the corrector has its own."""
    if any(corrector.frequent):
        return corrector
    vectors = np.zeros((1 + sum(map(len, frequent)), len(corrector.weights["word.bias"])), np.float32)
    return Corrector({**corrector.weights, "frequent": vectors}, frequent, corrector.pairs)


def fine_tune(start: Corrector, examples: Sequence[Example], epochs: float, rate: float = _LEARNING_RATE) -> Corrector:
    steps = math.ceil(epochs * max(len(examples) / _BATCH, _FEWEST_STEPS / ConvCorrector.epochs))
    return fit(start, _shuffled_batches(examples), steps, rate)


def cross_validate(
    start: Corrector, examples: Sequence[Example], gold: Sequence[Gold], settings: ConvCorrector, threshold: float
) -> tuple[Corrector, float]:
    """A corrector that has learned from all `examples`, and the AER to expect of it on other pairs."""
    folds, held_out = settings.folds, [np.zeros(0)] * len(examples)
    for fold in range(folds):
        member = fine_tune(start, [example for k, example in enumerate(examples) if k % folds != fold], settings.epochs)
        held_out[fold::folds] = [logits(member.weights, example.graph, NumpyOps) for example in examples[fold::folds]]
    slope, offset = scaling(np.concatenate(held_out), *_targets(examples))
    least = (math.log(threshold / (1 - threshold)) - offset) / slope
    links = [
        [e.candidates[k] for k in np.flatnonzero(found > least)] for e, found in zip(examples, held_out, strict=True)
    ]

    weights = dict(fine_tune(start, examples, settings.epochs).weights)
    weights |= {name: slope * weights[name] for name in ("out", "direct", "out.bias")}
    weights["out.bias"] += offset
    return replace(start, weights=weights), score(gold, links)["aer"]


def scaling(found: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """A slope and an offset for logits. A network is surer than it should be of pairs that it has not seen."""
    kept = (found > _POSSIBLE) & (weights > 0)
    x, y = np.stack([found[kept], np.ones(kept.sum())], 1), targets[kept]
    unchanged, prior, fitted = np.array([1.0, 0.0]), 10 * np.eye(2), np.zeros(2)
    for _ in range(20):  # logistic regression by Newton's method, from where it cannot overshoot
        p = (1 + np.tanh(x @ fitted / 2)) / 2
        gradient, curvature = x.T @ (p - y) + prior @ (fitted - unchanged), (x.T * p * (1 - p)) @ x + prior
        fitted -= np.linalg.solve(curvature, gradient)
    return max(0.1, float(fitted[0])), float(fitted[1])


def _shuffled_batches(examples: Sequence[Example]) -> Iterator[list[Example]]:
    while True:
        for batch in torch.randperm(len(examples)).tensor_split(math.ceil(len(examples) / _BATCH)):
            yield [examples[k] for k in batch.tolist()]


def _targets(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([e.targets for e in examples]), np.concatenate([e.weights for e in examples])


def _links(cells: Cells) -> list[Link]:
    return list(zip(cells[1].tolist(), cells[2].tolist(), strict=True))
