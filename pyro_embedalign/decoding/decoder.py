"""From the parts of an aligner to the link probabilities of a text. It imports torch only for a part that needs it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from pyro_embedalign.hints.copies import with_copies
from pyro_embedalign.hints.partial_links import without_required_links
from pyro_embedalign.links.probabilities import LinkProbabilities
from pyro_embedalign.system.compiling import available_cores
from pyro_embedalign.text.batches import CACHED_CELLS, MAX_CELLS, pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sides import is_swapped, require_same_languages, swapped

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner

T = TypeVar("T")

_CPU_BATCH, _GPU_BATCH = 192, 1024  # pairs


class Decoder:
    """Decodes one text. A pair gets the same links whichever pairs it is batched with.

    The counts give the probabilities, with any networks and any encoder as evidence. Without counts the networks
    give them, and without either the encoder does. Then an encoder's own scores are mixed in.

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

        self.similarities, self.encoder_share = None, 0.0
        if aligner.encoder and aligner.encoder.is_used:
            self.similarities = aligner.encoder.similarities(text, config.threads)
            self.encoder_share = aligner.encoder.settings.effective_share if aligner.is_trained else 1.0
            text = text.with_hints(self.similarities)

        self.encoded = aligner.encode(text)
        self.counted_text = self.counts.read(self.encoded) if self.counts else None
        self.network_links = None
        if self.networks:
            from pyro_embedalign.decoding.networks import network_links
            from pyro_embedalign.system.devices import available_threads

            self.network_links = network_links(self.networks, self.encoded, config.decode.shortlist, bool(self.counts))
            self.threads = available_threads(config.threads) if self.network_links.is_thread_safe else 1
        self.correct = aligner.corrector.scorer(text, aligner.vocabularies) if aligner.corrector else None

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
        with _one_torch_thread(runs_torch or bool(self.correct)), ThreadPoolExecutor(self.threads) as pool:
            each = pool.map if self.threads > 1 and len(batches) > 1 else map
            return list(each(lambda batch: function(batch, self.probabilities(batch)), batches))

    def probabilities(self, pairs: np.ndarray) -> LinkProbabilities:
        """The probabilities of a batch's links, before any corrector."""
        from_model = self._from_counts(pairs) if self.counts else self._from_networks(pairs)
        if not self.similarities:
            assert from_model
            return from_model
        from_encoder = self.similarities.probabilities(pairs)
        return from_model.mixed_with(from_encoder, self.encoder_share) if from_model else from_encoder

    def corrected_scores(self, pairs: np.ndarray, probabilities: LinkProbabilities) -> np.ndarray:
        """[batch, m, n], before calibration."""
        return self.correct(pairs, probabilities.corrector_inputs()) if self.correct else probabilities.scores

    def _from_counts(self, pairs: np.ndarray) -> LinkProbabilities:
        assert self.counts and self.counted_text
        evidence = self.network_links.evidence(pairs) if self.network_links else []
        own_links = self.counts.memory.recall(self.encoded, pairs)  # what these pairs added to the counts in training
        forward, reverse = self.counts.posteriors(self.counted_text.pairs(pairs), own_links, evidence)
        return LinkProbabilities.of(forward, reverse if self.has_reverse else None, self.config.decode.rule)

    def _from_networks(self, pairs: np.ndarray) -> LinkProbabilities | None:
        if not self.network_links:
            return None
        marginals, viterbi = self.network_links.posteriors(pairs)
        reverse = marginals[1] if self.has_reverse else None
        return replace(LinkProbabilities.of(marginals[0], reverse, self.config.decode.rule), viterbi=viterbi)


def _one_torch_thread(is_needed: bool) -> AbstractContextManager[None]:
    """A batch on each core keeps the cores busier than all of them on each product."""
    if not is_needed:
        return nullcontext()
    from pyro_embedalign.system.devices import using_threads

    return using_threads(1)
