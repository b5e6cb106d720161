"""The resolved config, typed and checked once. docs/configs.md explains each key; conf/ holds the values."""

from dataclasses import dataclass, field
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pyro_embedalign.errors import InputError, require

Component = dict[str, Any]  # `_target_`, a class, and its arguments


@dataclass
class GoldConfig:
    """Pairs with gold links. `flip` and `one_based` describe a Pharaoh file."""

    l1: str | None = None
    l2: str | None = None
    links: str | None = None
    flip: bool = False
    one_based: bool = False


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
    limit: int | None = None
    dev: GoldConfig = field(default_factory=GoldConfig)
    test: GoldConfig = field(default_factory=GoldConfig)

    def __post_init__(self) -> None:
        require(len(self.languages) == 2, "data.languages must name two languages, as [en,fr]")
        require(self.limit is None or self.limit > 0, "data.limit must be positive")


@dataclass
class KLConfig:
    anneal: bool = True
    increment: float = 1e-3
    every: int = 500
    max_weight: float = 1.0

    def __post_init__(self) -> None:
        require(self.every > 0, "trainer.kl.every must be positive")
        require(min(self.increment, self.max_weight) >= 0, "trainer.kl.increment and max_weight cannot be negative")


@dataclass
class TrainerConfig:
    epochs: int = 30
    batch_size: int = 100
    lr: float = 1e-3
    max_length: int = 50
    kl: KLConfig = field(default_factory=KLConfig)

    def __post_init__(self) -> None:
        for key in ("epochs", "batch_size", "lr", "max_length"):
            require(getattr(self, key) > 0, f"trainer.{key} must be positive")


@dataclass
class Config:
    """The defaults here fill in the keys that a model saved by an earlier release lacks."""

    words: Component
    latent: Component
    prior: Component
    guide: Component
    likelihood: Component
    data: DataConfig = field(default_factory=DataConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    dim: int = 100
    max_vocabulary: int = 200_000
    seed: int = 0
    device: str = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        require(min(self.dim, self.max_vocabulary) > 0, "dim and max_vocabulary must be positive")
        require(0 <= self.seed < 2**32, "seed must be between 0 and 2^32 - 1")
        require(self.threads is None or self.threads > 0, "threads must be positive")

    @classmethod
    def parse(cls, values: Any) -> "Config":
        """Checks nested dictionaries, or what Hydra composed."""
        try:
            config = OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(cls), values))
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
        assert isinstance(config, cls)
        return config
