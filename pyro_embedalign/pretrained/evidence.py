"""An encoder's similarities as evidence of links, weighed by how well the encoder fits the text."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from pyro_embedalign.config import DEFAULT_ENCODER
from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import require
from pyro_embedalign.links.probabilities import EncoderFeatures, LinkProbabilities
from pyro_embedalign.pretrained.cosines import Cosines, Tokens
from pyro_embedalign.pretrained.encoder import frozen
from pyro_embedalign.pretrained.links import link_probabilities, nearest
from pyro_embedalign.pretrained.word_vectors import VectorCosines, reduced_vectors
from pyro_embedalign.system.devices import available_threads, choose_device, using_threads
from pyro_embedalign.system.progress import progress_bar
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences, scrambled
from pyro_embedalign.text.vocabulary import Vocabularies

# The fit at which each use of the encoder starts, and that at which it is in full use. Chosen on the dev sets.
# A saved model's links depend on them.
_AS_EVIDENCE = 0.1, 0.3
_AS_ALIGNER = 0.25, 0.65
_OVER_CORRECTOR = 0.6, 0.75


@dataclass(frozen=True)
class EncoderSimilarity:
    """`weight`, `vectors` and `share` are those of an encoder that fits the text well.

    The defaults are what a model that was stored without a key needs. Training records `fit` and `sampled`.
    """

    name: str = DEFAULT_ENCODER
    layers: Sequence[int] = (6, 8)
    sharpness: float = 14.0
    weight: float = 1.5
    share: float = 0.55
    fit: float | None = None
    vectors: float = 0.0
    pairs: int | str | None = "all"
    sampled: float = 1.0

    def __post_init__(self) -> None:
        is_list = isinstance(self.layers, list | tuple) and all(type(layer) is int for layer in self.layers)
        require(is_list and min(self.layers, default=0) > 0, "similarity.layers must list layers from 1, as [6,8]")
        require(0 < self.sharpness <= 40, "similarity.sharpness must be over 0 and at most 40")
        require(min(self.weight, self.vectors) >= 0, "similarity.weight and vectors cannot be negative")
        is_size = self.pairs in (None, "all") or (type(self.pairs) is int and self.pairs >= 0)
        require(is_size, f"--encoder-pairs, which is similarity.pairs, takes a number or all, not {self.pairs!r}")
        require(0 <= self.sampled <= 1, "similarity.sampled must be from 0 to 1")
        require(0 <= self.share <= 1, "similarity.share must be from 0 to 1")
        is_fit = self.fit is None or (type(self.fit) in (int, float) and 0 <= self.fit <= 1)
        require(is_fit, f"similarity.fit must be from 0 to 1, not {self.fit!r}")

    @property
    def trust(self) -> float:
        return self._part(*_AS_EVIDENCE)

    @property
    def effective_weight(self) -> float:
        return self.weight * self.trust

    @property
    def effective_share(self) -> float:
        return self.share * self._part(*_AS_ALIGNER)

    @property
    def floor(self) -> float:
        """The share of a link's uncorrected score that it keeps. Where the fit is high, a corrector drops too many."""
        return self._part(*_OVER_CORRECTOR)

    def _part(self, start: float, full: float) -> float:
        return 1.0 if self.fit is None else min(1.0, max(0.0, (self.fit - start) / (full - start)))


_NULL = 0.1  # as a share of all that a word could link to
_SAMPLE = 200  # pairs that the fit is measured on, at most
_SAMPLE_TOKENS = 30_000
_FEWEST, _SHORTEST = 10, 3  # pairs, and their words: in a shorter one, any word is the nearest
_PAIRS_AT_ONCE = 512
PAIRS_ON_A_CPU = 3_000
_VECTOR_NULL = 0.03  # two words that are less each other's nearest than this are better left unlinked
_VECTOR_LENGTH = 2.0
_RECENT_BATCHES = 16


