"""From each pair's alignment to the reason for rejecting it, if there is one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pyro_embedalign.errors import require
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.tools.filtering.copies import Copies
from pyro_embedalign.tools.filtering.slips import Slip, find_slips
from pyro_embedalign.tools.filtering.threshold import choose_threshold

EMPTY, COPIED, TRUNCATED, MISALIGNED = "empty", "copied", "truncated", "misaligned"

_SCORE_SMOOTHING, _SHORTNESS_SMOOTHING = 0.035, 0.3
_MISALIGNED_COST, _TRUNCATED_COST = 20.0, 8.0  # in good pairs
_LOST_CLAUSE_COST = 1.0  # lower, since a free translation looks much the same
_OF_UPPER_QUARTILE = 0.55  # the threshold, with no decoys
_FEWEST_TO_CORRELATE, _UNRELATED = 50, 0.3  # pairs, and the correlation of their lengths
_NORMAL_QUARTILE = 0.6745  # the upper quartile of the standard normal distribution
_NO_STOP, _UNLINKED_TAIL = 4.0, 6.0  # evidence of truncation, in standard deviations of the length
_HALF_TAIL = 0.35  # the unlinked tail that a side has if its translation is cut in half
_SHORT = 0.78  # of the expected length. A longer side is never called truncated.
_SENTENCE_END = re.compile(r"[.!?…。．！？।॥؟۔።။។։;:][\"'”’“»«)\]」』）]*$")

# The features of one pair. A feature with two values has one for L1 and one for L2.
_FEATURES = np.dtype(
    [
        ("score", float),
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
    slips: list[Slip]


def judge(
    alignments: Iterable[Alignment], min_score: float | None = None, decoys: np.ndarray | None = None
) -> Verdicts:
    """The alignments need their tokens. `decoys` are the scores of mismatched pairs, from the same model."""
    copies = Copies()

    def read(number: int, alignment: Alignment) -> tuple:
        copies.add(number, alignment.l1, alignment.l2)
        return _features(alignment)

    features = np.fromiter((read(*item) for item in enumerate(alignments)), _FEATURES)
    scores, is_empty = features["score"], features["lengths"].min(1) == 0
    is_copy, is_untranslated, has_slipped = np.zeros((3, len(features)), bool)
    for number, verdict in copies.verdicts().items():
        is_copy[number], is_untranslated[number] = True, verdict
    slips = find_slips(features["lengths"])
    if decoys is not None:  # lengths may match by chance
        slips = [slip for slip in slips if np.median(scores[slip.start : slip.stop]) < np.quantile(decoys, 0.99)]
    is_judged = ~(is_empty | is_copy)
    if min_score is None:
        for slip in slips:
            has_slipped[slip.start : slip.stop] = True
        min_score = _default_min_score(features[is_judged & ~has_slipped], decoys)
    is_low = is_judged & (scores < min_score)
    is_truncated = _find_truncated(features, is_judged & ~is_low & ~has_slipped, min_score)

    reasons = np.full(len(features), "", object)  # the last one that applies wins
    reasons[is_low] = MISALIGNED
    reasons[is_truncated & is_judged] = TRUNCATED
    reasons[has_slipped & is_judged] = MISALIGNED
    reasons[is_untranslated] = COPIED
    reasons[is_empty] = EMPTY
    return Verdicts(reasons.tolist(), scores.tolist(), min_score, slips)


def score_of(alignment: Alignment, tokens: int) -> float:
    """From 0 to 1, for a pair with this many `tokens` in all."""
    if alignment.sentence_score is not None:
        return alignment.sentence_score
    l1_linked, l2_linked = {i for i, _ in alignment.scores}, {j for _, j in alignment.scores}
    return 2 * min(len(l1_linked), len(l2_linked)) / max(1, tokens)


def _default_min_score(features: np.ndarray, decoys: np.ndarray | None) -> float:
    if not len(features):
        return 0.0
    if decoys is not None:
        return round(
            min(1.0, max(0.0, choose_threshold(features["score"], decoys, _SCORE_SMOOTHING, _MISALIGNED_COST))), 3
        )
    # With nothing to compare them with, the best pairs are taken for good ones. Their lengths must bear that out.
    log_lengths = np.log(features["lengths"])
    if len(features) >= _FEWEST_TO_CORRELATE and log_lengths.std(0).min() > 0.2:
        require(
            np.corrcoef(log_lengths.T)[0, 1] > _UNRELATED,
            "the lengths of the two sides are unrelated, so most pairs seem bad, and these links cannot show "
            "which are good; give --min-score, or a --model of clean text",
        )
    return round(_OF_UPPER_QUARTILE * float(np.quantile(features["score"], 0.75)), 3)


def _find_truncated(features: np.ndarray, is_good: np.ndarray, min_score: float) -> np.ndarray:
    """Marks the pairs in which one side is cut short. The decoys are the good pairs, as if cut in half."""
    found = np.zeros(len(features), bool)
    if not is_good.any():
        return found
    lengths, scores, stops, tails = features["lengths"].clip(1), features["score"], features["stops"], features["tails"]
    ratios = np.log(lengths[:, 1] / lengths[:, 0])
    ratios -= np.median(ratios[is_good])
    precision = np.sqrt(lengths.max(1))  # the ratio varies more in short pairs
    precision /= max(0.5, np.median(abs(ratios * precision)[is_good]) / _NORMAL_QUARTILE)

    for side, other, shortness in ((0, 1, ratios), (1, 0, -ratios)):
        lacks_stop = stops[:, other] & ~stops[:, side]
        evidence = shortness * precision + _NO_STOP * lacks_stop + _UNLINKED_TAIL * tails[:, other]
        if_halved = (shortness + np.log(2)) * precision + _UNLINKED_TAIL * tails[:, other].clip(_HALF_TAIL)
        decoys = if_halved + _NO_STOP * stops[:, other]
        is_cut = evidence > _least_evidence(evidence[is_good], decoys[is_good], _TRUNCATED_COST)
        if (has_stop := is_good & stops[:, side]).any():  # a side that has lost a clause may keep its full stop
            least = _least_evidence(evidence[has_stop], if_halved[has_stop], _LOST_CLAUSE_COST)
            is_cut |= stops[:, side] & (evidence > least)
        share = np.exp(-shortness)  # of the expected length
        # Unrelated sentences differ in length too, but then even the short one is poorly linked.
        score_of_part = scores * (1 + share) / (2 * share)
        is_related = is_good | (score_of_part >= (min_score + np.median(scores[is_good])) / 2)
        found |= is_cut & (share < _SHORT) & is_related
    return found


def _least_evidence(evidence: np.ndarray, decoys: np.ndarray, cost: float) -> float:
    return -choose_threshold(-evidence, -decoys, _SHORTNESS_SMOOTHING, cost)


def _features(alignment: Alignment) -> tuple:
    """One row of `_FEATURES`."""
    x, y = alignment.l1, alignment.l2
    l1_linked, l2_linked = {i for i, _ in alignment.scores}, {j for _, j in alignment.scores}
    l1, l2 = "".join(x).strip(), "".join(y).strip()
    tails = _unlinked_tail(len(x), l1_linked), _unlinked_tail(len(y), l2_linked)
    stops = bool(_SENTENCE_END.search(l1[-10:])), bool(_SENTENCE_END.search(l2[-10:]))
    return score_of(alignment, len(x) + len(y)), (len(l1), len(l2)), tails, stops


def _unlinked_tail(length: int, linked: set[int]) -> float:
    """The share of a side that is unlinked at its end.

    This is the greatest excess of unlinked over linked tokens in any suffix, so one stray link changes it little.
    """
    excess = best = 0
    for k in reversed(range(length)):
        excess += -1 if k in linked else 1
        best = max(best, excess)
    return best / max(1, length)
