"""The loss: equation 4. `handlers/analytic_kl.py` gives its KL term."""

from collections.abc import Callable
from typing import Any

import torch
from pyro.infer import TraceEnum_ELBO
from pyro.ops.contract import contract_tensor_tree
from torch import Tensor

from pyro_embedalign.system import private


def elbo() -> TraceEnum_ELBO:
    return TraceEnum_ELBO(max_plate_nesting=2, strict_enumeration_warning=False)


def loss_without_waiting(model: Callable[..., None], guide: Callable[..., None], *args: Any) -> Tensor:
    """The value of `elbo().differentiable_loss`, which waits for the device while it weights enumerated sites.

    Our guides enumerate nothing and are reparameterised, so there are no weights: the sums are all that is needed.
    """
    model_trace, guide_trace = private.traces(elbo(), model, guide, *args)
    costs, factors, summed, scale = private.model_factors(model_trace, guide_trace)
    sums = contract_tensor_tree(factors, summed) if factors else {}
    log_p = sum(cost.sum() for terms in costs.values() for cost in terms)
    log_p += sum(term.sum() for terms in sums.values() for term in terms) * (1.0 if scale is None else scale)
    log_q = sum(site["log_prob"].sum() for site in guide_trace.nodes.values() if site["type"] == "sample")
    return torch.as_tensor(log_q - log_p)
