"""From a trained model to links."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import torch
from torch import nn

from pyro_embedalign.alignment.links import Link, format_links
from pyro_embedalign.batch import Batch
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.vectors import WordVectors

_WINDOW = 10_000  # pairs that are sorted by length together, and held until their turn to be yielded
_BATCH_SIZE = 64


@dataclass(frozen=True)
class Alignment:
    """The links of one pair, each with its probability. `str` gives the Pharaoh line."""

    scores: dict[Link, float]

    @property
    def links(self) -> list[Link]:
        return sorted(self.scores)

    def __iter__(self) -> Iterator[Link]:
        return iter(self.links)

    def __str__(self) -> str:
        return format_links(self.scores)


class Decoder:
    """A snapshot of a model, for finding links. Make a new one if the model trains further."""

    def __init__(self, directions: Sequence[EmbedAlign]) -> None:
        self.directions = [_in_double_precision(direction) for direction in directions]
        self.device = next(directions[0].parameters()).device

    def __call__(self, bitext: Bitext) -> Iterator[Alignment]:
        """Yields an alignment for every pair, in order. The model's vocabularies have encoded `bitext`."""
        complete = bitext.complete
        for start in range(0, len(bitext), _WINDOW):
            window = range(start, min(start + _WINDOW, len(bitext)))
            indices = start + complete[start : window.stop].nonzero()[0]
            found: dict[int, Alignment] = {}
            for pairs in pair_batches(bitext, indices, _BATCH_SIZE):
                found.update(zip(pairs.tolist(), self._decode(Batch.of(bitext, pairs, self.device)), strict=True))
            yield from (found.get(k) or Alignment({}) for k in window)

    @torch.no_grad()
    def _decode(self, batch: Batch) -> list[Alignment]:
        assert batch.l2 is not None
        posterior = self.directions[0].links(batch)
        path, marginals = posterior.best_path.cpu(), posterior.marginals.cpu()
        found = [Alignment({}) for _ in range(len(batch))]
        for b, j in ((path > 0) & batch.l2.mask.cpu()).nonzero().tolist():
            found[b].scores[int(path[b, j]) - 1, j] = float(marginals[b, j, path[b, j]])
        return found


def _in_double_precision(direction: EmbedAlign) -> EmbedAlign:
    """A copy that shares the tables of word vectors.

    Rounding in a matrix product depends on the shape of the batch. In single precision that is enough to move
    about one link in a million, and a pair must get the same links in any company.
    """
    memo: dict[int, object] = {id(m): m for m in direction.modules() if isinstance(m, WordVectors)}
    shared = {id(t) for m in memo.values() if isinstance(m, nn.Module) for t in chain(m.parameters(), m.buffers())}
    for tensor in chain(direction.parameters(), direction.buffers()):
        if id(tensor) not in shared and tensor.is_floating_point():
            double = tensor.detach().double()
            memo[id(tensor)] = nn.Parameter(double) if isinstance(tensor, nn.Parameter) else double
    return copy.deepcopy(direction, memo).eval()
