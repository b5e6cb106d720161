"""The first aligner's scores for every pair, gathered a part at a time, and the choice of the next pair."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.hints.known_links import excerpt
from pyro_embedalign.links.formats import Gold
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.normalization import NORMALIZERS
from pyro_embedalign.training.correcting import LONGEST

_PART, _ENCODED_PART = 2_000, 100  # pairs. A pretrained encoder reads far fewer a second.
_SEARCHES = 4  # words whose pairs are remembered


class Usage(NamedTuple):
    """Of a word: the `pairs` that have it, and its translations with their counts, most frequent first."""

    pairs: np.ndarray
    translations: list[tuple[str, int]]


class _Places(NamedTuple):
    """words: its number in each side that has it, where side 0 is L1. pairs: those that have it, sorted."""

    words: dict[int, int]
    pairs: np.ndarray


class Survey:
    """`order` has the pairs that can be linked, shuffled, and the first `done` of them are surveyed.

    scores: [pairs], each pair's sentence score, and infinite until it is surveyed.
    """

    def __init__(self, aligner: Aligner, bitext: Bitext) -> None:
        self.aligner, self.bitext, self.sides = aligner, bitext, (bitext.l1, bitext.l2)
        shuffled = np.random.default_rng(aligner.config.seed).permutation(np.flatnonzero(bitext.complete))
        is_too_long = np.maximum(bitext.l1.lengths, bitext.l2.lengths)[shuffled] > LONGEST
        self.order = shuffled[is_too_long.argsort(kind="stable")]  # the corrector learns nothing from those
        self.done = 0
        self.scores = np.full(len(bitext), np.inf)
        # [3, links]: the pair, the L1 word and the L2 word. One array, since a search that took a step for each part
        # would wait for the interpreter after each.
        self._links = self._room = np.zeros((3, 0), np.int32)
        self._find = lru_cache(_SEARCHES)(self._find_afresh)

    def extend(self) -> bool:
        """Surveys one more part, if any is left."""
        pairs = self.order[self.done :][: _ENCODED_PART if self.aligner.config.similarity else _PART]
        if not len(pairs):
            return False
        part = excerpt(self.bitext, pairs.tolist())
        found = list(self.aligner.align_bitext(part))
        links = [(k, *link) for k, some in zip(pairs.tolist(), found, strict=True) for link in some.scores]
        k, i, j = np.array(links, int).reshape(-1, 3).T
        l1, l2 = self.sides
        self._keep(np.array([k, l1.words_at(l1.offsets[k] + i), l2.words_at(l2.offsets[k] + j)]))
        # A model of one direction has no sentence score, so the weight of its links stands in.
        weights = [sum(some.scores.values()) for some in found] / np.maximum(part.l1.lengths, part.l2.lengths)
        self.scores[pairs] = weights if found[0].sentence_score is None else [some.sentence_score for some in found]
        self.done += len(pairs)
        return True

    def pairs_with(self, word: str) -> np.ndarray:
        """The word may be of either language."""
        return self._find(word).pairs

    def usage(self, word: str, reviewed: Mapping[int, Gold]) -> Usage:
        """A `reviewed` pair counts with its corrected links."""
        places, links, counts = self._find(word), self._links, Counter[str]()
        is_reviewed = np.zeros(len(self.bitext), bool)
        is_reviewed[list(reviewed)] = True
        for number, wanted in places.words.items():
            side, other = self.sides[number], self.sides[1 - number]
            ours = np.flatnonzero(links[1 + number] == wanted)
            times = np.bincount(links[2 - number, ours[~is_reviewed[links[0, ours]]]], minlength=len(other.words))
            for k in places.pairs[is_reviewed[places.pairs]].tolist():
                x, y = side.ids(k).tolist(), other.ids(k).tolist()
                for link in reviewed[k].sure:
                    if x[link[number]] == wanted:
                        times[y[link[1 - number]]] += 1
            found = Counter({other.words[partner]: int(times[partner]) for partner in times.nonzero()[0].tolist()})
            counts |= found  # a name that is linked to itself is found from both sides
        return Usage(places.pairs, counts.most_common())

    def _find_afresh(self, word: str) -> _Places:
        words, has_it = {}, np.zeros(len(self.bitext), bool)
        for number, side in enumerate(self.sides):
            if (normal := NORMALIZERS[side.normalization](word.strip())) in side.words:
                words[number] = side.words.index(normal)
                tokens = np.flatnonzero((side.word_of == words[number])[side.tokens.array[: side.offsets[-1]]])
                has_it[np.searchsorted(side.offsets, tokens, "right") - 1] = True
        return _Places(words, np.flatnonzero(has_it))

    def _keep(self, links: np.ndarray) -> None:
        start = self._links.shape[1]
        stop = start + links.shape[1]
        if stop > self._room.shape[1]:
            self._room = np.empty((3, 2 * stop), np.int32)
            self._room[:, :start] = self._links
        self._room[:, start:stop] = links
        self._links = self._room[:, :stop]


ORDERS = "teach", "text", "worst", "search"


def teaching(survey: Survey, is_open: np.ndarray) -> int | None:
    """The survey's shuffle. No cleverer order teaches more for each word reviewed: see docs/review.md."""
    candidates = survey.order[is_open[survey.order]]
    return int(candidates[0]) if len(candidates) else None


def worst(survey: Survey, is_open: np.ndarray) -> int | None:
    candidates = np.flatnonzero(is_open)
    return int(candidates[survey.scores[candidates].argmin()]) if len(candidates) else None


def following(candidates: np.ndarray, after: int | None) -> int | None:
    """The first of the sorted `candidates` that is past `after`, or else the first of all."""
    if not len(candidates):
        return None
    place = 0 if after is None else np.searchsorted(candidates, after, "right")
    return int(candidates[place % len(candidates)])
