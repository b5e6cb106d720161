"""The config group `counts`. docs/configs.md explains each key."""

from dataclasses import dataclass, field
from typing import Any

from pyro_embedalign.errors import require


@dataclass(frozen=True)
class DirichletCounts:
    """A translation table with a Dirichlet prior, which backs off from words to stems and from stems to spelling."""

    word_prior: float = 12.0
    stem_prior: float = 24.0
    spelling: float = 7.0
    discount: float = 0.3
    null_probability: float = 0.2
    floor: float = 0.001
    sweeps: int | None = None
    doubt: float = 0.02
    weight: float = 0.65
    neural_weight: float = 0.35
    implies: dict[str, Any] = field(default_factory=dict)  # for the files of other groups to read

    def __post_init__(self) -> None:
        require(
            min(self.word_prior, self.stem_prior, self.doubt) > 0,
            "counts.word_prior, stem_prior and doubt must be positive",
        )
        require(0 <= self.spelling <= 20, "counts.spelling must be from 0 to 20")
        require(0 < self.null_probability < 1, "counts.null_probability must be between 0 and 1")
        require(0 <= self.floor < 1, "counts.floor must be at least 0 and less than 1")
        require(
            self.sweeps is None or (type(self.sweeps) is int and self.sweeps > 0),
            f"counts.sweeps must be a positive whole number, not {self.sweeps!r}",
        )
        require(
            min(self.discount, self.weight, self.neural_weight) >= 0,
            "counts.discount, weight and neural_weight cannot be negative",
        )
