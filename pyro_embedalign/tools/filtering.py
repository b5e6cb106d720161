"""Which pairs of a corpus are no translations, and why. A pair is measured against the corpus's own norm."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.phrases import atoms

EMPTY, COPIED, TRUNCATED, MISALIGNED = "empty", "copied", "truncated", "misaligned"

_COPIED_SHARE = 0.9  # of the words
_DEVIATIONS = 2.1  # from the usual score down to the threshold
_LOWEST, _HIGHEST = 0.57, 0.75  # thresholds, as shares of the usual score
_PLAINLY_NOISE = 0.5  # as a share of the upper quartile
_CLEAN = 0.015  # the most pairs under half the usual score that a clean corpus has, as a share
_QUARTILE = 0.6745  # of a normal distribution, in standard deviations
_STOP = re.compile(r"[.!?…。．！？।॥؟۔።။។։;:][\"'”’“»«)\]」』）]*$")

# Of one pair. Where there are two values, they are of L1 and L2.
_SIGNS = np.dtype(
    [
        ("score", float),
        ("copied", float),  # the share of words that both sides have, in the same order
        ("lengths", int, 2),  # in characters
        ("tails", float, 2),  # the share of a side that is left over at its end
        ("stops", bool, 2),  # whether a side ends as a sentence does
    ]
)


class Verdicts(NamedTuple):
    """For each pair, the reason to reject it or else "", and its score."""

    reasons: list[str]
    scores: list[float]
    min_score: float


def judge(alignments: Iterable[Alignment], min_score: float | None = None) -> Verdicts:
    """The alignments need their tokens. With no `min_score`, the scores choose one."""
    return _verdicts(np.fromiter(map(_signs, alignments), _SIGNS), min_score)


def chosen_threshold(scores: np.ndarray) -> float:
    """Well under the scores of the good pairs, which depend on the languages and on the size of the corpus."""
    if not len(scores):
        return 0.0
    # Noise is all at the low end, so the norm and its spread are taken from the high one.
    usual, high = np.quantile(scores[scores >= _PLAINLY_NOISE * np.quantile(scores, 0.75)], [0.5, 0.75])
    if np.mean(scores < usual / 2) < _CLEAN:  # then the low scores are mostly those of free translations
        return round(float(_LOWEST * usual), 3)
    threshold = usual - _DEVIATIONS * (high - usual) / _QUARTILE
    return round(float(np.clip(threshold, _LOWEST * usual, _HIGHEST * usual)), 3)


def _verdicts(signs: np.ndarray, min_score: float | None) -> Verdicts:
    scores = signs["score"]
    is_empty, is_copied = signs["lengths"].min(1) == 0, signs["copied"] >= _COPIED_SHARE
    is_translated = ~(is_empty | is_copied)
    if min_score is None:
        min_score = chosen_threshold(scores[is_translated])
    is_low = scores < min_score
    is_truncated = _truncated(signs, is_translated & ~is_low, min_score)
    reasons = np.full(len(signs), "", object)
    for reason, applies in ((MISALIGNED, is_low), (TRUNCATED, is_truncated), (COPIED, is_copied), (EMPTY, is_empty)):
        reasons[applies] = reason  # the last one wins
    return Verdicts(reasons.tolist(), scores.tolist(), min_score)


def _truncated(signs: np.ndarray, is_good: np.ndarray, min_score: float) -> np.ndarray:
    """One side is too short, and the other's end has no links or the short side stops in mid-sentence."""
    if not is_good.any():
        return is_good
    lengths, scores, pairs = signs["lengths"].clip(1), signs["score"], np.arange(len(signs))
    ratios = np.log(lengths[:, 1] / lengths[:, 0])
    ratios -= np.median(ratios[is_good])
    short, share = (ratios < 0).astype(int), np.exp(-abs(ratios))  # which side, and how much of it is there
    surprise = abs(ratios) * np.sqrt(lengths.max(1))  # the ratio varies more in short pairs
    deviation = np.median(surprise[is_good]) / _QUARTILE

    lacks_stop = signs["stops"][pairs, 1 - short] & ~signs["stops"][pairs, short]
    breaks_off = lacks_stop & (share < 0.75) & (surprise > 1.25 * deviation)
    leaves_out = (signs["tails"][pairs, 1 - short] >= 0.25) & (share < 0.7) & (surprise > 2.75 * deviation)
    # Unrelated sentences differ in length too, but then even the short one is poorly linked.
    score_of_part = scores * (1 + share) / (2 * share)
    is_related = is_good | (score_of_part >= (min_score + np.median(scores[is_good])) / 2)
    return (breaks_off | leaves_out) & is_related


def _signs(alignment: Alignment) -> tuple:
    x, y = alignment.l1, alignment.l2
    l1_linked, l2_linked = {i for i, _ in alignment.scores}, {j for _, j in alignment.scores}
    score = alignment.sentence_score
    if score is None:  # links from a file, or from one direction
        score = 2 * min(len(l1_linked), len(l2_linked)) / max(1, len(x) + len(y))
    l1, l2 = "".join(x).strip(), "".join(y).strip()
    stops = bool(_STOP.search(l1[-10:])), bool(_STOP.search(l2[-10:]))
    return score, _copied(x, y), (len(l1), len(l2)), (_tail(len(x), l1_linked), _tail(len(y), l2_linked)), stops


def _copied(x: Sequence[str], y: Sequence[str]) -> float:
    """Numbers and punctuation are the same in a good translation too, so they count only if there is nothing else."""
    first, second = _lettered(x), _lettered(y)
    size = max(len(first), len(second))
    if not size:
        return float("".join(x) == "".join(y))
    if sum(map(set(second).__contains__, first)) < _COPIED_SHARE * size:  # which is far quicker to find
        return 0.0
    return (
        sum(block.size for block in SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()) / size
    )


def _lettered(tokens: Sequence[str]) -> list[str]:
    """In parts, since the two sides may have been cut by the rules of different languages."""
    return [part for token in tokens for part in atoms(token.casefold()) if part[:1].isalpha()]


def _tail(length: int, linked: set[int]) -> float:
    """The most by which a side's last tokens with no link outnumber those with one. A stray link costs it little."""
    lead = best = 0
    for k in reversed(range(length)):
        lead += -1 if k in linked else 1
        best = max(best, lead)
    return best / max(1, length)
