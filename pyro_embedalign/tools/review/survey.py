"""Scoring every pair with the first aligner, a part at a time, and choosing the next pair to review."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.hints.known_links import excerpt
from pyro_embedalign.links.files import Gold
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.normalization import NORMALIZERS, bare
from pyro_embedalign.training.correcting import LONGEST

_PART, _ENCODED_PART = 2_000, 100  # pairs that `extend` scores at once; a pretrained encoder is far slower
_CACHED_SEARCHES = 4  # how many searches keep their results


class Usage(NamedTuple):
    """The `pairs` that contain a word, and its translations with their counts, most frequent first."""

    pairs: np.ndarray
    translations: list[tuple[str, int]]


class _Occurrences(NamedTuple):
    """Where a word occurs. `words` has its id on each side that has it, where 0 is L1. `pairs` is sorted."""

    words: dict[int, int]
    pairs: np.ndarray


class Survey:
    """The first aligner's scores and links for a text, which `extend` adds to a part at a time.

    order: the pairs that can be linked, shuffled. The first `done` of them have been scored.
    scores: [pairs], each pair's sentence score, which is infinite until the pair has been scored.
    """

    def __init__(self, aligner: Aligner, bitext: Bitext) -> None:
        self.aligner, self.bitext = aligner, bitext
        self.sides = bitext.l1.renamed(bare), bitext.l2.renamed(bare)
        shuffled = np.random.default_rng(aligner.config.seed).permutation(np.flatnonzero(bitext.complete))
        is_too_long = np.maximum(bitext.l1.lengths, bitext.l2.lengths)[shuffled] > LONGEST
        self.order = shuffled[is_too_long.argsort(kind="stable")]  # long pairs last: the corrector skips them
        self.done = 0
        self.scores = np.full(len(bitext), np.inf)
        # [3, links]: each link's pair, L1 word id and L2 word id. It is a view of `_buffer`, which grows by doubling.
        # With an array for each part, a search would wait for the GIL once for each.
        self._links = self._buffer = np.zeros((3, 0), np.int32)
        self._find = lru_cache(_CACHED_SEARCHES)(self._find_uncached)

    def extend(self) -> bool:
        """Scores one more part. Returns False if none was left."""
        pairs = self.order[self.done :][: _ENCODED_PART if self.aligner.config.similarity else _PART]
        if not len(pairs):
            return False
        part = excerpt(self.bitext, pairs.tolist())
        found = list(self.aligner.align_bitext(part))
        links = [(k, *link) for k, alignment in zip(pairs.tolist(), found, strict=True) for link in alignment.scores]
        k, i, j = np.array(links, int).reshape(-1, 3).T
        l1, l2 = self.sides
        self._append_links(np.array([k, l1.words_at(l1.offsets[k] + i), l2.words_at(l2.offsets[k] + j)]))
        # A model of one direction has no sentence score, so the weight of its links stands in.
        weights = [sum(alignment.scores.values()) for alignment in found] / np.maximum(part.l1.lengths, part.l2.lengths)
        self.scores[pairs] = (
            weights if found[0].sentence_score is None else [alignment.sentence_score for alignment in found]
        )
        self.done += len(pairs)
        return True

    def pairs_with(self, word: str) -> np.ndarray:
        """The sorted indices of the pairs that contain `word`, in either language."""
        return self._find(word).pairs

    def usage(self, word: str, reviewed: Mapping[int, Gold]) -> Usage:
        """Counts a word's translations. A `reviewed` pair counts with its corrected links."""
        occurrences, links, counts = self._find(word), self._links, Counter[str]()
        is_reviewed = np.zeros(len(self.bitext), bool)
        is_reviewed[list(reviewed)] = True
        for number, word_id in occurrences.words.items():
            side, other = self.sides[number], self.sides[1 - number]
            link_pairs, own_ids, other_ids = links[0], links[1 + number], links[2 - number]
            of_word = np.flatnonzero(own_ids == word_id)
            unreviewed = of_word[~is_reviewed[link_pairs[of_word]]]
            times = np.bincount(other_ids[unreviewed], minlength=len(other.words))
            for k in occurrences.pairs[is_reviewed[occurrences.pairs]].tolist():
                x, y = side.ids(k).tolist(), other.ids(k).tolist()
                for link in reviewed[k].sure:
                    if x[link[number]] == word_id:
                        times[y[link[1 - number]]] += 1
            found = Counter({other.words[partner]: int(times[partner]) for partner in times.nonzero()[0].tolist()})
            counts |= found  # the maximum and not the sum, since a name linked to itself is found from both sides
        return Usage(occurrences.pairs, counts.most_common())

    def _find_uncached(self, word: str) -> _Occurrences:
        words, has_it = {}, np.zeros(len(self.bitext), bool)
        for number, side in enumerate(self.sides):
            if (normal := bare(NORMALIZERS[side.normalization](word.strip()))) in side.words:
                words[number] = side.words.index(normal)
                tokens = np.flatnonzero((side.word_of == words[number])[side.tokens.array[: side.offsets[-1]]])
                has_it[np.searchsorted(side.offsets, tokens, "right") - 1] = True
        return _Occurrences(words, np.flatnonzero(has_it))

    def _append_links(self, links: np.ndarray) -> None:
        start = self._links.shape[1]
        stop = start + links.shape[1]
        if stop > self._buffer.shape[1]:
            self._buffer = np.empty((3, 2 * stop), np.int32)
            self._buffer[:, :start] = self._links
        self._buffer[:, start:stop] = links
        self._links = self._buffer[:, :stop]


ORDERS = "teach", "text", "worst", "search"


def next_random(survey: Survey, is_open: np.ndarray) -> int | None:
    """The next open pair in the survey's random order. No other order taught more for each word: see docs/review.md."""
    candidates = survey.order[is_open[survey.order]]
    return int(candidates[0]) if len(candidates) else None


def next_worst(survey: Survey, is_open: np.ndarray) -> int | None:
    """The open pair with the lowest score."""
    candidates = np.flatnonzero(is_open)
    return int(candidates[survey.scores[candidates].argmin()]) if len(candidates) else None


def next_after(candidates: np.ndarray, after: int | None) -> int | None:
    """The first of the sorted `candidates` that is past `after`, or else the first of all."""
    if not len(candidates):
        return None
    place = 0 if after is None else np.searchsorted(candidates, after, "right")
    return int(candidates[place % len(candidates)])
