"""The count of links between each pair of units, in a hash table that both directions share."""

import numpy as np

from pyro_embedalign.counts.units import UNKNOWN
from pyro_embedalign.system.compiling import compiled

_WIDTH = 4  # entries to a bucket, which is then one line of the processor's cache
_MAX_LOAD = 0.4


class Table:
    """buckets: [a power of 2, 2, _WIDTH], keys and then counts. A key is two units, or 0 where there is no entry.

    marks: [buckets], 16 bits of which each key sets one. They fit in the cache, and rule out most absent keys.
    """

    def __init__(self) -> None:
        self.buckets, self.marks, self.size = np.zeros((1, 2, _WIDTH), np.int64), np.zeros(1, np.uint16), 0

    def add(self, l1_units: np.ndarray, l2_units: np.ndarray, counts: np.ndarray) -> None:
        if self.size + len(counts) > _MAX_LOAD * _WIDTH * len(self.buckets):
            self.rebuild(len(counts))
        self.size += _add(self.buckets, self.marks, l1_units, l2_units, counts)

    def look_up(self, l1_units: np.ndarray, l2_units: np.ndarray, m: np.ndarray, n: np.ndarray) -> np.ndarray:
        """[batch, m, n] for units [batch, m] and [batch, n]. Values past the lengths `m` and `n` mean nothing."""
        return _look_up(self.buckets, self.marks, l1_units, l2_units, m, n)

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arguments of the `add` that would make this table, in the order of their units."""
        used = self.buckets[:, 1] != 0
        keys, counts = self.buckets[:, 0][used], self.buckets[:, 1][used]
        order = keys.argsort()
        return (keys[order] >> 32).astype(np.int32), keys[order].astype(np.int32), counts[order]

    def rebuild(self, room: int = 0) -> None:
        """Drops the entries that have fallen to zero, and makes room for more. A small table is faster to read."""
        entries = self.entries()
        wanted = int((1.3 if room else 1) * (len(entries[0]) + room) / (_MAX_LOAD * _WIDTH))
        size = 2 * _WIDTH << wanted.bit_length()
        memory = np.zeros(size + 8, np.int64)
        start = -memory.ctypes.data % 64 // 8  # of a cache line
        self.buckets = memory[start : start + size].reshape(-1, 2, _WIDTH)
        self.marks = np.zeros(len(self.buckets), np.uint16)
        self.size = _add(self.buckets, self.marks, *entries)


@compiled
def _home(key: np.int64, buckets: int) -> tuple[np.uint64, np.uint64]:
    """The key's bucket, and its bit of that bucket's marks."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return mixed >> np.uint64(32) & np.uint64(buckets - 1), mixed >> np.uint64(60)


@compiled
def _add(buckets: np.ndarray, marks: np.ndarray, l1_units: np.ndarray, l2_units: np.ndarray, counts: np.ndarray) -> int:
    """Returns the number of new entries. A full bucket overflows into the next."""
    new, last = 0, np.uint64(len(buckets) - 1)
    for k in range(len(counts)):
        if l1_units[k] == UNKNOWN or l2_units[k] == UNKNOWN:
            continue
        key, place = np.int64(l1_units[k]) << 32 | l2_units[k], 0
        bucket, bit = _home(key, len(buckets))
        marks[bucket] |= np.uint64(1) << bit
        while buckets[bucket, 0, place] != key and buckets[bucket, 0, place] != 0:
            place += 1
            if place == _WIDTH:
                bucket, place = bucket + np.uint64(1) & last, 0
        new += buckets[bucket, 0, place] == 0
        buckets[bucket, 0, place] = key
        buckets[bucket, 1, place] += counts[k]
    return new


@compiled
def _look_up(
    buckets: np.ndarray, marks: np.ndarray, l1_units: np.ndarray, l2_units: np.ndarray, m: np.ndarray, n: np.ndarray
) -> np.ndarray:
    """No loop branches on what it reads, so the processor can wait for many buckets at once."""
    width, last = l2_units.shape[1], np.uint64(len(buckets) - 1)
    counts = np.zeros((len(m), l1_units.shape[1] * width), np.float32)
    keys, cells = np.empty(counts.shape[1], np.int64), np.empty(counts.shape[1], np.uint32)
    for b in range(len(m)):
        marked = np.uint64(0)
        for i in range(m[b]):
            row = np.int64(l1_units[b, i]) << 32
            for j in range(n[b]):
                key = row | l2_units[b, j]
                bucket, bit = _home(key, len(buckets))
                keys[marked], cells[marked] = key, i * width + j
                marked += np.uint64(marks[bucket]) >> bit & np.uint64(1)
        for k in range(marked):
            key, count = keys[k], 0
            bucket = _home(key, len(buckets))[0]
            while True:
                for place in range(_WIDTH):
                    count += (buckets[bucket, 0, place] == key) * buckets[bucket, 1, place]
                if count != 0 or buckets[bucket, 0, _WIDTH - 1] == 0:
                    break
                bucket = bucket + np.uint64(1) & last
            counts[b, cells[k]] = count
    return counts.reshape(len(m), -1, width)
