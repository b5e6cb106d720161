"""The search for groups: a rough path, and then rounds that each count links on the last path's surest groups.

The documents are laid end to end, so that they share their counts. No group crosses the end of one.
"""

from typing import NamedTuple

import numpy as np

from pyro_embedalign.system.progress import progress_bar
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.tools.pairing.counted_words import CountedWords
from pyro_embedalign.tools.pairing.lattice import MOST, Band, best_path, span_sums
from pyro_embedalign.tools.pairing.priors import UNPAIRED, Side, prior_weights
from pyro_embedalign.tools.pairing.rough import Anchors, rough_path
from pyro_embedalign.tools.pairing.word_scores import Comparison, word_scores

# These were chosen on the dev article and on synthetic damage; see docs/results.md.
_ROUNDS = (12, 2), (6, 3), (4, MOST)  # the band's margin, and the most sentences on a side of a group
_LONG = 2_000  # sentences, which teach enough without the middle round
_ENCODER_MARGIN = 16
_SURE = 0.8  # the probability of a group whose links are counted
# For each kind of word scores: their weight, which is below 1 since they take the words as independent, and the score
# that counts for nothing, on a scale from wrong pairs (0) to right ones (1).
_COUNTS_ALONE, _COUNTS, _ENCODER = (0.68, 0.15), (0.35, 0.1), (0.3, 0.1)
_LEAST_TRUST = 0.2  # the share of that weight which scores keep if they hardly tell right pairs from wrong ones
_FEW_TOKENS = 100  # are added to those of a mean score, so that a short text's stays near 0

# The search finds some good groups in any two texts. By their size, unrelated ones have about this log weight for
# each sentence, at most. It rises because the counts also learn what the wrong groups have in common.
_SIZES, _CHANCE = (1, 5, 10, 20, 35, 80, 300, 2_000), (-50, -3, -0.2, 0.1, 0.35, 0.55, 1.0, 2.5)
_OF_THE_REST, _FEW_SENTENCES = 0.1, 10  # all but a very short document also need this share of the documents' mean


class Found(NamedTuple):
    """path: [1 + steps, 2]. scores: [steps], each one's probability. is_translation: [documents]."""

    path: np.ndarray
    scores: np.ndarray
    is_translation: np.ndarray


def search(l1: Side, l2: Side, words: CountedWords, encoder: Comparison | None, shows_progress: bool) -> Found:
    """Every document has sentences on both sides."""
    rounds = _ROUNDS if len(l1.lengths) < _LONG else (_ROUNDS[0], _ROUNDS[-1])
    with progress_bar("pairing", 1 + len(rounds), "round", shows_progress) as bar:
        path = _first_path(l1, l2, words)
        is_single = (np.diff(path, axis=0) == 1).all(1)
        is_sure = is_single & np.roll(is_single, 1) & np.roll(is_single, -1)
        bar.update()
        for margin, most in rounds:
            words.count(path, np.flatnonzero(is_sure))
            if encoder and most == MOST:
                band, evidence = Band.around(path, _ENCODER_MARGIN), [(encoder, _ENCODER), (words.ratios, _COUNTS)]
            else:
                band, evidence = Band.around(path, margin), [(words.ratios, _COUNTS_ALONE)]
            weights = prior_weights(band, l1, l2, path)
            weights.groups[:, most:] = weights.groups[:, :, most:] = -np.inf
            for comparison, (weight, neutral) in evidence:
                of_words = word_scores(band, words.text, comparison, most)
                _calibrate(of_words, band, words.text, path, neutral)
                weights.groups[:] += weight * of_words
            path, scores, totals = best_path(band, weights)
            is_sure = np.diff(path, axis=0).all(1) & (scores > _SURE)
            bar.update()
    return Found(path, scores, _are_translations(l1, l2, path, totals))


def _first_path(l1: Side, l2: Side, words: CountedWords) -> np.ndarray:
    x, y = words.spellings()
    parts = [np.zeros((1, 2), np.int64)]
    for m, n in zip(np.bincount(l1.documents), np.bincount(l2.documents), strict=True):
        start = parts[-1][-1]
        rows, columns = slice(start[0], start[0] + m), slice(start[1], start[1] + n)
        parts.append(start + rough_path(l1.lengths[rows], l2.lengths[columns], Anchors.of(x[rows], y[columns]))[1:])
    return np.concatenate(parts)


def _calibrate(scores: np.ndarray, band: Band, text: Bitext, path: np.ndarray, neutral: float) -> None:
    """Shifts and scales word `scores` in place, by the 1-1 groups on the last `path` and by those beside it."""
    i, j = band.nodes()
    x, y = span_sums(text.l1.lengths).astype(np.float32)[i], span_sums(text.l2.lengths).astype(np.float32)[j]

    def mean_of_a_token(nodes: np.ndarray) -> float:
        return scores[nodes, 0, 0].sum() / (x[nodes, 0].sum() + y[nodes, 0].sum() + _FEW_TOKENS)

    on_path = band.numbers(path[1:][(np.diff(path, axis=0) == 1).all(1)])
    off_path = np.setdiff1d(np.flatnonzero(i * j), on_path, assume_unique=True)
    right, wrong = mean_of_a_token(on_path), mean_of_a_token(off_path)
    per_token = wrong + neutral * (right - wrong)
    scores -= per_token * x[:, :, None]
    scores -= per_token * y[:, None, :]
    scores *= np.clip(right - wrong, _LEAST_TRUST, 1)


def _are_translations(l1: Side, l2: Side, path: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """By the log weight of all the paths through each document, apart from the sentences that one side has more."""
    m, n = np.bincount(l1.documents), np.bincount(l2.documents)
    ends = np.searchsorted(path.sum(1), (m + n).cumsum())
    sizes = np.minimum(m, n)
    evidence = (np.diff(totals[ends], prepend=0) - UNPAIRED * abs(m - n)) / sizes
    beats_chance = evidence > np.interp(sizes, _SIZES, _CHANCE)
    is_outdone = (sizes >= _FEW_SENTENCES) & (abs(evidence) < _OF_THE_REST * np.average(evidence, weights=sizes))
    return beats_chance & ~is_outdone
