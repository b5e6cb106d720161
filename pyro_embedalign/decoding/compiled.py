"""The default aligner's log P(y_j | z_i) as one compiled loop. `EmbedAlign.evidence` is its reference in torch.

It reads one pair at a time, so that rounding cannot depend on the rest of a batch.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from pyro_embedalign.guides import ConvGuide
from pyro_embedalign.latents import Latent
from pyro_embedalign.layers import Layer
from pyro_embedalign.likelihoods import FrequencyCSSLikelihood
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.priors import HMMPrior
from pyro_embedalign.subwords import SubwordVectors
from pyro_embedalign.system import devices
from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.vectors import WordVectors

_FREQUENT = 8_192  # words whose part in the convolution is worked out once
_CHUNK = 4_096  # words whose vectors are made at once


class CompiledDirection:
    """A trained direction as plain arrays. Make a new one if the direction trains further."""

    @staticmethod
    def supports(direction: EmbedAlign) -> bool:
        """True for the default aligner's own classes alone, since a subclass may compute something else."""
        guide, l2 = direction.encoder, direction.l2
        parts = guide, guide.vectors, guide.head, guide.loc, l2.prior, l2.given_z, l2.given_z.decoder
        kinds = ConvGuide, SubwordVectors, Layer, torch.nn.Identity, HMMPrior, FrequencyCSSLikelihood, Layer
        reads_all_of_z = l2.given_z.vectors.dim == guide.z_dim
        z_is_the_mean = type(direction.latent).centre is Latent.centre
        return tuple(map(type, parts)) == kinds and reads_all_of_z and z_is_the_mean and devices.has_kernels(guide.null)

    def __init__(self, direction: EmbedAlign, shortlist: int | None) -> None:
        guide, self.likelihood = direction.encoder, direction.l2.given_z
        assert isinstance(guide, ConvGuide)
        self.tables = guide.vectors, self.likelihood.vectors
        self.known = [_vectors(table, table.vocabulary.words, 0) for table in self.tables]
        self.shortlist = min(self.likelihood.size, shortlist or self.likelihood.size)

        # A word is last in the window of the position before it, so the places of a window are reversed.
        by_place = guide.convolution.weight.split(guide.vectors.dim, 1)
        weights, null = _array(torch.cat(by_place[::-1]).T), _array(guide.null)
        frequent = products(np.concatenate([null[None], self.known[0][:_FREQUENT]]), weights)
        kept = np.float32(1 - guide.context_dropout)
        self.convolution = Convolution(weights, _array(guide.convolution.bias), null, frequent, kept)

    def scorer(self, bitext: Bitext) -> Callable[[np.ndarray], np.ndarray]:
        """From the numbers of some pairs to their `EmbedAlign.evidence`. The vocabularies have encoded `bitext`."""
        inputs, outputs = (
            Vectors(known, _vectors(table, side.words, len(known)))
            for table, known, side in zip(self.tables, self.known, (bitext.l1, bitext.l2), strict=True)
        )
        bias = _array(self.likelihood.bias)

        def evidence(pairs: np.ndarray) -> np.ndarray:
            m, n = bitext.l1.lengths[pairs], bitext.l2.lengths[pairs]
            x, y = bitext.l1.padded(pairs, m.max()), bitext.l2.padded(pairs, n.max())
            return log_emissions(x, m, y, n, inputs, self.convolution, outputs, bias, self.shortlist)

        return evidence


@torch.no_grad()
def _vectors(table: WordVectors, words: list[str], first: int) -> np.ndarray:
    """The vectors of `words[first:]`, [words, dim]."""
    found = np.empty((len(words) - first, table.dim), np.float32)
    for start in range(0, len(found), _CHUNK):
        ids = first + torch.arange(start, min(start + _CHUNK, len(found)))
        found[start : start + _CHUNK] = table(ids, words).numpy()
    return found


def _array(tensor: torch.Tensor) -> np.ndarray:
    """A copy: sending a tensor to a worker moves it to shared memory, and would leave a view pointing at nothing."""
    return tensor.detach().float().numpy().copy()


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
    """Sums over the rows of `logits`."""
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
    """exp(x) to five digits, with x clipped to ±20. Unlike `np.exp`, it lets a loop be vectorised."""
    t, power = min(max(x, np.float32(-20)), np.float32(20)) * np.float32(1 / 32), np.float32(1)
    for k in range(7, 0, -1):
        power = np.float32(1) + power * t * np.float32(1 / k)
    for _ in range(5):
        power *= power
    return power
