"""An encoder's similarities as evidence of links, weighed by how well the encoder fits the text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pyro_embedalign.config import DEFAULT_ENCODER
from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import require
from pyro_embedalign.links.probabilities import LinkProbabilities
from pyro_embedalign.pretrained.cosines import Cosines, Tokens
from pyro_embedalign.pretrained.encoder import frozen
from pyro_embedalign.pretrained.links import link_probabilities, nearest
from pyro_embedalign.system.devices import available_threads, choose_device, using_threads
from pyro_embedalign.system.progress import progress_bar
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences

# The fit at which each use of the encoder starts, and that at which it is in full use. Chosen on the dev sets.
# A saved model's links depend on them.
_AS_EVIDENCE = 0.1, 0.3
_AS_ALIGNER = 0.25, 0.65


@dataclass(frozen=True)
class EncoderSimilarity:
    """`weight` and `share` are those of an encoder that fits the text well."""

    name: str = DEFAULT_ENCODER
    layers: Sequence[int] = (6, 8)
    sharpness: float = 14.0
    weight: float = 1.5
    share: float = 0.55
    fit: float | None = None

    def __post_init__(self) -> None:
        is_list = isinstance(self.layers, list | tuple) and all(type(layer) is int for layer in self.layers)
        require(is_list and min(self.layers, default=0) > 0, "similarity.layers must list layers from 1, as [6,8]")
        require(0 < self.sharpness <= 40, "similarity.sharpness must be over 0 and at most 40")
        require(self.weight >= 0, "similarity.weight cannot be negative")
        require(0 <= self.share <= 1, "similarity.share must be from 0 to 1")
        is_fit = self.fit is None or (type(self.fit) in (int, float) and 0 <= self.fit <= 1)
        require(is_fit, f"similarity.fit must be from 0 to 1, not {self.fit!r}")

    @property
    def effective_weight(self) -> float:
        return self.weight * self._part(*_AS_EVIDENCE)

    @property
    def effective_share(self) -> float:
        return self.share * self._part(*_AS_ALIGNER)

    def _part(self, start: float, full: float) -> float:
        return 1.0 if self.fit is None else min(1.0, max(0.0, (self.fit - start) / (full - start)))


_NULL = 0.1  # as a share of all that a word could link to
_SAMPLE = 200  # pairs that the fit is measured on, at most
_SAMPLE_TOKENS = 30_000
_FEWEST, _SHORTEST = 10, 3  # pairs, and their words: in a shorter one, any word is the nearest
_PAIRS_AT_ONCE = 512


class EncoderEvidence:
    """The encoder is loaded when a pair first needs it."""

    def __init__(self, config: Config, device: str) -> None:
        self.settings = component("similarity", config.similarity, EncoderSimilarity)
        name, layers = self.settings.name, max(self.settings.layers)
        self.frozen = frozen(name, layers, str(choose_device(device)), config.revision)
        self.cosines = Cosines(self.frozen, self.settings.layers)

    @property
    def is_used(self) -> bool:
        return bool(self.settings.effective_weight or self.settings.effective_share)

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
        """Encodes the pairs that training will read."""
        with progress_bar("encoding", len(indices), "pair", progress) as bar:
            for start in range(0, len(indices), _PAIRS_AT_ONCE):
                if not self.cosines.is_full:
                    bar.update(len(self.cosines(_tokens(bitext, indices[start : start + _PAIRS_AT_ONCE]), keep=True)))

    def similarities(self, bitext: Bitext, threads: int | None = None) -> "Similarities":
        return Similarities(self, bitext, threads)

    def _mutual_share(self, grids: list[np.ndarray]) -> float:
        """The share of all words that are the nearest of their nearest."""
        mutual = sum(np.multiply(*nearest(grid, self.settings.sharpness)).sum() for grid in grids)
        return float(2 * mutual / sum(sum(grid.shape) for grid in grids))


@dataclass
class Similarities:
    """The encoder's evidence about one text. It is a `text.bitext.Hint`."""

    evidence: EncoderEvidence
    bitext: Bitext
    threads: int | None = None
    ready: dict[int, np.ndarray] = field(default_factory=dict)

    def prepare(self, pairs: np.ndarray) -> None:
        """Encodes the pairs that are wanted next, which is faster than a batch at a time."""
        with using_threads(available_threads(self.threads)):
            self.ready = dict(zip(pairs.tolist(), self.evidence.cosines(_tokens(self.bitext, pairs)), strict=True))

    def probabilities(self, pairs: np.ndarray) -> LinkProbabilities:
        """Those of the encoder alone, under the text's own hints."""
        text = self.bitext
        size = text.l1.lengths[pairs].max(), text.l2.lengths[pairs].max()
        hints = text.hint_grids(pairs, *size) if text.hints else None
        return link_probabilities(self._cosines(pairs), self.evidence.settings.sharpness, hints)

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        """In either direction, this weighs a word's links by a power of its softmax, and NULL by that of `_NULL`."""
        settings = self.evidence.settings
        for grid, cosines in zip(grids, self._cosines(indices), strict=True):
            (m, n), logits = cosines.shape, settings.sharpness * cosines
            grid[1 : 1 + m, 1 : 1 + n] += settings.effective_weight * logits
            grid[0, 1 : 1 + n] += settings.effective_weight * np.log(_NULL * np.exp(logits).sum(0))
            grid[1 : 1 + m, 0] += settings.effective_weight * np.log(_NULL * np.exp(logits).sum(1))

    def _cosines(self, pairs: np.ndarray) -> list[np.ndarray]:
        if all(k in self.ready for k in pairs.tolist()):
            return [self.ready[k] for k in pairs.tolist()]
        return self.evidence.cosines(_tokens(self.bitext, pairs))


def _tokens(bitext: Bitext, indices: Iterable[int]) -> list[Tokens]:
    return [(bitext.l1.written(k), bitext.l2.written(k)) for k in indices]
