"""The posterior over one direction's links, where x has m words and generates the n of y.

emissions: [batch, n, 1 + m], P(y_j | a_j = i) up to a factor for each j. Position 0 is NULL.
moves: [batch, 1 + m, 1 + m], P(a_j = i | the last linked position is k) at [i, k]. Row 0 weighs ending at k.
m, n: [batch], the lengths.
"""

import numpy as np

from pyro_embedalign.counts.links import ONE
from pyro_embedalign.counts.tallies import AHEAD, BACK, NEAR, REACH, Tallies
from pyro_embedalign.counts.units import Tokens
from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.system.signals import LONG_SENTENCE, interruptible

_DISTANCES = np.arange(-REACH, REACH + 1)
_JUMP_PRIOR = ONE * (20 * np.exp(-0.6 * abs(_DISTANCES - 1)) + 0.1)
_FLATTENING = 0.8  # jumps are counted from the links that they helped to make, which sharpens them
_WORD_PRIOR = 10.0  # jumps of any word that are added to each word's own
_TENSION = 4.0
_NEGLIGIBLE = np.float32(1e-20)  # a state that is kept from becoming a denormal number, which is slow


def moves(tallies: Tallies, x: Tokens, null_probability: float) -> np.ndarray:
    """A jump's weight is that of its distance, times a lift from the word at each of its ends."""
    shares = (tallies.jumps + _JUMP_PRIOR) / (tallies.jumps + _JUMP_PRIOR).sum()
    near = np.bincount(_DISTANCES.clip(-BACK, AHEAD) + BACK, shares).astype(np.float32)
    distance = np.arange(-x.words.shape[1], x.words.shape[1] + 2)
    sharing = np.maximum(abs(distance) - REACH, 0) + 1  # the outermost counts are of all longer jumps
    weights = shares[distance.clip(-REACH, REACH) + REACH] ** _FLATTENING / sharing
    leaving, landing = (_lifts(counts, x.words, near) for counts in (tallies.leaving, tallies.landing))
    return _moves(weights.astype(np.float32), leaving, landing, x.lengths, np.float32(1 - null_probability))


def fixed_moves(decay: float, floor: float, m: np.ndarray, null_probability: float) -> np.ndarray:
    """For when nothing is counted. A jump's weight falls by `decay` for each word from the next, towards `floor`."""
    distance = np.arange(-m.max(), m.max() + 2)
    weights, no_lifts = np.exp(-decay * abs(distance - 1)) + floor, np.ones((len(m), 1 + m.max(), NEAR), np.float32)
    return _moves(weights.astype(np.float32), no_lifts, no_lifts, m, np.float32(1 - null_probability))


