"""What a multilingual encoder believes of the links, as a hint to the model."""

import os
from dataclasses import dataclass, field

import numpy as np
import torch
import torch.nn.functional as F

from pyro_embedalign.pretrained.encoder import FrozenEncoder
from pyro_embedalign.text.sentences import Sentences

_SHARPNESS = float(os.environ.get("SH", 20))
_NULL = float(os.environ.get("NU", 0.05))
_FLOOR = float(os.environ.get("FL", 1e-3))


@dataclass(frozen=True)
class Similarity:
    """Favours a link whose two words, each in its context, are nearer to each other than to the other words.

    An output vector is the same in every context, and a word that training never saw has none. This has neither limit.
    """

    encoder: FrozenEncoder = field(repr=False)
    weight: float

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        sides = (self.encoder([side.written(k) for k in indices]) for side in (l1, l2))
        for grid, x, y in zip(grids, *sides, strict=True):
            logits = _SHARPNESS * F.normalize(torch.from_numpy(x)) @ F.normalize(torch.from_numpy(y)).T
            belief = F.pad((logits.softmax(0) + logits.softmax(1)) / 2, (1, 0, 1, 0), value=_NULL)
            grid[: 1 + len(x), : 1 + len(y)] += self.weight * (belief + _FLOOR).log().numpy()
