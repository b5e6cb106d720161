"""The config group `corrector`. docs/configs.md explains each key."""

from dataclasses import dataclass

from pyro_embedalign.errors import require


@dataclass(frozen=True)
class ConvCorrector:
    """How the corrector learns from known links."""

    pairs: int = 400
    folds: int = 4
    epochs: int = 15

    def __post_init__(self) -> None:
        require(min(self.pairs, self.epochs) > 0, "corrector.pairs and epochs must be positive")
        require(2 <= self.folds <= 8, "corrector.folds must be from 2 to 8")
