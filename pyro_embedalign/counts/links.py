"""The soft links that are counted: those of a batch, and those that each training pair has added."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyro_embedalign.counts.units import Tokens
from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.text.bitext import Bitext

ONE = 1023  # a certain link's count. Counts are whole numbers, so adding and removing them is exact in any order.
_POWER = 0.4  # of the product of the two directions' probabilities. A half would be their geometric mean.
_PART = 0.04  # stands in for the other direction, where that has linked the same word to a neighbour
_LIKELY = 0.1  # a weaker link is no part of a compound
_LEAST = 0.02  # a weaker link is not counted


class Links(NamedTuple):
    """Four arrays [links]. `pair` is a place in the batch."""

    pair: np.ndarray
    i: np.ndarray
    j: np.ndarray
    weight: np.ndarray

    @classmethod
    def none(cls) -> "Links":
        return cls(*np.zeros((4, 0), np.int32))

    def flipped(self) -> "Links":
        return Links(self.pair, self.j, self.i, self.weight)

    def ends(self, l1_units: np.ndarray, l2_units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two units that each link joins, from those of a batch, [batch, m] and [batch, n]."""
        return _at(l1_units, self.pair, self.i), _at(l2_units, self.pair, self.j)


@dataclass(frozen=True)
class OwnLinks:
    """Pair k has `slots[starts[k] : starts[k + 1]]`. A slot packs i, j and a weight, or is 0 if it is unused."""

    slots: np.ndarray
    starts: np.ndarray

    @classmethod
    def empty(cls, sizes: np.ndarray) -> "OwnLinks":
        return cls(np.zeros(sizes.sum(), np.uint32), np.concatenate([[0], sizes.cumsum()]))

    def of(self, pairs: np.ndarray) -> Links:
        """A pair numbered -1 has none."""
        return Links(*_unpack(self.slots, self.starts, pairs))

    def replace(self, pairs: np.ndarray, links: Links) -> None:
        """The strongest links of each pair, as many as it has slots for."""
        _pack(self.slots, self.starts, pairs, links)

    def places(self, pairs: np.ndarray) -> np.ndarray:
        """Of the slots of `pairs`, end to end."""
        sizes = self.starts[pairs + 1] - self.starts[pairs]
        return np.repeat(self.starts[pairs + 1] - sizes.cumsum(), sizes) + np.arange(sizes.sum())

    def compacted(self, pairs: np.ndarray) -> "OwnLinks":
        """Those of `pairs` alone, numbered in that order, with no unused slots."""
        slots = self.slots[self.places(pairs)]
        sizes = np.bincount(self.of(pairs).pair, minlength=len(pairs))
        return OwnLinks(slots[slots > 0], np.concatenate([[0], sizes.cumsum()]))


def agreed(forward: np.ndarray, reverse: np.ndarray, x: Tokens, y: Tokens) -> Links:
    """The links that both directions find, from their posteriors [batch, n, 1 + m] and [batch, m, 1 + n].

    A compound can choose only one of its parts, so the others count a little on one direction's word alone.
    """
    pair, i, j, both = _products_over(forward, reverse, x.lengths, y.lengths, _LEAST ** (1 / _POWER))
    return Links(pair, i, j, np.minimum(both**_POWER * ONE + 0.5, ONE).astype(np.int32))


def _at(units: np.ndarray, pair: np.ndarray, place: np.ndarray) -> np.ndarray:
    return units.take(pair * units.shape[1] + place)  # as `units[pair, place]`, which is slower


