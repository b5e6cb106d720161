"""What the corrector sees of a pair: what the aligner believes of each link, and a little of each word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyro_embedalign.counts.units import Spellings
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary

FREQUENT = 80  # words of each language that have a vector: those that annotators have conventions for
_UNLIKE = 0.3  # the Dice coefficient that two words' letters have by chance


class Inputs(NamedTuple):
    """planes: [channels, m, n], of which the first is the aligner's score. l1: [m] and l2: [n], 0 for a rare word."""

    planes: np.ndarray
    l1: np.ndarray
    l2: np.ndarray


class _Words(NamedTuple):
    """ids: [m]. traits: [4, m]. letters: [m, 256], the hashed pairs of letters that each word has."""

    ids: np.ndarray
    traits: np.ndarray
    letters: np.ndarray


class Reader:
    """`frequent` has the words of each language that have a vector."""

    def __init__(self, bitext: Bitext, vocabularies: Vocabularies, frequent: Sequence[Sequence[str]]) -> None:
        self.l1, self.l2 = (
            _Side(bitext.l1, vocabularies.l1, frequent[0]),
            _Side(bitext.l2, vocabularies.l2, frequent[1]),
        )

    def __call__(self, pair: int, beliefs: np.ndarray) -> Inputs:
        """`beliefs` are [planes, m, n], and may have padding."""
        x, y = self.l1.words(pair), self.l2.words(pair)
        beliefs = beliefs[:, : len(x.ids), : len(y.ids)]
        dice = 2 * x.letters @ y.letters.T / np.maximum(x.letters.sum(1)[:, None] + y.letters.sum(1), 1)
        rivals = beliefs.max(1, keepdims=True), beliefs.max(2, keepdims=True)
        parts = beliefs, *rivals, (dice - _UNLIKE).clip(min=0)[None], x.traits[:, :, None], y.traits[:, None, :]
        planes = np.concatenate([np.broadcast_to(part, (len(part), *dice.shape)) for part in parts], dtype=np.float32)
        return Inputs(planes, x.ids, y.ids)


class _Side:
    def __init__(self, sentences: Sentences, vocabulary: Vocabulary, frequent: Sequence[str]) -> None:
        sentences = sentences.normalized(vocabulary.normalization)
        self.sentences, words, known = sentences, sentences.words, vocabulary.ids
        numbers = {word: k for k, word in enumerate(frequent, 1)}
        self.ids = np.array([numbers.get(word, 0) for word in words], np.int64)
        self.frequency = np.log([vocabulary.counts[known[word]] if word in known else 1 for word in words]) / 5
        self.letters = Spellings.of(words).letters.view(np.uint8)

    def words(self, k: int) -> _Words:
        words, written = self.sentences.ids(k), self.sentences.written(k)
        shapes = [(not token[:1].isalnum(), token[:1].isupper(), min(len(token), 15) / 10) for token in written]
        traits = np.concatenate([self.frequency[words][None], np.transpose(shapes)])
        return _Words(self.ids[words], traits, np.unpackbits(self.letters[words], 1).astype(np.float32))
