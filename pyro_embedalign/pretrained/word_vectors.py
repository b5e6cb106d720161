"""How near two words are in an encoder's input vectors. No layer runs, so every pair of a large text can have this."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from pyro_embedalign.pretrained.encoder import Encoder
from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabulary

_CENTRE_PRIOR = 3  # pieces of no direction, so that a short sentence is not centred down to nothing
_FORMS_AT_ONCE = 10_000
_REDUCED_WORDS = 30_000  # of each language


def reduced_vectors(encoder: Encoder, vocabularies: Sequence[Vocabulary], dim: int) -> list[np.ndarray]:
    """[words, dim] for each language, of length 1: the principal components of the frequent words' mean pieces."""
    table, sides = encoder.input_vectors, []
    for vocabulary in vocabularies:
        pieces = encoder.splitter.each_alone(vocabulary.words[:_REDUCED_WORDS])
        means = np.array([table[some].mean(0) for some in pieces])
        sides.append(means - means.mean(0))
    both = np.concatenate(sides)
    components = np.linalg.eigh(both.T @ both).eigenvectors[:, ::-1][:, :dim]
    reduced = [side @ components for side in sides]
    return [side / (np.linalg.norm(side, axis=1, keepdims=True) + 1e-9) for side in reduced]


class _Side(NamedTuple):
    """Sentences as `Sentences` has them. Form t has the pieces `pieces[starts[t] : starts[t + 1]]`."""

    tokens: np.ndarray
    offsets: np.ndarray
    pieces: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, sentences: Sentences, encoder: Encoder) -> "_Side":
        forms, found = sentences.forms, []
        for start in range(0, len(forms), _FORMS_AT_ONCE):
            found += encoder.splitter.each_alone(forms[start : start + _FORMS_AT_ONCE])
        pieces, starts = np.fromiter(chain.from_iterable(found), np.int32), np.cumsum([0, *map(len, found)])
        return cls(sentences.tokens.array, sentences.offsets, pieces, starts)


class VectorCosines:
    """Half is the cosine of two words' closest pieces, and half that of their mean vectors."""

    def __init__(self, encoder: Encoder, bitext: Bitext) -> None:
        self.table, self.bitext = encoder.input_vectors, bitext
        self.sides = _Side.of(bitext.l1, encoder), _Side.of(bitext.l2, encoder)

    def __call__(self, pairs: np.ndarray) -> np.ndarray:
        """[batch, m, n], with -1 at padding."""
        m, n = self.bitext.l1.lengths[pairs].max(), self.bitext.l2.lengths[pairs].max()
        cosines = np.full((len(pairs), m, n), -1, np.float32)
        _fill(cosines, self.table, *self.sides, pairs)
        return cosines


@compiled
def _fill(cosines: np.ndarray, table: np.ndarray, l1: _Side, l2: _Side, pairs: np.ndarray) -> None:
    for b, k in enumerate(pairs):
        x, x_starts, x_lengths = _directions(table, l1, k)
        y, y_starts, y_lengths = _directions(table, l2, k)
        for i in range(len(x_lengths)):
            for j in range(len(y_lengths)):
                closest, total = np.float32(-1), np.float32(0)
                for p in range(x_starts[i], x_starts[i + 1]):
                    for q in range(y_starts[j], y_starts[j + 1]):
                        cosine = np.float32(0)
                        for d in range(table.shape[1]):
                            cosine += x[p, d] * y[q, d]
                        closest, total = max(closest, cosine), total + cosine
                cosines[b, i, j] = (closest + total / (x_lengths[i] * y_lengths[j])) / 2


@compiled
def _directions(table: np.ndarray, side: _Side, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of sentence k: its pieces as unit vectors, where each word's start, and the length of each word's sum.

    What all the pieces share, which is mostly their language, is taken out first.
    """
    tokens, width = side.tokens[side.offsets[k] : side.offsets[k + 1]], table.shape[1]
    starts = np.zeros(len(tokens) + 1, np.int64)
    for i, token in enumerate(tokens):
        starts[i + 1] = starts[i] + side.starts[token + 1] - side.starts[token]
    vectors, centre = np.empty((starts[-1], width), np.float32), np.zeros(width, np.float32)
    share = np.float32(1 / (len(vectors) + _CENTRE_PRIOR))
    for i, token in enumerate(tokens):
        for p in range(starts[i], starts[i + 1]):
            piece = side.pieces[side.starts[token] + p - starts[i]]
            for d in range(width):
                vectors[p, d] = table[piece, d]
                centre[d] += share * table[piece, d]
    lengths = np.empty(len(tokens), np.float32)
    for i in range(len(tokens)):
        total = np.zeros(width, np.float32)
        for p in range(starts[i], starts[i + 1]):
            for d in range(width):
                vectors[p, d] -= centre[d]
            scale = np.float32(1) / _length(vectors[p])
            for d in range(width):
                vectors[p, d] *= scale
                total[d] += vectors[p, d]
        lengths[i] = _length(total)
    return vectors, starts, lengths


@compiled
def _length(vector: np.ndarray) -> np.float32:
    total = np.float32(1e-12)
    for d in range(len(vector)):
        total += vector[d] * vector[d]
    return np.sqrt(total)
