"""Groups of occurrences that translate alike: k-means on unit vectors, which also chooses k."""

from collections.abc import Callable, Sequence
from os.path import commonprefix

import numpy as np

from pyro_embedalign.errors import require

MAX_GROUPS = 8
_ALIKE_TRANSLATIONS, _ALIKE_MEANS = 0.95, 0.8  # two centres with a higher cosine are one sense
_LEAST_SHARE, _FEWEST = 0.03, 3  # occurrences of a group that was not asked for
_SAME = 1e-7  # of 1 - cosine. Equal contexts differ by less, through rounding.
_STARTS, _STEPS = 8, 50


def translation_profiles(probabilities: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """Unit vectors [n, stems + 1] from probabilities [n, words]. Their cosine is the Bhattacharyya coefficient.

    A translation's gender, number and tense are no sense, so its forms are summed. The last entry is all other words.
    """
    stems = np.arange(len(words))
    for k, word in enumerate(words):
        stems[k] = stems[next(j for j, other in enumerate(words) if _share_a_stem(word, other))]
    summed = probabilities @ (stems[:, None] == np.unique(stems))
    return np.sqrt(np.column_stack([summed, (1 - summed.sum(1)).clip(0)]))


def translations_differ(found: np.ndarray) -> bool:
    """Of centres [groups, stems + 1]. Each needs its own likeliest stem, or doubt between two would make a third."""
    return len(set(found.argmax(1).tolist())) == len(found) and _are_apart(found, _ALIKE_TRANSLATIONS)


def means_differ(found: np.ndarray) -> bool:
    """Of centres [groups, dim], for a model with no translations."""
    return _are_apart(found, _ALIKE_MEANS)


def group(
    points: np.ndarray, differ: Callable[[np.ndarray], bool], count: int | None = None, seed: int = 0
) -> np.ndarray:
    """The group [n] of each of `points` [n, d] by its direction, numbered from the largest.

    Without a `count`, they are as many as can be while none is tiny and their centres `differ`.
    """
    points, rng = points.astype(float), np.random.default_rng(seed)
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    if count:
        groups = _k_means(points, count, rng)
        found = len(set(groups.tolist()))
        require(found == count, f"the model tells only {found} of these occurrences apart, so not {count} senses")
    else:
        least = max(_LEAST_SHARE * len(points), min(_FEWEST, len(points) / 5))  # two sentences may be two senses
        for k in range(MAX_GROUPS, 0, -1):
            groups = _k_means(points, k, rng)
            if np.bincount(groups).min() >= least and differ(centres(points, groups)):
                break
    by_size = np.argsort(-np.bincount(groups), kind="stable")
    return by_size.argsort()[groups]


def centres(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """[groups, d], of unit length."""
    sums = np.eye(groups.max() + 1)[groups].T @ points
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)


def _share_a_stem(word: str, other: str) -> bool:
    """As dernier and dernières do, or the shorter bon and bonne, or vieux and vieille."""
    shared, (short, long) = len(commonprefix([word, other])), sorted([len(word), len(other)])
    return word == other or shared >= 4 or (shared == 3 and short <= 5 and long <= short + 3)


def _are_apart(found: np.ndarray, cosine: float) -> bool:
    return bool(((found @ found.T)[np.triu_indices(len(found), 1)] < cosine).all())


def _k_means(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The best of several starts. It has fewer groups than `count` if fewer points differ."""
    results = []
    for _ in range(_STARTS):
        groups = (points @ _spread_out(points, count, rng).T).argmax(1)
        for _ in range(_STEPS):
            moved = (points @ centres(points, groups).T).argmax(1)
            if (moved == groups).all() or set(moved.tolist()) != set(groups.tolist()):  # or a group would be empty
                break
            groups = moved
        results.append(groups)
    return max(results, key=lambda groups: (points * centres(points, groups)[groups]).sum())


def _spread_out(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """k-means++: each next point is drawn by its distance from those before."""
    chosen = [int(rng.integers(len(points)))]
    while len(chosen) < count:
        distances = 1 - (points @ points[chosen].T).max(1)
        distances[distances < _SAME] = 0
        if not distances.any():
            break
        chosen.append(rng.choice(len(points), p=distances / distances.sum()))
    return points[chosen]
