"""The deterministic vectors of words: the guide's inputs, and the likelihoods' output layers."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pyro_embedalign.errors import require
from pyro_embedalign.text.vocabulary import Vocabulary


class WordVectors(nn.Module):
    """A row for each word of the vocabulary. Any other word gets zeros."""

    def __init__(self, vocabulary: Vocabulary, rows: nn.Embedding) -> None:
        super().__init__()
        self.vocabulary, self.rows, self.dim = vocabulary, rows, rows.embedding_dim

    def initialize(self) -> None:
        """Any slow set-up of the saved state. It is skipped where weights are about to be loaded."""

    def forward(self, ids: Tensor, strings: Sequence[str]) -> Tensor:
        """[k, dim] for the distinct `ids` [k], where `strings[id]` is the word."""
        size = len(self.vocabulary)
        return self.rows(ids.clamp(max=size - 1)) * (ids < size)[:, None]


class Tables:
    """Makes the three tables of one direction, as in the paper: they share nothing."""

    def __init__(self, input_dim: int = 128) -> None:
        require(input_dim > 0, "words.input_dim must be positive")
        self.input_dim = input_dim

    def __call__(self, l1: Vocabulary, l2: Vocabulary, dim: int) -> tuple[WordVectors, WordVectors, WordVectors]:
        """The guide's inputs, the L1 outputs and the L2 outputs."""
        return _glorot(l1, self.input_dim), _glorot(l1, dim), _glorot(l2, dim)

    def outputs_like(self, l2_outputs: WordVectors, vocabulary: Vocabulary) -> WordVectors:
        """The outputs of one more language."""
        return _glorot(vocabulary, l2_outputs.dim)


def _glorot(vocabulary: Vocabulary, dim: int) -> WordVectors:
    weight = nn.init.xavier_uniform_(torch.empty(len(vocabulary), dim))
    return WordVectors(vocabulary, nn.Embedding.from_pretrained(weight, freeze=False))
