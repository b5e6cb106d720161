"""The words of one language that a model has rows for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.normalization import FOLDED, NORMALIZERS, bare
from pyro_embedalign.text.sentences import Sentences


@dataclass(frozen=True)
class Vocabulary:
    """Words in order of falling frequency. No id is reserved, so `NULL` and `<unk>` are words like any other."""

    words: list[str]
    counts: list[int]
    normalization: str = FOLDED

    def __post_init__(self) -> None:
        known = self.normalization in NORMALIZERS
        require(known, f"the normalisation {self.normalization!r} is from a newer version; upgrade pyro-embedalign")

    @classmethod
    def from_sentences(cls, sentences: Sentences, chosen: np.ndarray, max_size: int) -> "Vocabulary":
        """The most frequent words of the sentences where the mask `chosen` is true."""
        counts = sentences.counts(chosen)
        kept = np.argsort(-counts, kind="stable")[: min(max_size, int(np.count_nonzero(counts)))]
        return cls([sentences.words[k] for k in kept], counts[kept].tolist(), sentences.normalization)

    def joined(self, other: "Vocabulary", max_size: int) -> "Vocabulary":
        """The most frequent words of both, with their counts added."""
        counts = Counter(dict(zip(self.words, self.counts, strict=True)))
        counts.update(dict(zip(other.words, other.counts, strict=True)))
        kept = dict(counts.most_common(max_size))
        return Vocabulary(list(kept), list(kept.values()), self.normalization)

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: k for k, word in enumerate(self.words)}

    @cached_property
    def tokens(self) -> int:
        return max(1, sum(self.counts))

    def share(self, word: str) -> float:
        """Of the training text's tokens."""
        return self.counts[self.ids[word]] / self.tokens if word in self.ids else 0.0

    def thinned(self, threshold: float | None) -> np.ndarray:
        """The counts of a text in which a word with over `threshold` of the tokens is thinned, as by word2vec."""
        counts = np.array(self.counts, float)
        return np.minimum(counts, np.sqrt(counts * threshold * counts.sum())) if threshold else counts

    def word(self, normalized: str) -> str:
        """What the model takes a normalised token for. An older model may know `car.` as a word of its own."""
        return normalized if normalized in self.ids else bare(normalized)

    def encode(self, sentences: Sentences) -> Sentences:
        """The same sentences with this vocabulary's ids. Words that it lacks are numbered after its own."""
        sentences = sentences.normalized(self.normalization)
        words = list(map(self.word, sentences.words))
        unseen = {word: k for k, word in enumerate(dict.fromkeys(w for w in words if w not in self.ids), len(self))}
        new_ids = np.array([unseen[word] if word in unseen else self.ids[word] for word in words], np.int32)
        all_words = self.words + list(unseen) if unseen else self.words
        return replace(sentences, words=all_words, word_of=new_ids[sentences.word_of], training_counts=self.counts)


@dataclass(frozen=True)
class Vocabularies:
    """One for each language of a `Bitext`."""

    l1: Vocabulary
    l2: Vocabulary
    others: dict[str, Vocabulary] = field(default_factory=dict)

    @classmethod
    def from_bitext(
        cls,
        bitext: Bitext,
        chosen: np.ndarray,
        max_size: int,
        normalizations: Sequence[str | None] = (),
        bare_words: bool = True,
    ) -> "Vocabularies":
        """`normalizations` are for L1, L2 and the others. A side that is given none has the one that suits its text."""
        sides = [bitext.l1, bitext.l2, *bitext.others.values()]
        for k, normalization in enumerate(normalizations[: len(sides)]):
            sides[k] = sides[k].normalized(normalization or sides[k].normalization)
        if bare_words:
            sides = [side.renamed(bare) for side in sides]
        l1, l2, *others = (Vocabulary.from_sentences(side, chosen, max_size) for side in sides)
        return cls(l1, l2, dict(zip(bitext.others, others, strict=True)))

    def into(self, language: str) -> "Vocabularies":
        """L1 with one of the `others` as its L2."""
        return Vocabularies(self.l1, self.others[language])

    @property
    def normalizations(self) -> list[str]:
        return [side.normalization for side in (self.l1, self.l2, *self.others.values())]

    def joined(self, other: "Vocabularies", max_size: int) -> "Vocabularies":
        return Vocabularies(self.l1.joined(other.l1, max_size), self.l2.joined(other.l2, max_size))

    def flipped(self) -> "Vocabularies":
        return Vocabularies(self.l2, self.l1)

    def encode(self, bitext: Bitext) -> Bitext:
        others = {language: self.others[language].encode(side) for language, side in bitext.others.items()}
        return replace(bitext, l1=self.l1.encode(bitext.l1), l2=self.l2.encode(bitext.l2), others=others)
