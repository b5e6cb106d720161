"""From a config group's values to the object that they describe."""

import inspect
import pkgutil
from typing import Any, TypeVar

from pyro_embedalign.config.schema import Component
from pyro_embedalign.errors import InputError, require

T = TypeVar("T")
_ACCEPTED: dict[Any, tuple[type, ...]] = {bool: (bool,), int: (int,), float: (int, float), str: (str,)}


def component(group: str, values: Component, base: type[T], *args: Any) -> T:
    """Unlike Hydra's `instantiate`, calls only subclasses of `base`: a config may come from a saved model."""
    options = dict(values)
    target = options.pop("_target_", "")
    try:
        cls = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{group}: cannot import {target!r}: {error}") from None
    require(isinstance(cls, type) and issubclass(cls, base), f"{group}: {target} is not a {base.__name__}")
    annotations = {name: p.annotation for name, p in inspect.signature(cls).parameters.items()}
    for key, value in options.items():
        if (kind := annotations.get(key, object)) in _ACCEPTED:
            require(type(value) in _ACCEPTED[kind], f"{group}.{key} must be of type {kind.__name__}, not {value!r}")
    try:
        inspect.signature(cls).bind(*args, **options)
    except TypeError as error:
        raise InputError(f"{group}: {target} {error}") from None
    return cls(*args, **options)
