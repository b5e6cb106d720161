"""Sentences as one flat array of token ids."""

import tempfile
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import IO

import numpy as np

from pyro_embedalign.text.normalization import FOLDED, NORMALIZERS, normalization_of

MAX_IN_MEMORY = 1_000_000
_CHUNK = 20_000  # sentences whose tokens are in memory at once


class TokenFile:
    """Filled with `extend` and `finish`, then read through `array`.

    The file has no name, so that even `kill -9` leaves nothing behind. TMPDIR chooses its disk.
    """

    def __init__(self) -> None:
        self.file: IO[bytes] | None = None
        self._buffer, self._written = array("i"), 0

    def extend(self, ids: Iterable[int]) -> int:
        """Returns how many ids there now are."""
        self._buffer.fromlist(list(ids))  # twice as fast as `extend`
        if len(self._buffer) > MAX_IN_MEMORY:
            self._flush()
        return self._written + len(self._buffer)

    def finish(self) -> None:
        if self.file:
            self._flush()

    @cached_property
    def array(self) -> np.ndarray:
        return np.asarray(np.memmap(self.file, np.int32, "r") if self.file else self._buffer)

    def __getstate__(self) -> dict[str, np.ndarray]:
        """Another process cannot open a file that has no name, so it gets the ids, and makes a file of its own."""
        return {"ids": self.array}

    def __setstate__(self, state: dict[str, np.ndarray]) -> None:
        TokenFile.__init__(self)
        for start in range(0, len(state["ids"]), MAX_IN_MEMORY):
            self.extend(state["ids"][start : start + MAX_IN_MEMORY].tolist())
        self.finish()

    def _flush(self) -> None:
        self.file = self.file or tempfile.TemporaryFile()  # noqa: SIM115
        self.file.write(self._buffer)
        self.file.flush()
        self._written, self._buffer = self._written + len(self._buffer), array("i")


