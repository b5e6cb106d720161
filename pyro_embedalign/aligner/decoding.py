"""From what a model believes of each link to the links of a text. It needs no torch."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from pyro_embedalign.aligner.rules import RULES
from pyro_embedalign.alignment.hints import known_pairs
from pyro_embedalign.alignment.links import Link
from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.alignment.symmetrize import symmetrize
from pyro_embedalign.config.schema import DecodeConfig
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext

_WINDOW = 20_000  # pairs that are sorted by length together, and held until their turn to be yielded
_CLOSE = 1e-4  # as a share of the threshold; well above the error of single precision


class Beliefs(NamedTuple):
    """Of a batch. Both lists have the forward direction, and then any reverse.

    marginals: [batch, n, 1 + m] and [batch, m, 1 + n], P(a_j = i), zero at padding.
    paths: gives each word's link, [batch, n] and [batch, m], where 0 is NULL.
    """

    marginals: list[np.ndarray]
    paths: Callable[[], list[np.ndarray]]

    @property
    def grids(self) -> list[np.ndarray]:
        """The marginals of the links between words, each as [batch, m, n]."""
        return _as_grids(self.marginals)


@dataclass(frozen=True)
class Source:
    """What a model believes of one text.

    beliefs: takes the numbers of some pairs, and whether to work in double precision.
    threads: how many may call it at once, inside `working`. threshold: where the config gives none.
    """

    beliefs: Callable[[np.ndarray, bool], Beliefs]
    threads: int
    threshold: float = 0.5
    batch_size: int = 192
    working: Callable[[], AbstractContextManager[object]] = nullcontext


class Decoded(NamedTuple):
    alignment: Alignment
    is_close: bool  # one of its probabilities is so near the threshold that rounding could change a link


class LinkFinder:
    """Rounding depends on a batch's shape, and a pair must get the same links in any company, so a neural model
    works in double precision. Unless the scores must be exact too, it does so only for the pairs with a close call.
    """

    def __init__(self, source: Source, bitext: Bitext, config: DecodeConfig, has_reverse: bool) -> None:
        self.source, self.bitext, self.config, self.has_reverse = source, bitext, config, has_reverse

    def __call__(self, exact: bool = True) -> Iterator[Alignment]:
        """Yields an alignment for every pair, in order."""
        by_threshold = self.config.method == "posterior"
        known = known_pairs(self.bitext) if by_threshold else {}
        complete = self.bitext.complete
        for start in range(0, len(complete), _WINDOW):
            window = np.arange(start, min(start + _WINDOW, len(complete)))
            found = self._settle(window[complete[window]], quick=by_threshold and not exact)
            for k in window.tolist():
                if k not in found:
                    yield Alignment({}, 0.0 if self.has_reverse else None)
                elif k in known:  # a direction can give a word only one of its known links
                    yield _within(found[k].alignment, known[k].sure, known[k].possible)
                else:
                    yield found[k].alignment

    def _settle(self, pairs: np.ndarray, quick: bool) -> dict[int, Decoded]:
        found = self._decode(pairs, precise=not quick)
        close = [k for k, decoded in found.items() if decoded.is_close] if quick else []
        return found | self._decode(np.array(close), precise=True) if close else found

    def _decode(self, pairs: np.ndarray, precise: bool) -> dict[int, Decoded]:
        batches = pair_batches(self.bitext, pairs, self.source.batch_size)
        with self.source.working(), ThreadPoolExecutor(self.source.threads) as pool:
            each = pool.map if self.source.threads > 1 and len(batches) > 1 else map
            results = list(each(partial(self._decode_batch, precise=precise), batches))
        found: dict[int, Decoded] = {}
        for batch, decoded in zip(batches, results, strict=True):
            found.update(zip(batch.tolist(), decoded, strict=True))
        return found

    def _decode_batch(self, pairs: np.ndarray, precise: bool) -> list[Decoded]:
        beliefs = self.source.beliefs(pairs, precise)
        grids, m, n = beliefs.grids, self.bitext.l1.lengths[pairs], self.bitext.l2.lengths[pairs]
        scores = (RULES[self.config.rule](*grids) if self.has_reverse else grids[0]).astype(np.float32, copy=False)
        threshold = self.config.threshold or self.source.threshold
        if self.config.method == "posterior":
            links = _links_of(scores > threshold, scores)
        else:
            links = _joined_paths(beliefs.paths(), m, n, scores, self.config.method)
        # Two directions seldom agree on a link between sentences that do not translate each other.
        agreed = 2 * (grids[0] * grids[-1]).sum((1, 2), np.float64) / (m + n)
        shares = agreed.tolist() if self.has_reverse else [None] * len(links)
        close = (abs(scores - threshold) < _CLOSE * threshold).any((1, 2))
        return list(map(Decoded, map(Alignment, links, shares), close.tolist()))


def _within(alignment: Alignment, sure: Iterable[Link], possible: frozenset[Link]) -> Alignment:
    kept = {link: score for link, score in alignment.scores.items() if link in possible}
    return replace(alignment, scores=kept | dict.fromkeys(sure, 1.0))


def _joined_paths(
    paths: list[np.ndarray], m: np.ndarray, n: np.ndarray, scores: np.ndarray, method: str
) -> list[dict[Link, float]]:
    """Each direction's path, symmetrised. scores: [batch, m, n]."""
    _, height, width = scores.shape
    real = (np.arange(height) < m[:, None])[:, :, None] & (np.arange(width) < n[:, None])[:, None, :]
    chosen = [path[..., None] == np.arange(1 + size) for path, size in zip(paths, (height, width), strict=False)]
    found = [_links_of(grid & real, scores) for grid in _as_grids(chosen)]
    return [
        {link: grid.item(link) for link in symmetrize(forward, reverse, method)}
        for forward, reverse, grid in zip(found[0], found[-1], scores, strict=True)
    ]


def _as_grids(tables: list[np.ndarray]) -> list[np.ndarray]:
    """The forward [batch, n, 1 + m] and any reverse [batch, m, 1 + n] table, each as [batch, m, n]."""
    return [tables[0][..., 1:].swapaxes(1, 2), *(table[..., 1:] for table in tables[1:])]


def _links_of(chosen: np.ndarray, scores: np.ndarray) -> list[dict[Link, float]]:
    """Both are [batch, m, n]. A Python statement for each link would hold up the other threads."""
    b, cells = chosen.reshape(len(chosen), -1).nonzero()
    links = {cell: divmod(cell, chosen.shape[2]) for cell in np.unique(cells).tolist()}  # shared: less garbage
    scored = zip(map(links.__getitem__, cells.tolist()), scores[chosen].tolist(), strict=True)
    return [dict(islice(scored, count)) for count in np.bincount(b, minlength=len(chosen)).tolist()]
