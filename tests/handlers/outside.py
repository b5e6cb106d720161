"""Components as a Pyro user would write them. The process of the reverse direction imports them too."""

import pyro
import pyro.distributions as dist
import torch

from pyro_embedalign.guides import BowGuide
from pyro_embedalign.latents import MixtureLatent, StandardLatent
from pyro_embedalign.model import AlignmentPrior


class Sloped(AlignmentPrior):
    def __init__(self, dim: int, start: float = 0.5):
        super().__init__(dim)
        self.start, self.layer = start, torch.nn.Linear(dim, 1)

    def logits(self, z, positions, l2_mask):
        slope = pyro.param("prior.slope", torch.tensor(self.start), constraint=dist.constraints.positive)
        return pyro.module("layer", self.layer)(z).mT - slope * torch.arange(positions.shape[1]).to(z)


class Shifted(BowGuide):
    def encode(self, inputs, mask):
        return inputs + pyro.param("shift", lambda: torch.randn(self.vectors.dim))


class Centred(StandardLatent):
    def forward(self, batch):
        return dist.Normal(pyro.param("centre", torch.zeros_like(self.zeros)), 1.0).to_event(1)


class Clustered(MixtureLatent):
    """The mixture, with a site for each word's component."""

    def at_each_word(self, p_z):
        cluster = pyro.sample("cluster", dist.Categorical(logits=self.logits))
        return dist.Normal(self.loc[cluster], self.log_scale[cluster].exp()).to_event(1)


class GuidedClusters(Clustered):
    """Its guide enumerates one component for a whole sentence."""

    def forward(self, batch):
        cluster = pyro.sample("cluster", dist.Categorical(logits=self.logits))
        return dist.Normal(self.loc[cluster], self.log_scale[cluster].exp()).to_event(1)

    def at_each_word(self, p_z):
        return p_z

    def guide(self, loc, scale, positions):
        pyro.sample("cluster", dist.Categorical(logits=self.logits.flip(0)), infer={"enumerate": "parallel"})
        return super().guide(loc, scale, positions)


class Unguided(StandardLatent):
    def forward(self, batch):
        return dist.Normal(pyro.sample("topic", super().forward(batch)), 1.0).to_event(1)


class Fickle(Sloped):
    def logits(self, z, positions, l2_mask):
        return pyro.param(f"by_length_{positions.shape[1]}", torch.zeros(positions.shape[1]))
