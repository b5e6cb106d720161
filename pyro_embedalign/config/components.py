"""Components: a config group's values name a class and its arguments.

A stored config names a built-in class by its option in conf/, so that the class can move.
"""

import inspect
import pkgutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib import import_module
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
    cls = resolve(group, target)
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


def resolve(group: str, target: str) -> Any:
    """Imports what a `target` names. One from a stored config must have passed `require_imported`."""
    # `resolve_name` tries each part of a name as a module, and so could import more than has been checked.
    if cls := _loaded_class(target):
        return cls
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"{group}: cannot import {target!r}: {error}") from None


def outside_classes(config: Config) -> dict[str, str]:
    """The `_target_` of each group whose class is not one of conf/."""
    groups = {group: getattr(config, group) for group in COMPONENTS}
    return {
        group: str(values["_target_"])
        for group, values in groups.items()
        if "_target_" in values and not option_of(group, values)
    }


def import_modules(modules: Iterable[str]) -> None:
    """Those of --import."""
    for module in modules:
        require(_is_dotted_name(module), f"--import takes a module's name, such as mine or my.priors, not {module!r}")
        try:
            import_module(module)
        except ImportError as error:
            raise InputError(f"cannot import {module}: {error}; install it, or put its folder in PYTHONPATH") from None


def require_imported(path: Path, config: Config) -> None:
    """Importing a module runs it, so the config in a file may name only ours, and those that the user has imported."""
    for group, target in outside_classes(config).items():
        module, _, name = target.rpartition(":" if ":" in target else ".")
        place = f"{path}: its {group}"
        require(_is_dotted_name(module) and _is_dotted_name(name), f"{place} {target!r} is not a class")
        parts = module.split(".")
        if parts[0] == _PACKAGE.name and "__main__" not in parts:
            with suppress(ImportError):
                import_module(module)
        if not _loaded_class(target):
            require(module not in sys.modules, f"{place} {target} is not a class that {module} holds")
            raise InputError(
                f"{place} is {target}, and importing {module} would run its code; "
                f"if you trust that, give --import {module}, or import it first in Python"
            )


def _is_dotted_name(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))


def _loaded_class(target: str) -> type | None:
    """Looks in the modules that are imported already. It runs no code, not even a lazy module's `__getattr__`."""
    parts = str(target).replace(":", ".").split(".")
    for size in range(len(parts) - 1, 0, -1):
        found: Any = sys.modules.get(".".join(parts[:size]))
        if found is not None:
            for part in parts[size:]:
                found = inspect.getattr_static(found, part, None)
            return found if issubclass(type(found), type) else None  # `isinstance` would ask for its `__class__`
    return None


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
