"""The ways to cut two documents into groups of sentences, and the probability of each group.

Node (i, j) stands after i sentences of L1 and j of L2. A path goes from (0, 0) to the last node, in steps of one group,
or of one sentence with no translation. Only the nodes in a band around an earlier path are searched.
"""

from typing import NamedTuple

import numpy as np

from pyro_embedalign.system.compiling import compiled

MOST = 4  # sentences on a side of a group
_ANY, _L1_GAP, _L2_GAP = range(3)  # the states of a node: after any step, or within a run of unpaired sentences
_GAPS = (_L1_GAP, 1, 0), (_L2_GAP, 0, 1)  # each with the sentences that its step passes


class Band(NamedTuple):
    """Row i has the nodes from (i, low[i]) to before (i, high[i]), which are numbered from `starts[i]`."""

    low: np.ndarray
    high: np.ndarray
    starts: np.ndarray

    @classmethod
    def around(cls, path: np.ndarray, margin: int) -> "Band":
        """The nodes within `margin` rows or columns of a `path` [nodes, 2]."""
        (m, n), (i, j) = path[-1], path.T
        rows = np.arange(m + 1)
        first, last = j[np.searchsorted(i, rows)], j[np.searchsorted(i, rows, "right") - 1]  # of each row
        low = np.minimum(np.minimum(first, last) - margin, first[(rows - margin).clip(0)]).clip(0)
        high = np.maximum(np.maximum(first, last) + margin, last[(rows + margin).clip(0, m)]).clip(0, n) + 1
        return cls(low, high, np.append(0, (high - low).cumsum()))

    def nodes(self) -> tuple[np.ndarray, np.ndarray]:
        """The i and the j of each."""
        i = np.repeat(np.arange(len(self.low)), self.high - self.low)
        return i, np.arange(len(i)) - self.starts[i] + self.low[i]

    def numbers(self, nodes: np.ndarray) -> np.ndarray:
        """Of some `nodes` [nodes, 2]."""
        i, j = nodes.T
        return self.starts[i] + j - self.low[i]


class Weights(NamedTuple):
    """The log weight of each step.

    groups: [nodes, MOST, MOST], of the group that ends at a node and has 1 + a sentences of L1 and 1 + b of L2.
    l1_gaps, l2_gaps: [sentences], of leaving one unpaired. opening: of starting a run of those.
    """

    groups: np.ndarray
    l1_gaps: np.ndarray
    l2_gaps: np.ndarray
    opening: float


def span_sums(values: np.ndarray) -> np.ndarray:
    """[1 + sentences, MOST]: the sum of the `values` of the 1 + a sentences before each place, or of all there are."""
    totals = np.append(0, values.cumsum())
    return totals[:, None] - totals[(np.arange(len(totals))[:, None] - np.arange(1, 1 + MOST)).clip(0)]


def best_path(band: Band, weights: Weights) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The path [1 + steps, 2] that expects the most sentences in right steps.

    With it come each step's probability, and the log weight of all the paths to each of its nodes.
    """
    totals = _forward(band, weights)
    path, scores = _most_expected(band, _posteriors(band, weights, totals))
    return path, scores, totals[band.numbers(path), _ANY]


@compiled
def _node(band: Band, i: int, j: int) -> int:
    """Its number, or -1 if it is outside the band."""
    return band.starts[i] + j - band.low[i] if i >= 0 and band.low[i] <= j < band.high[i] else -1


@compiled
def _log_add(x: float, y: float) -> float:
    """As `np.logaddexp`, but it skips a term that is too small to matter, as most are."""
    larger, difference = max(x, y), abs(x - y)
    return larger + np.log1p(np.exp(-difference)) if difference < 30 else larger


@compiled
def _forward(band: Band, weights: Weights) -> np.ndarray:
    """[nodes, states]: the log of the total weight of the paths to each."""
    totals = np.full((band.starts[-1], 3), -np.inf)
    totals[0, _ANY] = 0
    for i in range(len(band.low)):
        for j in range(band.low[i], band.high[i]):
            node = _node(band, i, j)
            here = totals[node]
            for a in range(MOST):
                for b in range(MOST):
                    start = _node(band, i - 1 - a, j - 1 - b)
                    if start >= 0:
                        here[_ANY] = _log_add(here[_ANY], totals[start, _ANY] + weights.groups[node, a, b])
            for gap, a, b in _GAPS:
                start = _node(band, i - a, j - b)
                if start >= 0:
                    unpaired = weights.l1_gaps[i - 1] if a else weights.l2_gaps[j - 1]
                    here[gap] = unpaired + _log_add(totals[start, _ANY] + weights.opening, totals[start, gap])
                    here[_ANY] = _log_add(here[_ANY], here[gap])
    return totals


@compiled
def _posteriors(band: Band, weights: Weights, totals: np.ndarray) -> np.ndarray:
    """[nodes, 1 + MOST, 1 + MOST]: the probability of the step of a and b sentences that ends at each node.

    From the last node back, each state's probability is shared among the steps into it, by their part of its total.
    """
    steps = np.zeros((len(totals), 1 + MOST, 1 + MOST), np.float32)
    visits = np.zeros(totals.shape)
    visits[-1, _ANY] = 1
    for i in range(len(band.low) - 1, -1, -1):
        for j in range(band.high[i] - 1, band.low[i] - 1, -1):
            node = _node(band, i, j)
            if visits[node].sum() < 1e-12:
                continue
            scale = np.log(visits[node, _ANY]) - totals[node, _ANY]
            for a in range(MOST):
                for b in range(MOST):
                    start = _node(band, i - 1 - a, j - 1 - b)
                    if start >= 0:
                        share = np.exp(scale + totals[start, _ANY] + weights.groups[node, a, b])
                        steps[node, 1 + a, 1 + b] = share
                        visits[start, _ANY] += share
            for gap, a, b in _GAPS:
                start = _node(band, i - a, j - b)
                if start >= 0 and totals[node, gap] > -np.inf:
                    share = visits[node, gap] + np.exp(scale + totals[node, gap])
                    opens = 1 / (1 + np.exp(totals[start, gap] - totals[start, _ANY] - weights.opening))
                    steps[node, a, b] = share
                    visits[start, _ANY] += share * opens
                    visits[start, gap] += share * (1 - opens)
    return steps


@compiled
def _most_expected(band: Band, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gains, came_by = np.full(len(steps), -np.inf), np.zeros((len(steps), 2), np.int8)
    gains[0] = 0
    for i in range(len(band.low)):
        for j in range(band.low[i], band.high[i]):
            node = _node(band, i, j)
            for a in range(1 + MOST):
                for b in range(1 + MOST):
                    start = _node(band, i - a, j - b)
                    if start >= 0 and (steps[node, a, b] > 0 or a + b == 1):
                        gain = gains[start] + steps[node, a, b] * (a + b)
                        if gain > gains[node]:
                            gains[node], came_by[node, 0], came_by[node, 1] = gain, a, b
    i, j = len(band.low) - 1, band.high[-1] - 1
    path, scores, k = np.zeros((i + j + 1, 2), np.int64), np.zeros(i + j + 1), i + j
    while i or j:
        node = _node(band, i, j)
        a, b = came_by[node, 0], came_by[node, 1]
        path[k, 0], path[k, 1], scores[k] = i, j, steps[node, a, b]
        i, j, k = i - a, j - b, k - 1
    return path[k:], scores[k + 1 :]
