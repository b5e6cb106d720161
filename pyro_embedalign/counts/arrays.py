"""The counts as named arrays, for a file. docs/formats.md describes them."""

from collections.abc import Mapping

import numpy as np

from pyro_embedalign.counts.links import Memory, OwnLinks
from pyro_embedalign.counts.model import DirichletCounts, LinkCounts
from pyro_embedalign.counts.units import Spellings, Units
from pyro_embedalign.text.vocabulary import Vocabularies

_SIDES = "l1", "l2"
_TABLE = "table.l1", "table.l2", "table.counts"


def to_arrays(counts: LinkCounts) -> dict[str, np.ndarray]:
    memory = counts.memory
    arrays = {"memory.keys": memory.keys, "memory.slots": memory.links.slots, "memory.starts": memory.links.starts}
    arrays |= dict(zip(_TABLE, counts.table.entries(), strict=True))
    for side, units, tallies in zip(_SIDES, counts.units, counts.tallies, strict=True):
        arrays |= {f"{side}.{name}": array for name, array in (units.spellings._asdict() | tallies._asdict()).items()}
    return arrays


def from_arrays(arrays: Mapping[str, np.ndarray], settings: DirichletCounts, words: Vocabularies) -> LinkCounts:
    """Raises a `KeyError` or a `ValueError` if they are not the counts of these `words`."""
    units = []
    for side, vocabulary in zip(_SIDES, (words.l1, words.l2), strict=True):
        spellings = Spellings(*(arrays[f"{side}.{name}"] for name in Spellings._fields))
        if spellings.stems.shape != (len(vocabulary),) or spellings.letters.shape != (len(vocabulary), 4):
            raise ValueError("it does not match the vocabularies")
        units.append(Units(vocabulary, spellings))
    counts = LinkCounts(settings, *units)
    counts.table.add(*(arrays[name] for name in _TABLE))
    for side, tallies in zip(_SIDES, counts.tallies, strict=True):
        for name, tally in tallies._asdict().items():
            tally[:] = arrays[f"{side}.{name}"]
    counts.memory = Memory(arrays["memory.keys"], OwnLinks(arrays["memory.slots"], arrays["memory.starts"]))
    return counts
