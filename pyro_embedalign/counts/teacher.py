"""What the counts found in training, as a hint to the neural model."""

from dataclasses import dataclass, field

import numpy as np

from pyro_embedalign.counts.links import ONE, OwnLinks
from pyro_embedalign.text.sentences import Sentences

_NULL_POWER = 6  # a compound's second part has a small count, but it is not NULL's


@dataclass(frozen=True)
class Teacher:
    """Weighs a link by its count plus `doubt`, which lets the pupil overrule it. NULL gets the words with no link."""

    links: OwnLinks = field(repr=False)
    doubt: float

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        links, beliefs = self.links.of(indices), np.zeros(grids.shape, np.float32)
        beliefs[links.pair, 1 + links.i, 1 + links.j] = links.weight / ONE
        for axis, null in ((1, beliefs[:, 0, 1:]), (2, beliefs[:, 1:, 0])):
            null[:] = (1 - beliefs[:, 1:, 1:].sum(axis)).clip(min=0) ** _NULL_POWER
        grids += np.log(beliefs + self.doubt)
