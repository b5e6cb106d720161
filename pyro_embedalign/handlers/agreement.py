"""Training two directions towards the links that both believe in (after Liang, Taskar and Klein, 2006)."""

from collections.abc import Callable

import torch
from pyro.distributions import Delta
from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message
from torch import Tensor

from pyro_embedalign.config.schema import AgreementConfig
from pyro_embedalign.distributions.hmm import CollapsedHMM

Exchange = Callable[[Tensor], Tensor]  # gives our link marginals to the other direction, and returns its own


class Agreement(Messenger):
    """Wraps the model. At the collapsed HMM's site, weights each link by the other direction's belief in it.

    The gradient follows that posterior. The site's value stays the log likelihood, so the curve shows the ELBO.
    """

    def __init__(self, config: AgreementConfig, exchange: Exchange | None) -> None:
        super().__init__()
        self.config, self.exchange, self.active = config, exchange, False

    def set_progress(self, progress: float) -> None:
        self.active = self.config.start < 1 and progress >= self.config.start

    def _pyro_sample(self, msg: Message) -> None:
        hmm, words = msg["fn"], msg["value"]
        if not (self.active and self.exchange and isinstance(hmm, CollapsedHMM) and words is not None):
            return
        ours = hmm.links(words)
        belief = link_beliefs(self.exchange(ours.marginals))
        # The floor keeps a link possible that the other direction cannot make, as in "ne ... pas" for "not".
        agreed = ours.reweighted(self.config.weight * (belief + self.config.floor).log()).log_likelihood
        log_likelihood = ours.expectations.log_likelihood + (agreed - agreed.detach())
        msg["fn"] = Delta(words, log_likelihood[:, None], event_dim=1)


def link_beliefs(marginals: Tensor) -> Tensor:
    """The other direction's marginals [batch, m, 1 + n], zero at padding, as beliefs in our links [batch, n, 1 + m].

    It believes that an L2 word is linked to NULL as far as none of its own links reach that word.
    """
    links = marginals[..., 1:].mT
    return torch.cat([(1 - links).prod(-1, keepdim=True), links], -1)
