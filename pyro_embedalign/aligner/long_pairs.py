"""The posterior over the links of one long pair, by way of `ops/banded.py`."""

import numpy as np
import torch
from torch import Tensor
from torch.distributions.utils import lazy_property

from pyro_embedalign.distributions.hmm import MarkovLinks
from pyro_embedalign.distributions.links import LinkPosterior
from pyro_embedalign.system import devices
from pyro_embedalign.system.banded import LONG, Band


def banded_if_long(posterior: LinkPosterior) -> LinkPosterior:
    if type(posterior) is not MarkovLinks or not devices.has_kernels(posterior.moves):
        return posterior
    batch, positions, _ = posterior.moves.shape
    if batch > 1 or positions <= LONG:
        return posterior
    return BandedLinks(posterior.emissions, posterior.moves, posterior.l1_lengths, posterior.l2_lengths)


class BandedLinks(MarkovLinks):
    """For a batch of one pair, which has no padding. Moves that have no band are left to `MarkovLinks`."""

    @lazy_property
    def marginals(self) -> Tensor:
        if not (band := Band.of(np.exp(self.moves[0].double().numpy()), 0)):
            return super().marginals
        emissions = self.emissions[0].double().softmax(-1).numpy()
        return torch.from_numpy(band.marginals(emissions, np.ones_like(band.stay)))[None].to(self.emissions)

    @lazy_property
    def best_path(self) -> Tensor:
        if not (band := Band.of(self.moves[0].float().numpy(), -np.inf)):
            return super().best_path
        return torch.from_numpy(band.best_path(self.emissions[0].float().numpy()))[None].long()
