"""What the counts found in training, as a hint to the neural model."""

from dataclasses import dataclass, field

import numpy as np

from pyro_embedalign.counts.links import ONE, OwnLinks
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.counts.paraphrases import strongest
from pyro_embedalign.text.sentences import Sentences

_NULL_POWER = 6  # a compound's second part has a small count, but it is not NULL's
_RIVALS = 6


@dataclass(frozen=True)
class Teacher:
    """Weighs a link by its count plus `doubt`, which lets the pupil overrule it. NULL gets the words with no link."""

    links: OwnLinks = field(repr=False)
    doubt: float
    rivals: list[np.ndarray] | None = field(default=None, repr=False)  # from `likeliest_translations`

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        links, beliefs = self.links.of(indices), np.zeros(grids.shape, np.float32)
        beliefs[links.pair, 1 + links.i, 1 + links.j] = links.weight / ONE
        for axis, null in ((1, beliefs[:, 0, 1:]), (2, beliefs[:, 1:, 0])):
            null[:] = (1 - beliefs[:, 1:, 1:].sum(axis)).clip(min=0) ** _NULL_POWER
        grids += np.log(beliefs + self.doubt)


def likeliest_translations(counts: LinkCounts) -> list[np.ndarray]:
    """Of the L1 words and of the L2 words, each [words + 1, _RIVALS]. Word 0 fills any gaps."""
    x, y, links = counts.word_links()
    sides = zip((x, y), (y, x), counts.units, strict=True)
    return [strongest(own, other, links, len(units.vocabulary) + 1, _RIVALS)[0] for own, other, units in sides]
