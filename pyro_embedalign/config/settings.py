"""Composing the files of conf/ with Hydra."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from yaml import YAMLError

from pyro_embedalign.config.schema import Config, as_data
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.lines import PathLike

_PACKAGE = Path(__file__).parent.parent
# A wheel has conf/ inside the package, and a checkout has it beside the package.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
_FOR_EXPERIMENTS = ("data", "experiment", "+experiment", "baseline")


def compose(*overrides: str) -> Config:
    """The config that `python -m pyro_embedalign.run` would use with these arguments."""
    return Config.parse(_compose(overrides))


def aligner_config(
    settings: Sequence[str] = (),
    seed: int | None = None,
    device: str = "auto",
    fast: bool = False,
    encoder: PathLike | None = None,
) -> Config:
    """`+experiment=align`, `fast` or `encoder`, for text that the caller brings, changed by `KEY=VALUE` settings.

    Only the names of config files reach Hydra, whose grammar refuses commas, `#` and accents in values.
    """
    choices, values = _split(settings)
    require(not (fast and encoder), "the fast preset takes no encoder")
    config = _compose([f"+experiment={'encoder' if encoder else 'fast' if fast else 'align'}", "data=files", *choices])
    if encoder:
        require("name" in config.guide, "an encoder is the guide, so guide cannot be set too")
        # A saved model must find a folder from wherever it is used.
        config.guide.name = as_data({"name": str(Path(encoder).resolve() if Path(encoder).is_dir() else encoder)})[
            "name"
        ]
    return _updated(config, values, seed, device)


def continued_config(
    model: Config, settings: Sequence[str] = (), seed: int | None = None, device: str = "auto"
) -> Config:
    """The config of a trained `model`, for training it further: it needs none of a run's gentle beginnings."""
    choices, values = _split(settings)
    require(not choices, f"a model to start from keeps its components, so {', '.join(choices)} cannot be set")
    config = OmegaConf.create(as_data(asdict(model)))
    config.threads, config.trainer.kl.anneal = None, config.trainer.kl.anneal and not config.trainer.kl.ramp
    if config.trainer.agreement.start < 1:
        config.trainer.agreement.start = 0
    if "warmup" in config.prior:
        config.prior.warmup = 0
    OmegaConf.set_struct(config, True)
    return _updated(config, values, seed, device)


def _split(settings: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Choices of config files, and values."""
    require(not isinstance(settings, str), "expected a list of KEY=VALUE settings, not one string")
    choices, values = [], {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        require(bool(key and equals), f"{setting!r} is not KEY=VALUE")
        require(key.partition(".")[0] not in _FOR_EXPERIMENTS, f"{key} is for experiments only")
        if key in (path.name for path in CONF.iterdir()):
            choices.append(setting)
        else:
            values[key] = value
    return choices, values


def _updated(config: DictConfig, values: dict[str, str], seed: int | None, device: str) -> Config:
    config.device = device
    for key, value in values.items():
        try:
            OmegaConf.update(config, key, OmegaConf.to_container(OmegaConf.from_dotlist([f"value={value}"]))["value"])  # type: ignore[index, call-overload]
        except (ConfigAttributeError, ConfigKeyError):
            raise InputError(f"unknown option {key!r}; docs/configs.md lists the keys") from None
        except (OmegaConfBaseException, YAMLError):
            raise InputError(f"cannot set {key} to {value!r}") from None
    if seed is not None:
        config.seed = seed
    return Config.parse(config)


def _compose(overrides: Sequence[str]) -> DictConfig:
    singleton = GlobalHydra.instance()
    callers_own, singleton.hydra = singleton.hydra, None  # the caller may be a Hydra program too
    try:
        with hydra_errors(), hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            return hydra.compose("config", list(overrides))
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
    except ValueError as error:
        if "Config group override" not in str(error):
            raise
        raise InputError("a config group takes the name of one of its files in conf/") from None
    except HydraException as error:
        first = (str(error) or str(error.__cause__)).splitlines()[0]
        if type(error).__name__ == "OverrideParseException":
            first = f"cannot parse {getattr(error, 'override', '')!r} ({first}); quote the value, as key=\"'a,b'\""
        raise InputError(first.replace("Could not override", "unknown option")) from None
