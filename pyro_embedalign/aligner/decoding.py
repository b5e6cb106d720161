"""From what a model believes of each link to the links of a text. It needs no torch."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pyro_embedalign.aligner.found import Found
from pyro_embedalign.aligner.scoring import Scorer, calibrated, uncalibrated
from pyro_embedalign.config.schema import DecodeConfig
from pyro_embedalign.hints.known_links import known_pairs
from pyro_embedalign.hints.partial_links import enforced, partial_pairs
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.formats import Link, format_links
from pyro_embedalign.links.symmetrize import symmetrize
from pyro_embedalign.pretrained.opinion import Opinion
from pyro_embedalign.text.batches import CACHED_CELLS, MAX_CELLS, pair_batches
from pyro_embedalign.text.bitext import Bitext

_WINDOW = 20_000  # pairs that are sorted by length together, and held until their turn to be yielded


class Beliefs(NamedTuple):
    """Of a batch. Both lists have the forward direction, and then any reverse.

    marginals: [batch, n, 1 + m] and [batch, m, 1 + n], P(a_j = i), zero at padding.
    paths: gives each word's link, [batch, n] and [batch, m], where 0 is NULL.
    opinion: that of a pretrained encoder on its own.
    """

    marginals: list[np.ndarray]
    paths: Callable[[], list[np.ndarray]]
    opinion: Opinion | None = None

    @property
    def grids(self) -> list[np.ndarray]:
        """The marginals of the links between words, each as [batch, m, n]."""
        return [self.marginals[0][..., 1:].swapaxes(1, 2), *(table[..., 1:] for table in self.marginals[1:])]


@dataclass(frozen=True)
class Source:
    """What a model believes of one text.

    beliefs: takes the numbers of some pairs, and whether to work in double precision.
    threads: how many may call it at once, inside `working`. threshold: where the config gives none.
    is_compiled: it uses no torch. A pair's beliefs are then the same to the last digit in any batch.
    prepare: is told which pairs are wanted next.
    """

    beliefs: Callable[[np.ndarray, bool], Beliefs]
    threads: int
    threshold: float = 0.5
    batch_size: int = 192
    working: Callable[[], AbstractContextManager[object]] = nullcontext
    is_compiled: bool = False
    prepare: Callable[[np.ndarray], None] = lambda pairs: None


class Decoded(NamedTuple):
    """Of a batch. shares: [batch], the sentence scores. close: the pairs in which rounding could change a link."""

    pairs: np.ndarray
    links: Found
    shares: np.ndarray
    close: np.ndarray


class LinkFinder:
    """Rounding in torch depends on a batch's shape, and a pair must get the same links in any company, so torch
    works in double precision. Unless the scores must be exact too, it does so only for the pairs with a close call.
    """

    def __init__(self, source: Source, scorer: Scorer, bitext: Bitext, config: DecodeConfig) -> None:
        self.source, self.scorer, self.bitext, self.config = source, scorer, bitext, config
        self.has_reverse = scorer.config.directions == "both"
        self.by_threshold = config.method == "posterior"
        self.threshold = uncalibrated(config.threshold or source.threshold, scorer.calibration)
        self.known = known_pairs(bitext) if self.by_threshold else {}
        self.partial = partial_pairs(bitext)

    def __call__(self, exact: bool = True) -> Iterator[Alignment]:
        """Yields an alignment for every pair, in order."""
        for window, links, shares in self._windows(exact, with_shares=self.has_reverse):
            links = links._replace(score=calibrated(links.score, self.scorer.calibration))
            for k, scores, share in zip(window, links.scored(window), shares.tolist(), strict=True):
                alignment = Alignment(scores, share if self.has_reverse else None)
                known = self.known.get(k) if self.bitext.l1.lengths[k] and self.bitext.l2.lengths[k] else None
                # A direction can give a word only one of its known links.
                if known:
                    alignment = _within(alignment, known.sure, known.possible)
                if k in self.partial:
                    alignment = replace(alignment, scores=enforced(alignment.scores, self.partial[k]))
                yield alignment

    def lines(self) -> Iterator[str]:
        """The same links, as a Pharaoh line for every pair."""
        if self.known or self.partial:
            yield from (format_links(alignment.scores) for alignment in self(exact=False))
            return
        for window, links, _ in self._windows(exact=False, with_shares=False):
            yield from links.lines(window)

    def _windows(self, exact: bool, with_shares: bool) -> Iterator[tuple[range, Found, np.ndarray]]:
        complete, quick = self.bitext.complete, self.by_threshold and not exact and not self.source.is_compiled
        for start in range(0, len(complete), _WINDOW):
            window = range(start, min(start + _WINDOW, len(complete)))
            pairs = start + complete[start : window.stop].nonzero()[0]
            self.source.prepare(pairs)
            batches = self._decode(pairs, not quick, with_shares)
            links = Found.joined([batch.links for batch in batches])
            close = [k for batch in batches for k in batch.close] if quick else []
            if close:
                again = self._decode(np.array(close), True, with_shares)
                links = Found.joined([links.taken(~np.isin(links.pair, close)), *(batch.links for batch in again)])
                batches += again
            shares = np.zeros(len(window))
            for batch in batches:
                shares[batch.pairs - start] = batch.shares
            yield window, links, shares

    def _decode(self, pairs: np.ndarray, precise: bool, with_shares: bool) -> list[Decoded]:
        cells = CACHED_CELLS if self.source.is_compiled else MAX_CELLS
        batches = pair_batches(self.bitext, pairs, self.source.batch_size, max_cells=cells)
        with self.source.working(), ThreadPoolExecutor(self.source.threads) as pool:
            each = pool.map if self.source.threads > 1 and len(batches) > 1 else map
            return list(each(partial(self._decode_batch, precise=precise, with_shares=with_shares), batches))

    def _decode_batch(self, pairs: np.ndarray, precise: bool, with_shares: bool) -> Decoded:
        beliefs = self.source.beliefs(pairs, precise)
        grids, m, n = beliefs.grids, self.bitext.l1.lengths[pairs], self.bitext.l2.lengths[pairs]
        scores = self.scorer(pairs, beliefs)
        if self.by_threshold:
            links, close = Found.over(self.threshold, scores, pairs)
        else:
            joined = _joined_paths(beliefs.paths(), m, n, self.config.method)
            links, close = Found.listed(joined, scores, pairs), pairs[:0]
        # Two directions seldom agree on a link between sentences that do not translate each other.
        agreed = (grids[0] * grids[-1]).sum((1, 2), np.float64) if with_shares else 0
        return Decoded(pairs, links, 2 * agreed / (m + n), close)


def _within(alignment: Alignment, sure: Iterable[Link], possible: frozenset[Link]) -> Alignment:
    kept = {link: score for link, score in alignment.scores.items() if link in possible}
    return replace(alignment, scores=kept | dict.fromkeys(sure, 1.0))


def _joined_paths(paths: list[np.ndarray], m: np.ndarray, n: np.ndarray, method: str) -> list[set[Link]]:
    """Each direction's path, symmetrised."""
    forward = [{(i, j) for j, i in links} for links in _linked(paths[0], n)]
    reverse = list(map(set, _linked(paths[1], m))) if paths[1:] else forward
    return [set(symmetrize(*both, method)) for both in zip(forward, reverse, strict=True)]


def _linked(paths: np.ndarray, lengths: np.ndarray) -> Iterator[list[Link]]:
    """For each pair, the words that have a link, each with the 0-based position that it links to."""
    for path, length in zip(paths.tolist(), lengths.tolist(), strict=True):
        yield [(word, position - 1) for word, position in enumerate(path[:length]) if position]
