"""Composing the files of conf/ with Hydra."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from yaml import YAMLError

from pyro_embedalign.config.options import CONF, option_of, targets
from pyro_embedalign.config.resuming import flattened
from pyro_embedalign.config.schema import COMPONENTS, Config, as_data
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.lines import PathLike

_GROUPS = (*COMPONENTS, "trainer")
_FOR_EXPERIMENTS = ("data", "experiment", "+experiment", "baseline")
_WITHOUT_TRAINING = ("similarity.layers", "similarity.sharpness", "decode.method", "decode.threshold", "threads")
_OTHER_PARTS = r"(prior|collocation|likelihood|l1_likelihood|words|guide)=(?!context$|masked_lm$).*|prior\..*"
_EARLIER_RECIPES = {
    "embed": ("embed_conv", r"guide\.(dropout|context_dropout|dropout_tokens)=.*"),
    "embed_pretrained": ("embed_projected", r"guide\.(tune|multilingual|similarity|dropout|gain)=.*"),
}


def compose(*overrides: str) -> Config:
    """The config that `python -m pyro_embedalign.run` would use with these arguments."""
    return Config.parse(_compose(with_recipe_for_keys(overrides)))


def with_recipe_for_keys(overrides: Sequence[str]) -> list[str]:
    """An experiment that is given a part or a key that only its recipe of 0.1.0 can take runs that recipe."""
    chosen = {
        f"+experiment={name}": f"+experiment={earlier}"
        for name, (earlier, keys) in _EARLIER_RECIPES.items()
        if any(re.fullmatch(f"{_OTHER_PARTS}|{keys}", override.lstrip("+")) for override in overrides)
    }
    return [chosen.get(override, override) for override in overrides]


def aligner_config(
    settings: Sequence[str] = (),
    seed: int | None = None,
    device: str = "auto",
    fast: bool = False,
    encoder: PathLike | None = None,
    counts_only: bool = False,
) -> Config:
    """`+experiment=align` or a variant of it, for text that the caller brings, changed by `KEY=VALUE` settings.

    Only the names of config files reach Hydra, whose grammar refuses commas, `#` and accents in values.
    """
    choices, values = _split(settings)
    preset = _preset(fast, encoder, counts_only, _is_guide(choices, values)) or "align"
    outside = {group: option for group, option in choices.items() if _is_class(option)}
    files = [f"{group}={option}" for group, option in choices.items() if group not in outside]
    config = _compose([f"+experiment={preset}", f"+preset={preset}", "data=files", *files])
    for group, target in outside.items():
        config[group] = {"_target_": target}
    if encoder:
        group, option = ("guide", "pretrained") if preset == "encoder" else ("similarity", "encoder")
        require(choices.get(group, option) == option, f"the encoder is the {group}, so {group} cannot be set too")
        config[group].name = as_data({"name": _encoder_name(encoder)})["name"]
    return _updated(config, values, seed, device)


def untrained_config(encoder: PathLike, settings: Sequence[str], device: str) -> Config:
    """For aligning by the `encoder` alone."""
    choices, values = _split(settings)
    unused = [*choices, *(key for key in values if key not in _WITHOUT_TRAINING)]
    require(not unused, f"with no training, {', '.join(unused)} cannot be set, only {', '.join(_WITHOUT_TRAINING)}")
    return aligner_config(settings, device=device, encoder=encoder)


def continued_config(
    model: Config, settings: Sequence[str] = (), seed: int | None = None, device: str = "auto"
) -> Config:
    """The config of a trained `model`, for training it further: it needs none of a run's gentle beginnings."""
    choices, values = _split(settings)
    corrector = choices.pop("corrector", None)  # it is no part of the model that it corrects
    require(not choices, f"a model to start from keeps its components, so {', '.join(choices)} cannot be set")
    config = OmegaConf.create(as_data(asdict(model)))
    if corrector:
        config.corrector = compose(f"corrector={corrector}").corrector
    config.threads, config.trainer.kl.anneal = None, config.trainer.kl.anneal and not config.trainer.kl.ramp
    if config.trainer.agreement.start < 1:
        config.trainer.agreement.start = 0
    if option_of("prior", model.prior) in ("hmm", "hmm_markov"):
        config.prior.warmup = 0
    OmegaConf.set_struct(config, True)
    return _updated(config, values, seed, device)


