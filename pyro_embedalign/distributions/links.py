"""Posteriors over the links of a batch, given z."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor
from torch.distributions.utils import lazy_property  # cached_property would make the decoding threads take turns


class LinkPosterior(Protocol):
    """P(a | y, z). Position 0 is NULL. Values at padded L2 words mean nothing."""

    @property
    def marginals(self) -> Tensor:
        """[batch, n, 1 + m]: P(a_j = i)."""

    @property
    def best_path(self) -> Tensor:
        """[batch, n]: the most probable a."""

    def reweighted(self, log_factor: Tensor) -> "LinkPosterior":
        """The posterior when each link is also weighted by `log_factor` [batch, n, 1 + m]."""


@dataclass
class IndependentLinks:
    """The posterior under a prior that draws each a_j on its own. log_joint: [batch, n, 1 + m]."""

    log_joint: Tensor

    @lazy_property
    def marginals(self) -> Tensor:
        return self.log_joint.softmax(-1)

    @lazy_property
    def best_path(self) -> Tensor:
        # Rounding makes a tie, as between two copies of a word, a tie in every batch. The first one wins.
        return self.log_joint.float().argmax(-1)

    def reweighted(self, log_factor: Tensor) -> "IndependentLinks":
        return IndependentLinks(self.log_joint + log_factor)
