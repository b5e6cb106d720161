"""From what a user asks for to a `Config`: an experiment of conf/, and then overrides."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException
from yaml import YAMLError

from pyro_embedalign.config import DEFAULT_ENCODER
from pyro_embedalign.config.components import CONF, option_of, resolve, targets
from pyro_embedalign.config.schema import COMPONENTS, Config, escaped, flattened, is_training_key, require_unchanged
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.system.processes import GLOBAL_STATE
from pyro_embedalign.text.lines import PathLike

_GROUPS = (*COMPONENTS, "trainer")
_OF_THE_MACHINE = ("data.root", "data.mirror", "device", "threads")
_FOR_EXPERIMENTS = ("data", "experiment", "+experiment", "baseline", "evaluation")


def compose(*arguments: str) -> Config:
    """The config that `python -m pyro_embedalign.run` would use with these arguments."""
    return Config.parse(_compose(arguments))


@dataclass(frozen=True)
class Overrides:
    """An `experiment`, if one was chosen; the `options` chosen for config groups; and the `values` of dotted keys."""

    experiment: str | None
    options: Mapping[str, str]
    values: Mapping[str, Any]

    @classmethod
    def from_flags(
        cls,
        settings: Sequence[str] = (),
        *,
        seed: int | None = None,
        device: str = "auto",
        fast: bool = False,
        encoder: PathLike | bool | None = None,
        counts_only: bool = False,
        encoder_pairs: int | str | None = None,
    ) -> "Overrides":
        """From the flags of `embedalign align`, or the arguments of `train`. `settings` are `KEY=VALUE`."""
        require(not (fast and encoder), "--fast takes no --encoder")
        has_network = fast or encoder
        require(
            not (counts_only and has_network), "--counts-only has no neural model, so it takes no --fast or --encoder"
        )
        options, values = _parse_settings(settings)
        values = {"device": device, "threads": None} | values
        if seed is not None:
            values["seed"] = seed
        if counts_only:
            values["counts_only"] = True
        if encoder_pairs is not None:
            values["similarity.pairs"] = int(encoder_pairs) if str(encoder_pairs).isdecimal() else encoder_pairs
        if encoder:
            is_free = options.get("similarity", "encoder") == "encoder"
            require(is_free, "the encoder is the similarity, so similarity cannot be set too")
            names_guide = options.get("guide") != "pretrained" or "guide.name" in values
            require(names_guide, "--encoder does not name the encoder of guide=pretrained; set guide.name")
            name = DEFAULT_ENCODER if encoder is True else encoder
            # A saved model must find a folder from wherever it is used.
            name = Path(name).resolve() if Path(name).is_dir() else name
            values["similarity.name"] = escaped(str(name))
        return cls("similarity" if encoder else "fast" if fast else None, options, values)

    @classmethod
    def from_hydra(cls, arguments: Sequence[str], config: Config) -> "Overrides":
        """From the `arguments` that Hydra composed `config` of. What depends on the machine counts as given."""
        given = {key.lstrip("+~"): value for key, _, value in (argument.partition("=") for argument in arguments)}
        options = {group: option for group, option in given.items() if group in _GROUPS}
        prefixes = tuple(f"{key}." for key in (*_OF_THE_MACHINE, *given) if key not in _GROUPS)
        values = {key: value for key, value in flattened(asdict(config)) if f"{key}.".startswith(prefixes)}
        return cls(given.get("experiment"), options, escaped(values))

    def import_classes(self) -> None:
        """Those that the user names here, which a stored config may then name too."""
        named = {f"{group}._target_": option for group, option in self.options.items() if _is_class(option)}
        for key, target in (named | dict(flattened(self.values))).items():
            if key.endswith("._target_"):
                resolve(key.removesuffix("._target_"), target)

    def new_config(self) -> Config:
        """For a new model of text that the caller brings. The default experiment is `align`.

        Only the names of files reach Hydra, whose grammar refuses commas, `#` and accents in values.
        """
        experiment = self.experiment or "align"
        files = [f"{group}={option}" for group, option in self.options.items() if not _is_class(option)]
        config = _compose([f"+experiment={experiment}", "data=files", *files])
        for group, option in self.options.items():
            if _is_class(option):
                config[group] = {"_target_": option}
        return replace(_with_values(config, self.values), experiment=experiment)

    def continued_config(self, model: Config) -> Config:
        """For training a saved `model` further, as `--init` does."""
        if self.values.get("counts_only"):
            require(bool(model.counts), "the model of --init has no link counts for --counts-only")
            model = model.without_networks()
        groups = [group for group in self.options if group != "corrector"]  # which is no part of the model
        require(not groups, f"a model to start from keeps its components, so {', '.join(groups)} cannot be set")
        config = _editable(model)
        if "corrector" in self.options:
            config.corrector = compose(f"corrector={self.options['corrector']}").corrector
        config.bare_words, config.trainer.distinct = (
            True,
            model.trainer.distinct or bool(model.counts),
        )  # for an older one
        if model.trainer.kl.ramp:  # the model has reached the final weight
            config.trainer.kl.anneal = False
        OmegaConf.set_struct(config, True)
        return _with_values(config, self.values)

    def resumed_config(self, checkpoint: Path, stored: Config) -> Config:
        """The `stored` config of a run, since the defaults may have changed. What is given again must match it."""
        given: dict[str, Any] = {}
        for group, option in self.options.items():
            given |= _identifying_value(group, option)
        given |= flattened(self.values)
        before = dict(flattened(escaped(asdict(stored))))
        changed = [key for key in given if is_training_key(key) and given[key] != before.get(key)]
        if self.experiment and stored.experiment not in (None, self.experiment):
            changed.append(f"it did not use {self.experiment}")
        require_unchanged(checkpoint, changed)

        config = _editable(stored)
        OmegaConf.set_struct(config, True)
        free = {key: value for key, value in given.items() if not is_training_key(key)}
        return replace(_with_values(config, free), resume=True)


def _parse_settings(settings: Sequence[str]) -> tuple[dict[str, str], dict[str, Any]]:
    """The option chosen for each group, and the value of each other key."""
    require(not isinstance(settings, str), "expected a list of KEY=VALUE settings, not one string")
    options, values = {}, {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        require(bool(key and equals), f"{setting!r} is not KEY=VALUE")
        require(key.partition(".")[0] not in _FOR_EXPERIMENTS, f"{key} is for experiments only")
        if key in _GROUPS:
            options[key] = value
            continue
        try:
            parsed: Any = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={value}"]))
        except (OmegaConfBaseException, YAMLError):
            raise InputError(f"cannot set {key} to {value!r}") from None
        values[key] = parsed["value"]
    return options, values


def _is_class(option: str) -> bool:
    """Whether it is a path, as `mine.EarlyWords`, and not the name of a file in conf/."""
    return "." in option and not option.endswith(".yaml")


def _identifying_value(group: str, option: str) -> dict[str, Any]:
    """A key and value that tell this option from the group's others. An experiment may change the rest."""
    if _is_class(option):
        return {f"{group}._target_": option}
    if group == "trainer":
        return {"trainer.max_length": compose(f"trainer={option}").trainer.max_length}
    # An option from the user's own folder of configs is not known here.
    return {f"{group}._target_": targets(group)[option]} if option in targets(group) else {}


