"""The alignment HMM of one long pair, in time that is square in its length and not cubic. It needs no torch.

Past some reach, all of a state's jumps forward weigh the same, and so do all of its jumps back. Their part in a step
is then a running sum, or a running maximum. `forward_backward.py` and `MarkovLinks.best_path` are the references.

emissions: [n, 1 + m]. moves: [1 + m, 1 + m], from state k to position i at [k, i]. Position 0 is NULL.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

LONG = 750  # positions. Such a pair has a batch to itself, so it takes the same path in any company.


@dataclass(frozen=True)
class Band:
    """leaving: [1 + m, 2 * reach + 1], the moves from a state to the positions around it. arriving: those to it.

    stay, back, forward: [1 + m], a state's move to NULL, and to any one position out of reach on either side.
    """

    reach: int
    leaving: np.ndarray
    arriving: np.ndarray
    stay: np.ndarray
    back: np.ndarray
    forward: np.ndarray

    @classmethod
    def of(cls, moves: np.ndarray, impossible: float) -> "Band | None":
        """None if the band is too wide to save time. `impossible` is 0, or minus infinity for logarithms."""
        size, places = len(moves), np.arange(len(moves))
        first_unlike = 1 + (moves[:, 1:] != moves[:, 1:2]).argmax(1)
        last_unlike = size - 1 - (moves[:, :0:-1] != moves[:, -1:]).argmax(1)
        varies = (moves[:, 1:] != moves[:, 1:2]).any(1)
        reach = int(np.maximum(places - first_unlike, last_unlike - places)[varies].max(initial=1))
        if 4 * reach > size:
            return None
        here = places[:, None]
        around = here + np.arange(-reach, reach + 1)
        there = around.clip(0, size - 1)
        leaving = np.where((around == there) & (there > 0), moves[here, there], impossible)
        arriving = np.where((around == there) & (here > 0), moves[there, here], impossible)
        return cls(reach, leaving, arriving, *(moves[:, i].copy() for i in (0, 1, -1)))

    def marginals(self, emissions: np.ndarray, endings: np.ndarray) -> np.ndarray:
        """P(a_j = i), [n, 1 + m], from probabilities. `endings` [1 + m] weighs the last state."""
        states, links = np.zeros((len(emissions) + 1, len(self.stay))), np.zeros(emissions.shape)
        states[0, 0], totals = 1, []
        for j, emission in enumerate(emissions):
            near = np.einsum("id,id->i", self.arriving, self._windows(states[j], 0))
            arrived = near + self._sum_before(states[j] * self.forward) + self._sum_after(states[j] * self.back)
            links[j, 1:] = arrived[1:] * emission[1:]
            state = links[j] + states[j] * self.stay * emission[0]
            totals.append(state.sum())
            states[j + 1] = state / totals[j]

        future = endings / (states[-1] * endings).sum()
        for j in reversed(range(len(emissions))):
            future = future / totals[j]
            stayed, weighted = self.stay * emissions[j, 0] * future, emissions[j] * future
            links[j] *= future
            links[j, 0], weighted[0] = (states[j] * stayed).sum(), 0
            near = np.einsum("kd,kd->k", self.leaving, self._windows(weighted, 0))
            future = stayed + near + self.back * self._sum_before(weighted) + self.forward * self._sum_after(weighted)
        return links

    def best_path(self, emissions: np.ndarray) -> np.ndarray:
        """Viterbi, [n], from logarithms. Of states that tie, the first wins."""
        places = np.arange(len(self.stay))
        best, origins = np.where(places == 0, 0, -np.inf).astype(emissions.dtype), []
        for emission in emissions:
            near = self.arriving + self._windows(best, -np.inf)
            nearest = near.argmax(1)
            before, after = self._best_before(best + self.forward), self._best_after(best + self.back)
            scores = np.stack([before[0], near[places, nearest], after[0]])
            origin = scores.argmax(0).choose([before[1], places + nearest - self.reach, after[1]])
            linked, kept = scores.max(0) + emission, best + self.stay + emission[0]
            linked[0] = -np.inf
            origins.append(np.where(linked > kept, origin, -1))
            best = np.maximum(linked, kept)

        state, path = int(best.argmax()), []
        for origin in reversed(origins):
            path.append(state if origin[state] >= 0 else 0)
            state = int(origin[state]) if origin[state] >= 0 else state
        return np.array(path[::-1])

    def _windows(self, values: np.ndarray, outside: float) -> np.ndarray:
        edge = np.full(self.reach, outside, values.dtype)
        return sliding_window_view(np.concatenate([edge, values, edge]), 2 * self.reach + 1)

    def _delayed(self, running: np.ndarray, outside: float) -> np.ndarray:
        """At each place, the running value at the last place that is before it and out of reach."""
        return np.concatenate([np.full(self.reach + 1, outside, running.dtype), running[: -self.reach - 1]])

    def _sum_before(self, values: np.ndarray) -> np.ndarray:
        return self._delayed(values.cumsum(), 0)

    def _sum_after(self, values: np.ndarray) -> np.ndarray:
        return self._sum_before(values[::-1])[::-1]

    def _best_before(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The largest of the values that are before each place and out of reach, and its first place."""
        top = np.maximum.accumulate(values)
        return self._delayed(top, -np.inf), self._delayed(top.searchsorted(top), 0)

    def _best_after(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        backwards, places = values[::-1], np.arange(len(values))
        top = np.maximum.accumulate(backwards)
        first = places[-1] - np.maximum.accumulate(np.where(backwards == top, places, 0))
        return self._delayed(top, -np.inf)[::-1], self._delayed(first, 0)[::-1]
