"""The config group `corrector`. docs/configs.md explains each key."""

from dataclasses import dataclass

from pyro_embedalign.errors import require


@dataclass(frozen=True)
class ConvCorrector:
    """Two convolutions over a pair's grid of links."""

    pairs: int = 400
    folds: int = 4
    epochs: int = 15
    width: int = 24

    def __post_init__(self) -> None:
        require(min(self.pairs, self.epochs, self.width) > 0, "corrector.pairs, epochs and width must be positive")
        require(2 <= self.folds <= 8, "corrector.folds must be from 2 to 8")
