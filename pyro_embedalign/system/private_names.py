"""Every use of a private name of Pyro or torch. A test fails if one of them goes or changes."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pyro.infer import TraceEnum_ELBO, traceenum_elbo
from pyro.infer.autoguide.initialization import InitMessenger
from pyro.infer.discrete import SamplePosteriorMessenger
from pyro.poutine import Trace, runtime
from pyro.poutine.enum_messenger import EnumMessenger
from pyro.poutine.runtime import Message
from torch import Tensor
from torch.distributions import Distribution


def traces(elbo: TraceEnum_ELBO, model: Any, guide: Any, args: tuple, kwargs: dict) -> Iterator[tuple[Trace, Trace]]:
    """Calls the ELBO's `_get_trace` with enumeration turned on. Yields the model's trace and the guide's."""
    return elbo._get_traces(model, guide, args, kwargs)


def dice_elbo(model_trace: Trace, guide_trace: Trace) -> Tensor:
    """The estimate of `TraceEnum_ELBO`, whose gradient is right for a guide with discrete sites too."""
    return traceenum_elbo._compute_dice_elbo(model_trace, guide_trace)


def is_enumerating() -> bool:
    """Whether an enumerated site would now get all its values at once."""
    return any(isinstance(handler, EnumMessenger) for handler in runtime._PYRO_STACK)


def is_in_infer_discrete() -> bool:
    """It runs a model twice: to enumerate, and to replay what it chose. An ELBO's model has no first dimension."""
    if any(isinstance(handler, InitMessenger) for handler in runtime._PYRO_STACK):
        return False  # an autoguide is looking at the model, inside the ELBO's enumeration of the guide
    return any(
        isinstance(handler, SamplePosteriorMessenger)
        or (isinstance(handler, EnumMessenger) and handler.first_available_dim is not None)
        for handler in runtime._PYRO_STACK
    )


def model_factors(model_trace: Trace, guide_trace: Trace) -> tuple[Any, Any, Any, Any]:
    """The terms that no enumerated site touches, those that one does, the dimensions to sum out, and their scale."""
    costs, factors, _, summed, scale = traceenum_elbo._compute_model_factors(model_trace, guide_trace)
    return costs, factors, summed, scale


def prefix_markov_scope(msg: Message, prefix: str) -> None:
    """Renames the earlier sites that `pyro.markov` says this one may depend on."""
    if msg["infer"] and "_markov_scope" in msg["infer"]:
        earlier = msg["infer"]["_markov_scope"]
        msg["infer"]["_markov_scope"] = Counter({prefix + name: depth for name, depth in earlier.items()})


def rows_and_values(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """A sparse gradient's rows [k], which may repeat, and their values [k, dim]. The public way would sort them."""
    return gradient._indices()[0], gradient._values()


def version(tensor: Tensor) -> int:
    """Rises each time that `tensor` is changed in place, unless it was made in inference mode."""
    return 0 if tensor.is_inference() else tensor._version


@contextmanager
def keeping_torch_validation() -> Iterator[None]:
    """`pyro.validation_enabled` ends by giving torch's distributions Pyro's setting, and not the one that they had."""
    before = Distribution._validate_args
    try:
        yield
    finally:
        Distribution.set_default_validate_args(before)


def processor_has_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported()


def onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """As `F.linear`, with no gradient. The public way would copy the inputs and the result to another layout."""
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
