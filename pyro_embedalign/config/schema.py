"""The resolved config, typed and checked once. docs/configs.md explains each key; conf/ holds the values."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.links.symmetrize import METHODS
from pyro_embedalign.text.languages import language_code
from pyro_embedalign.text.normalization import TURKIC, TURKIC_LANGUAGES
from pyro_embedalign.text.tokenizers import Tokenization

Component = dict[str, Any]  # `_target_`, a class, and its arguments
COMPONENTS = (
    "words", "latent", "prior", "guide", "likelihood", "l1_likelihood", "collocation", "head", "decoder", "baseline",
    "counts", "similarity", "corrector", "story",
)  # fmt: skip
# Training ends the same whatever these are. A checkpoint has a fingerprint of the text itself.
_FREE = (
    "data",
    "decode",
    "evaluation",
    "device",
    "threads",
    "resume",
    "experiment",
    "trainer.checkpoint_seconds",
    "trainer.capture",
)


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

    def __post_init__(self) -> None:
        require(len(self.languages) == 2, "data.languages must name two languages, as [en,fr]")
        _require_positive(self, "data.", "limit")
        names = [other.language for other in self.others]
        require(all(re.fullmatch(r"[\w-]+", name) for name in names), "a language in data.others is a code, as de")
        require(len(set(names)) == len(names), "data.others names a language twice")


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
    sync_every: int = 25
    checkpoint_seconds: float = 300.0
    capture: bool = True
    kl: KLConfig = field(default_factory=KLConfig)
    effort: float | None = None
    batch_cells: int = 1_000_000
    processes: int = 2
    thinning: float | None = None
    distinct: bool = False
    min_passes: float = 0.0

    def __post_init__(self) -> None:
        _require_positive(self, "trainer.", "epochs", "batch_size", "batch_scale", "batch_cells", "share", "effort")
        _require_positive(self, "trainer.", "thinning", "lr", "row_lr", "max_length", "known_repeats")
        _require_positive(self, "trainer.", "sync_every", "checkpoint_seconds")
        require(self.processes in (1, 2), "trainer.processes must be 1 or 2")
        require(self.min_passes >= 0, "trainer.min_passes cannot be negative")


@dataclass
class DecodeConfig:
    method: str = "forward"
    threshold: float = 0.5
    shortlist: int | None = None
    rule: str = "mean"
    calibration: float = 1.0

    def __post_init__(self) -> None:
        require(self.method in METHODS, f"the method must be one of {', '.join(METHODS)}, not {self.method!r}")
        require(0 < self.threshold < 1, f"the threshold must be between 0 and 1, not {self.threshold}")
        require(self.rule in ("mean", "compounds"), f"decode.rule must be mean or compounds, not {self.rule!r}")
        require(0.1 <= self.calibration <= 10, "decode.calibration must be from 0.1 to 10")
        _require_positive(self, "decode.", "shortlist")


@dataclass
class EvaluationConfig:
    samples: int = 10
    tasks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        require(self.samples >= 0, "evaluation.samples cannot be negative")


@dataclass
class Config:
    """One run's settings. The defaults here fill in the keys that an older stored config lacks."""

    words: Component
    latent: Component
    prior: Component
    guide: Component
    likelihood: Component
    l1_likelihood: Component = field(default_factory=dict)  # empty: the same as `likelihood`
    collocation: Component = field(default_factory=dict)
    story: Component = field(default_factory=lambda: {"_target_": "pyro_embedalign.model.EmbedAlign"})
    head: Component = field(default_factory=lambda: {"_target_": "pyro_embedalign.layers.Layer"})
    decoder: Component = field(default_factory=lambda: {"_target_": "pyro_embedalign.layers.Layer"})
    baseline: Component = field(default_factory=dict)  # if there is one, a run trains it and not the Pyro model
    data: DataConfig = field(default_factory=DataConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    decode: DecodeConfig = field(default_factory=DecodeConfig)
    evaluation: EvaluationConfig = field(default_factory=EvaluationConfig)
    directions: str = "forward"
    dim: int = 100
    max_vocabulary: int = 200_000
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    resume: bool = False
    counts: Component = field(default_factory=dict)
    counts_only: bool = False
    similarity: Component = field(default_factory=dict)
    corrector: Component = field(default_factory=dict)
    bare_words: bool = False

    # A run records these, and conf/ has none of them.
    experiment: str | None = None  # that it was composed from, for a resumed run to compare
    revision: str | None = None  # of the pretrained encoder that it trained with
    members: int = 1  # networks in each direction. A model of format 1 or 2 may be an ensemble of several.
    normalization: str | None = None  # of all its words, if its format fixed that

    def __post_init__(self) -> None:
        _require_positive(self, "", "dim", "max_vocabulary", "threads")
        require(self.directions in ("forward", "both"), f"directions must be forward or both, not {self.directions!r}")
        require(
            self.directions == "both" or self.decode.method in ("forward", "posterior"),
            f"the method {self.decode.method} needs a model trained with directions=both",
        )
        require(self.directions == "forward" or not self.data.others, "data.others needs directions=forward")
        require(not (self.baseline and self.data.others), "a baseline takes no data.others")
        require(bool(self.counts) or not self.counts_only, "--counts-only needs counts, and counts=none has none")
        has_no_l2 = str(self.likelihood.get("_target_")).endswith(".NoLikelihood")
        require(not (self.counts and has_no_l2), "likelihood=none generates no L2 to link, so it needs counts=none")
        require(not (self.trainer.thinning and self.data.others), "data.others needs trainer.thinning=null")
        require(bool(self.counts) or not self.trainer.thinning, "counts=none needs trainer.thinning=null")
        is_orderless = str(self.prior.get("_target_")).endswith(".UniformPrior") and not self.collocation
        require(is_orderless or not self.trainer.thinning, "this prior or collocation needs trainer.thinning=null")
        require(not (self.similarity and self.counts_only), "--counts-only takes no similarity")
        require(not (self.similarity and self.data.others), "data.others takes no similarity")
        require(0 <= self.seed < 2**32, "seed must be between 0 and 2^32 - 1")

    def decoding_by(self, method: str | None, threshold: float | None) -> "Config":
        """A copy with whichever of the two is given."""
        decode = replace(self.decode, method=method or self.decode.method)
        if threshold is not None:
            decode = replace(decode, threshold=threshold)
        return replace(self, decode=decode)

    def tokenized_by(self, tokenization: Tokenization) -> "Config":
        """A copy that records the tokeniser. Text that comes tokenised leaves the record as it was."""
        if tokenization.method not in ("raw", "moses"):
            return self
        is_raw, languages = tokenization.method == "raw", list(tokenization.languages)
        return replace(self, data=replace(self.data, raw=is_raw, tokenize=not is_raw, languages=languages))

    def without_networks(self) -> "Config":
        """A copy for the link counts alone."""
        return replace(self, counts_only=True, similarity={}, revision=None)

    def normalizations(self) -> list[str | None]:
        """For a new model's L1, L2 and other languages. None leaves the choice to the text."""
        languages = [*self.data.languages, *(other.language for other in self.data.others)]
        # Most runs name no language, and need not load the tables of codes.
        is_turkic = [name != "en" and language_code(name) in TURKIC_LANGUAGES for name in languages]
        return [self.normalization or (TURKIC if turkic else None) for turkic in is_turkic]

    @classmethod
    def parse(cls, values: Any) -> "Config":
        """Checks nested dictionaries, or what Hydra composed."""
        try:
            config = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(cls), values))
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
        assert isinstance(config, cls)
        return config

    @classmethod
    def stored(cls, values: dict[str, Any]) -> "Config":
        """Checks the config in a model or a checkpoint."""
        return cls.parse(escaped(values))


def escaped(values: Any) -> Any:
    """Escapes `${...}`, which OmegaConf would look up in a path or the environment."""
    return json.loads(json.dumps(values).replace("${", "\\\\${"))


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def is_training_key(key: str) -> bool:
    """Whether a resumed run must keep the value of this dotted key."""
    return not any(key == free or key.startswith(f"{free}.") for free in _FREE)


def require_same_training(path: Path, stored: Config, ours: Config) -> None:
    before, now = dict(flattened(asdict(stored))), dict(flattened(asdict(ours)))
    require_unchanged(path, [key for key in before | now if is_training_key(key) and before.get(key) != now.get(key)])


def require_unchanged(path: Path, changed: list[str]) -> None:
    listed = ", ".join(key.removesuffix("._target_") for key in changed)
    require(not changed, f"{path} is from a run with other settings ({listed}); repeat that run's, or leave them out")


def _require_positive(config: object, prefix: str, *keys: str) -> None:
    for key in keys:
        value = getattr(config, key)
        require(value is None or value > 0, f"{prefix}{key} must be positive, not {value}")
