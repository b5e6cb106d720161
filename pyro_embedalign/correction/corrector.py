"""A trained corrector, and its arrays for a file. docs/formats.md describes them."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from pyro_embedalign.correction.inputs import Inputs, Reader
from pyro_embedalign.correction.network import Network
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabularies

_ROWS, _MARGIN = 256, 16  # a longer pair is read in strips, which overlap by this much


@dataclass(frozen=True)
class Corrector:
    """A link's probability is the sigmoid of `slope` times the members' mean logit, plus `offset`.

    frequent: the words of each language that have a vector. pairs: how many it learned from.
    """

    members: Sequence[Network]
    frequent: Sequence[Sequence[str]]
    slope: float = 1.0
    offset: float = 0.0
    pairs: int = 0

    def reading(self, bitext: Bitext, vocabularies: Vocabularies) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """From the numbers of some pairs and their beliefs [batch, planes, m, n] to their scores [batch, m, n]."""
        read = Reader(bitext, vocabularies, self.frequent)

        def corrected(pairs: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
            scores = np.zeros_like(beliefs[:, 0])
            for row, pair, planes in zip(scores, pairs.tolist(), beliefs, strict=True):
                inputs = read(pair, planes)
                members = self.members if len(inputs.l1) <= _ROWS else self.members[:1]  # a vote would take long
                logits = self.slope * mean_logits(members, inputs) + self.offset
                row[: len(logits), : logits.shape[1]] = logits.sigmoid().numpy()
            return scores

        return corrected

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {name: tensor.numpy() for name, tensor in nn.ModuleList(self.members).state_dict().items()}
        words = np.frombuffer(json.dumps(self.frequent).encode(), np.uint8)
        return arrays | {
            "frequent": words,
            "scaling": np.array([self.slope, self.offset]),
            "pairs": np.array([self.pairs]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Corrector":
        weights = {name: torch.from_numpy(array) for name, array in arrays.items() if name[0].isdigit()}
        width, both = len(weights["0.near.bias"]), weights["0.out.weight"].shape[1]
        with torch.random.fork_rng([]):
            members = [Network(both - width, width) for name in weights if name.endswith(".near.bias")]
        nn.ModuleList(members).eval().load_state_dict(weights)
        slope, offset = arrays["scaling"].tolist()
        return cls(members, json.loads(arrays["frequent"].tobytes()), slope, offset, int(arrays["pairs"][0]))


@torch.no_grad()
def mean_logits(members: Sequence[Network], inputs: Inputs) -> Tensor:
    """[m, n]. It reads one pair at a time, so that a pair's scores are the same in any company."""
    planes, l1, l2 = map(torch.from_numpy, inputs)
    strips = []
    for start in range(0, len(l1), _ROWS):
        rows = slice(max(0, start - _MARGIN), start + _ROWS + _MARGIN)
        batch = planes[None, :, rows], l1[None, rows], l2[None], torch.ones(())
        logits = torch.stack([member(*batch)[0] for member in members]).mean(0)
        strips.append(logits[start - rows.start :][:_ROWS])
    return torch.cat(strips)
