"""The resolved config, typed and checked once. docs/configs.md explains each key; conf/ holds the values."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.links.symmetrize import METHODS
from pyro_embedalign.text.languages import language_code
from pyro_embedalign.text.normalization import LOWER, TURKIC, TURKIC_LANGUAGES
from pyro_embedalign.text.tokenizers import TEXT_VERSION, Tokenizer, tokenizer

Component = dict[str, Any]  # `_target_`, a class, and its arguments
COMPONENTS = (
    "words", "latent", "prior", "guide", "likelihood", "l1_likelihood", "collocation", "head", "decoder", "baseline",
    "counts", "similarity", "corrector",
)  # fmt: skip


@dataclass
class GoldConfig:
    """Pairs with gold links. `flip` and `one_based` describe a Pharaoh file."""

    l1: str | None = None
    l2: str | None = None
    links: str | None = None
    flip: bool = False
    one_based: bool = False


@dataclass
class TextConfig:
    """More training text, in the same two languages."""

    l1: str
    l2: str
    tokenize: bool = False
    raw: bool = False


@dataclass
class OtherConfig:
    """Translations into one more language. Without an `l1` of their own, they are of the lines of `data.l1`."""

    language: str
    l2: str
    l1: str | None = None
    tokenize: bool = False
    test: GoldConfig = field(default_factory=GoldConfig)
    raw: bool = False


@dataclass
class DataConfig:
    name: str = "files"
    root: str | None = None
    mirror: str | None = None
    l1: str | None = None
    l2: str | None = None
    languages: list[str] = field(default_factory=lambda: ["en", "en"])
    encoding: str = "utf-8-sig"
    tokenize: bool = False
    also: list[TextConfig] = field(default_factory=list)
    others: list[OtherConfig] = field(default_factory=list)
    limit: int | None = None
    dev: GoldConfig = field(default_factory=GoldConfig)
    test: GoldConfig = field(default_factory=GoldConfig)
    raw: bool = False
    text_version: int = TEXT_VERSION

    def __post_init__(self) -> None:
        require(len(self.languages) == 2, "data.languages must name two languages, as [en,fr]")
        _require_positive(self, "data.", "limit")
        names = [other.language for other in self.others]
        require(all(re.fullmatch(r"[\w-]+", name) for name in names), "a language in data.others is a code, as de")
        require(len(set(names)) == len(names), "data.others names a language twice")
        require(1 <= self.text_version <= TEXT_VERSION, f"data.text_version must be from 1 to {TEXT_VERSION}")

    def tokenizers(self, languages: Sequence[str] | None = None, raw: bool = False) -> list[Tokenizer]:
        """For L1 and L2: raw, or else this model's version of Moses, by `languages` or else by its own."""
        return [tokenizer(language, raw, self.text_version) for language in languages or self.languages]

    def normalizations(self) -> list[str | None]:
        """For a new model's L1, L2 and others. None leaves the choice to the text."""
        languages = [*self.languages, *(other.language for other in self.others)]
        if self.text_version == 1:
            return [LOWER] * len(languages)
        # Most runs name no language, and need not load the tables of codes.
        return [TURKIC if name != "en" and language_code(name) in TURKIC_LANGUAGES else None for name in languages]


@dataclass
class KLConfig:
    anneal: bool = True
    increment: float = 1e-3
    every: int = 500
    ramp: float | None = None
    max_weight: float = 1.0

    def __post_init__(self) -> None:
        _require_positive(self, "trainer.kl.", "every", "ramp")
        require(min(self.increment, self.max_weight) >= 0, "trainer.kl.increment and max_weight cannot be negative")


@dataclass
class AgreementConfig:
    start: float = 1.0
    weight: float = 0.5
    floor: float = 0.05

    def __post_init__(self) -> None:
        _require_positive(self, "trainer.agreement.", "floor")


@dataclass
class TrainerConfig:
    epochs: int | None = 30
    batch_size: int | None = 100
    batch_scale: float = 1.0
    share: float = 1.0
    lr: float = 1e-3
    lr_decay: bool = False
    row_lr: float | None = None
    max_length: int = 50
    known_repeats: int = 1
    opening: int | None = None
    sync_every: int = 25
    checkpoint_seconds: float = 300.0
    capture: bool = True
    kl: KLConfig = field(default_factory=KLConfig)
    agreement: AgreementConfig = field(default_factory=AgreementConfig)
    effort: float | None = None
    batch_cells: int = 1_000_000
    processes: int = 2
    thinning: float | None = None

    def __post_init__(self) -> None:
        _require_positive(
            self,
            "trainer.",
            "epochs",
            "batch_size",
            "batch_scale",
            "share",
            "effort",
            "thinning",
            "batch_cells",
            "lr",
            "row_lr",
            "max_length",
            "known_repeats",
            "opening",
            "sync_every",
            "checkpoint_seconds",
        )
        require(self.processes in (1, 2), "trainer.processes must be 1 or 2")


