"""Training two directions towards the links that both believe in."""

from collections.abc import Callable

from pyro.distributions import Delta
from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message
from torch import Tensor

from pyro_embedalign.alignment.agreement import opinion
from pyro_embedalign.config import AgreementConfig
from pyro_embedalign.distributions.hmm import CollapsedHMM

Exchange = Callable[[Tensor], Tensor]  # gives our link marginals to the other direction, and returns its own


class Agreement(Messenger):
    """Wraps the model. At the collapsed HMM's site, weights each link by the other direction's belief in it.

    The gradient then follows that posterior. The site's value stays the log likelihood, so the ELBO is still
    what the training curve shows.
    """

    def __init__(self, config: AgreementConfig, exchange: Exchange | None) -> None:
        super().__init__()
        self.config, self.exchange, self.active = config, exchange, False

    def set_progress(self, progress: float) -> None:
        self.active = progress >= self.config.start

    def _pyro_sample(self, msg: Message) -> None:
        hmm, words = msg["fn"], msg["value"]
        if not (self.active and self.exchange and isinstance(hmm, CollapsedHMM) and words is not None):
            return
        ours = hmm.links(words)
        theirs = self.exchange(ours.marginals)
        import torch

        mask = torch.arange(theirs.shape[1], device=theirs.device) < ours.l1_lengths[:, None]
        agreed = ours.reweighted(
            self.config.weight * opinion(theirs, mask, self.config.floor, self.config.null)
        ).log_likelihood
        log_likelihood = ours.log_likelihood.detach() + (agreed - agreed.detach())
        msg["fn"] = Delta(words, log_likelihood[:, None], event_dim=1)
