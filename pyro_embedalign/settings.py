"""Composing the files of conf/ with Hydra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException

from pyro_embedalign.config import Config
from pyro_embedalign.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel has conf/ inside the package, and a checkout has it beside the package.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def compose(*overrides: str) -> Config:
    """The config that `python -m pyro_embedalign.run` would use with these arguments."""
    singleton = GlobalHydra.instance()
    callers_own, singleton.hydra = singleton.hydra, None  # the caller may be a Hydra program too
    try:
        with hydra_errors(), hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            return Config.parse(hydra.compose("config", list(overrides)))
    finally:
        GlobalHydra.instance().hydra = callers_own


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Shortens Hydra's messages to their cause."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        raise InputError(f"{group} has no option {name!r}; choose from {', '.join(error.options or [])}") from None
    except HydraException as error:
        first = (str(error) or str(error.__cause__)).splitlines()[0]
        if type(error).__name__ == "OverrideParseException":
            first = f"cannot parse {getattr(error, 'override', '')!r} ({first}); quote the value, as key=\"'a,b'\""
        raise InputError(first.replace("Could not override", "unknown option")) from None