@compiled
def _lifts(counts: np.ndarray, words: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """[batch, 1 + m, NEAR]: (P(jump | word) / P(jump)) ** 0.75. The start of a sentence has no word, and so 1."""
    lifts = np.ones((words.shape[0], 1 + words.shape[1], NEAR), np.float32)
    prior = np.float32(_WORD_PRIOR * ONE)
    for b in range(words.shape[0]):
        for i in range(words.shape[1]):
            word, total = np.uint32(words[b, i]), prior
            for d in range(NEAR):
                total += np.float32(counts[word, d])
            for d in range(NEAR):
                lifts[b, 1 + i, d] = (np.float32(counts[word, d]) / shares[d] + prior) / total
    flat = lifts.ravel()
    for k in range(len(flat)):
        flat[k] = np.sqrt(flat[k] * np.sqrt(flat[k]))  # several times as fast as a power
    return lifts


@compiled
def _moves(
    weights: np.ndarray, leaving: np.ndarray, landing: np.ndarray, m: np.ndarray, linked: np.float32
) -> np.ndarray:
    """weights: by distance, from minus the batch's width."""
    batch, positions, _ = leaving.shape
    found, totals = np.empty((batch, positions, positions), np.float32), np.empty(positions, np.float32)
    for b in range(batch):
        size = m[b] + 1
        totals[:] = 0
        for i in range(1, size):
            for k in range(size):
                near, far = np.uint64(min(max(i - k, -BACK), AHEAD) + BACK), np.uint64(i - k + positions - 1)
                weight = weights[far] * leaving[b, k, near] * landing[b, i, near]
                found[b, i, k] = weight
                totals[k] += weight
        for k in range(size):
            found[b, 0, k], totals[k] = weights[size - k + positions - 1], linked / totals[k]
        for i in range(1, size):
            for k in range(np.uint64(size)):
                found[b, i, k] *= totals[k]
    return found


@compiled
def prune(emissions: np.ndarray, m: np.ndarray, n: np.ndarray, floor: np.float32) -> None:
    """Divides each word's emissions by their largest, and zeroes those under `floor`, which are then skipped."""
    for b in range(len(emissions)):
        size = np.uint64(m[b] + 1)
        for j in range(n[b]):
            top, null = np.float32(0), emissions[b, j, 0]
            for i in range(size):
                top = max(top, emissions[b, j, i])
            for i in range(size):
                share = emissions[b, j, i] / top
                emissions[b, j, i] = share if share >= floor else np.float32(0)
            emissions[b, j, 0] = null / top


@compiled
def join(emissions: np.ndarray, weight: float, evidence: np.ndarray, m: np.ndarray, n: np.ndarray) -> None:
    """Makes each emission that is left `emission ** weight * exp(evidence)`, scaled so that a word's largest is 1."""
    kept, logs = np.empty(emissions.shape[2], np.int64), np.empty(emissions.shape[2], np.float32)
    for b in range(len(emissions)):
        for j in range(n[b]):
            size, top = 0, np.float32(-np.inf)
            for i in range(m[b] + 1):
                kept[size] = i
                size += emissions[b, j, i] > 0
            for k in range(size):
                logs[k] = np.float32(weight) * np.log(emissions[b, j, kept[k]]) + evidence[b, j, kept[k]]
                top = max(top, logs[k])
            for k in range(size):
                emissions[b, j, kept[k]] = np.exp(max(logs[k] - top, np.float32(-30)))


@compiled
def under_diagonal(emissions: np.ndarray, m: np.ndarray, n: np.ndarray, null: np.float32) -> np.ndarray:
    """P(a_j = i), [batch, n, 1 + m], under fast_align's prior. Until words have translations, jumps would fit noise."""
    links, rising = np.zeros(emissions.shape, np.float32), np.empty(emissions.shape[2], np.float32)
    for b in range(len(emissions)):
        size = np.uint64(m[b] + 1)
        for i in range(size):
            rising[i] = np.exp(_TENSION * (i - 0.5) / m[b])
        for j in range(n[b]):
            here, priors, total = np.float32(np.exp(_TENSION * (j + 0.5) / n[b])), np.float32(0), np.float32(0)
            for i in range(np.uint64(1), size):
                prior = min(rising[i], here) / max(rising[i], here)
                links[b, j, i] = prior * emissions[b, j, i]
                priors, total = priors + prior, total + links[b, j, i]
            links[b, j, 0] = emissions[b, j, 0] * priors * null / (1 - null)
            total += links[b, j, 0]
            for i in range(size):
                links[b, j, i] /= total
    return links


def under_hmm(emissions: np.ndarray, moves: np.ndarray, m: np.ndarray, n: np.ndarray, null: np.float32) -> np.ndarray:
    """P(a_j = i), [batch, n, 1 + m]. The state is the last position that was linked, and a link to NULL keeps it."""
    if len(m) > 1 or m[0] < LONG_SENTENCE:
        return _forward_backward(emissions, moves, m, n, null)
    return interruptible(_forward_backward, emissions, moves, m, n, null)


@compiled
def _forward_backward(
    emissions: np.ndarray, moves: np.ndarray, m: np.ndarray, n: np.ndarray, null: np.float32
) -> np.ndarray:
    """A cell with no emission costs nothing."""
    _, words, positions = emissions.shape
    links, zero = np.zeros(emissions.shape, np.float32), np.float32(0)
    states, totals = np.zeros((words + 1, positions), np.float32), np.empty(words, np.float32)
    future, earlier = np.empty(positions, np.float32), np.empty(positions, np.float32)
    cells, counts = np.empty((words, positions), np.uint32), np.empty(words, np.int64)
    states[0, 0] = 1
    for b in range(len(emissions)):
        size = np.uint64(m[b] + 1)  # unsigned, so that numba adds no check for a negative index
        for j in range(n[b]):
            count, stay = 0, null * emissions[b, j, 0]
            for i in range(np.uint64(1), size):
                cells[j, count] = i
                count += emissions[b, j, i] > 0
            counts[j], total = count, stay
            for c in range(count):
                i, arrived = cells[j, c], zero
                for k in range(size):
                    arrived += states[j, k] * moves[b, i, k]
                links[b, j, i] = arrived * emissions[b, j, i]
                total += links[b, j, i]
            totals[j] = total
            for k in range(size):
                state = (links[b, j, k] + states[j, k] * stay) / total
                states[j + 1, k] = state if state > _NEGLIGIBLE else zero

        total = zero
        for k in range(size):
            total += states[n[b], k] * moves[b, 0, k]
        for k in range(size):
            earlier[k] = moves[b, 0, k] / total
        for j in range(n[b] - 1, -1, -1):
            stay, stayed, total = null * emissions[b, j, 0], zero, totals[j]
            for k in range(size):
                future[k] = earlier[k] / total
                earlier[k] = stay * future[k]
                stayed += states[j, k] * earlier[k]
            links[b, j, 0] = stayed
            for c in range(counts[j]):
                i = cells[j, c]
                links[b, j, i] *= future[i]
                weighted = emissions[b, j, i] * future[i]
                for k in range(size):
                    earlier[k] += moves[b, i, k] * weighted
    return links
