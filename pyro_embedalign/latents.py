"""Priors over embeddings, p(z), and the family of their guide, q(z). Any distribution will do for either."""

import pyro
import pyro.distributions as dist
import torch
import torch.nn.functional as F
from pyro.distributions.transforms import AffineAutoregressive
from pyro.nn import AutoRegressiveNN
from torch import Tensor, nn

from pyro_embedalign.batch import Batch
from pyro_embedalign.errors import require


class Latent(nn.Module):
    """Called inside the plate of sentences. Returns p(z_i), with event shape [dim]."""

    has_scale = True

    def __init__(self, dim: int) -> None:
        super().__init__()

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        raise NotImplementedError

    def at_each_word(self, p_z: dist.TorchDistribution) -> dist.TorchDistribution:
        """Called on what `forward` returned, inside the plate of words too: the place for a site that each z has."""
        return p_z

    def guide(self, loc: Tensor, scale: Tensor, positions: Tensor) -> dist.TorchDistribution:
        """The guide's counterpart. Returns q(z_i), from the encoder's `loc` and `scale`, [batch, 1 + m, dim]."""
        return dist.Normal(loc, scale).to_event(1)

    def centre(self, loc: Tensor) -> Tensor:
        """The z that stands for q(z) in links and embeddings. A `guide` that moves `loc` must move it here too."""
        return loc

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


class StudentLatent(StandardLatent):
    """Each dimension of z_i is Student-t, whose heavy tails let a word lie far out in a few dimensions."""

    def __init__(self, dim: int, degrees: float = 4.0) -> None:
        super().__init__(dim)
        require(degrees > 0, "latent.degrees must be positive")
        self.degrees = degrees

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        return dist.StudentT(self.zeros + self.degrees, self.zeros, self.zeros + 1).to_event(1)


class MixtureLatent(Latent):
    """z_i comes from a mixture of Gaussians, whose weights, means and scales are learned."""

    def __init__(self, dim: int, components: int = 8) -> None:
        super().__init__(dim)
        require(components > 0, "latent.components must be positive")
        self.logits = nn.Parameter(torch.zeros(components))
        self.loc = nn.Parameter(0.3 * torch.randn(components, dim))
        self.log_scale = nn.Parameter(torch.zeros(components, dim))

    def forward(self, batch: Batch) -> dist.TorchDistribution:
        gaussians = dist.Normal(self.loc, self.log_scale.exp()).to_event(1)
        return dist.MixtureSameFamily(dist.Categorical(logits=self.logits), gaussians)


class FlowLatent(StandardLatent):
    """z_i ~ N(0, I), and the guide's Gaussian goes through inverse autoregressive flows (Kingma et al., 2016)."""

    def __init__(self, dim: int, flows: int = 2) -> None:
        super().__init__(dim)
        require(flows > 0 and dim > 1, "latent=flow needs a positive latent.flows, and a dim of 2 or more")
        self.networks = nn.ModuleList(AutoRegressiveNN(dim, [2 * dim]) for _ in range(flows))
        for network in self.networks:  # each flow starts as the identity
            for parameter in network.layers[-1].parameters():  # type: ignore[index,union-attr]
                nn.init.zeros_(parameter)

    def flows(self) -> list[AffineAutoregressive]:
        """New ones for each use, since a transform remembers its last input."""
        return [AffineAutoregressive(network) for network in self.networks]

    def guide(self, loc: Tensor, scale: Tensor, positions: Tensor) -> dist.TorchDistribution:
        return dist.TransformedDistribution(super().guide(loc, scale, positions), self.flows())

    def centre(self, loc: Tensor) -> Tensor:
        for flow in self.flows():
            loc = flow(loc)
        return loc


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
