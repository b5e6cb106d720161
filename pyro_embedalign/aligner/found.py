"""The links of many pairs as flat arrays, which are far smaller and quicker to print than Python's objects."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pyro_embedalign.links.formats import Link, format_links
from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.text.bitext import MAX_TOKENS

_CLOSE = 1e-4  # as a share of the threshold; well above the error of single precision


class Found(NamedTuple):
    """pair, cell, score: [links], where a cell is `i * MAX_TOKENS + j`. A pair's links are together and in order."""

    pair: np.ndarray
    cell: np.ndarray
    score: np.ndarray

    @classmethod
    def over(cls, threshold: float, scores: np.ndarray, pairs: np.ndarray) -> tuple["Found", np.ndarray]:
        """From scores [batch, m, n]. Also the pairs with a score so near that rounding could change a link."""
        *links, close = _over(scores, pairs, np.float32(threshold), MAX_TOKENS)
        return cls(*links), pairs[close]

    @classmethod
    def listed(cls, links: Sequence[set[Link]], scores: np.ndarray, pairs: np.ndarray) -> "Found":
        places = [(k, *link) for k, some in enumerate(links) for link in sorted(some)]
        b, i, j = np.array(places, np.int64).reshape(-1, 3).T
        return cls(pairs[b], i * MAX_TOKENS + j, scores[b, i, j])

    @classmethod
    def joined(cls, parts: Sequence["Found"]) -> "Found":
        """In the order of the pairs."""
        none = cls(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))
        whole = cls(*map(np.concatenate, zip(none, *parts, strict=True)))
        return whole.taken(whole.pair.argsort(kind="stable"))

    def taken(self, chosen: np.ndarray) -> "Found":
        return Found(self.pair[chosen], self.cell[chosen], self.score[chosen])

    def scored(self, pairs: range) -> Iterator[dict[Link, float]]:
        """For each of `pairs`. They must be `joined`, as for `lines`."""
        links = self._links()
        for start, stop in self._spans(pairs):
            cells, scores = self.cell[start:stop].tolist(), self.score[start:stop].tolist()
            yield dict(zip(map(links.__getitem__, cells), scores, strict=True))

    def lines(self, pairs: range) -> Iterator[str]:
        names = {cell: format_links([link]) for cell, link in self._links().items()}
        for start, stop in self._spans(pairs):
            yield " ".join(map(names.__getitem__, self.cell[start:stop].tolist()))

    def _links(self) -> dict[int, Link]:
        """A text has millions of links, but few distinct ones."""
        return {cell: divmod(cell, MAX_TOKENS) for cell in np.bincount(self.cell).nonzero()[0].tolist()}

    def _spans(self, pairs: range) -> Iterator[tuple[int, int]]:
        return pairwise(np.searchsorted(self.pair, np.arange(pairs.start, pairs.stop + 1)).tolist())


@compiled
def _over(
    scores: np.ndarray, pairs: np.ndarray, threshold: np.float32, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    size, least = 0, threshold * (1 - _CLOSE)
    for value in scores.ravel():
        size += value > threshold
    pair, cell, score = np.empty(size, np.int64), np.empty(size, np.int32), np.empty(size, np.float32)
    close, k = np.zeros(len(pairs), np.bool_), 0
    for b in range(len(pairs)):
        for i in range(scores.shape[1]):
            for j in range(scores.shape[2]):
                if scores[b, i, j] > least:
                    close[b] |= scores[b, i, j] < threshold * (1 + _CLOSE)
                    if scores[b, i, j] > threshold:
                        pair[k], cell[k], score[k] = pairs[b], i * width + j, scores[b, i, j]
                        k += 1
    return pair, cell, score, close
