"""How likely each word of some sentences is given each word of others, by the links counted on the surest groups."""

from dataclasses import replace

import numpy as np

from pyro_embedalign.counts.links import Links
from pyro_embedalign.counts.model import DirichletCounts, LinkCounts, Pairs
from pyro_embedalign.counts.sweeps import Ranks, Sweeps
from pyro_embedalign.counts.units import Units
from pyro_embedalign.system.compiling import available_cores
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary
from pyro_embedalign.tools.pairing.word_scores import Ratios

_ONLY = np.zeros(1, int)  # the indices of a text of one pair


class CountedWords:
    """`text` has all the sentences of each side, so its sides differ in number. `model` has counts to start from."""

    def __init__(self, text: Bitext, model: LinkCounts | None) -> None:
        known = [units.vocabulary for units in model.units] if model else [None, None]
        vocabularies = list(map(_vocabulary, (text.l1, text.l2), known))
        self.units = [Units.of(vocabulary) for vocabulary in vocabularies]
        self.text, self.model = Vocabularies(vocabularies[0], vocabularies[1]).encode(text), model

    def spellings(self) -> list[list[np.ndarray]]:
        """Each sentence of each side, as numbers that are equal for tokens that begin alike."""
        sides = self.text.l1, self.text.l2
        stems = [units.spellings.stems for units in self.units]
        distinct = np.unique(np.concatenate(stems))
        numbers = [np.searchsorted(distinct, of_words) for of_words in stems]
        return [
            [of_words[side.ids(k)] for k in range(len(side))] for of_words, side in zip(numbers, sides, strict=True)
        ]

    def count(self, path: np.ndarray, chosen: np.ndarray) -> None:
        """Starts anew, on the `chosen` steps of a `path` through the whole text."""
        l1, l2 = self.text.l1, self.text.l2
        groups = Bitext(_cut(l1, path[:, 0]), _cut(l2, path[:, 1]), hints=self.text.hints)
        self.counts = LinkCounts(DirichletCounts(), *self.units)
        self.read, self.links = self.counts.read(self.text), Links.none()
        if self.model:
            self.counts.add(self.model)
        if len(chosen):
            sweeps = Sweeps(self.counts, groups, chosen, seed=0)
            for _ in sweeps.run(available_cores(), Ranks()):
                pass
            pair, i, j, weight = sweeps.own.of(chosen)
            i, j = i + groups.l1.offsets[chosen[pair]], j + groups.l2.offsets[chosen[pair]]
            order = np.argsort(i, kind="stable")
            self.links = Links(0 * pair, i[order], j[order], weight[order])  # as if the text were one pair

    def ratios(self, rows: slice, columns: slice) -> Ratios:
        """Without the links between these sentences, which would only confirm the groups that were counted."""
        l1, l2 = _cut(self.text.l1, [rows.start, rows.stop]), _cut(self.text.l2, [columns.start, columns.stop])
        x, y = replace(self.read.l1, sentences=l1).tokens(_ONLY), replace(self.read.l2, sentences=l2).tokens(_ONLY)
        first, last = np.searchsorted(self.links.i, l1.offsets)
        pair, i, j, weight = (array[first:last] for array in self.links)
        inside = (l2.offsets[0] <= j) & (j < l2.offsets[1])
        own = Links(*np.array([pair, i - l1.offsets[0], j - l2.offsets[0], weight], np.int32).compress(inside, 1))
        forward, reverse = self.counts.emitted(self.counts.look_up(Pairs(x, y), own))
        forward, reverse = forward[0, :, 1:].T, reverse[0, :, 1:]
        if self.text.hints:
            factors = np.exp(replace(self.text, l1=l1, l2=l2).hint_grids(_ONLY, *reverse.shape)[0, 1:, 1:])
            return forward * factors, reverse * factors
        return forward, reverse


def _vocabulary(side: Sentences, known: Vocabulary | None) -> Vocabulary:
    side = side.normalized(known.normalization) if known else side
    own = Vocabulary.from_sentences(side, np.ones(len(side), bool), len(side.words))
    return known.joined(own, len(known) + len(own)) if known else own


def _cut(sentences: Sentences, bounds: np.ndarray | list[int]) -> Sentences:
    """Those between each two `bounds` are joined into one."""
    return replace(sentences, offsets=sentences.offsets[bounds])
