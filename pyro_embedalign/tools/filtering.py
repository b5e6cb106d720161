"""Finding the pairs of a corpus that are not translations, with a reason for each. Thresholds adapt to the corpus."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.phrases import atoms

EMPTY, COPIED, TRUNCATED, MISALIGNED = "empty", "copied", "truncated", "misaligned"

_COPIED_SHARE = 0.9  # a pair whose sides share this much of their words is a copy
_DEVIATIONS = 2.1  # the threshold is this many standard deviations under the median score
_MIN_THRESHOLD, _MAX_THRESHOLD = 0.57, 0.75  # as shares of the median score
_NOISE_CUTOFF = 0.5  # scores under this share of the upper quartile are left out of the median
_CLEAN_SHARE = 0.015  # a corpus is clean if a smaller share of its pairs scores under half the median
_NORMAL_QUARTILE = 0.6745  # the upper quartile of the standard normal distribution
_SENTENCE_END = re.compile(r"[.!?…。．！？।॥؟۔።။។։;:][\"'”’“»«)\]」』）]*$")

# The features of one pair. A feature with two values has one for L1 and one for L2.
_FEATURES = np.dtype(
    [
        ("score", float),
        ("copied", float),  # the share of words that both sides have, in the same order
        ("lengths", int, 2),  # in characters
        ("tails", float, 2),  # the share of a side that is unlinked at its end
        ("stops", bool, 2),  # whether a side ends as a sentence does
    ]
)


class Verdicts(NamedTuple):
    """For each pair, its score and the reason to reject it, which is "" if it is kept."""

    reasons: list[str]
    scores: list[float]
    min_score: float


def judge(alignments: Iterable[Alignment], min_score: float | None = None) -> Verdicts:
    """Scores and judges each pair. The alignments need their tokens. `min_score` defaults to `choose_threshold`."""
    return _verdicts(np.fromiter(map(_features, alignments), _FEATURES), min_score)


def choose_threshold(scores: np.ndarray) -> float:
    """A threshold well under the scores of the good pairs, which vary with the languages and the corpus's size."""
    if not len(scores):
        return 0.0
    # Noise has low scores, so the median and the spread are estimated from the high ones.
    plausible = scores[scores >= _NOISE_CUTOFF * np.quantile(scores, 0.75)]
    median, upper_quartile = np.quantile(plausible, [0.5, 0.75])
    if np.mean(scores < median / 2) < _CLEAN_SHARE:  # in a clean corpus, low scores are mostly free translations
        return round(float(_MIN_THRESHOLD * median), 3)
    threshold = median - _DEVIATIONS * (upper_quartile - median) / _NORMAL_QUARTILE
    return round(float(np.clip(threshold, _MIN_THRESHOLD * median, _MAX_THRESHOLD * median)), 3)


def _verdicts(features: np.ndarray, min_score: float | None) -> Verdicts:
    scores = features["score"]
    is_empty, is_copied = features["lengths"].min(1) == 0, features["copied"] >= _COPIED_SHARE
    is_translated = ~(is_empty | is_copied)
    if min_score is None:
        min_score = choose_threshold(scores[is_translated])
    is_low = scores < min_score
    is_truncated = _find_truncated(features, is_translated & ~is_low, min_score)
    reasons = np.full(len(features), "", object)
    for reason, applies in ((MISALIGNED, is_low), (TRUNCATED, is_truncated), (COPIED, is_copied), (EMPTY, is_empty)):
        reasons[applies] = reason  # the last one wins
    return Verdicts(reasons.tolist(), scores.tolist(), min_score)


def _find_truncated(features: np.ndarray, is_good: np.ndarray, min_score: float) -> np.ndarray:
    """Marks the pairs in which one side is cut short.

    That side is too short for the corpus, and either it stops in mid-sentence or the end of the other has no links.
    """
    if not is_good.any():
        return is_good
    lengths, scores, pairs = features["lengths"].clip(1), features["score"], np.arange(len(features))
    ratios = np.log(lengths[:, 1] / lengths[:, 0])
    ratios -= np.median(ratios[is_good])
    short = (ratios < 0).astype(int)  # the side that is too short: 0 for L1, and 1 for L2
    share = np.exp(-abs(ratios))  # its length, as a share of the expected one
    length_error = abs(ratios) * np.sqrt(lengths.max(1))  # the ratio varies more in short pairs
    deviation = np.median(length_error[is_good]) / _NORMAL_QUARTILE

    lacks_stop = features["stops"][pairs, 1 - short] & ~features["stops"][pairs, short]
    ends_mid_sentence = lacks_stop & (share < 0.75) & (length_error > 1.25 * deviation)
    has_unlinked_tail = (
        (features["tails"][pairs, 1 - short] >= 0.25) & (share < 0.7) & (length_error > 2.75 * deviation)
    )
    # Unrelated sentences differ in length too, but then even the short one is poorly linked.
    score_of_part = scores * (1 + share) / (2 * share)
    is_related = is_good | (score_of_part >= (min_score + np.median(scores[is_good])) / 2)
    return (ends_mid_sentence | has_unlinked_tail) & is_related


def _features(alignment: Alignment) -> tuple:
    """One row of `_FEATURES`."""
    x, y = alignment.l1, alignment.l2
    l1_linked, l2_linked = {i for i, _ in alignment.scores}, {j for _, j in alignment.scores}
    score = alignment.sentence_score
    if score is None:  # links from a file, or from one direction
        score = 2 * min(len(l1_linked), len(l2_linked)) / max(1, len(x) + len(y))
    l1, l2 = "".join(x).strip(), "".join(y).strip()
    tails = _unlinked_tail(len(x), l1_linked), _unlinked_tail(len(y), l2_linked)
    stops = bool(_SENTENCE_END.search(l1[-10:])), bool(_SENTENCE_END.search(l2[-10:]))
    return score, _copied_share(x, y), (len(l1), len(l2)), tails, stops


def _copied_share(x: Sequence[str], y: Sequence[str]) -> float:
    """The share of words that both sides have in the same order, or 0 if it cannot reach `_COPIED_SHARE`.

    A good translation also keeps numbers and punctuation, so those count only if the pair has nothing else.
    """
    first, second = _alphabetic_parts(x), _alphabetic_parts(y)
    size = max(len(first), len(second))
    if not size:
        return float("".join(x) == "".join(y))
    shared_in_any_order = sum(map(set(second).__contains__, first))  # an upper bound that is far quicker to find
    if shared_in_any_order < _COPIED_SHARE * size:
        return 0.0
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / size


def _alphabetic_parts(tokens: Sequence[str]) -> list[str]:
    """The alphabetic parts of the tokens, which do not depend on how each side was tokenised."""
    return [part for token in tokens for part in atoms(token.casefold()) if part[:1].isalpha()]


def _unlinked_tail(length: int, linked: set[int]) -> float:
    """The share of a side that is unlinked at its end.

    This is the greatest excess of unlinked over linked tokens in any suffix, so one stray link changes it little.
    """
    excess = best = 0
    for k in reversed(range(length)):
        excess += -1 if k in linked else 1
        best = max(best, excess)
    return best / max(1, length)
