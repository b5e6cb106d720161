"""From the parts of an aligner to the link probabilities of a text. It imports torch only for a part that needs it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from pyro_embedalign.corrector.model import Corrector
from pyro_embedalign.counts.model import Counted, DirichletCounts, LinkCounts
from pyro_embedalign.counts.units import Units
from pyro_embedalign.hints.copies import with_copies
from pyro_embedalign.hints.glossary import GLOSSARY_WEIGHT
from pyro_embedalign.hints.partial_links import without_required_links
from pyro_embedalign.links.probabilities import RULES, LinkProbabilities
from pyro_embedalign.system.compiling import available_cores
from pyro_embedalign.text.batches import CACHED_CELLS, MAX_CELLS, pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sides import is_swapped, require_same_languages, swapped
from pyro_embedalign.text.vocabulary import Vocabularies

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner

T = TypeVar("T")

_CPU_BATCH, _GPU_BATCH = 192, 1024  # pairs


class Decoder:
    """Decodes one text. A pair gets the same links whichever pairs it is batched with.

    The counts give the probabilities, with any networks and any encoder as evidence. Without counts the networks
    give them, and without either the encoder does. A corrector makes the scores of those, or else `decode.rule` does.
    Then an encoder's own scores are mixed in.

    If the text `is_swapped`, `encoded` and the probabilities have the sides in the model's order, and `bitext` has not.
    """

    def __init__(self, aligner: "Aligner", bitext: Bitext) -> None:
        config = aligner.config
        self.bitext, self.config, self.has_reverse = bitext, config, config.directions == "both"
        self.counts, self.networks = aligner.counts, aligner.networks
        self.threads = config.threads or available_cores()
        text = with_copies(bitext) if config.data.raw else bitext  # favours links between identical names and numbers
        text = without_required_links(text)  # choose_links.py adds those afterwards
        self.is_swapped = aligner.is_trained and is_swapped(bitext, aligner.vocabularies)
        if self.is_swapped:
            text = swapped(text)
        elif aligner.is_trained:
            require_same_languages(text, aligner.vocabularies)

        has_graph = isinstance(aligner.corrector, Corrector)
        self.rule = "mean" if has_graph else config.decode.rule
        self.similarities, self.encoder_share = None, 0.0
        if aligner.encoder and aligner.encoder.is_used:
            self.similarities = aligner.encoder.similarities(text, config.threads)
            self.encoder_share = aligner.encoder.settings.effective_share if aligner.is_trained else 1.0
            text = text.with_hints(self.similarities)

        self.encoded = aligner.encode(text)
        self.hinted = replace(self.encoded, hints=tuple(hint for hint in text.hints if hint is not self.similarities))
        # A corrector reads the words' spelling and frequency even where nothing was counted.
        self.source = self.counts or (_no_counts(aligner.vocabularies) if aligner.corrector else None)
        self.counted_text = self.source.read(self.encoded) if self.source else None
        self.network_links = None
        if self.networks:
            from pyro_embedalign.decoding.networks import network_links
            from pyro_embedalign.system.devices import available_threads

            self.network_links = network_links(self.networks, self.encoded, config.decode.shortlist, bool(self.counts))
            self.threads = available_threads(config.threads) if self.network_links.is_thread_safe else 1
        self.correct, self.has_learned_links = None, bool(aligner.corrector and aligner.corrector.pairs)
        if aligner.corrector and self.source and self.counted_text:
            self.correct = aligner.corrector.scorer(self.counted_text, self.source)
        self.has_grid_corrector = bool(aligner.corrector) and not has_graph

    @property
    def calibration(self) -> float:
        """The slope that calibrates the scores. A corrector has its own, and an encoder's scores need none."""
        if self.correct:
            return 1.0
        return self.encoder_share + (1 - self.encoder_share) * self.config.decode.calibration

    def map(self, function: Callable[[np.ndarray, LinkProbabilities], T], pairs: np.ndarray) -> list[T]:
        """Calls `function` with each batch of `pairs` and its probabilities, a batch on each core."""
        if self.similarities:
            self.similarities.prepare(pairs)
        runs_torch = bool(self.network_links and self.network_links.runs_torch)
        is_on_gpu = bool(self.networks and self.networks.device.type == "cuda")
        size, cells = _GPU_BATCH if is_on_gpu else _CPU_BATCH, MAX_CELLS if runs_torch else CACHED_CELLS
        batches = pair_batches(self.encoded, pairs, size, max_cells=cells)
        with _one_torch_thread(runs_torch or self.has_grid_corrector), ThreadPoolExecutor(self.threads) as pool:
            each = pool.map if self.threads > 1 and len(batches) > 1 else map
            return list(each(lambda batch: function(batch, self.probabilities(batch)), batches))

    def probabilities(self, pairs: np.ndarray) -> LinkProbabilities:
        """The probabilities of a batch's links, before any corrector."""
        counted = self._look_up(pairs)
        if self.counts and counted:
            found = self._from_counts(pairs, counted)
        elif self.network_links:
            found = self._from_networks(pairs)
        else:
            assert self.similarities
            found = self.similarities.probabilities(pairs)
        found = replace(found, counted=counted)
        if self.similarities and not found.encoder:
            found = replace(found, encoder=self.similarities.features(pairs))
        if self.has_grid_corrector:  # which learned from the mixed scores
            found = replace(found, scores=found.mixed_with_encoder(found.scores, self.encoder_share))
        return found

    def corrected_scores(self, pairs: np.ndarray, probabilities: LinkProbabilities) -> np.ndarray:
        """[batch, m, n], before calibration."""
        if self.correct and self.has_learned_links:  # which an encoder's own scores would only blur
            return self.correct(pairs, probabilities)
        scores = probabilities.scores
        if self.correct:
            scores = self._raised_to_floors(self.correct(pairs, probabilities), pairs, probabilities)
        return probabilities.mixed_with_encoder(scores, self.encoder_share)

    def _raised_to_floors(self, scores: np.ndarray, pairs: np.ndarray, probabilities: LinkProbabilities) -> np.ndarray:
        """The corrector's `scores` [batch, m, n]. It knows less than a glossary or a good encoder."""
        if self.hinted.hints:
            hints = self.hinted.hint_grids(pairs, *scores.shape[1:])[:, 1:, 1:]
            scores = np.maximum(scores, probabilities.scores * (hints / GLOSSARY_WEIGHT).clip(0, 1))
        if self.similarities and (share := self.similarities.evidence.settings.floor):
            uncorrected = RULES[self.config.decode.rule](*probabilities.grids)
            scores = np.maximum(scores, np.float32(share) * self.similarities.is_read[pairs, None, None] * uncorrected)
        return scores

    def _look_up(self, pairs: np.ndarray) -> Counted | None:
        if not (self.source and self.counted_text):
            return None
        own_links = self.source.memory.recall(self.encoded, pairs)  # what these pairs added to the counts in training
        return self.source.look_up(self.counted_text.pairs(pairs), own_links)

    def _from_counts(self, pairs: np.ndarray, counted: Counted) -> LinkProbabilities:
        assert self.counts
        evidence = self.network_links.evidence(pairs) if self.network_links else []
        forward, reverse = self.counts.posteriors(counted, evidence)
        return LinkProbabilities.of(forward, reverse if self.has_reverse else None, self.rule)

    def _from_networks(self, pairs: np.ndarray) -> LinkProbabilities:
        assert self.network_links
        marginals, viterbi = self.network_links.posteriors(pairs)
        reverse = marginals[1] if self.has_reverse else None
        return replace(LinkProbabilities.of(marginals[0], reverse, self.rule), viterbi=viterbi)


def _no_counts(vocabularies: Vocabularies) -> LinkCounts:
    return LinkCounts(DirichletCounts(), Units.of(vocabularies.l1), Units.of(vocabularies.l2))


def _one_torch_thread(is_needed: bool) -> AbstractContextManager[None]:
    """A batch on each core keeps the cores busier than all of them on each product."""
    if not is_needed:
        return nullcontext()
    from pyro_embedalign.system.devices import using_threads

    return using_threads(1)
