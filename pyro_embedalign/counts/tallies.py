"""What is counted of each language on its own: how often its words occur and are linked, and how links jump."""

from typing import NamedTuple

import numpy as np

from pyro_embedalign.counts.links import ONE, Links
from pyro_embedalign.counts.units import UNKNOWN, Tokens, Units
from pyro_embedalign.system.compiling import compiled

REACH = 12  # longer jumps share a count
BACK, AHEAD = 3, 4  # a word has its own counts of jumps up to these distances, and longer ones share the outermost
NEAR = BACK + 1 + AHEAD
_JUMPING = ONE // 10  # a word whose links are all weaker is jumped over


class Tallies(NamedTuple):
    """Each counts `ONE` for a certain event.

    seen: [units], occurrences. linked: [units], those with a link. totals: [2], the same two over all words.
    jumps: [2 * REACH + 1], the distances in this language between the links of the other's successive words.
    leaving, landing: [units, NEAR], those jumps by the word at their start and by the word at their end.
    """

    seen: np.ndarray
    linked: np.ndarray
    leaving: np.ndarray
    landing: np.ndarray
    totals: np.ndarray
    jumps: np.ndarray

    @classmethod
    def empty(cls, units: Units) -> "Tallies":
        shapes = len(units), len(units), (len(units), NEAR), (len(units), NEAR), 2, 2 * REACH + 1
        return cls(*(np.zeros(shape, np.int64) for shape in shapes))

    def add(self, other: "Tallies", places: np.ndarray) -> None:
        """Unit k of `other` is unit `places[k]` here."""
        known = places != UNKNOWN
        for ours, theirs in zip(self[:4], other[:4], strict=True):
            ours[places[known]] += theirs[known]
        for ours, theirs in zip(self[4:], other[4:], strict=True):
            ours += theirs


@compiled
def coverage(links: Links, batch: int, m: int) -> np.ndarray:
    """[batch, m]: how far each word i is linked, up to `ONE`. It is -1 throughout a pair that has no links."""
    covered = np.full((batch, m), -1, np.int32)
    for k in range(len(links.pair)):
        b, i = links.pair[k], links.i[k]
        if covered[b, 0] < 0:
            covered[b] = 0
        covered[b, i] = min(ONE, covered[b, i] + links.weight[k])
    return covered


@compiled
def count_words(tallies: Tallies, x: Tokens, links: Links, sign: int) -> None:
    """Adds, or with a `sign` of -1 removes, the words of the pairs that have links."""
    covered = coverage(links, *x.words.shape)
    for b in range(len(covered)):
        for i in range(x.lengths[b] if covered[b, 0] >= 0 else 0):
            tallies.totals[0] += sign * ONE
            tallies.totals[1] += sign * covered[b, i]
            for unit in (x.words[b, i], x.stems[b, i]):
                if unit != UNKNOWN:
                    tallies.seen[unit] += sign * ONE
                    tallies.linked[unit] += sign * covered[b, i]


@compiled
def count_jumps(tallies: Tallies, x: Tokens, y: Tokens, links: Links, sign: int) -> None:
    """Follows each word of y to its strongest link in x. A jump counts as the product of the links at its ends."""
    strongest = np.zeros(y.words.shape, np.int32)
    for k in range(len(links.pair)):
        b, j = links.pair[k], links.j[k]
        strongest[b, j] = max(strongest[b, j], links.weight[k] << 11 | links.i[k])
    for b in range(len(strongest)):
        last, last_weight = -1, ONE
        for j in range(y.lengths[b]):
            i, weight = strongest[b, j] & 2047, strongest[b, j] >> 11
            if weight < _JUMPING:
                continue
            count, near = sign * (last_weight * weight // ONE), min(max(i - last, -BACK), AHEAD) + BACK
            tallies.jumps[min(max(i - last, -REACH), REACH) + REACH] += count
            if x.words[b, i] != UNKNOWN:
                tallies.landing[x.words[b, i], near] += count
            if last >= 0 and x.words[b, last] != UNKNOWN:
                tallies.leaving[x.words[b, last], near] += count
            last, last_weight = i, weight
