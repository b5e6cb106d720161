"""A first path, from the sentences' lengths and the rare spellings that they share. Its band can be wide."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyro_embedalign.system.compiling import compiled

_WIDTH = 400  # sentences on each side of the diagonal, at first
_MAX_NODES = 500_000_000
_SPREAD, _WORST_LENGTH = 0.25, -5.0  # of the log ratio of two lengths, and the least log weight that it can have
_MATCH, _JOIN, _OPENING, _UNPAIRED = 1.0, -2.5, -3.5, -0.3  # log weights
_STEPS = ((1, 1), (1, 2), (2, 1), (1, 0), (0, 1))
_L1_GAP, _L2_GAP = 3, 4  # among those
_CHOICE, _L1_GOES_ON, _L2_GOES_ON = 7, 8, 16  # a node's byte has its best step, and whether its gaps began earlier


class Anchors(NamedTuple):
    """L1 sentence i has the rare spellings `keys[starts[i] : starts[i + 1]]`.

    places: sorted, each a key plus the number of an L2 sentence that has it. weights: one for each of `keys`.
    """

    keys: np.ndarray
    starts: np.ndarray
    weights: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, l1: Sequence[np.ndarray], l2: Sequence[np.ndarray]) -> "Anchors":
        """Each sentence is its tokens' spellings, as numbers below 2³¹."""
        m, n = len(l1), len(l2)
        l1_owners, l2_owners = (np.repeat(np.arange(len(side)), list(map(len, side))) for side in (l1, l2))
        rows, x = np.divmod(np.unique(l1_owners << 32 | np.concatenate(l1)), 1 << 32)
        places = np.unique(np.concatenate(l2).astype(np.int64) << 32 | l2_owners)
        in_l1, in_l2 = np.bincount(x)[x], np.searchsorted(places, (x + 1) << 32) - np.searchsorted(places, x << 32)
        fewer, more = np.minimum(in_l1, in_l2), np.maximum(in_l1, in_l2)
        # Words that are spelt alike by chance are seldom equally frequent.
        weights = 0.5 * fewer / more * np.log(max(m, n) / more).clip(0, 6)
        kept = weights > 0.5
        return cls(x[kept] << 32, np.searchsorted(rows[kept], np.arange(m + 1)), weights[kept], places)


def rough_path(l1_lengths: np.ndarray, l2_lengths: np.ndarray, anchors: Anchors) -> np.ndarray:
    """[nodes, 2]. The lengths are in characters. The band is doubled for as long as the path comes near its edge."""
    m, n = len(l1_lengths), len(l2_lengths)
    ratios = [l2_lengths.sum() / l1_lengths.sum()]
    if abs(np.log(n / m)) > 0.05:  # one text may lack a part, and then its sentences are a better guide than its size
        ratios.append(l2_lengths.mean() / l1_lengths.mean())
    diagonal, width = np.arange(m + 1) * n // m, _WIDTH + n // m
    while True:
        low, high = (diagonal - width).clip(0), (diagonal + width).clip(0, n) + 1
        found = [_search(_logs(l1_lengths * ratio), _logs(l2_lengths), anchors, low, high) for ratio in ratios]
        _, path = max(found, key=lambda result: result[0])
        is_inside = np.abs(path[:, 1] - diagonal[path[:, 0]]).max() < 0.9 * width
        if is_inside or width > n or m * min(n, 4 * width) > _MAX_NODES:
            return path
        width *= 2


def _logs(lengths: np.ndarray) -> np.ndarray:
    """[sentences, 2]: of the length of each, alone and with the one before."""
    return np.log(np.stack([lengths, lengths + np.roll(lengths, 1)], 1) + 10)


@compiled
def _search(
    x: np.ndarray, y: np.ndarray, anchors: Anchors, low: np.ndarray, high: np.ndarray
) -> tuple[float, np.ndarray]:
    """Viterbi's algorithm. It keeps the totals of three rows, and a byte for each node."""
    m, n = len(x), len(y)
    choices = np.zeros((m + 1, (high - low).max()), np.uint8)
    totals, l1_gaps, shared = np.full((3, n + 1), -np.inf), np.full(n + 1, -np.inf), np.zeros((2, n + 1))
    for i in range(m + 1):
        row, above, shared_here = totals[i % 3], totals[(i - 1) % 3], shared[i % 2]
        row[low[max(i - 3, 0)] : high[i]] = -np.inf
        shared_here[low[i] : high[i]] = 0
        for k in range(anchors.starts[max(i - 1, 0)], anchors.starts[i]):
            place = np.searchsorted(anchors.places, anchors.keys[k] + low[i])
            while place < len(anchors.places) and anchors.places[place] < anchors.keys[k] + high[i] - 1:
                shared_here[anchors.places[place] - anchors.keys[k] + 1] += anchors.weights[k]
                place += 1
        l2_gap = -np.inf
        for j in range(low[i], high[i]):
            best, choice = -np.inf if i or j else 0.0, 0
            for step in range(3):
                a, b = _STEPS[step]
                if i >= a and j >= b:
                    total = totals[(i - a) % 3, j - b] + _MATCH + shared_here[j]
                    total += max(-(((x[i - 1, a - 1] - y[j - 1, b - 1]) / _SPREAD) ** 2) / 2, _WORST_LENGTH)
                    if step:
                        total += _JOIN + (shared_here[j - 1] if b == 2 else shared[(i - 1) % 2, j]) / 2
                    if total > best:
                        best, choice = total, step
            down, across = above[j] + _OPENING, row[j - 1] + _OPENING if j else -np.inf
            flags = _L1_GOES_ON * (l1_gaps[j] > down) + _L2_GOES_ON * (l2_gap > across)
            l1_gaps[j], l2_gap = max(l1_gaps[j], down) + _UNPAIRED, max(l2_gap, across) + _UNPAIRED
            if max(l1_gaps[j], l2_gap) > best:
                best, choice = max(l1_gaps[j], l2_gap), _L1_GAP if l1_gaps[j] > l2_gap else _L2_GAP
            row[j], choices[i, j - low[i]] = best, choice + flags

    path, k, i, j, step, goes_on = np.zeros((m + n + 1, 2), np.int64), m + n, m, n, 0, False
    while i or j:
        byte = choices[i, j - low[i]]
        step = step if goes_on else byte & _CHOICE
        goes_on = (step == _L1_GAP and byte & _L1_GOES_ON > 0) or (step == _L2_GAP and byte & _L2_GOES_ON > 0)
        path[k, 0], path[k, 1] = i, j
        i, j, k = i - _STEPS[step][0], j - _STEPS[step][1], k - 1
    return totals[m % 3, n], path[k:]
