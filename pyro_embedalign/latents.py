"""Priors over embeddings, p(z)."""

import pyro.distributions as dist
import torch
from torch import Tensor, nn

from pyro_embedalign.batch import Batch
from pyro_embedalign.distributions.normal import StandardNormal


class Latent(nn.Module):
    """Called inside the plate of sentences. Returns p(z_i), with event shape [dim]."""

    def __init__(self, dim: int) -> None:
        super().__init__()

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        raise NotImplementedError

    def guide(self, loc: Tensor, scale: Tensor, positions: Tensor) -> dist.TorchDistribution:
        """The guide's counterpart. Returns q(z_i), from the encoder's `loc` and `scale`, [batch, 1 + m, dim]."""
        return dist.Normal(loc, scale).to_event(1)


class StandardLatent(Latent):
    """z_i ~ N(0, I)."""

    zeros: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.register_buffer("zeros", torch.zeros(dim), persistent=False)

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        return StandardNormal(self.zeros)


class PointLatent(Latent):
    """z is the encoder's mean and has no prior, as in a neural IBM model."""

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.dim = dim

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        return dist.ImproperUniform(dist.constraints.real_vector, (), (self.dim,))

    def guide(self, loc: Tensor, scale: Tensor, positions: Tensor) -> dist.TorchDistribution:
        return dist.Delta(loc, event_dim=1)