@dataclass(frozen=True)
class Sentences:
    """Sentence k is `tokens.array[offsets[k] : offsets[k + 1]]`.

    Token t is written `forms[t]`, and is the word `words[word_of[t]]`. A vocabulary renumbers the words by changing
    those two alone, so the text is encoded once and never copied.
    """

    tokens: TokenFile
    offsets: np.ndarray
    forms: list[str]
    words: list[str]
    word_of: np.ndarray
    normalization: str = FOLDED  # which made the words from the forms
    training_counts: Sequence[int] = ()  # of the words that a model knows, once its vocabulary has encoded these

    @classmethod
    def from_tokens(cls, sentences: Iterable[Sequence[str]]) -> "Sentences":
        builder = SentencesBuilder()
        for tokens in sentences:
            builder.add(tokens)
        return builder.finish()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def training_tokens(self) -> int:
        return sum(self.training_counts)

    def ids(self, start: int, stop: int | None = None) -> np.ndarray:
        """The word ids of sentence `start`, or of those from `start` to `stop` end to end."""
        return self.word_of[self.tokens.array[self.offsets[start] : self.offsets[start + 1 if stop is None else stop]]]

    def words_at(self, places: np.ndarray) -> np.ndarray:
        """The word ids of the tokens at `places` in the flat array."""
        return self.word_of[self.tokens.array[places]]

    def written(self, k: int) -> list[str]:
        """The tokens of sentence k, as the text has them."""
        return [self.forms[token] for token in self.tokens.array[self.offsets[k] : self.offsets[k + 1]].tolist()]

    def counts(self, chosen: np.ndarray | None = None) -> np.ndarray:
        """How often each word occurs, in all sentences or in those where the mask `chosen` is true."""
        counts = np.zeros(len(self.words), np.int64)
        for start, stop in self._chunks():
            kept = slice(None) if chosen is None else np.repeat(chosen[start:stop], self.lengths[start:stop])
            counts += np.bincount(self.ids(start, stop)[kept], minlength=len(counts))
        return counts

    def padded(self, indices: np.ndarray, width: int) -> np.ndarray:
        """The word ids of some sentences, [len(indices), width]. Padding repeats a sentence's last word."""
        places = self.offsets[indices, None] + np.minimum(np.arange(width), self.lengths[indices, None] - 1)
        return self.words_at(places)

    def normalized(self, normalization: str) -> "Sentences":
        """The same tokens, as the words that a model with this normalisation takes them for."""
        if normalization == self.normalization:
            return self
        words, word_of = _numbered(map(NORMALIZERS[normalization], self.forms))
        return replace(self, words=words, word_of=word_of, normalization=normalization)

    def renamed(self, rename: Callable[[str], str]) -> "Sentences":
        """Words that get the same new name become one word."""
        words, new_ids = _numbered(map(rename, self.words))
        return replace(self, words=words, word_of=new_ids[self.word_of])

    def hashes(self) -> np.ndarray:
        """[sentences]: 64 bits that are equal for sentences of the same words."""
        found = np.zeros(len(self), np.uint64)
        for start, stop in self._chunks():
            offsets = self.offsets[start : stop + 1] - self.offsets[start]
            positions = np.arange(offsets[-1]) - np.repeat(offsets[:-1], self.lengths[start:stop])
            tokens = scrambled((positions + 1 << 32 | self.ids(start, stop)).view(np.uint64))
            found[start:stop] = np.diff(np.append(np.uint64(0), tokens.cumsum())[offsets])
        return found

    def text_hashes(self) -> np.ndarray:
        """As `hashes`, but from the tokens' text alone, so that a sentence has the same in any file."""
        digests = [zlib.crc32(form.casefold().encode(errors="surrogatepass")) for form in self.forms]
        return replace(self, word_of=np.array(digests, np.int64)).hashes()

    def followed_by(self, indices: np.ndarray) -> "Sentences":
        """These sentences, and then those at `indices` again."""
        tokens, spans = TokenFile(), [*self._chunks(), *((k, k + 1) for k in indices.tolist())]
        for start, stop in spans:
            tokens.extend(self.tokens.array[self.offsets[start] : self.offsets[stop]].tolist())
        tokens.finish()
        offsets = np.append(self.offsets, self.offsets[-1] + self.lengths[indices].cumsum())
        return replace(self, tokens=tokens, offsets=offsets)

    def placed(self, start: int, size: int) -> "Sentences":
        """These sentences from number `start` on, among empty ones that make `size` in all."""
        return replace(self, offsets=np.pad(self.offsets, (start, size - start - len(self)), "edge"))

    def _chunks(self) -> Iterator[tuple[int, int]]:
        return ((start, min(start + _CHUNK, len(self))) for start in range(0, len(self), _CHUNK))


class SentencesBuilder:
    """Numbers tokens as they stream past, so that a corpus is never held as strings."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._tokens, self._offsets = TokenFile(), array("q", [0])

    def add(self, tokens: Sequence[str]) -> None:
        self._offsets.append(self._tokens.extend(map(self._numbers.__getitem__, tokens)))

    def finish(self) -> Sentences:
        self._tokens.finish()
        forms = list(self._numbers)
        normalization = normalization_of(forms)
        words, word_of = _numbered(map(NORMALIZERS[normalization], forms))
        return Sentences(self._tokens, np.asarray(self._offsets), forms, words, word_of, normalization)


def scrambled(numbers: np.ndarray) -> np.ndarray:
    """The hash function of SplitMix64, on unsigned 64-bit integers."""
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        numbers = (numbers ^ numbers >> np.uint64(shift)) * np.uint64(multiplier)
    return numbers ^ numbers >> np.uint64(31)


def _numbered(words: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct words, and the number of each of `words` among them."""
    numbers: dict[str, int] = {}
    ids = [numbers.setdefault(word, len(numbers)) for word in words]
    return list(numbers), np.array(ids, np.int32)