class EncoderEvidence:
    """The encoder is loaded when a pair first needs it."""

    def __init__(self, config: Config, device: str) -> None:
        self.settings = component("similarity", config.similarity, EncoderSimilarity)
        name, layers = self.settings.name, max(self.settings.layers)
        self.frozen = frozen(name, layers, str(choose_device(device)), config.revision)
        self.cosines, self.seed = Cosines(self.frozen, self.settings.layers), config.seed

    @property
    def is_used(self) -> bool:
        return bool(self.settings.effective_weight or self.settings.effective_share)

    def choose_sample(self, bitext: Bitext, indices: np.ndarray) -> float:
        """Sets the share of all pairs that the layers read, so that `settings.pairs` of those at `indices` are."""
        size, is_on_cpu = self.settings.pairs, self.frozen.key[2] == "cpu"
        if size is None and is_on_cpu:
            size = PAIRS_ON_A_CPU
        is_sample = isinstance(size, int) and size < len(indices)
        sampled = float(np.sort(draws(bitext, self.seed)[indices])[size]) if is_sample else 1.0
        self.settings = replace(self.settings, sampled=sampled)
        return sampled

    def reading(self, sampled: float) -> "EncoderEvidence":
        """A copy whose layers read another share of the pairs."""
        other = copy.copy(self)
        other.settings = replace(self.settings, sampled=sampled)
        return other

    def is_read(self, bitext: Bitext) -> np.ndarray:
        """A mask of the pairs in the sample. It depends on a pair's own text alone."""
        sampled = self.settings.sampled
        return draws(bitext, self.seed) < sampled if sampled < 1 else np.ones(len(bitext), bool)

    def measure_fit(self, bitext: Bitext, indices: np.ndarray) -> float | None:
        """Sets the fit, from 0 to 1: how many words find a partner in a translation, beyond those that would by chance.

        Chance is measured on the wrong translations, since punctuation and like places match in any two sentences.
        With too few sentences to tell, the fit stays open, and the encoder has its whole weight.
        """
        indices = indices[np.minimum(bitext.l1.lengths, bitext.l2.lengths)[indices] >= _SHORTEST]
        drawn = np.random.default_rng(0).choice(indices, min(len(indices), _SAMPLE), replace=False)
        drawn = drawn[(bitext.l1.lengths + bitext.l2.lengths)[drawn].cumsum() <= _SAMPLE_TOKENS]
        distinct = {tuple(y): (x, y) for x, y in _tokens(bitext, drawn)}
        fit = None
        if len(distinct) >= _FEWEST:
            sample = sorted(distinct.values(), key=lambda pair: len(pair[1]))
            matched, chance = map(self._mutual_share, self.cosines.crossed(sample))
            fit = round(max(0.0, matched - chance) / max(1 - chance, 0.01), 2)
        self.settings = replace(self.settings, fit=fit)
        return fit

    def encode_ahead(self, bitext: Bitext, indices: np.ndarray, progress: bool) -> None:
        """Encodes those of the training pairs that are in the sample."""
        indices = indices[self.is_read(bitext)[indices]]
        with progress_bar("encoding", len(indices), "pair", progress) as bar:
            for start in range(0, len(indices), _PAIRS_AT_ONCE):
                if not self.cosines.is_full:
                    bar.update(len(self.cosines(_tokens(bitext, indices[start : start + _PAIRS_AT_ONCE]), keep=True)))

    def word_vectors(self, vocabularies: Vocabularies, dim: int) -> list[np.ndarray]:
        """[frequent words, dim] for L1 and for L2, for the networks to start from."""
        sides = reduced_vectors(self.frozen.loaded(), (vocabularies.l1, vocabularies.l2), dim)
        return [_VECTOR_LENGTH * self.settings.trust * side for side in sides]

    def similarities(self, bitext: Bitext, threads: int | None = None) -> "Similarities":
        return Similarities(self, bitext, self.is_read(bitext), threads)

    def _mutual_share(self, grids: list[np.ndarray]) -> float:
        """The share of all words that are the nearest of their nearest."""
        mutual = sum(np.multiply(*nearest(grid, self.settings.sharpness)).sum() for grid in grids)
        return float(2 * mutual / sum(sum(grid.shape) for grid in grids))


