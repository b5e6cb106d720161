"""Components as a Pyro user would write them. The process of the reverse direction imports them too."""

import pyro
import pyro.distributions as dist
import torch

from pyro_embedalign.guides import BowGuide
from pyro_embedalign.latents import StandardLatent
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


class Fickle(Sloped):
    def logits(self, z, positions, l2_mask):
        return pyro.param(f"by_length_{positions.shape[1]}", torch.zeros(positions.shape[1]))
