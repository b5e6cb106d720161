"""Our Pyro effect handlers: the closed-form KL, a parameter store for each model, and a name for each language."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import pyro
import torch
from pyro.distributions import Delta
from pyro.distributions.torch_distribution import MaskedDistribution, TorchDistributionMixin
from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message, effectful
from torch import Tensor, nn
from torch.distributions import constraints, kl_divergence, transform_to

from pyro_embedalign.errors import require
from pyro_embedalign.system import private_names
from pyro_embedalign.system.processes import GLOBAL_STATE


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


def local_module(module: nn.Module) -> None:
    """Shows `SVI` the parameters of `module` as param sites."""
    for name, parameter in module.named_parameters():
        if parameter.requires_grad:
            _param_site(parameter, name=name)


@effectful(type="param")
def _param_site(parameter: nn.Parameter) -> nn.Parameter:
    return _for_svi(parameter, parameter)


class ParamStore(nn.Module):
    """What one model's components have made with `pyro.param`. As a module, it trains and is saved with them.

    It takes new names only while it `is_open`, since an optimiser and a saved model need a fixed list of weights.
    """

    def __init__(self) -> None:
        super().__init__()
        self.constraints: dict[str, constraints.Constraint] = {}
        self.is_open = False

    @contextmanager
    def serving(self, owner: nn.Module) -> Iterator[None]:
        """Inside, `pyro.param` reads this store. `owner` is the model that holds it."""
        if self.constraints or self.is_open:
            with GLOBAL_STATE.taken(), LocalParams(self, owner):
                yield
        else:
            yield

    def add(self, name: str, initial: Any, constraint: constraints.Constraint) -> None:
        require(self.is_open, f"pyro.param({name!r}) must be called for every batch, so that it is found at the start")
        require(initial is not None, f"pyro.param({name!r}) needs an initial value where it is first called")
        with torch.no_grad():
            unconstrained = transform_to(constraint).inv(initial() if callable(initial) else initial)
        self.register_parameter(_key(name), nn.Parameter(unconstrained.clone().contiguous()))
        self.constraints[name] = constraint

    def value(self, name: str) -> Tensor:
        unconstrained = self.get_parameter(_key(name))
        return _for_svi(transform_to(self.constraints[name])(unconstrained), unconstrained)


class LocalParams(Messenger):
    """Answers each `pyro.param` from `store`."""

    def __init__(self, store: ParamStore, owner: nn.Module) -> None:
        super().__init__()
        self.store, self.owner = store, owner

    def _pyro_param(self, msg: Message) -> None:
        name, initial = (*msg["args"], None)[:2]
        if not isinstance(name, str):  # from `local_module`
            return
        if isinstance(initial, nn.Parameter) and any(initial is own for own in self.owner.parameters()):
            msg["value"] = _for_svi(initial, initial)  # from `pyro.module`, on a part that trains already
            return
        if name not in self.store.constraints:
            self.store.add(name, initial, msg["kwargs"]["constraint"])
        msg["value"] = self.store.value(name)


class _Reference(weakref.ref):
    """A parameter is pickled with its attributes. This one becomes None, and is set again at the next use."""

    def __reduce__(self) -> tuple:
        return type(None), ()


def _for_svi(value: Any, unconstrained: Tensor) -> Any:
    value.unconstrained = _Reference(unconstrained)  # where SVI looks
    return value


def _key(name: str) -> str:
    """A module's own names have no brackets, and a parameter's may have no full stop."""
    return f"[{quote(name).replace('.', '%2E')}]"


class Scope(Messenger):
    """Puts `prefix/` before the names of the sites and plates inside it.

    Pyro's `autoname.scope` renames the sites alone, so two languages would share one plate and one Markov chain.
    """

    def __init__(self, prefix: str) -> None:
        super().__init__()
        self.prefix = f"{prefix}/"

    def _pyro_sample(self, msg: Message) -> None:
        # The handlers outside this one have not yet seen the message.
        msg["name"] = f"{self.prefix}{msg['name']}"
        msg["cond_indep_stack"] = tuple(f._replace(name=self.prefix + f.name) for f in msg["cond_indep_stack"])
        private_names.prefix_markov_scope(msg, self.prefix)
