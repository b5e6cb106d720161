"""What Pyro lacks for several models in one process, and for several languages in one model."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import pyro
import torch
from pyro.params import param_with_module_name
from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message
from torch import Tensor, nn
from torch.distributions import constraints, transform_to

from pyro_embedalign.errors import require
from pyro_embedalign.system import private_names
from pyro_embedalign.system.processes import GLOBAL_STATE


def free_name(module: nn.Module) -> str:
    """A name for `pyro.module`: the first of embedalign, embedalign_2 and so on that no other model has taken.

    Under a taken name, SVI would train the other model's weights.
    """
    stored = dict(pyro.get_param_store().named_parameters())
    own = list(module.named_parameters())
    names = (f"embedalign_{number}" if number > 1 else "embedalign" for number in itertools.count(1))
    return next(name for name in names if all(stored.get(param_with_module_name(name, key), p) is p for key, p in own))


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
        return transform_to(self.constraints[name])(self.get_parameter(_key(name)))


class LocalParams(Messenger):
    """Answers a component's `pyro.param` from its model's `store`. Pyro's own store would share it between models."""

    def __init__(self, store: ParamStore, owner: nn.Module) -> None:
        super().__init__()
        self.store, self.owner = store, owner

    def _pyro_param(self, msg: Message) -> None:
        name, initial = str(msg["name"]), (*msg["args"], None)[1]
        msg["stop"] = True  # the model has registered the weight already, under its own name
        if isinstance(initial, nn.Parameter) and any(initial is own for own in self.owner.parameters()):
            msg["value"] = initial  # from `pyro.module`, on one of the model's own layers
            return
        if name not in self.store.constraints:
            self.store.add(name, initial, msg["kwargs"]["constraint"])
        msg["value"] = self.store.value(name)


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
