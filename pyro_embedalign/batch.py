"""Padded sentence pairs as tensors: what `model` and `guide` take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    fixed_shapes: no tensor's shape may depend on the ids, since the step is to be captured as a CUDA graph.
    written: gives each sentence's tokens as the text has them, with their case.
    hints: [batch, length, 1 + the other side's length], a log weight on each word's link to NULL and to each word.
    hidden: [batch, length], true at words that the guide is not shown, if it `can_hide` them.
    whole, places: if these are only some words of their sentences, those sentences, and [batch, length] where in them.
    """

    ids: Tensor
    mask: Tensor
    strings: Sequence[str]
    fixed_shapes: bool = False
    written: Callable[[], list[list[str]]] | None = None
    hints: Tensor | None = None
    hidden: Tensor | None = None
    whole: "Words | None" = None
    places: Tensor | None = None

    @classmethod
    def of(cls, sentences: Sentences, indices: np.ndarray, device: torch.device, width: int | None = None) -> "Words":
        """Takes sentences that a vocabulary has encoded. None of those at `indices` may be empty.

        With a `width`, pads to it and fixes the shapes.
        """
        lengths = sentences.lengths[indices]
        ids = sentences.padded(indices, width or lengths.max())
        mask = torch.from_numpy(np.arange(ids.shape[1]) < lengths[:, None])
        return cls(
            torch.from_numpy(ids).to(device, torch.long),
            mask.to(device),
            sentences.words,
            width is not None,
            lambda: [sentences.written(k) for k in indices],
        )

    def at(self, places: Tensor) -> "Words":
        """The words at `places` [batch, k]. The story is told of them alone, but a guide reads them in context."""
        ids, mask = self.ids.gather(1, places), self.mask.gather(1, places)
        return Words(ids, mask, self.strings, self.fixed_shapes, whole=self, places=places)

    @cached_property
    def types(self) -> Tensor:
        return self.in_order(self.ids)

    def in_order(self, ids: Tensor) -> Tensor:
        """The distinct `ids`, sorted. With fixed shapes, the repeats stay."""
        return ids.flatten().sort().values if self.fixed_shapes else ids.unique()


@dataclass(frozen=True, eq=False)  # Pyro's JIT keeps a compiled step for each batch, by its identity
class Batch:
    """L1 has m words and L2 has n. Without `l2`, the model tells the L1 half of the story alone."""

    l1: Words
    l2: Words | None = None
    others: Mapping[str, Words] = field(default_factory=dict)  # more translations, by language

    @classmethod
    def of(cls, bitext: Bitext, indices: np.ndarray, device: torch.device, width: int | None = None) -> "Batch":
        """The pairs at `indices` must all have the same languages."""
        l1 = Words.of(bitext.l1, indices, device, width)
        others = {
            language: cls.of(bitext.into(language), indices, device, width).translation
            for language, side in bitext.others.items()
            if side.lengths[indices[0]]
        }
        if not bitext.l2.lengths[indices[0]]:
            return cls(l1, None, others)
        l2 = Words.of(bitext.l2, indices, device, width)
        if bitext.hints:
            grid = torch.from_numpy(bitext.hint_grids(indices, l1.ids.shape[1], l2.ids.shape[1])).to(device)
            l1, l2 = replace(l1, hints=grid[:, 1:]), replace(l2, hints=grid[:, :, 1:].mT)
        return cls(l1, l2, others)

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

    @property
    def translation(self) -> Words:
        """`l2`, for a caller that needs one."""
        assert self.l2 is not None
        return self.l2

    def flipped(self) -> "Batch":
        return Batch(self.translation, self.l1)


def rows_at(table: Tensor, places: Tensor) -> Tensor:
    """[batch, k, width], of `table` [batch, length, width] at `places` [batch, k]."""
    first = table.shape[1] * torch.arange(len(table), device=places.device)
    return F.embedding(first[:, None] + places, table.flatten(0, 1))
