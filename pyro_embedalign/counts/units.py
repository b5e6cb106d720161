"""What is counted of one language: its words, and the stems that they back off to. Both are numbered as units."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabulary

UNKNOWN = 0  # the unit of every word or stem that training did not meet. Nothing is counted for it.
_STEM = 4  # letters
_MAX_CHARACTERS = 64  # of a word that are read
_HAN = re.compile("[\u3400-\u9fff]")


class Spellings(NamedTuple):
    """stems: [words], each stem's bytes as a number. letters: [words, 4], a set of 256 hashed pairs of letters."""

    stems: np.ndarray
    letters: np.ndarray

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spellings":
        """A stem is the first romanised letters, or a first Chinese character, which has a meaning of its own."""
        stems, letters = [], bytearray()
        for word in words:
            plain = anyascii(word[:_MAX_CHARACTERS]).lower()
            stem = word[:1] if _HAN.match(word) or not plain else plain[:_STEM]
            stems.append(int.from_bytes(stem.encode(errors="surrogatepass")))
            marked, bits = f"^{plain}$".encode(), 0
            for k in range(len(marked) - 1) if plain else ():
                bits |= 1 << zlib.crc32(marked[k : k + 2]) % 256
            letters += bits.to_bytes(32)
        return cls(np.array(stems, np.int64), np.frombuffer(letters, np.uint64).reshape(-1, 4))


class Tokens(NamedTuple):
    """One side of a batch. words, stems: [batch, m], as units. letters: [batch, m, 4]. lengths: [batch]."""

    words: np.ndarray
    stems: np.ndarray
    letters: np.ndarray
    lengths: np.ndarray

    def within(self, units: np.ndarray) -> "Tokens":
        """With every other word and stem as `UNKNOWN`."""
        words, stems = (np.where(np.isin(ours, units), ours, UNKNOWN) for ours in (self.words, self.stems))
        return self._replace(words=words, stems=stems)


@dataclass(frozen=True)
class Units:
    """`UNKNOWN`, the vocabulary's words, and then their stems.

    `spellings` are saved with a model, so that a new release of the romanisation tables cannot change a known word.
    """

    vocabulary: Vocabulary
    spellings: Spellings

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "Units":
        return cls(vocabulary, Spellings.of(vocabulary.words))

    def __len__(self) -> int:
        return 1 + len(self.vocabulary) + len(self._stems)

    @cached_property
    def rarity(self) -> np.ndarray:
        """[units]: one over each unit's share of the training text. `UNKNOWN` counts as met once."""
        counts = np.array(self.vocabulary.counts)
        of_stems = np.bincount(np.searchsorted(self._stems, self.spellings.stems), counts)
        return (counts.sum() / np.concatenate([[1], counts, of_stems])).astype(np.float32)

    def read(self, sentences: Sentences) -> "Side":
        """The vocabulary has encoded `sentences`."""
        size = len(self.vocabulary)
        unseen = Spellings.of(sentences.words[size:])
        words = np.concatenate([1 + np.arange(size), np.full(len(unseen.stems), UNKNOWN)])
        stems = np.concatenate([self._known_stems, self._stem_units(unseen.stems)])
        letters = np.concatenate([self.spellings.letters, unseen.letters])
        return Side(sentences, words.astype(np.int32), stems.astype(np.int32), letters)

    def places_in(self, other: "Units") -> np.ndarray:
        """[units]: the number that `other` gives each of these units."""
        ids = other.vocabulary.ids
        words = [1 + ids[word] if word in ids else UNKNOWN for word in self.vocabulary.words]
        return np.concatenate([[UNKNOWN], words, other._stem_units(self._stems)]).astype(np.int32)

    @cached_property
    def _stems(self) -> np.ndarray:
        return np.unique(self.spellings.stems)

    @cached_property
    def _known_stems(self) -> np.ndarray:
        return self._stem_units(self.spellings.stems)

    def _stem_units(self, stems: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self._stems[:-1], stems)
        return np.where(self._stems[places] == stems, 1 + len(self.vocabulary) + places, UNKNOWN)


@dataclass(frozen=True)
class Side:
    """Sentences, with the two units and the letters of each of their words."""

    sentences: Sentences
    words: np.ndarray
    stems: np.ndarray
    letters: np.ndarray

    def tokens(self, indices: np.ndarray) -> Tokens:
        lengths = self.sentences.lengths[indices]
        text, starts = self.sentences, self.sentences.offsets[indices]
        tables = self.words, self.stems, self.letters
        words, stems, letters = _gather(text.tokens.array, starts, lengths, text.word_of, *tables)
        return Tokens(words, stems, letters, lengths)


@compiled
def _gather(
    tokens: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    word_of: np.ndarray,
    words: np.ndarray,
    stems: np.ndarray,
    letters: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Padding is `UNKNOWN`."""
    shape = len(starts), lengths.max()
    found = np.zeros(shape, np.int32), np.zeros(shape, np.int32), np.zeros((*shape, 4), np.uint64)
    for b in range(len(starts)):
        for i in range(lengths[b]):
            word = word_of[tokens[starts[b] + i]]
            found[0][b, i], found[1][b, i] = words[word], stems[word]
            for k in range(4):
                found[2][b, i, k] = letters[word, k]
    return found
