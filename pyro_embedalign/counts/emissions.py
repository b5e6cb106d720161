"""P(y_j | x_i) given the links of every other pair: the mean of the Dirichlet posterior over the translation table.

    P(f | e)    = (count(e, f) + word_prior * P(f | stem e)) / (seen(e) + word_prior)
    P(f | stem) = (count(stem, stem f) * P(f | stem f) + stem_prior * P(f) * alike(e, f)) / (seen(stem) + stem_prior)

Each is divided by P(f), which no link depends on. `reference.py` is the plain reference.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import intrinsic

from pyro_embedalign.counts.links import ONE, Links
from pyro_embedalign.counts.units import UNKNOWN, Tokens
from pyro_embedalign.system.compiling import compiled

_STEPS = 64  # of likeness
_UNLIKE = 0.3  # a likeness of spelling that chance can give


class Evidence(NamedTuple):
    """One side of a batch, each [batch, m]: how often other pairs had its words and stems, and their rarity."""

    seen: np.ndarray
    stem_seen: np.ndarray
    rarity: np.ndarray
    stem_rarity: np.ndarray
    null: np.ndarray  # the word's emission from NULL
    lengths: np.ndarray


@compiled
def repeats(units: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """[batch, m]: the next place in the sentence with the same unit. The last leads back to the first."""
    following = np.empty(units.shape, np.int32)
    for b in range(len(units)):
        for i in range(lengths[b]):
            before = -1
            for k in range(i):
                before = max(before, k if units[b, k] == units[b, i] else -1)
            if before < 0:
                following[b, i] = i
            else:
                following[b, i], following[b, before] = following[b, before], i
    return following


@compiled
def take_out_links(counts: np.ndarray, own: Links, x_repeats: np.ndarray, y_repeats: np.ndarray) -> None:
    """Removes each link from `counts` [batch, m, n], in every cell of its pair that has the same two units."""
    for k in range(len(own.pair)):
        b, i, j = own.pair[k], own.i[k], own.j[k]
        while True:
            counts[b, i, j] -= own.weight[k]
            j = y_repeats[b, j]
            if j == own.j[k]:
                i = x_repeats[b, i]
                if i == own.i[k]:
                    break


@compiled
def of_other_pairs(
    tally: np.ndarray, units: np.ndarray, own: np.ndarray, following: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """[batch, m]: the `tally` of each unit, less what its sentence added to it: `own` [batch, m], or none if -1."""
    left = np.zeros(units.shape, np.float32)
    for b in range(len(units)):
        for i in range(lengths[b]):
            count, k = tally[units[b, i]], i
            while own[b, i] >= 0 and units[b, i] != UNKNOWN:
                count, k = count - own[b, k], following[b, k]
                if k == i:
                    break
            left[b, i] = max(count, 0) / ONE
    return left


def boosts(spelling: float) -> np.ndarray:
    """For each step of `likeness`. It is 1 for words that are no more alike than by chance."""
    dice = np.arange(_STEPS + 1, dtype=np.float32) / _STEPS
    return np.exp(spelling * np.maximum(dice - _UNLIKE, 0))


def _popcount(context: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_ones: Any = intrinsic(_popcount)  # the processor's own instruction


@compiled
def likeness(x: Tokens, y: Tokens) -> np.ndarray:
    """[batch, m, n]: Dice's coefficient of two words' pairs of letters, in steps from 0 to 64."""
    found = np.empty((len(x.lengths), x.words.shape[1], y.words.shape[1]), np.uint8)
    steps = np.empty(y.words.shape[1], np.float32)
    for b in range(len(found)):
        steps[:] = 0
        for j in range(y.lengths[b]):
            for k in range(4):
                steps[j] += _count_ones(y.letters[b, j, k])
        for i in range(x.lengths[b]):
            size = np.float32(1e-3)  # a word of symbols may have no letters
            for k in range(4):
                size += np.float32(_count_ones(x.letters[b, i, k]))
            for j in range(np.uint64(y.lengths[b])):
                shared = np.uint64(0)
                for k in range(4):
                    shared += _count_ones(x.letters[b, i, k] & y.letters[b, j, k])
                step = np.float32(shared) * np.float32(2 * _STEPS) / (size + steps[j]) + np.float32(0.5)
                found[b, i, j] = np.uint32(step)
    return found


@compiled
def both_directions(
    words: np.ndarray,
    stems: np.ndarray,
    alike: np.ndarray,
    boost: np.ndarray,
    x: Evidence,
    y: Evidence,
    word_prior: np.float32,
    stem_prior: np.float32,
    discount: np.float32,
) -> tuple[np.ndarray, np.ndarray]:
    """[batch, n, 1 + m] and [batch, m, 1 + n], zero at padding, from the counts and the likeness [batch, m, n].

    A count c is taken as c² / (c + `discount`): many weak links are chance, where one strong link is not.
    """
    batch, m, n = words.shape
    forward, reverse = np.zeros((batch, n, 1 + m), np.float32), np.zeros((batch, m, 1 + n), np.float32)
    zero, one, scale, tiny = np.float32(0), np.float32(1), np.float32(1 / ONE), np.float32(1e-12)
    x_word, x_stem = one / (x.seen + word_prior), word_prior / (x.stem_seen + stem_prior)
    y_word, y_stem = one / (y.seen + word_prior), word_prior / (y.stem_seen + stem_prior)
    row = np.empty(n, np.float32)
    for b in range(batch):
        size = np.uint64(y.lengths[b])
        for i in range(x.lengths[b]):
            e_word, e_stem, e_rarity, e_stem_rarity = x_word[b, i], x_stem[b, i], x.rarity[b, i], x.stem_rarity[b, i]
            for j in range(size):
                word, stem = max(words[b, i, j], zero) * scale, max(stems[b, i, j], zero) * scale
                word, stem = word * word / (word + discount + tiny), stem * stem / (stem + discount + tiny)
                base = stem_prior * boost[alike[b, i, j]]
                row[j] = e_word * (word * y.rarity[b, j] + e_stem * (stem * y.stem_rarity[b, j] + base))
                back = y_stem[b, j] * (stem * e_stem_rarity + base)
                reverse[b, i, j + np.uint64(1)] = y_word[b, j] * (word * e_rarity + back)
            for j in range(size):
                forward[b, j, 1 + i] = row[j]
            reverse[b, i, 0] = x.null[b, i]
        for j in range(size):
            forward[b, j, 0] = y.null[b, j]
    return forward, reverse
