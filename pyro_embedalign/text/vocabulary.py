"""The words of one language that a model has rows for."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyro_embedalign.text.sentences import Sentences


@dataclass(frozen=True)
class Vocabulary:
    """Words in order of falling frequency. No id is reserved, so `NULL` and `<unk>` are words like any other."""

    words: list[str]
    counts: list[int]

    @classmethod
    def from_sentences(cls, sentences: Sentences, chosen: np.ndarray, max_size: int) -> "Vocabulary":
        """The most frequent words of the sentences where the mask `chosen` is true."""
        counts = sentences.counts(chosen)
        kept = np.argsort(-counts, kind="stable")[: min(max_size, int(np.count_nonzero(counts)))]
        return cls([sentences.words[k] for k in kept], counts[kept].tolist())

    def joined(self, other: "Vocabulary", max_size: int) -> "Vocabulary":
        """The most frequent words of both, with their counts added."""
        counts = Counter(dict(zip(self.words, self.counts, strict=True)))
        counts.update(dict(zip(other.words, other.counts, strict=True)))
        kept = dict(counts.most_common(max_size))
        return Vocabulary(list(kept), list(kept.values()))

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: k for k, word in enumerate(self.words)}

    def encode(self, sentences: Sentences) -> Sentences:
        """The same sentences with this vocabulary's ids. Words that it lacks are numbered after its own."""
        unseen = {word: k for k, word in enumerate((w for w in sentences.words if w not in self.ids), len(self))}
        new_ids = np.array([unseen[w] if w in unseen else self.ids[w] for w in sentences.words], np.int32)
        return replace(
            sentences, words=self.words + list(unseen) if unseen else self.words, word_of=new_ids[sentences.word_of]
        )
