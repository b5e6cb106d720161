"""Padded sentence pairs as tensors: what `model` and `guide` take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences


@dataclass(frozen=True)
class Words:
    """One language's side of a batch.

    ids: [batch, length]. Padding repeats words of the batch, so that it adds nothing to `types`.
    mask: [batch, length], false at padding.
    strings: the word that each id stands for, those outside the vocabulary included.
    """

    ids: Tensor
    mask: Tensor
    strings: Sequence[str]

    @classmethod
    def of(cls, sentences: Sentences, indices: np.ndarray, device: torch.device) -> "Words":
        """Takes sentences that a vocabulary has encoded. None of those at `indices` may be empty."""
        ids = sentences.padded(indices)
        mask = np.arange(ids.shape[1]) < sentences.lengths[indices, None]
        return cls(torch.from_numpy(ids).to(device, torch.long), torch.from_numpy(mask).to(device), sentences.words)

    @cached_property
    def types(self) -> Tensor:
        """The distinct ids, in order."""
        return self.ids.unique()


@dataclass(frozen=True)
class Batch:
    """L1 has m words and L2 has n. Without `l2`, the model tells the L1 half of the story alone."""

    l1: Words
    l2: Words | None = None

    @classmethod
    def of(cls, bitext: Bitext, indices: np.ndarray, device: torch.device) -> "Batch":
        return cls(Words.of(bitext.l1, indices, device), Words.of(bitext.l2, indices, device))

    def __len__(self) -> int:
        return len(self.l1.ids)

    @cached_property
    def positions(self) -> Tensor:
        """[batch, 1 + m]: true where there is a z, which is at NULL (position 0) and at each L1 word."""
        return F.pad(self.l1.mask, (1, 0), value=True)

    @cached_property
    def has_word(self) -> Tensor:
        """[batch, 1 + m]: as `positions`, but false at NULL."""
        return F.pad(self.l1.mask, (1, 0), value=False)

    @cached_property
    def x(self) -> Tensor:
        """[batch, 1 + m]: the L1 word at each position. That at NULL is padding."""
        return torch.cat([self.l1.ids[:, :1], self.l1.ids], 1)

    def flipped(self) -> "Batch":
        assert self.l2 is not None
        return Batch(self.l2, self.l1)
