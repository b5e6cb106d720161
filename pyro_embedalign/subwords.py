"""Word vectors that also have a spelling, so that rare and unseen words mean something."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from pyro_embedalign.bags import bag_means
from pyro_embedalign.errors import require
from pyro_embedalign.text.spelling import MAX_PIECES, Speller
from pyro_embedalign.text.vocabulary import Vocabulary
from pyro_embedalign.vectors import Tables, WordVectors

_FEW_BUCKETS = 2_048  # a small vocabulary has many pieces for its size, since few of its words share one


class SubwordVectors(WordVectors):
    """A word's own row, if it has one, plus the mean of the rows of its pieces."""

    spellings: Tensor

    def __init__(self, vocabulary: Vocabulary, pieces: nn.Embedding, speller: Speller, scale: float) -> None:
        super().__init__(vocabulary, _random_table(len(vocabulary), pieces.embedding_dim, scale))
        self.pieces, self.speller = pieces, speller
        # Saved with the weights, so that a new release of the romanisation tables cannot change a known word.
        self.register_buffer("spellings", torch.zeros(len(vocabulary), MAX_PIECES, dtype=torch.int32))
        self._unseen: dict[bool, tuple[Sequence[str], Tensor]] = {}  # in training, and out of it

    def initialize(self) -> None:
        self.spellings.copy_(_spell_vocabulary(tuple(self.vocabulary.words), self.speller, len(self.pieces.weight)))

    def forward(self, ids: Tensor, strings: Sequence[str]) -> Tensor:
        size = len(self.vocabulary)
        spellings = self.spellings[ids.clamp(max=size - 1)]
        if len(strings) > size:
            unseen = self._spell_unseen(strings, ids.device)[(ids - size).clamp(min=0)]
            spellings = spellings.where(ids[:, None] < size, unseen)
        return super().forward(ids, strings) + bag_means(self.pieces, spellings)

    def _spell_unseen(self, strings: Sequence[str], device: torch.device) -> Tensor:
        """Once for a text, all of whose batches have the same `strings`. [unseen words, MAX_PIECES].

        The training text's are kept apart: a CUDA graph goes on reading their memory after other text is decoded.
        """
        spelled, spellings = self._unseen.get(self.training, ((), None))
        if spelled is not strings or spellings is None or spellings.device != device:
            spellings = _spell(strings[len(self.vocabulary) :], self.speller, len(self.pieces.weight)).to(device)
            self._unseen[self.training] = strings, spellings
        return spellings


class SubwordTables(Tables):
    """The two output layers share their pieces. A z that predicts a word then favours its cognates too.

    With a `share` below 1 the vectors are shorter, and the output layers read that much of z.
    Without `outputs`, only the guide's inputs have a spelling, which is faster.
    """

    def __init__(
        self,
        input_dim: int = 96,
        buckets: int = 2**17,
        ngram: int = 3,
        romanize: bool = True,
        characters: bool = True,
        buckets_per_word: float = MAX_PIECES,
        share: float = 1.0,
        outputs: bool = True,
    ) -> None:
        super().__init__(input_dim)
        require(min(buckets, ngram, buckets_per_word) > 0, "words.buckets, buckets_per_word and ngram must be positive")
        require(0 < share <= 1, "words.share must be above 0 and at most 1")
        self.buckets, self.buckets_per_word, self.share = buckets, buckets_per_word, share
        self.speller, self.outputs = Speller(ngram, romanize, characters), outputs

    def __call__(self, l1: Vocabulary, l2: Vocabulary, dim: int) -> tuple[WordVectors, WordVectors, WordVectors]:
        # A small corpus gets a small model. Halving lets a later, larger table start as copies of this one.
        buckets, words = self.buckets, len(l1) + len(l2)
        wanted = max(self.buckets_per_word * words, min(MAX_PIECES * words, _FEW_BUCKETS))
        while buckets % 2 == 0 and buckets >= 2 * wanted:
            buckets //= 2
        input_dim, dim = math.ceil(self.share * self.input_dim), math.ceil(self.share * dim)
        inputs = _random_table(buckets, input_dim, 0.1)
        if not self.outputs:
            return SubwordVectors(l1, inputs, self.speller, 0.1), _unspelled(l1, dim), _unspelled(l2, dim)
        outputs = _random_table(buckets, dim, 0.01)
        return (
            SubwordVectors(l1, inputs, self.speller, 0.1),
            SubwordVectors(l1, outputs, self.speller, 0.01),
            SubwordVectors(l2, outputs, self.speller, 0.01),
        )

    def outputs_like(self, l2_outputs: WordVectors, vocabulary: Vocabulary) -> WordVectors:
        if not isinstance(l2_outputs, SubwordVectors):
            return _unspelled(vocabulary, l2_outputs.dim)
        return SubwordVectors(vocabulary, l2_outputs.pieces, self.speller, 0.01)


def _unspelled(vocabulary: Vocabulary, dim: int) -> WordVectors:
    return WordVectors(vocabulary, _random_table(len(vocabulary), dim, 0.01))


def _spell(words: Sequence[str], speller: Speller, buckets: int) -> Tensor:
    """[words, MAX_PIECES]."""
    return torch.from_numpy(np.array([speller.rows(word, buckets) for word in words], np.int32))


_spell_vocabulary = lru_cache(maxsize=2)(_spell)  # two directions have six tables, but two vocabularies


def _random_table(rows: int, dim: int, scale: float) -> nn.Embedding:
    # numpy asks Linux for huge pages, which makes reading scattered rows faster.
    weight = torch.from_numpy(np.empty((rows, dim), np.float32))
    return nn.Embedding.from_pretrained(weight.normal_(0, scale), freeze=False)