def given_by_flags(
    settings: Sequence[str],
    seed: int | None,
    device: str,
    fast: bool,
    encoder: PathLike | None,
    counts_only: bool = False,
) -> dict[str, Any]:
    """The dotted keys that the arguments of `aligner_config` set, with their values, for `resumed_config`."""
    choices, values = _split(settings)
    given: dict[str, Any] = {"device": device, "threads": None}
    for group, option in choices.items():
        given |= _given_by_choice(group, option)
    if encoder:  # the checkpoint says which use it made of it
        given["encoder"] = _encoder_name(encoder)
    if (preset := _preset(fast, encoder, counts_only)) and not encoder:
        given["preset"] = preset
    given |= dict(flattened(values))
    return given if seed is None else given | {"seed": seed}


def given_by_overrides(overrides: Sequence[str], config: Config) -> dict[str, Any]:
    """Likewise for Hydra's `overrides`, which composed `config`. Its text and its machine count as given."""
    values = dict(flattened(asdict(config)))
    if not any("data.text_version=" in override for override in overrides):
        del values["data.text_version"]  # a run keeps the tokens and words that it began with
    given, keys = {}, ["data", "device", "threads"]
    for override in overrides:
        key, _, value = override.lstrip("+~").partition("=")
        if key == "experiment":
            given["preset"] = value
        elif key in _GROUPS:
            given |= _given_by_choice(key, value)
        else:
            keys.append(key)
    return given | {name: values[name] for name in values for key in keys if f"{name}.".startswith(f"{key}.")}


def _given_by_choice(group: str, option: str) -> dict[str, Any]:
    if _is_class(option):
        return {f"{group}._target_": option}
    if group == "trainer":  # presets change most of its keys, and this one tells its options apart
        return {"trainer.max_length": compose(f"trainer={option}").trainer.max_length}
    # An option from the user's own folder of configs is not known here.
    return {f"{group}._target_": targets(group)[option]} if option in targets(group) else {}


def _preset(fast: bool, encoder: PathLike | None, counts_only: bool, as_guide: bool = False) -> str | None:
    require(not (fast and encoder), "--fast takes no --encoder")
    require(
        not (counts_only and (fast or encoder)), "--counts-only has no neural model, so it takes no --fast or --encoder"
    )
    if encoder:
        return "encoder" if as_guide else "similarity"
    return "fast" if fast else "counts_only" if counts_only else None


def _is_guide(choices: dict[str, str], values: dict[str, Any]) -> bool:
    """Whether the settings are for an encoder as the guide: they choose that guide, or set one of its keys."""
    if "guide" in choices:
        return choices["guide"] == "pretrained"
    return any(f"guide.{key}" in values for key in OmegaConf.load(CONF / "guide" / "pretrained.yaml"))  # type: ignore[str-bytes-safe]


def _encoder_name(encoder: PathLike) -> str:
    """A saved model must find a folder from wherever it is used."""
    return str(Path(encoder).resolve() if Path(encoder).is_dir() else encoder)


def _is_class(option: str) -> bool:
    """Whether it is a path, as `mine.EarlyWords`, and not the name of a file in conf/."""
    return "." in option and not option.endswith(".yaml")


def _split(settings: Sequence[str]) -> tuple[dict[str, str], dict[str, Any]]:
    """The option chosen for each group, and the value of each other key."""
    require(not isinstance(settings, str), "expected a list of KEY=VALUE settings, not one string")
    choices, values = {}, {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        require(bool(key and equals), f"{setting!r} is not KEY=VALUE")
        require(key.partition(".")[0] not in _FOR_EXPERIMENTS, f"{key} is for experiments only")
        if key in _GROUPS:
            choices[key] = value
            continue
        try:
            values[key] = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={value}"]))["value"]  # type: ignore[index, call-overload]
        except (OmegaConfBaseException, YAMLError):
            raise InputError(f"cannot set {key} to {value!r}") from None
    return choices, values


def _updated(config: DictConfig, values: dict[str, Any], seed: int | None, device: str) -> Config:
    config.device = device
    for key in sorted(values, key=lambda key: not key.endswith("._target_")):  # a class before its arguments
        group = key.partition(".")[0]
        # A class from outside has arguments of its own, which are checked when it is built.
        is_open = group in COMPONENTS and (key == f"{group}._target_" or not option_of(group, config[group]))
        try:
            OmegaConf.update(config, key, values[key], force_add=is_open)
        except (ConfigAttributeError, ConfigKeyError):
            raise InputError(f"unknown option {key!r}; docs/configs.md lists the keys") from None
        except OmegaConfBaseException:
            raise InputError(f"cannot set {key} to {values[key]!r}") from None
    if "trainer.share" in values and "trainer.effort" not in values:  # which would lower it
        config.trainer.effort = None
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
