"""What the first aligner makes of every pair, gathered a part at a time so that a review need not wait for it."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyro_embedalign.aligner.base import BaseAligner
from pyro_embedalign.alignment.hints import excerpt
from pyro_embedalign.alignment.links import Gold
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.normalization import NORMALIZERS
from pyro_embedalign.training.known import LONGEST

_PART, _ENCODED_PART = 2_000, 100  # pairs. A pretrained encoder reads far fewer a second.


class Usage(NamedTuple):
    """Of a word: the `pairs` that have it, and its translations with their counts, most frequent first."""

    pairs: np.ndarray
    translations: list[tuple[str, int]]


class Survey:
    """`order` has the pairs that can be linked, shuffled, and the first `done` of them are surveyed.

    scores: [pairs], each pair's sentence score, and infinite until it is surveyed.
    """

    def __init__(self, aligner: BaseAligner, bitext: Bitext) -> None:
        self.aligner, self.bitext, self.sides = aligner, bitext, (bitext.l1, bitext.l2)
        shuffled = np.random.default_rng(aligner.config.seed).permutation(np.flatnonzero(bitext.complete))
        is_too_long = np.maximum(bitext.l1.lengths, bitext.l2.lengths)[shuffled] > LONGEST
        self.order = shuffled[is_too_long.argsort(kind="stable")]  # the corrector learns nothing from those
        self.done = 0
        self.scores = np.full(len(bitext), np.inf)
        self._links: list[np.ndarray] = []  # of each part, [3, links]: the pair, the L1 word and the L2 word

    def extend(self) -> bool:
        """Surveys one more part, if any is left."""
        pairs = self.order[self.done :][: _ENCODED_PART if self.aligner.config.similarity else _PART]
        if not len(pairs):
            return False
        part = excerpt(self.bitext, pairs.tolist())
        found = list(self.aligner.align_bitext(part, exact=False))
        links = [(k, *link) for k, some in zip(pairs.tolist(), found, strict=True) for link in some.scores]
        k, i, j = np.array(links, int).reshape(-1, 3).T
        l1, l2 = self.sides
        self._links.append(np.array([k, l1.words_at(l1.offsets[k] + i), l2.words_at(l2.offsets[k] + j)], np.int32))
        # A model of one direction has no sentence score, so the weight of its links stands in.
        weights = [sum(some.scores.values()) for some in found] / np.maximum(part.l1.lengths, part.l2.lengths)
        self.scores[pairs] = weights if found[0].sentence_score is None else [some.sentence_score for some in found]
        self.done += len(pairs)
        return True

    def usage(self, word: str, reviewed: Mapping[int, Gold]) -> Usage:
        """The word may be of either language. A `reviewed` pair counts with its corrected links."""
        pairs, counts = [np.zeros(0, int)], Counter[str]()
        for number, (side, other) in enumerate((self.sides, self.sides[::-1])):
            if (normal := NORMALIZERS[side.normalization](word.strip())) not in side.words:
                continue
            wanted = side.words.index(normal)
            places = np.flatnonzero((side.word_of == wanted)[side.tokens.array[: side.offsets[-1]]])
            pairs.append(np.searchsorted(side.offsets, places, "right") - 1)
            links = np.concatenate([part[:, part[1 + number] == wanted] for part in self._links], 1)
            partners = links[2 - number, ~np.isin(links[0], list(reviewed))].tolist()
            for k in np.intersect1d(pairs[-1], list(reviewed)).astype(int).tolist():
                ours, theirs = side.ids(k), other.ids(k)
                partners += [theirs[link[1 - number]] for link in reviewed[k].sure if ours[link[number]] == wanted]
            found = Counter({other.words[partner]: count for partner, count in Counter(partners).items()})
            counts |= found  # a name that is linked to itself is found from both sides
        return Usage(np.unique(np.concatenate(pairs)), counts.most_common())
