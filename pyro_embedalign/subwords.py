"""Word vectors that also have a spelling, so that rare and unseen words mean something."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.errors import require
from pyro_embedalign.text.spelling import MAX_PIECES, spelling
from pyro_embedalign.text.vocabulary import Vocabulary
from pyro_embedalign.vectors import Tables, WordVectors


class SubwordVectors(WordVectors):
    """A word's own row, if it has one, plus the mean of the rows of its pieces."""

    spellings: Tensor

    def __init__(self, vocabulary: Vocabulary, pieces: nn.Embedding, scale: float, how: tuple) -> None:
        super().__init__(vocabulary, _random_table(len(vocabulary), pieces.embedding_dim, scale))
        self.pieces, self.how = pieces, how
        self.register_buffer("spellings", self._spell(vocabulary.words))

    def forward(self, ids: Tensor, strings: Sequence[str]) -> Tensor:
        spellings, unseen = self.spellings[ids.clamp(max=len(self.vocabulary) - 1)], ids >= len(self.vocabulary)
        if unseen.any():
            spellings[unseen] = self._spell([strings[k] for k in ids[unseen].tolist()]).to(ids.device)
        used = spellings >= 0
        counts = used.sum(1)
        mean = F.embedding_bag(
            spellings[used].long(),
            self.pieces.weight,
            counts.cumsum(0) - counts,
            mode="mean",
            sparse=self.pieces.sparse,
        )
        return super().forward(ids, strings) + mean

    def _spell(self, words: Sequence[str]) -> Tensor:
        """[words, MAX_PIECES] rows of `pieces`, padded with -1."""
        hashes = np.array([(spelling(word, *self.how) + (-1,) * MAX_PIECES)[:MAX_PIECES] for word in words])
        return torch.from_numpy(np.where(hashes < 0, -1, hashes % self.pieces.num_embeddings).astype(np.int32))


class SubwordTables(Tables):
    """The two output layers share their pieces. A z that predicts a word then favours its cognates too."""

    def __init__(
        self, input_dim: int = 100, buckets: int = 2**17, romanize: bool = False, characters: bool = False, n: int = 4
    ) -> None:
        super().__init__(input_dim)
        require(buckets > 0, "words.buckets must be positive")
        self.buckets, self.how = buckets, (romanize, characters, n)

    def __call__(self, l1: Vocabulary, l2: Vocabulary, dim: int) -> tuple[WordVectors, WordVectors, WordVectors]:
        buckets = min(self.buckets, 2 * MAX_PIECES * (len(l1) + len(l2)))  # a small corpus gets a small model
        inputs, outputs = _random_table(buckets, self.input_dim, 0.1), _random_table(buckets, dim, 0.01)
        return (
            SubwordVectors(l1, inputs, 0.1, self.how),
            SubwordVectors(l1, outputs, 0.01, self.how),
            SubwordVectors(l2, outputs, 0.01, self.how),
        )


def _random_table(rows: int, dim: int, scale: float) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.empty(rows, dim).normal_(0, scale), freeze=False)
