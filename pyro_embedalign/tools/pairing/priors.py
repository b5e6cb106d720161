"""What is expected of a group before its words are read: its lengths, and where its sentences end.

Both are estimated from an earlier path, so they suit the two languages and the way that the sentences were split.
"""

import math
from dataclasses import dataclass

import numpy as np

from pyro_embedalign.tools.pairing.lattice import MOST, Band, Weights, span_sums

# These were chosen on the dev article of docs/results.md. The first four are log weights.
_JOIN, _BOTH_JOINED = 0.1, 0.4  # of a sentence more, and of one more on both sides
_OPENING, UNPAIRED = -2.9, -0.7
_LONG_UNPAIRED = 0.7  # how fast that weight falls with the log of the sentence's length
_PADDING = 3  # characters that are added to each length
_LEAST_VARIANCE, _USUAL_SPREAD = 0.002, 1.0
_MEDIAN_DEVIATION = 1 / 1.3  # about that of Student's t, whose scale it estimates
_RAREST_LENGTH = -4.0  # a log density
_CHUNK = 50_000  # nodes


@dataclass(frozen=True)
class Side:
    """Three arrays [sentences]: the length in characters, a number for the way that it ends, and its document."""

    lengths: np.ndarray
    endings: np.ndarray
    documents: np.ndarray

    @classmethod
    def of(cls, documents: list[list[str]]) -> "Side":
        """A sentence that ends in a colon, or before a lower-case letter, is often only a part of its translation."""
        sentences = [sentence for document in documents for sentence in document]
        lengths = [max(1, len(sentence) - sentence.count(" ")) for sentence in sentences]
        last_marks = np.array([0 if sentence[-1].isalnum() else ord(sentence[-1]) for sentence in sentences])
        before_lower_case = np.roll([sentence[0].islower() for sentence in sentences], -1)
        endings = np.unique(2 * last_marks + before_lower_case, return_inverse=True)[1]
        return cls(np.array(lengths), endings, np.repeat(np.arange(len(documents)), list(map(len, documents))))


def prior_weights(band: Band, l1: Side, l2: Side, path: np.ndarray) -> Weights:
    """The groups of `path` give the ratio of the two sides' lengths, and its spread."""
    steps = np.diff(path, axis=0)
    i, j = path[1:][steps.all(1)].T
    a, b = steps[steps.all(1)].T
    x, y = span_sums(l1.lengths), span_sums(l2.lengths)
    scale = math.sqrt((y[j, b - 1].sum() + 1) / (x[i, a - 1].sum() + 1))
    x, y = x * scale + _PADDING, y / scale + _PADDING
    deviations = np.abs(np.log(y[j, b - 1] / x[i, a - 1])) / _deviation(x[i, a - 1], y[j, b - 1])
    spread = np.median(np.append(deviations / _MEDIAN_DEVIATION, [_USUAL_SPREAD] * 10)).clip(0.2)

    of_l1 = _join_weights(l1, path[:, 0]) - _length_density(x) / 2
    of_l2 = _join_weights(l2, path[:, 1]) - _length_density(y) / 2
    of_shape = _BOTH_JOINED * np.minimum.outer(np.arange(MOST), np.arange(MOST))
    groups, (rows, columns) = np.empty((band.starts[-1], MOST, MOST), np.float32), band.nodes()
    for start in range(0, len(groups), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        i, j = rows[chunk], columns[chunk]
        of_ratio = _ratio_density(x[i, :, None], y[j, None, :], spread)
        groups[chunk] = of_ratio + of_l1[i, :, None] + of_l2[j, None, :] + of_shape
    groups[l1.documents[rows - 1] != l2.documents[columns - 1]] = -np.inf
    return Weights(groups, _gap_weights(l1), _gap_weights(l2), _OPENING)


def _deviation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of the log ratio of two lengths, up to a factor. Its variance falls with their size, as in Gale and Church."""
    return np.sqrt(2 / (x + y) + _LEAST_VARIANCE)


def _ratio_density(x: np.ndarray, y: np.ndarray, spread: float) -> np.ndarray:
    """The log density of log(y / x) in a translation: Student's t, with 4 degrees of freedom."""
    scale = spread * _deviation(x, y)
    return np.log(3 / 8 / scale) - 2.5 * np.log1p((np.log(y / x) / scale) ** 2 / 4)


def _length_density(spans: np.ndarray) -> np.ndarray:
    """The log density of the log length of any 1 + a sentences, if each length has the same gamma distribution."""
    mean, variance = spans[1:, 0].mean(), spans[1:, 0].var()
    shape = mean**2 / ((variance * len(spans) + mean**2) / (len(spans) + 3))  # near 3 in a very short text
    shapes, scaled = shape * np.arange(1, 1 + MOST), spans * shape / mean
    return (shapes * np.log(scaled) - scaled - list(map(math.lgamma, shapes))).clip(_RAREST_LENGTH)


def _join_weights(side: Side, bounds: np.ndarray) -> np.ndarray:
    """[1 + sentences, MOST]: the log odds that the 1 + a sentences before each place are in one group."""
    is_joined = np.ones(len(side.lengths))  # to the next
    is_joined[bounds[bounds > 0] - 1] = 0
    # Each rate is smoothed: the text's towards 0.1, and each ending's towards the text's.
    usual = (is_joined.sum() + 2) / (len(is_joined) + 20)
    by_ending = (np.bincount(side.endings, is_joined) + 5 * usual) / (np.bincount(side.endings) + 5)
    log_odds = np.log(by_ending / (1 - by_ending))[side.endings] + _JOIN
    weights = np.zeros((1 + len(is_joined), MOST))
    weights[1:, 1:] = span_sums(log_odds)[:-1, :-1]
    ends_document = np.diff(side.documents, append=-1) != 0
    weights[1:, 1:][span_sums(ends_document)[:-1, :-1] > 0] = -np.inf
    return weights


def _gap_weights(side: Side) -> np.ndarray:
    return np.minimum(UNPAIRED - _LONG_UNPAIRED * np.log(side.lengths / side.lengths.mean()), 0)
