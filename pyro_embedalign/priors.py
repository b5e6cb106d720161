"""Priors over alignments, p(a). They see z and the lengths, never the guide."""

import math

import torch.nn.functional as F
from torch import Tensor

from pyro_embedalign.errors import require
from pyro_embedalign.model import IMPOSSIBLE, AlignmentPrior


class UniformPrior(AlignmentPrior):
    """Every position, NULL among them, is as likely as any other: the paper's prior, and IBM 1's."""

    def logits(self, z: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        return z.new_zeros(1)


class DiagonalPrior(AlignmentPrior):
    """NULL with a fixed probability, else a word with weight exp(-tension * |i/m - j/n|), as in fast_align."""

    def __init__(self, dim: int, tension: float = 4.0, null_probability: float = 0.08) -> None:
        super().__init__(dim)
        require(0 < null_probability < 1, "prior.null_probability must be between 0 and 1")
        self.tension, self.null_probability = float(tension), null_probability

    def logits(self, z: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        l1_mask = positions[:, 1:]
        i, j = (mask.cumsum(1).to(z.dtype) / mask.sum(1, keepdim=True) for mask in (l1_mask, l2_mask))
        words = (-self.tension * (j[:, :, None] - i[:, None, :]).abs()).where(l1_mask[:, None, :], IMPOSSIBLE)
        words = words.log_softmax(-1) + math.log1p(-self.null_probability)
        return F.pad(words, (1, 0), value=math.log(self.null_probability))
