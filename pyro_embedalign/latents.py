"""Priors over embeddings, p(z)."""

import pyro.distributions as dist
import torch
from torch import Tensor, nn

from pyro_embedalign.batch import Batch


class Latent(nn.Module):
    """Called inside the plate of sentences. Returns p(z_i), with event shape [dim]."""

    def __init__(self, dim: int) -> None:
        super().__init__()

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        raise NotImplementedError


class StandardLatent(Latent):
    """z_i ~ N(0, I)."""

    zeros: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.register_buffer("zeros", torch.zeros(dim), persistent=False)

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        return dist.Normal(self.zeros, self.zeros + 1).to_event(1)
