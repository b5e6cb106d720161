"""How well the words on each side of a group explain those on the other: IBM Model 1, with a diagonal prior."""

from collections.abc import Callable, Iterator

import numpy as np

from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.tools.pairing.lattice import MOST, Band

Ratios = tuple[np.ndarray, np.ndarray]  # both [L1 tokens, L2 tokens]: P(y | x) / P(y), and P(x | y) / P(x)
Comparison = Callable[[slice, slice], Ratios]  # of a range of L1 sentences with one of L2

_ROWS, _COLUMNS = 16, 48  # of a tile of nodes, whose sentences are compared at once
_NULL = 0.2  # the probability that a word translates nothing
_REACH, _ANYWHERE = 4.0, 0.01  # a sentence this many tokens from a word's place has half the weight; the least weight


def word_scores(band: Band, text: Bitext, compare: Comparison, most: int) -> np.ndarray:
    """[nodes, MOST, MOST]: the log of how much likelier a group's words are than if its sides were unrelated.

    Groups with over `most` sentences on a side are left at 0.
    """
    scores = np.zeros((band.starts[-1], MOST, MOST), np.float32)
    for i, j in _tiles(band):
        rows, columns = slice(max(0, i.min() - most), i.max()), slice(max(0, j.min() - most), j.max())
        x = text.l1.offsets[rows.start : rows.stop + 1] - text.l1.offsets[rows.start]
        y = text.l2.offsets[columns.start : columns.stop + 1] - text.l2.offsets[columns.start]
        forward, reverse = compare(rows, columns)
        ends = i - rows.start, j - columns.start
        of_l2 = _one_direction(_sentence_sums(forward, x), x, y, *ends, most)
        of_l1 = _one_direction(_sentence_sums(reverse.T, y), y, x, *ends[::-1], most)
        scores[band.numbers(np.stack([i, j], 1))] = of_l2 + of_l1.swapaxes(1, 2)
    return scores


def _tiles(band: Band) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The i and the j of the nodes of each. No group ends in row 0 or column 0."""
    for top in range(1, len(band.low), _ROWS):
        low, high = band.low[top : top + _ROWS, None], band.high[top : top + _ROWS, None]
        for left in range(max(1, low.min()), high.max(), _COLUMNS):
            columns = np.arange(left, left + _COLUMNS)
            i, j = np.nonzero((low <= columns) & (columns < high))
            yield top + i, left + j


def _sentence_sums(ratios: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """From [x tokens, y tokens] to [x sentences, y tokens]."""
    return np.ascontiguousarray(np.add.reduceat(ratios, offsets[:-1]), np.float32)


@compiled
def _one_direction(
    sums: np.ndarray, x: np.ndarray, y: np.ndarray, i: np.ndarray, j: np.ndarray, most: int
) -> np.ndarray:
    """Of y given x, for the groups that end at the nodes `i` and `j`. `x` and `y` are the sentences' offsets."""
    scores = np.zeros((len(i), MOST, MOST), np.float32)
    for node in range(len(i)):
        for a in range(min(most, i[node])):
            for b in range(min(most, j[node])):
                scores[node, a, b] = _group(sums, x, i[node] - 1 - a, i[node], y[j[node] - 1 - b], y[j[node]])
    return scores


@compiled
def _group(sums: np.ndarray, x: np.ndarray, first: int, last: int, start: int, stop: int) -> float:
    """Of y's tokens from `start` to `stop`, given x's sentences from `first` to `last`.

    A token comes mostly from the sentence at its own place in the group, so joining two good pairs loses little.
    """
    score, product, slope = 0.0, 1.0, (x[last] - x[first]) / (stop - start)
    for token in range(start, stop):
        place = x[first] + (token - start + 0.5) * slope
        explained, total = 0.0, 0.0
        for sentence in range(first, last):
            distance = max(x[sentence] - place, place - x[sentence + 1], 0.0)
            weight = _ANYWHERE + _REACH**2 / (_REACH**2 + distance**2)
            explained += weight * sums[sentence, token]
            total += weight * (x[sentence + 1] - x[sentence])
        product *= _NULL + (1 - _NULL) * explained / total
        if not 1e-100 < product < 1e100:  # a logarithm for each token would be slow
            score, product = score + np.log(product), 1.0
    return score + np.log(product)
