"""What a multilingual encoder believes of the links, as a hint to the model."""

from dataclasses import dataclass, field

import numpy as np
import torch
import torch.nn.functional as F

from pyro_embedalign.pretrained.encoder import FrozenEncoder
from pyro_embedalign.text.sentences import Sentences

# Chosen on the XL-WA dev sets.
_SHARPNESS = 30  # multiplies a cosine
_NULL = 0.15  # the belief in a link to NULL
_FLOOR = 1e-3  # so that the model can overrule the encoder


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