def _editable(config: Config) -> DictConfig:
    return OmegaConf.create(dict(escaped(asdict(config))))


def _with_values(config: DictConfig, values: Mapping[str, Any]) -> Config:
    for key in sorted(values, key=lambda key: not key.endswith("._target_")):  # a class before its arguments
        group = key.partition(".")[0]
        if key == "similarity.pairs":  # which an older model lacks
            require(bool(config.similarity), "--encoder-pairs is for --encoder")
            OmegaConf.update(config, key, values[key], force_add=True)
        # A class from outside has arguments of its own, which are checked when it is built.
        is_open = group in COMPONENTS and (key == f"{group}._target_" or not option_of(group, config[group]))
        try:
            OmegaConf.update(config, key, values[key], force_add=is_open)
        except (ConfigAttributeError, ConfigKeyError):
            raise InputError(f"unknown option {key!r}; docs/configs.md lists the keys") from None
        except OmegaConfBaseException:
            raise InputError(f"cannot set {key} to {values[key]!r}") from None
    return Config.parse(config)


def _compose(arguments: Sequence[str]) -> DictConfig:
    with GLOBAL_STATE.taken():  # Hydra has one instance in a process
        singleton = GlobalHydra.instance()
        callers_own, singleton.hydra = singleton.hydra, None  # the caller may be a Hydra program too
        try:
            with hydra_errors(), hydra.initialize_config_dir(str(CONF), version_base="1.3"):
                return hydra.compose("config", list(arguments))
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
