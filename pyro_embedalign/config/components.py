"""Components: a config group's values name a class and its arguments.

A stored config names a built-in class by its option in conf/, so that the class can move.
"""

import inspect
import pkgutil
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import yaml

from pyro_embedalign.config.schema import COMPONENTS, Component, Config
from pyro_embedalign.errors import InputError, require

_PACKAGE = Path(__file__).parent.parent
# A wheel has conf/ inside the package, and a checkout has it beside the package.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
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


@cache
def targets(group: str) -> dict[str, str | None]:
    """The class that each option of `group` names, or None for an option that names none."""
    files = {path.stem: yaml.safe_load(path.read_bytes()) for path in sorted((CONF / group).glob("*.yaml"))}
    found = {option: values["_target_"] for option, values in files.items() if "_target_" in values}
    for option, values in files.items():
        if option not in found:  # it is empty, or changes the arguments of another option
            found[option] = found[values["defaults"][0]] if "defaults" in values else None
    return found


def option_of(group: str, component: Component) -> str | None:
    """The first option that has the component's class, or None for one from outside."""
    return next((option for option, target in targets(group).items() if target == component.get("_target_")), None)


def is_built_in(config: Config) -> bool:
    return all(option_of(group, getattr(config, group)) for group in COMPONENTS)


def to_stored(config: Config) -> dict[str, Any]:
    """As JSON, with `_option_` in the place of each built-in `_target_`."""
    values = asdict(config)
    for group in COMPONENTS:
        if values[group] and (option := option_of(group, values[group])):
            del values[group]["_target_"]
            values[group] = {"_option_": option} | values[group]
    return values


def from_stored(values: dict[str, Any]) -> Config:
    values = dict(values)
    for group in COMPONENTS:
        if "_option_" in values.get(group, ()):
            arguments = dict(values[group])
            option = arguments.pop("_option_")
            require(option in targets(group), f"{group} has no option {option!r}")
            values[group] = {"_target_": targets(group)[option]} | arguments
    return Config.stored(values)
