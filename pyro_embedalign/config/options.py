"""The files of conf/ as a registry: a stored config names a built-in component by its option, so its class can move."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from pyro_embedalign.config.schema import COMPONENTS, Component, Config
from pyro_embedalign.errors import require

_PACKAGE = Path(__file__).parent.parent
# A wheel has conf/ inside the package, and a checkout has it beside the package.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@cache
def targets(group: str) -> dict[str, str | None]:
    """The class that each option of `group` names, or None for an option that names none."""
    paths = sorted((CONF / group).glob("*.yaml"))
    return {path.stem: yaml.safe_load(path.read_bytes()).get("_target_") for path in paths}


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
