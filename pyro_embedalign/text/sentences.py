"""Sentences as one flat array of word ids."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from pyro_embedalign.text.tokens import normalize


@dataclass(frozen=True)
class Sentences:
    """Sentence k is `ids[offsets[k] : offsets[k + 1]]`, and id w stands for `words[w]`."""

    words: list[str]
    ids: np.ndarray
    offsets: np.ndarray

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

    def counts(self, chosen: np.ndarray | None = None) -> np.ndarray:
        """How often each word occurs, in all sentences or in those where the mask `chosen` is true."""
        counts = np.zeros(len(self.words), np.int64)
        np.add.at(counts, self.ids if chosen is None else self.ids[np.repeat(chosen, self.lengths)], 1)
        return counts

    def padded(self, indices: np.ndarray) -> np.ndarray:
        """The ids of some sentences, [len(indices), longest]. Padding repeats a sentence's last word."""
        lengths = self.lengths[indices, None]
        return self.ids[self.offsets[indices, None] + np.minimum(np.arange(lengths.max()), lengths - 1)]


class SentencesBuilder:
    """Numbers tokens as they stream past, so that a corpus is never held as strings."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._ids, self._offsets = array("i"), array("q", [0])

    def add(self, tokens: Sequence[str]) -> None:
        self._ids.extend(map(self._numbers.__getitem__, tokens))
        self._offsets.append(len(self._ids))

    def finish(self) -> Sentences:
        words: dict[str, int] = {}
        merged = np.array([words.setdefault(normalize(token), len(words)) for token in self._numbers], np.int32)
        return Sentences(list(words), merged[np.asarray(self._ids)], np.asarray(self._offsets))
