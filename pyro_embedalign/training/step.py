"""One SVI update of one direction. Its loss is minus the ELBO, equation 4, with a weight on the KL term."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from pyro.infer import SVI, TraceEnum_ELBO
from pyro.ops.contract import contract_tensor_tree
from torch import Tensor

from pyro_embedalign.bags import sparse_gradients
from pyro_embedalign.batch import Batch
from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.handlers import AnalyticKL
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.system import private_names
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.optimizers import Optimizer
from pyro_embedalign.training.schedules import kl_weight
from pyro_embedalign.training.thinning import Thinning


class Step:
    """Runs the model and guide as Python each time. `CapturedStep` is the fast path for a GPU."""

    def __init__(self, direction: EmbedAlign, config: TrainerConfig, thinning: Thinning | None = None) -> None:
        self.direction, self.config, self.thinning = direction, config, thinning
        self.device = next(direction.parameters()).device
        self.kl_weight = torch.ones((), device=self.device)  # a tensor, so that a captured step sees it change
        self.kl = AnalyticKL(self.kl_weight)
        self.model, self.guide = self.kl(direction.model), self.kl(direction.guide)
        self.optimizer = Optimizer(direction, config)
        self.svi = SVI(self.model, self.guide, self.optimizer, elbo())

    def set_progress(self, step: int, steps: int) -> None:
        self.kl_weight.fill_(kl_weight(self.config.kl, step, step / steps))
        self.optimizer.set_progress(step / steps)

    def __call__(self, bitext: Bitext, pairs: np.ndarray) -> Tensor:
        """Trains on some pairs, and returns their loss, ELBO and KL."""
        with sparse_gradients(self.optimizer.tables):
            loss = self.svi.step(self.thinned(Batch.of(bitext, pairs, self.device)))
        return self.figures(torch.tensor(loss, device=self.device))

    def thinned(self, batch: Batch) -> Batch:
        return self.thinning(batch) if self.thinning else batch

    def figures(self, loss: Tensor) -> Tensor:
        kl = torch.zeros_like(loss) + self.kl.last
        return torch.stack([loss, -loss - (1 - self.kl_weight) * kl, kl])


def elbo() -> TraceEnum_ELBO:
    return TraceEnum_ELBO(max_plate_nesting=2, strict_enumeration_warning=False)


def loss_without_waiting(model: Callable[..., None], guide: Callable[..., None], *args: Any) -> Tensor:
    """The value of `elbo().differentiable_loss`, which waits for the device while it weights enumerated sites.

    Our guides enumerate nothing and are reparameterised, so there are no weights: the sums are all that is needed.
    """
    model_trace, guide_trace = private_names.traces(elbo(), model, guide, *args)
    costs, factors, summed, scale = private_names.model_factors(model_trace, guide_trace)
    sums = contract_tensor_tree(factors, summed) if factors else {}
    log_p = sum(cost.sum() for terms in costs.values() for cost in terms)
    log_p += sum(term.sum() for terms in sums.values() for term in terms) * (1.0 if scale is None else scale)
    log_q = sum(site["log_prob"].sum() for site in guide_trace.nodes.values() if site["type"] == "sample")
    return torch.as_tensor(log_q - log_p)
