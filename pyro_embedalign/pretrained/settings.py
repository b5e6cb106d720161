"""The config group `similarity`. docs/configs.md explains each key."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyro_embedalign.errors import require
from pyro_embedalign.pretrained import DEFAULT_ENCODER

# The fit at which each use of the encoder starts, and that at which it is in full use. Chosen on the dev sets.
# A saved model's links depend on them.
_AS_EVIDENCE = 0.1, 0.3
_AS_ALIGNER = 0.25, 0.65


@dataclass(frozen=True)
class EncoderSimilarity:
    """`weight` and `share` are those of an encoder that fits the text well."""

    name: str = DEFAULT_ENCODER
    layers: Sequence[int] = (6, 8)
    sharpness: float = 14.0
    weight: float = 1.5
    share: float = 0.55
    fit: float | None = None

    def __post_init__(self) -> None:
        is_list = isinstance(self.layers, list | tuple) and all(type(layer) is int for layer in self.layers)
        require(is_list and min(self.layers, default=0) > 0, "similarity.layers must list layers from 1, as [6,8]")
        require(0 < self.sharpness <= 40, "similarity.sharpness must be over 0 and at most 40")
        require(self.weight >= 0, "similarity.weight cannot be negative")
        require(0 <= self.share <= 1, "similarity.share must be from 0 to 1")
        is_fit = self.fit is None or (type(self.fit) in (int, float) and 0 <= self.fit <= 1)
        require(is_fit, f"similarity.fit must be from 0 to 1, not {self.fit!r}")

    @property
    def earned_weight(self) -> float:
        return self.weight * self._part(*_AS_EVIDENCE)

    @property
    def earned_share(self) -> float:
        return self.share * self._part(*_AS_ALIGNER)

    def _part(self, start: float, full: float) -> float:
        return 1.0 if self.fit is None else min(1.0, max(0.0, (self.fit - start) / (full - start)))