class Similarities:
    """The encoder's evidence about one text. It is a `text.bitext.Hint`.

    A pair that `is_read` gets that of the encoder's layers, and any other that of its word vectors.
    """

    def __init__(self, evidence: EncoderEvidence, bitext: Bitext, is_read: np.ndarray, threads: int | None) -> None:
        self.evidence, self.bitext, self.is_read, self.threads = evidence, bitext, is_read, threads
        self.ready: dict[int, np.ndarray] = {}
        self.vectors = VectorCosines(evidence.frozen.loaded(), bitext) if evidence.settings.vectors else None
        self._by_vectors = lru_cache(_RECENT_BATCHES)(self._compare_vectors)  # decoding asks twice

    def prepare(self, pairs: np.ndarray) -> None:
        """Encodes the pairs that are wanted next, which is faster than a batch at a time."""
        pairs = pairs[self.is_read[pairs]]
        with using_threads(available_threads(self.threads)):
            self.ready = dict(zip(pairs.tolist(), self.evidence.cosines(_tokens(self.bitext, pairs)), strict=True))

    def probabilities(self, pairs: np.ndarray) -> LinkProbabilities:
        """Those of the encoder's layers alone, under the text's own hints."""
        text = self.bitext
        hints = text.hint_grids(pairs, *self._size(pairs)) if text.hints else None
        return link_probabilities(self._cosines(pairs), self.evidence.settings.sharpness, hints)

    def features(self, pairs: np.ndarray) -> EncoderFeatures:
        is_read, planes = self.is_read[pairs], np.zeros((5, len(pairs), *self._size(pairs)), np.float32)
        if is_read.any() and (read := self.probabilities(pairs[is_read]).encoder):
            _, m, n = read.scores.shape
            planes[:3, is_read, :m, :n] = read.scores, read.cosines, read.mutual
        if self.vectors:
            cosines, log_mutual = self._by_vectors(tuple(pairs.tolist()))
            planes[3:] = cosines, np.exp(log_mutual)
        return EncoderFeatures(self.evidence.settings.trust, is_read, *planes)

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        """In either direction, a word's links are weighed by a power of its softmax, and NULL by that of `_NULL`."""
        settings, is_read = self.evidence.settings, self.is_read[indices]
        for row, cosines in zip(np.flatnonzero(is_read), self._cosines(indices[is_read]), strict=True):
            grid, (m, n), logits = grids[row], cosines.shape, settings.sharpness * cosines
            grid[1 : 1 + m, 1 : 1 + n] += settings.effective_weight * logits
            grid[0, 1 : 1 + n] += settings.effective_weight * np.log(_NULL * np.exp(logits).sum(0))
            grid[1 : 1 + m, 0] += settings.effective_weight * np.log(_NULL * np.exp(logits).sum(1))
        if self.vectors and not is_read.all():
            log_mutual = self._by_vectors(tuple(indices.tolist()))[1]
            weights = np.float32(settings.vectors * settings.trust) * ~is_read[:, None, None]
            _, m, n = log_mutual.shape
            grids[:, 1 : 1 + m, 1 : 1 + n] += weights * (log_mutual - math.log(_VECTOR_NULL))

    def _compare_vectors(self, pairs: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Two of [batch, m, n]: the cosines, and the mean of the logs of their softmaxes each way."""
        assert self.vectors
        indices = np.array(pairs)
        cosines, (m, n) = self.vectors(indices), self._size(indices)
        is_l1_word = np.arange(m)[:, None] < self.bitext.l1.lengths[indices, None, None]
        is_l2_word = np.arange(n) < self.bitext.l2.lengths[indices, None, None]
        logits = self.evidence.settings.sharpness * cosines
        by_l2 = (np.exp(logits) * is_l1_word).sum(1, np.float64, keepdims=True)
        by_l1 = (np.exp(logits) * is_l2_word).sum(2, np.float64, keepdims=True)
        return cosines, logits - (np.log(by_l2) / 2).astype(np.float32) - (np.log(by_l1) / 2).astype(np.float32)

    def _size(self, pairs: np.ndarray) -> tuple[int, int]:
        return self.bitext.l1.lengths[pairs].max(), self.bitext.l2.lengths[pairs].max()

    def _cosines(self, pairs: np.ndarray) -> list[np.ndarray]:
        if all(k in self.ready for k in pairs.tolist()):
            return [self.ready[k] for k in pairs.tolist()]
        return self.evidence.cosines(_tokens(self.bitext, pairs))


def draws(bitext: Bitext, seed: int) -> np.ndarray:
    """[pairs]: a number from 0 to 1 that looks random, but is the same for a pair in any text."""
    hashes = scrambled(scrambled(bitext.l1.text_hashes() + np.uint64(seed)) + bitext.l2.text_hashes())
    return (hashes >> np.uint64(32)) / 2**32


def _tokens(bitext: Bitext, indices: Iterable[int]) -> list[Tokens]:
    return [(bitext.l1.written(k), bitext.l2.written(k)) for k in indices]
