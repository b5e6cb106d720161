"""The default aligner's log P(y_j | z_i) as one compiled loop. `EmbedAlign.evidence` is its reference in torch.

It reads one pair at a time, so that rounding cannot depend on the rest of a batch.
"""

from typing import NamedTuple

import numpy as np

from pyro_embedalign.system.compiling import compiled


class Vectors(NamedTuple):
    """known: [vocabulary, d]. unseen: [words, d], those of a text that are numbered after the vocabulary's."""

    known: np.ndarray
    unseen: np.ndarray


class Convolution(NamedTuple):
    """weights: [d, width * d], from a word to what it adds at each place of a window. bias, null: [d].

    frequent: [1 + words, width * d], the product of `weights` with NULL and with the first words.
    kept: the share of the convolution's result that is added to a word's vector.
    """

    weights: np.ndarray
    bias: np.ndarray
    null: np.ndarray
    frequent: np.ndarray
    kept: np.float32


@compiled
def products(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`vectors @ weights`, in an order that is the same for any number of rows."""
    found = np.zeros((len(vectors), weights.shape[1]), np.float32)
    for k in range(len(vectors)):
        for d in range(len(weights)):
            value = vectors[k, d]
            for e in range(weights.shape[1]):
                found[k, e] += value * weights[d, e]
    return found


@compiled
def log_emissions(
    x: np.ndarray,
    m: np.ndarray,
    y: np.ndarray,
    n: np.ndarray,
    inputs: Vectors,
    convolution: Convolution,
    outputs: Vectors,
    bias: np.ndarray,
    shortlist: int,
) -> np.ndarray:
    """[batch, n, 1 + m] for the words x [batch, m] and y [batch, n]. bias: [vocabulary + 1].

    The normaliser sums over a sentence's own words and the first `shortlist` of the vocabulary.
    """
    found = np.zeros((len(x), y.shape[1], 1 + x.shape[1]), np.float32)
    rows, words = np.full(len(bias) + len(outputs.unseen), -1, np.int32), np.empty(shortlist + y.shape[1], np.int64)
    rows[:shortlist] = words[:shortlist] = np.arange(shortlist)
    for b in range(len(x)):
        size = shortlist
        for word in y[b, : n[b]]:
            if rows[word] < 0:
                rows[word], words[size] = size, word
                size += 1
        logits = _logits(_means(x[b, : m[b]], inputs, convolution), words[:size], outputs, bias)
        normalisers = _log_sum_exp(logits)
        for j in range(n[b]):
            row = logits[rows[y[b, j]]]
            for i in range(np.uint64(1 + m[b])):
                found[b, j, i] = row[i] - normalisers[i]
        for word in words[shortlist:size]:
            rows[word] = -1
    return found


@compiled
def _means(x: np.ndarray, inputs: Vectors, convolution: Convolution) -> np.ndarray:
    """[positions, d]: `ConvGuide.mean` of one sentence. Zeros pad it to a multiple of 4 positions."""
    size, dim = 1 + len(x), np.uint64(len(convolution.bias))
    width = convolution.weights.shape[1] // len(convolution.bias)
    z = np.zeros(((size + 3) // 4 * 4, len(convolution.bias)), np.float32)
    sums = np.zeros((size + width) * len(convolution.bias), np.float32)
    for i in range(size):
        word = x[i - 1] if i else -1
        vector = _vector(inputs, word) if i else convolution.null
        for d in range(dim):
            z[i, d] = vector[d]
        is_frequent = 1 + word < len(convolution.frequent)
        added = convolution.frequent[1 + word] if is_frequent else products(z[i : i + 1], convolution.weights)[0]
        start = np.uint64(i) * dim
        for e in range(np.uint64(len(added))):
            sums[start + e] += added[e]
    one, two = np.float32(1), np.float32(2)
    for i in range(size):
        start = np.uint64(i + width // 2) * dim
        for d in range(dim):
            tanh = one - two / (one + _exp(two * (sums[start + d] + convolution.bias[d])))
            z[i, d] += convolution.kept * tanh
    return z


@compiled
def _logits(z: np.ndarray, words: np.ndarray, outputs: Vectors, bias: np.ndarray) -> np.ndarray:
    """[words, positions]. Four sums at once keep the processor busy."""
    logits = np.empty((len(words), len(z)), np.float32)
    for k, word in enumerate(words):
        vector, start = _vector(outputs, word), bias[min(word, len(bias) - 1)]
        for i in range(0, len(z), 4):
            a = b = c = e = start
            for d in range(len(vector)):
                a, b = a + z[i, d] * vector[d], b + z[i + 1, d] * vector[d]
                c, e = c + z[i + 2, d] * vector[d], e + z[i + 3, d] * vector[d]
            logits[k, i], logits[k, i + 1], logits[k, i + 2], logits[k, i + 3] = a, b, c, e
    return logits


@compiled
def _log_sum_exp(logits: np.ndarray) -> np.ndarray:
    """Over the rows."""
    top, total = logits[0].copy(), np.zeros(logits.shape[1], np.float32)
    for k in range(len(logits)):
        for i in range(len(top)):
            top[i] = max(top[i], logits[k, i])
    for k in range(len(logits)):
        for i in range(len(top)):
            total[i] += _exp(logits[k, i] - top[i])
    for i in range(len(top)):
        top[i] += np.log(total[i])
    return top


@compiled
def _vector(vectors: Vectors, word: int) -> np.ndarray:
    return vectors.known[word] if word < len(vectors.known) else vectors.unseen[word - len(vectors.known)]


@compiled
def _exp(x: np.float32) -> np.float32:
    """Of x, taken as within ±20, to five digits. Unlike `np.exp`, it lets a loop work on several numbers at once."""
    t, power = min(max(x, np.float32(-20)), np.float32(20)) * np.float32(1 / 32), np.float32(1)
    for k in range(7, 0, -1):
        power = np.float32(1) + power * t * np.float32(1 / k)
    for _ in range(5):
        power *= power
    return power
