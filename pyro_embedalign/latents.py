"""Priors over embeddings, p(z)."""

import pyro
import pyro.distributions as dist
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.batch import Batch


class Latent(nn.Module):
    """Called inside the plate of sentences. Returns p(z_i), with event shape [dim]."""

    has_scale = True

    def __init__(self, dim: int) -> None:
        super().__init__()

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        raise NotImplementedError

    def guide(self, loc: Tensor, scale: Tensor, positions: Tensor) -> dist.TorchDistribution:
        """The guide's counterpart. Returns q(z_i), from the encoder's `loc` and `scale`, [batch, 1 + m, dim]."""
        return dist.Normal(loc, scale).to_event(1)

    def sentence_mean(self, words: Tensor) -> Tensor:
        """A sentence's vector, from the mean of its words' posterior means, [..., dim]."""
        return words


class StandardLatent(Latent):
    """z_i ~ N(0, I)."""

    zeros: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.register_buffer("zeros", torch.zeros(dim), persistent=False)

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        return dist.Normal(self.zeros, self.zeros + 1).to_event(1)


class SentenceLatent(StandardLatent):
    """s ~ N(0, I) for the sentence, and then z_i ~ N(μ(s), σ²(s)). The guide for s reads the mean of the words."""

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.z_given_s, self.s_given_words = _Gaussian(dim), _Gaussian(dim)

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        s = pyro.sample("s", super().forward(batch))
        return self.z_given_s(s)

    def guide(self, loc: Tensor, scale: Tensor, positions: Tensor) -> dist.TorchDistribution:
        mask = positions[:, 1:, None]
        pyro.sample("s", self.s_given_words((loc[:, 1:] * mask).sum(1, keepdim=True) / mask.sum(1, keepdim=True)))
        return super().guide(loc, scale, positions)

    def sentence_mean(self, words: Tensor) -> Tensor:
        return self.s_given_words.loc(words)


class _Gaussian(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.loc, self.scale = nn.Linear(dim, dim), nn.Linear(dim, dim)

    def forward(self, inputs: Tensor) -> dist.TorchDistribution:
        return dist.Normal(self.loc(inputs), F.softplus(self.scale(inputs))).to_event(1)


class PointLatent(Latent):
    """z is the encoder's mean and has no prior, as in a neural IBM model."""

    has_scale = False

    def __init__(self, dim: int) -> None:
        super().__init__(dim)
        self.dim = dim

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        # The mask scores z as 0 on z's own device. `ImproperUniform` would put its zeros on the CPU.
        return dist.ImproperUniform(dist.constraints.real_vector, (), (self.dim,)).mask(False)

    def guide(self, loc: Tensor, scale: Tensor, positions: Tensor) -> dist.TorchDistribution:
        return dist.Delta(loc, event_dim=1)