@dataclass
class DecodeConfig:
    method: str = "forward"
    threshold: float | None = None
    shortlist: int | None = None
    rule: str = "mean"
    calibration: float = 1.0

    def __post_init__(self) -> None:
        require(self.method in METHODS, f"the method must be one of {', '.join(METHODS)}, not {self.method!r}")
        require(
            self.threshold is None or 0 < self.threshold < 1,
            f"the threshold must be between 0 and 1, not {self.threshold}",
        )
        require(self.rule in ("mean", "compounds"), f"decode.rule must be mean or compounds, not {self.rule!r}")
        require(0.1 <= self.calibration <= 10, "decode.calibration must be from 0.1 to 10")
        _require_positive(self, "decode.", "shortlist")


@dataclass
class Config:
    """The defaults here fill in the keys that a model saved by an earlier release lacks."""

    words: Component
    latent: Component
    prior: Component
    guide: Component
    likelihood: Component
    l1_likelihood: Component = field(default_factory=dict)  # empty: the same as `likelihood`
    collocation: Component = field(default_factory=dict)
    head: Component = field(default_factory=lambda: {"_target_": "pyro_embedalign.layers.Layer"})
    decoder: Component = field(default_factory=lambda: {"_target_": "pyro_embedalign.layers.Layer"})
    baseline: Component = field(default_factory=dict)  # if there is one, a run trains it and not the Pyro model
    data: DataConfig = field(default_factory=DataConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    decode: DecodeConfig = field(default_factory=DecodeConfig)
    directions: str = "forward"
    ensemble: int | None = 1
    dim: int = 100
    max_vocabulary: int = 200_000
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    resume: bool = False
    preset: str | None = None  # the experiment that it was composed from, for a resumed run to compare
    counts: Component = field(default_factory=dict)
    counts_only: bool = False
    similarity: Component = field(default_factory=dict)
    corrector: Component = field(default_factory=dict)
    revision: str | None = None  # of the pretrained encoder that the model was trained with

    def __post_init__(self) -> None:
        _require_positive(self, "", "ensemble", "dim", "max_vocabulary", "threads")
        require(self.directions in ("forward", "both"), f"directions must be forward or both, not {self.directions!r}")
        require(
            self.directions == "both" or self.decode.method in ("forward", "posterior"),
            f"the method {self.decode.method} needs a model trained with directions=both",
        )
        require(self.directions == "forward" or not self.data.others, "data.others needs directions=forward")
        require(not (self.baseline and self.data.others), "a baseline takes no data.others")
        require(bool(self.counts) or not self.counts_only, "--counts-only needs counts, and counts=none has none")
        require(bool(self.counts) or not self.trainer.thinning, "trainer.thinning needs counts, to know the links")
        is_orderless = str(self.prior.get("_target_")).endswith(".UniformPrior") and not self.collocation
        require(is_orderless or not self.trainer.thinning, "trainer.thinning needs prior=uniform and no collocation")
        require(not (self.similarity and self.counts_only), "--counts-only takes no similarity")
        require(not (self.similarity and self.data.others), "data.others takes no similarity")
        require(0 <= self.seed < 2**32, "seed must be between 0 and 2^32 - 1")

    def decoding_by(self, method: str | None, threshold: float | None) -> "Config":
        """A copy with those of the two that are given."""
        given = {"method": method, "threshold": threshold}
        decode = replace(self.decode, **{key: value for key, value in given.items() if value is not None})  # type: ignore[arg-type]
        return replace(self, decode=decode)

    def tokenizing(self, languages: Sequence[str] | None, raw: bool = False) -> "Config":
        """A copy for text that Moses or the raw tokenizer has split, by the rules of `languages` or else its own."""
        data = replace(self.data, tokenize=not raw, raw=raw, languages=list(languages or self.data.languages))
        return replace(self, data=data)

    @classmethod
    def parse(cls, values: Any) -> "Config":
        """Checks nested dictionaries, or what Hydra composed."""
        try:
            merged: Any = OmegaConf.merge(OmegaConf.structured(cls), values)
            if merged.data.others or str(merged.likelihood.get("_target_")).endswith(".NoLikelihood"):
                merged.counts = {}  # they are of one L1 and one L2. What they imply goes with them.
            config = OmegaConf.to_object(merged)
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
        assert isinstance(config, cls)
        return config

    @classmethod
    def stored(cls, values: dict[str, Any]) -> "Config":
        """Checks the config in a model or a checkpoint."""
        return cls.parse(as_data(values))


def as_data(values: dict[str, Any]) -> dict[str, Any]:
    """Escapes `${...}`, which OmegaConf would look up in a path or the environment."""
    return json.loads(json.dumps(values).replace("${", "\\\\${"))


def _require_positive(config: object, prefix: str, *keys: str) -> None:
    for key in keys:
        value = getattr(config, key)
        require(value is None or value > 0, f"{prefix}{key} must be positive, not {value}")
