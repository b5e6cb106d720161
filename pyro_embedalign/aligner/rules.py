"""`decode.rule`: from the two directions' probabilities of each link to its score. All are [batch, m, n]."""

from collections.abc import Callable

import numpy as np

from pyro_embedalign.system.compiling import compiled

_PART = 0.4  # fitted by logistic regression on the dev sets of seven pairs of languages


def mean(forward: np.ndarray, reverse: np.ndarray) -> np.ndarray:
    return (forward + reverse) / 2


@compiled
def compounds(forward: np.ndarray, reverse: np.ndarray) -> np.ndarray:
    """The mean, raised where one direction makes a link beside one that both make, and to the same word.

    `natural` and `disasters` can each choose `Naturkatastrophen`, but it can choose only one of them.
    """
    batch, m, n = forward.shape
    scores, both = np.zeros((batch, m, n), np.float32), np.zeros((m + 2, n + 2), np.float32)
    for b in range(batch):
        for i in range(m):
            for j in range(n):
                both[i + 1, j + 1] = forward[b, i, j] * reverse[b, i, j]
        for i in range(m):
            for j in range(n):
                if forward[b, i, j] + reverse[b, i, j] > 0:
                    part_of_l1 = forward[b, i, j] * min(1, both[i + 1, j] + both[i + 1, j + 2])
                    part_of_l2 = reverse[b, i, j] * min(1, both[i, j + 1] + both[i + 2, j + 1])
                    score = (forward[b, i, j] + reverse[b, i, j]) / 2 + _PART * (part_of_l1 + part_of_l2)
                    scores[b, i, j] = min(1, score)
    return scores


RULES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {"mean": mean, "compounds": compounds}
