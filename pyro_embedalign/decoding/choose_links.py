"""The one place where a probability becomes a link: by a threshold, or by symmetrising each direction's best path."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pyro_embedalign.config.schema import DecodeConfig
from pyro_embedalign.decoding.decoder import Decoder
from pyro_embedalign.hints.known_links import known_pairs
from pyro_embedalign.hints.partial_links import enforced, partial_pairs
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import Link, format_links
from pyro_embedalign.links.probabilities import LinkProbabilities
from pyro_embedalign.links.symmetrize import symmetrize
from pyro_embedalign.text.bitext import MAX_TOKENS

_WINDOW = 20_000  # pairs that are sorted by length together, and held until their turn to be yielded
_HIGHEST = 1 - 1e-7  # a score of 1 would have infinite odds


def alignments(decoder: Decoder, config: DecodeConfig) -> Iterator[Alignment]:
    """Yields an alignment for every pair of the decoder's text, in order."""
    bitext, has_reverse = decoder.bitext, decoder.has_reverse
    known = known_pairs(bitext) if config.method == "posterior" else {}
    partial_links, is_complete = partial_pairs(bitext), bitext.complete
    for window, links, sentence_scores in _windows(decoder, config, with_sentence_scores=has_reverse):
        links = links._replace(score=calibrated(links.score, decoder.calibration))
        for k, scores, sentence_score in zip(window, links.by_pair(window), sentence_scores.tolist(), strict=True):
            if k in known and is_complete[k]:  # a direction can give a word only one of its known links
                scores = {link: score for link, score in scores.items() if link in known[k].possible}
                scores |= dict.fromkeys(known[k].sure, 1.0)
            if k in partial_links:
                scores = enforced(scores, partial_links[k])
            yield Alignment(scores, sentence_score if has_reverse else None)


def pharaoh_lines(decoder: Decoder, config: DecodeConfig) -> Iterator[str]:
    """The links of `alignments` as text, without the time that its objects take."""
    if known_pairs(decoder.bitext) or partial_pairs(decoder.bitext):
        yield from map(str, alignments(decoder, config))
        return
    for window, links, _ in _windows(decoder, config, with_sentence_scores=False):
        yield from links.lines(window)


def _windows(
    decoder: Decoder, config: DecodeConfig, with_sentence_scores: bool
) -> Iterator[tuple[range, "LinkArrays", np.ndarray]]:
    """Yields the numbers of some consecutive pairs, their links and their sentence scores."""
    is_complete = decoder.bitext.complete
    choose = partial(_choose, decoder, config, with_sentence_scores)
    for start in range(0, len(is_complete), _WINDOW):
        window = range(start, min(start + _WINDOW, len(is_complete)))
        batches = decoder.map(choose, start + np.flatnonzero(is_complete[start : window.stop]))
        sentence_scores = np.zeros(len(window))
        for pairs, _, scores in batches:
            sentence_scores[pairs - start] = scores
        yield window, LinkArrays.in_order([links for _, links, _ in batches]), sentence_scores


def _choose(
    decoder: Decoder,
    config: DecodeConfig,
    with_sentence_scores: bool,
    pairs: np.ndarray,
    probabilities: LinkProbabilities,
) -> tuple[np.ndarray, "LinkArrays", np.ndarray | float]:
    """Of one batch: its `pairs`, their links and their sentence scores."""
    m, n = decoder.encoded.l1.lengths[pairs], decoder.encoded.l2.lengths[pairs]
    scores = decoder.corrected_scores(pairs, probabilities)
    if config.method == "posterior":
        is_link = scores > np.float32(uncalibrated(config.threshold, decoder.calibration))
    else:
        is_link = _symmetrized(probabilities, m, n, config.method)
    if decoder.is_swapped:
        scores, is_link = scores.swapaxes(1, 2), is_link.swapaxes(1, 2)
    places = np.flatnonzero(is_link)
    row, i, j = np.unravel_index(places, scores.shape)
    links = LinkArrays(pairs[row], (i * MAX_TOKENS + j).astype(np.int32), scores.ravel()[places])
    if not with_sentence_scores:
        return pairs, links, 0.0
    # Two directions seldom agree on a link between sentences that do not translate each other.
    agreed = np.multiply(*probabilities.grids).sum((1, 2), np.float64)
    return pairs, links, 2 * agreed / (m + n)


def _symmetrized(probabilities: LinkProbabilities, m: np.ndarray, n: np.ndarray, method: str) -> np.ndarray:
    """[batch, m, n]: true at the links that `method` makes of each direction's best path."""
    paths = [path.tolist() for path in probabilities.best_paths()]
    is_link = np.zeros(probabilities.scores.shape, bool)
    for row in range(len(is_link)):
        forward = {(i - 1, j) for j, i in enumerate(paths[0][row][: n[row]]) if i}
        reverse = {(i, j - 1) for i, j in enumerate(paths[1][row][: m[row]]) if j} if paths[1:] else forward
        for i, j in symmetrize(forward, reverse, method):
            is_link[row, i, j] = True
    return is_link


def calibrated(scores: np.ndarray, slope: float) -> np.ndarray:
    """Multiplies each score's log odds by `slope`. That keeps their order, and which of them are over a half."""
    if slope == 1:
        return scores
    bounded = scores.astype(np.float64).clip(0, _HIGHEST)
    odds = (bounded / (1 - bounded)) ** slope
    return (odds / (1 + odds)).astype(np.float32)


def uncalibrated(threshold: float, slope: float) -> float:
    """The score that `calibrated` takes to `threshold`, or 1 if none reaches it."""
    if slope == 1:
        return threshold
    odds = (threshold / (1 - threshold)) ** (1 / slope)
    score = odds / (1 + odds)
    return score if score < _HIGHEST else 1.0


class LinkArrays(NamedTuple):
    """The links of many pairs, far smaller than as Python's objects.

    pair, cell, score: [links], where a cell is `i * MAX_TOKENS + j`. A pair's links are together and in order.
    """

    pair: np.ndarray
    cell: np.ndarray
    score: np.ndarray

    @classmethod
    def in_order(cls, batches: Sequence["LinkArrays"]) -> "LinkArrays":
        """The links of all `batches`, in the order of their pairs, which the other methods need."""
        empty = cls(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))
        pair, cell, score = map(np.concatenate, zip(empty, *batches, strict=True))
        order = pair.argsort(kind="stable")
        return cls(pair[order], cell[order], score[order])

    def by_pair(self, pairs: range) -> Iterator[dict[Link, float]]:
        links = self._distinct_links()
        for start, stop in self._spans(pairs):
            cells, scores = self.cell[start:stop].tolist(), self.score[start:stop].tolist()
            yield dict(zip(map(links.__getitem__, cells), scores, strict=True))

    def lines(self, pairs: range) -> Iterator[str]:
        names = {cell: format_links([link]) for cell, link in self._distinct_links().items()}
        for start, stop in self._spans(pairs):
            yield " ".join(map(names.__getitem__, self.cell[start:stop].tolist()))

    def _distinct_links(self) -> dict[int, Link]:
        """A text has millions of links, but few distinct ones."""
        return {cell: divmod(cell, MAX_TOKENS) for cell in np.flatnonzero(np.bincount(self.cell)).tolist()}

    def _spans(self, pairs: range) -> Iterator[tuple[int, int]]:
        return pairwise(np.searchsorted(self.pair, np.arange(pairs.start, pairs.stop + 1)).tolist())
