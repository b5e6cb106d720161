"""`pyro.module` without the global param store, in which two models in one process would collide."""

import weakref

from pyro.poutine.runtime import effectful
from torch import nn


def local_module(module: nn.Module) -> None:
    """Shows `SVI` the parameters of `module` as param sites."""
    for name, parameter in module.named_parameters():
        if parameter.requires_grad:
            _param_site(parameter, name=name)


@effectful(type="param")
def _param_site(parameter: nn.Parameter) -> nn.Parameter:
    parameter.unconstrained = weakref.ref(parameter)  # type: ignore[attr-defined]  # where SVI looks
    return parameter
