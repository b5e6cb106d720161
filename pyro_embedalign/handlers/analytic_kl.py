"""The KL term of equation 4, in closed form and weighted."""

from typing import Any

import pyro
from pyro.distributions import Delta
from pyro.distributions.torch_distribution import MaskedDistribution, TorchDistributionMixin
from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message
from torch import Tensor
from torch.distributions import kl_divergence


class AnalyticKL(Messenger):
    """Wraps both model and guide, and puts -weight * KL(q || p) in the place of log p(z) - log q(z).

    `TraceEnum_ELBO` would estimate that term from the sample. With a weight of 1 the loss is minus the ELBO.
    `last` is the unweighted KL of the latest call, summed over the batch.
    """

    def __init__(self, weight: Tensor | float = 1.0) -> None:
        super().__init__()
        self.weight = weight
        self.last: Tensor | float = 0.0
        self._posteriors: dict[str, Any] = {}

    def reset(self) -> None:
        """Forgets a guide's run that no run of the model followed."""
        self._posteriors.clear()

    def _pyro_sample(self, msg: Message) -> None:
        name, fn = msg["name"], msg["fn"]
        if msg["is_observed"] or isinstance(fn, Delta) or not getattr(fn, "has_rsample", False):
            return
        assert name is not None and isinstance(fn, TorchDistributionMixin)
        if name not in self._posteriors:  # the guide runs first
            self._posteriors[name], self.last = fn, 0.0
        else:
            kl = kl_divergence(self._posteriors.pop(name), fn)
            pyro.factor(f"{name}_kl", -self.weight * kl)  # inside the site's own plates and mask
            self.last += (kl if msg["mask"] is None else kl * msg["mask"]).detach().sum()
        msg["fn"] = _Unscored(fn, False)


class _Unscored(MaskedDistribution):
    """`fn.mask(False)`, whose zeros are single precision whatever the model is."""

    def log_prob(self, value: Tensor) -> Tensor:
        return super().log_prob(value).to(value.dtype)