@compiled
def _products_over(
    forward: np.ndarray, reverse: np.ndarray, m: np.ndarray, n: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    cells, kept = (m * n).sum(), 0
    places, products = np.empty((3, cells), np.int32), np.empty(cells, np.float32)
    for b in range(len(m)):
        for i in range(m[b]):
            for j in range(n[b]):
                there, back = forward[b, j, 1 + i], reverse[b, i, 1 + j]
                both = there * back
                if there > _LIKELY:
                    for k in (j - 1, j + 1):
                        both += _PART * there * forward[b, k, 1 + i] * reverse[b, i, 1 + k] if 0 <= k < n[b] else 0
                if back > _LIKELY:
                    for k in (i - 1, i + 1):
                        both += _PART * back * forward[b, j, 1 + k] * reverse[b, k, 1 + j] if 0 <= k < m[b] else 0
                if both > least:
                    places[0, kept], places[1, kept], places[2, kept], products[kept] = b, i, j, both
                    kept += 1
    return places[0][:kept], places[1][:kept], places[2][:kept], products[:kept]


@compiled
def _unpack(slots: np.ndarray, starts: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    size = 0
    for k in pairs:
        size += starts[k + 1] - starts[k] if k >= 0 else 0
    links, found = np.empty((4, size), np.int32), 0
    for b, k in enumerate(pairs):
        for place in range(starts[k], starts[k + 1] if k >= 0 else 0):
            slot = slots[place]
            if slot == 0:
                break
            links[0, found], links[1, found], links[2, found] = b, slot >> 21, slot >> 10 & 2047
            links[3, found] = slot & ONE
            found += 1
    return links[:, :found].copy()


@compiled
def _pack(slots: np.ndarray, starts: np.ndarray, pairs: np.ndarray, links: Links) -> None:
    """An index is below `MAX_TOKENS`, so it fits in 11 bits. `links` are in the order of their pairs."""
    last = 0
    for b, k in enumerate(pairs):
        first, place, stop = last, starts[k], starts[k + 1]
        while last < len(links.pair) and links.pair[last] == b:
            last += 1
        least, wanted = 0, last - first
        while wanted > stop - place:
            least, wanted = least + least // 4 + 8, 0
            for link in range(first, last):
                wanted += links.weight[link] >= least
        for link in range(first, last):
            if links.weight[link] >= least:
                slots[place] = links.i[link] << 21 | links.j[link] << 10 | links.weight[link]
                place += 1
        slots[place:stop] = 0


@dataclass(frozen=True)
class Memory:
    """keys: [pairs], sorted. Pair k of `links` is the one with `keys[k]`."""

    keys: np.ndarray
    links: OwnLinks

    @classmethod
    def empty(cls) -> "Memory":
        return cls(np.zeros(0, np.uint64), OwnLinks.empty(np.zeros(0, np.int64)))

    @classmethod
    def of(cls, bitext: Bitext, pairs: np.ndarray, links: OwnLinks) -> "Memory":
        """Of a pair that the text repeats, the first."""
        keys, first = np.unique(_keys(bitext, pairs), return_index=True)
        return cls(keys, links.compacted(pairs[first]))

    def updated(self, bitext: Bitext, pairs: np.ndarray, links: Links) -> "Memory":
        """With these `links` for `pairs`, whether or not it had any for them."""
        new = OwnLinks.empty(np.bincount(links.pair, minlength=len(pairs)))
        new.replace(np.arange(len(pairs)), links)
        starts = np.concatenate([new.starts[:-1], len(new.slots) + self.links.starts])
        both = OwnLinks(np.concatenate([new.slots, self.links.slots]), starts)
        keys, first = np.unique(np.concatenate([_keys(bitext, pairs), self.keys]), return_index=True)
        return Memory(keys, both.compacted(first))

    def places(self, bitext: Bitext, pairs: np.ndarray) -> np.ndarray:
        """Each pair's number in `links`, or -1."""
        if not len(self.keys):
            return np.full(len(pairs), -1)
        keys = _keys(bitext, pairs)
        places = np.searchsorted(self.keys[:-1], keys)
        return np.where(self.keys[places] == keys, places, -1)

    def recall(self, bitext: Bitext, pairs: np.ndarray) -> Links:
        return self.links.of(self.places(bitext, pairs))


def _keys(bitext: Bitext, pairs: np.ndarray) -> np.ndarray:
    """From the words as strings, whose numbers change when a model is trained further."""
    digests = []
    for k in pairs.tolist():
        lengths = bitext.l1.lengths[k], bitext.l2.lengths[k]
        words = [side.words[word] for side in (bitext.l1, bitext.l2) for word in side.ids(k).tolist()]
        text = "{} {} {}".format(*lengths, " ".join(words))
        digests.append(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())
    return np.frombuffer(b"".join(digests), "<u8")
