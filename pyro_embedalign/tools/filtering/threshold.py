"""Choosing a threshold from a corpus's scores and those of decoys: pairs that were made bad on purpose."""

import numpy as np

_MOST_LOST = 1.0  # however many the bad pairs are, keeping them all costs about as much as losing the corpus
_LEAST_BAD, _FEWEST_BAD = 0.001, 0.15  # a share, and a number of pairs: no corpus is taken for perfect
_STEPS = 300


def choose_threshold(scores: np.ndarray, decoys: np.ndarray, smoothing: float, cost: float) -> float:
    """The threshold with the least expected cost. Bad pairs score as the `decoys` do, give or take `smoothing`.

    Keeping one costs as much as losing `cost` good ones.
    Few good pairs score under the decoys' median, so the pairs that do tell how many are bad.
    """
    low = np.count_nonzero(scores < np.median(decoys))
    least = max(_LEAST_BAD, _FEWEST_BAD / len(scores))
    bad_share = min(0.99, max(least, 2 * (low - np.sqrt(low)) / len(scores)))

    thresholds = np.linspace(decoys.min() - 3 * smoothing, max(decoys.max(), scores.max()) + smoothing, _STEPS)
    distances = thresholds[:, None] - np.quantile(decoys, np.linspace(0.001, 0.999, _STEPS))
    caught = (1 + np.tanh(distances / smoothing / 2)).mean(1) / 2  # the share of bad pairs under each threshold
    rejected = np.searchsorted(np.sort(scores), thresholds) / len(scores)
    good_lost = rejected - bad_share * caught
    cost_of_all_bad = min(cost * bad_share, _MOST_LOST / (1 - bad_share))
    return float(thresholds[np.argmin(good_lost + cost_of_all_bad * (1 - caught))])
