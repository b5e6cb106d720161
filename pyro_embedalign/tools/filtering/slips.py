"""Finding where one side's lines have slipped against the other's, from their lengths alone."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

_OFFSETS = (0, None, *range(1, 31), *range(-30, 0))  # the states. None is for lines that match at no offset.
_WINDOW = 101  # lines
_BLOCK = 10  # lines that keep one offset, until its first line is looked for
_SPREAD = 0.12  # of the log ratio of a right pair's lengths
_NOISE, _SUREST = 0.1, 10.0  # the share of stray lines, and the most that one line can tell
_SLIPPED_LINE = 0.05  # a cost, in nats
_ENTERING = np.array([18.0 if offset else 6.0 for offset in _OFFSETS])  # the cost of changing to each state


class Slip(NamedTuple):
    """From pair `start` to before `stop`, the translation of L1's line k is L2's line k + `offset`."""

    start: int
    stop: int
    offset: int

    def __str__(self) -> str:
        return (
            f"lines {self.start + 1} to {self.stop} have slipped: L2 is {abs(self.offset)} line(s) too "
            f"{'late' if self.offset > 0 else 'early'}"
        )


def find_slips(lengths: np.ndarray) -> list[Slip]:
    """lengths: [pairs, 2], in characters. Viterbi's algorithm finds the offset of each block of lines."""
    if len(lengths) < 2 * _BLOCK:
        return []
    x, y = (_without_trend(np.log(side + 3)) for side in lengths.T)
    spread_of_y = max(y.std(), 2 * _SPREAD)
    if_unrelated = np.exp(-((y / spread_of_y) ** 2) / 2) / (spread_of_y * np.sqrt(2 * np.pi))  # the density of each y

    def line_costs(state: int, start: int = 0, stop: int = len(x)) -> np.ndarray:
        """Minus the log of how much likelier each line's partner has its length than an unrelated line does."""
        offset, lines = _OFFSETS[state], np.arange(start, min(stop, len(x)))
        if offset is None:
            return np.zeros(len(lines))
        partners = (lines + offset).clip(0, len(y) - 1)
        if_related = 1 / (np.pi * _SPREAD * (1 + ((y[partners] - x[lines]) / _SPREAD) ** 2))  # Cauchy's density
        ratios = np.minimum(if_related / (if_unrelated[partners] + 1e-9), _SUREST)
        ratios[partners != lines + offset] = 1  # past an end of the text
        return -np.log(_NOISE + (1 - _NOISE) * ratios) + _SLIPPED_LINE * (offset != 0)

    starts = np.arange(0, len(x), _BLOCK)
    path = _cheapest_path(np.stack([np.add.reduceat(line_costs(state), starts) for state in range(len(_OFFSETS))], 1))
    bounds, run_offsets = [0], [_OFFSETS[path[0]]]
    for block in np.flatnonzero(np.diff(path)) + 1:
        start, stop = max(bounds[-1], starts[block] - _BLOCK), starts[block] + _BLOCK
        extra_costs = line_costs(path[block], start, stop) - line_costs(path[block - 1], start, stop)
        bounds.append(int(start + np.append(0, extra_costs.cumsum()).argmax()))
        run_offsets.append(_OFFSETS[path[block]])
    runs = zip(pairwise([*bounds, len(x)]), run_offsets, strict=True)
    return [Slip(start, stop, offset) for (start, stop), offset in runs if offset and start < stop]


def _without_trend(values: np.ndarray) -> np.ndarray:
    """Less their moving average. In a text that is sorted by length, every line would match its neighbours."""
    padded = np.pad(values, _WINDOW // 2, "symmetric")
    return values - np.convolve(padded, np.full(_WINDOW, 1 / _WINDOW), "valid")


def _cheapest_path(costs: np.ndarray) -> np.ndarray:
    """costs: [blocks, states]. The path starts from state 0."""
    states, came_from = np.arange(costs.shape[1]), np.empty(costs.shape, np.int8)
    totals = np.where(states == 0, 0, _ENTERING)
    for block, cost in enumerate(costs):
        by_switching = totals.min() + _ENTERING
        came_from[block] = np.where(totals <= by_switching, states, totals.argmin())
        totals = np.minimum(totals, by_switching) + cost
    path = [totals.argmin()]
    for origins in came_from[:0:-1]:
        path.append(origins[path[-1]])
    return np.array(path[::-1])
