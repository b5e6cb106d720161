"""What the counts found in training, as a hint to the neural model."""

from dataclasses import dataclass, field

import numpy as np

from pyro_embedalign.counts.links import ONE, OwnLinks
from pyro_embedalign.text.sentences import Sentences


@dataclass(frozen=True)
class Teacher:
    """Weighs a link by its count plus `doubt`, which lets the pupil overrule it. A word's rest goes to NULL."""

    links: OwnLinks = field(repr=False)
    doubt: float

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        links, beliefs = self.links.of(indices), np.zeros(grids.shape, np.float32)
        beliefs[links.pair, 1 + links.i, 1 + links.j] = links.weight / ONE
        beliefs[:, 0], beliefs[:, :, 0] = 1 - beliefs.sum(1), 1 - beliefs.sum(2)
        grids += np.log(beliefs.clip(min=0) + self.doubt)
