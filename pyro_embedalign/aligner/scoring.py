"""From what is believed of a batch's links to their scores. It needs no torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pyro_embedalign.aligner.rules import RULES
from pyro_embedalign.config.schema import Config

if TYPE_CHECKING:
    from pyro_embedalign.aligner.decoding import Beliefs

_DOUBT = 1e-7  # left in a link that the model is sure of


@dataclass(frozen=True)
class Scorer:
    """share: that of an encoder's own opinion. corrected: takes the numbers of the pairs, and their `planes`."""

    config: Config
    share: float = 0.0
    corrected: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None

    def __call__(self, pairs: np.ndarray, beliefs: "Beliefs") -> np.ndarray:
        """[batch, m, n], before `calibrated`."""
        return self.corrected(pairs, self.planes(beliefs)) if self.corrected else self._joined(beliefs)

    @property
    def calibration(self) -> float:
        """A corrector has its own, from its cross-validation, and an encoder's opinion needs none."""
        return 1.0 if self.corrected else self.share + (1 - self.share) * self.config.decode.calibration

    def planes(self, beliefs: "Beliefs") -> np.ndarray:
        """[batch, planes, m, n], for a corrector. The roots set apart links that are unlikely and that are absurd."""
        planes = [self._joined(beliefs), *beliefs.grids, *(grid**0.25 for grid in beliefs.grids)]
        if opinion := beliefs.opinion:
            planes += [opinion.scores, opinion.cosines, opinion.mutual]
        return np.stack(planes, 1, dtype=np.float32)

    def _joined(self, beliefs: "Beliefs") -> np.ndarray:
        grids = beliefs.grids
        scores = RULES[self.config.decode.rule](*grids) if self.config.directions == "both" else grids[0]
        if beliefs.opinion:
            scores = (1 - self.share) * scores + self.share * beliefs.opinion.scores
        return np.ascontiguousarray(scores, np.float32)


def calibrated(scores: np.ndarray, slope: float) -> np.ndarray:
    """Multiplies each score's log odds by `slope`. That keeps their order, and which of them are over a half."""
    if slope == 1:
        return scores
    bounded = scores.astype(np.float64).clip(0, 1 - _DOUBT)
    odds = (bounded / (1 - bounded)) ** slope
    return (odds / (1 + odds)).astype(np.float32)


def uncalibrated(threshold: float, slope: float) -> float:
    """The score that `calibrated` takes to `threshold`, or 1 if none reaches it."""
    if slope == 1:
        return threshold
    odds = (threshold / (1 - threshold)) ** (1 / slope)
    return odds / (1 + odds) if odds < 1 / _DOUBT - 1 else 1.0
