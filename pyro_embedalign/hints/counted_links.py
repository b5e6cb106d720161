"""The links that the counts found in training, as a hint from which the networks learn."""

from dataclasses import dataclass, field

import numpy as np

from pyro_embedalign.counts.links import ONE, OwnLinks
from pyro_embedalign.text.sentences import Sentences

_NULL_POWER = 6  # a compound's second part has a small count, and must not be taken for a link to NULL


@dataclass(frozen=True)
class CountedLinks:
    """A `text.bitext.Hint`. A link's weight is its count plus `smoothing`, which lets a network overrule the counts."""

    links: OwnLinks = field(repr=False)
    smoothing: float

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        links, weights = self.links.of(indices), np.zeros(grids.shape, np.float32)
        weights[links.pair, 1 + links.i, 1 + links.j] = links.weight / ONE
        for axis, null in ((1, weights[:, 0, 1:]), (2, weights[:, 1:, 0])):
            unlinked = (1 - weights[:, 1:, 1:].sum(axis)).clip(min=0)
            null[:] = unlinked**_NULL_POWER
        grids += np.log(weights + self.smoothing)
