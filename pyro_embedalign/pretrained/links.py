"""The link probabilities that an encoder's similarities give alone, through the counts' HMM. It needs no torch."""

from collections.abc import Sequence

import numpy as np

from pyro_embedalign.counts import hmm
from pyro_embedalign.links.probabilities import EncoderFeatures, LinkProbabilities

# Chosen on the dev sets.
_NULL_EMISSION, _NULL_PROBABILITY = 0.03, np.float32(0.2)
_JUMP_DECAY, _JUMP_FLOOR = 0.35, 0.04
_SMOOTHING = 0.3  # in the second pass, what is left of a link that the other direction did not make
_HMM_SHARE = 0.8
_POWER = 0.75  # takes the best threshold, 0.4, to a half
_TINY = 1e-9


def link_probabilities(
    grids: Sequence[np.ndarray], sharpness: float, hints: np.ndarray | None = None
) -> LinkProbabilities:
    """From the cosines of each pair, [m, n]. `hints` are [batch, 1 + m, 1 + n], as a `Bitext` gives them."""
    m, n = np.array([grid.shape for grid in grids]).T.copy()
    cosines, by_l2, by_l1 = np.zeros((3, len(grids), m.max(), n.max()), np.float32)
    for k, grid in enumerate(grids):
        cells = k, slice(m[k]), slice(n[k])
        cosines[cells] = grid
        by_l2[cells], by_l1[cells] = nearest(grid, sharpness, 0 if hints is None else hints[:, 1:, 1:][cells])

    # A second pass weighs each link by how far the other direction made it in the first.
    forward, reverse = _posteriors(by_l2, by_l1, m, n)
    from_reverse = (_SMOOTHING + reverse[..., 1:]) / (_SMOOTHING + 0.5)
    from_forward = (_SMOOTHING + forward[..., 1:].swapaxes(1, 2)) / (_SMOOTHING + 0.5)
    forward, reverse = _posteriors(by_l2 * from_reverse, by_l1 * from_forward, m, n)

    under_hmm = (forward[..., 1:].swapaxes(1, 2) + reverse[..., 1:]) / 2
    mutual = np.sqrt(by_l2 * by_l1)  # how far two words are each other's nearest, whatever their places
    scores = ((_HMM_SHARE * under_hmm + (1 - _HMM_SHARE) * mutual) ** _POWER).clip(max=1)
    no_vectors = np.zeros_like(scores)
    features = EncoderFeatures(1.0, np.ones(len(grids), bool), scores, cosines, mutual, no_vectors, no_vectors)
    return LinkProbabilities(forward, reverse, scores, encoder=features)


def nearest(cosines: np.ndarray, sharpness: float, hints: np.ndarray | float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Two softmaxes [m, n]: each L2 word's choice among the L1 words, and each L1 word's among the L2 words.

    What a hint takes from a word's choices goes to its other choices, and if it rules them all out, to none.
    """
    weights = np.exp(sharpness * cosines + hints)
    return weights / (weights.sum(0) + _TINY), weights / (weights.sum(1, keepdims=True) + _TINY)


def _posteriors(by_l2: np.ndarray, by_l1: np.ndarray, m: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _one_way(by_l2.swapaxes(1, 2), m, n), _one_way(by_l1, n, m)


def _one_way(choices: np.ndarray, m: np.ndarray, n: np.ndarray) -> np.ndarray:
    emissions = np.full((*choices.shape[:2], 1 + choices.shape[2]), _NULL_EMISSION, np.float32)
    emissions[..., 1:] = choices
    moves = hmm.fixed_moves(_JUMP_DECAY, _JUMP_FLOOR, m, float(_NULL_PROBABILITY))
    return hmm.under_hmm(emissions, moves, m, n, _NULL_PROBABILITY)
