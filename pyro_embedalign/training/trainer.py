"""From a config and a bitext to a trained `Aligner`. It imports torch only for the parts that need it."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pyro_embedalign.aligner import Aligner, load
from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config, require_same_training
from pyro_embedalign.counts.model import DirichletCounts, LinkCounts
from pyro_embedalign.counts.sweeps import Ranks, Sweeps
from pyro_embedalign.counts.units import Units
from pyro_embedalign.errors import require
from pyro_embedalign.hints.counted_links import CountedLinks
from pyro_embedalign.system.compiling import available_cores
from pyro_embedalign.system.processes import release_freed
from pyro_embedalign.system.progress import progress_bar
from pyro_embedalign.system.signals import deferred_signals
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sides import is_swapped
from pyro_embedalign.text.vocabulary import Vocabularies
from pyro_embedalign.training import cluster
from pyro_embedalign.training.checkpointer import Checkpointer
from pyro_embedalign.training.correcting import HeldOutPairs, first_corrector, train_corrector
from pyro_embedalign.training.schedules import trainable

if TYPE_CHECKING:
    from pyro_embedalign.training.directions import Directions
    from pyro_embedalign.training.loop import Epoch

log = logging.getLogger(__name__)

_TOO_LITTLE_TEXT = 2_000  # tokens


class Trainer:
    """Builds `aligner`, untrained or with what `start` has learned, and trains its parts in this order:

    1. A pretrained encoder reads a sample of the text. Its fit, which is how well it knows the languages, is measured.
    2. The link counts train, with the encoder as evidence.
    3. The networks train by SVI, with the counted links as hints.
    4. The corrector learns from the encoder's sample, and from known links that were held out from the rest.

    With a `checkpoint`, the run is saved there as it goes, and `config.resume` continues it.
    """

    def __init__(
        self,
        config: Config,
        bitext: Bitext,
        progress: bool = True,
        checkpoint: Path | None = None,
        start: Aligner | None = None,
    ) -> None:
        require(not config.baseline, "a baseline is trained by python -m pyro_embedalign.run")
        self.config, self.start = replace(config, resume=False), start
        self.progress = progress and cluster.rank() == 0
        self.count_settings = component("counts", config.counts, DirichletCounts) if config.counts else None
        is_trainable = trainable(bitext, config.trainer)
        self.aligner = Aligner(self.config, self._vocabularies(bitext, is_trainable))
        self.aligner.corrector = first_corrector(config)
        self.checkpointer = Checkpointer(checkpoint, config.resume, self.config, bitext)

        tokens = (bitext.l1.lengths + bitext.l2.lengths)[is_trainable].sum()
        self._has_too_little_text = not start and tokens < _TOO_LITTLE_TEXT
        self.held_out = HeldOutPairs(self.config, bitext, self._has_too_little_text and not config.similarity)
        self.bitext = self.aligner.encode(self.held_out.text)
        self.is_training_pair = trainable(self.bitext, config.trainer)  # [pairs], as the networks will find it
        self._sweeps: dict[str, Sweeps] = {}  # under the name of each one's part of a checkpoint

        # A run that stopped while it was counting has no weights yet.
        resumed = self.checkpointer.resumed
        self._resumed_networks = resumed if resumed and resumed.has("forward") else None
        if not config.counts_only:
            self._build_networks()

    def train(self) -> Aligner:
        for _ in self.epochs(every_epoch=False):
            pass
        if cluster.rank() == 0:
            train_corrector(self.aligner, self.held_out, self.start)
        return self.aligner

    def epochs(self, every_epoch: bool = True) -> Iterator["Epoch"]:
        """Steps 1 to 3. Yields the forward direction's figures after each epoch, or after the last alone.

        `aligner` can be used at each yield.
        """
        self.read_with_encoder()  # before signals are deferred, since it never checks for one
        self._warn_if_guessing()
        with ExitStack() as stack:
            signals = stack.enter_context(deferred_signals(self.checkpointer.file is not None))
            directions, own_gpu = None, False
            if networks := self.aligner.networks:
                from pyro_embedalign.training.directions import Directions

                directions = stack.enter_context(Directions(networks, self.aligner.vocabularies, self.config))
                own_gpu = networks.device.type == "cuda" and not directions.worker
            stack.enter_context(cluster.joined("forward", own_gpu))
            bitext = self._train_counts(signals) if self.count_settings else self.bitext
            if directions:
                yield from self._train_networks(directions, bitext, signals, every_epoch)
            else:
                self.checkpointer.write(self._counts_state)  # a run that is stopped later need not train again
        self._sweeps.clear()  # they hold every pair's links, which are much of a run's memory

    def load_result(self, folder: Path) -> Aligner:
        """In place of `train`, for a run that was stopped after it had saved its model in `folder`."""
        saved = load(folder, self.config.device)
        is_ours = saved.vocabularies == self.aligner.vocabularies
        require(is_ours, f"{folder} holds the model of another run, and will not be overwritten")
        # Training records the encoder's revision and fit, so those come from the saved model.
        config = replace(self.config, revision=saved.config.revision, similarity=saved.config.similarity)
        require_same_training(folder, saved.config, config)
        saved.config = config
        return saved

    def remove_checkpoint(self) -> None:
        """Call it once the run's results are safe."""
        self.checkpointer.remove()

    def _vocabularies(self, bitext: Bitext, is_trainable: np.ndarray) -> Vocabularies:
        size, bare_words = self.config.max_vocabulary, self.config.bare_words
        if not self.start:
            return Vocabularies.from_bitext(bitext, is_trainable, size, self.config.normalizations(), bare_words)
        earlier = self.start.vocabularies
        require(not earlier.others, "a model of several L2 languages cannot be trained further")
        require(
            not is_swapped(bitext, earlier),
            "the text's sides are the other way round from those of the model to start from; swap them",
        )
        return earlier.joined(
            Vocabularies.from_bitext(bitext, is_trainable, size, earlier.normalizations, bare_words), size
        )

    def _build_networks(self) -> None:
        """Builds the networks, and the pretrained encoder if the config names one."""
        from pyro_embedalign.networks import Networks
        from pyro_embedalign.pretrained.evidence import EncoderEvidence
        from pyro_embedalign.system.devices import choose_device, seeded
        from pyro_embedalign.training.warm_start import copy_weights

        config, aligner, device = self.config, self.aligner, choose_device(self.config.device)
        with seeded(config.seed, device, config.threads):
            aligner.networks = Networks.build(config, aligner.vocabularies, device)
            aligner.encoder = EncoderEvidence(config, str(device)) if config.similarity else None
            self.bitext = self.bitext.with_hints(*aligner.forward.encoder.hints())
            if self.start:
                copy_weights(self.start.require_networks().directions, aligner.networks.directions)
            elif not self._resumed_networks:
                aligner.networks.start_from_text(self.bitext, np.flatnonzero(self.is_training_pair))

    def read_with_encoder(self) -> None:
        """Records the encoder's revision and its fit, and encodes the text."""
        aligner, evidence = self.aligner, self.aligner.encoder
        if not (frozen := aligner.frozen_encoder):
            return
        if self.start and (earlier := self.start.frozen_encoder):
            is_same = earlier.key[:2] == frozen.key[:2]  # or else the settings ask for another name or other layers
            frozen.expect(self.start.config.revision if is_same else None)
        if (resumed := self.checkpointer.resumed) and resumed.stored_revision:
            frozen.expect(resumed.stored_revision)
        aligner.config = replace(aligner.config, revision=frozen.loaded().revision)
        self.checkpointer.record_encoder(aligner.config.revision)
        if not evidence:
            return
        from pyro_embedalign.system.devices import available_threads, using_threads

        indices = np.flatnonzero(self.is_training_pair & self.bitext.complete)
        with using_threads(available_threads(self.config.threads)):
            if evidence.settings.fit is None:
                fit = evidence.measure_fit(self.bitext, indices)
                aligner.config = replace(aligner.config, similarity=aligner.config.similarity | {"fit": fit})
                verdict = "" if evidence.is_used else ": it does not know these languages, and is left out"
                if fit is None:
                    log.info("there are too few sentences to judge the encoder by, so it is trusted")
                else:
                    log.info("the encoder's fit to this text is %.2f of 1%s", fit, verdict)
            if evidence.is_used and self.count_settings:
                sampled = evidence.choose_sample(self.bitext, indices)
                aligner.config = replace(aligner.config, similarity=aligner.config.similarity | {"sampled": sampled})
                evidence.encode_ahead(self.bitext, indices, self.progress)

    def _warn_if_guessing(self) -> None:
        evidence = self.aligner.encoder
        has_help = evidence.is_used if evidence else self.aligner.frozen_encoder
        if self._has_too_little_text and not has_help and cluster.rank() == 0:
            log.warning(
                "%d pair(s) are too little text to learn from, so the links are largely guesses; "
                "add more text, or use --encoder, or --model with a model of a larger text",
                self.is_training_pair.sum(),
            )

    def _train_counts(self, signals: list[int]) -> Bitext:
        """Counts the links to each language, and returns the text with those links as hints."""
        aligner, text = self.aligner, self.bitext
        if aligner.encoder and aligner.encoder.is_used:
            text = text.with_hints(aligner.encoder.similarities(text))
        to_l2 = self._new_sweeps("counts", text, aligner.vocabularies)
        to_others = {
            language: self._new_sweeps(f"counts-{language}", text.into(language), aligner.vocabularies.into(language))
            for language in text.others
        }
        for sweeps in self._sweeps.values():
            self._run_sweeps(sweeps, signals)
        aligner.counts = to_l2.counts
        aligner.other_counts = {language: sweeps.counts for language, sweeps in to_others.items()}

        smoothing = to_l2.counts.settings.smoothing
        other_hints = {language: (CountedLinks(sweeps.own, smoothing),) for language, sweeps in to_others.items()}
        return replace(self.bitext.with_hints(CountedLinks(to_l2.own, smoothing)), other_hints=other_hints)

    def _new_sweeps(self, name: str, bitext: Bitext, vocabularies: Vocabularies) -> Sweeps:
        assert self.count_settings
        counts = LinkCounts(self.count_settings, Units.of(vocabularies.l1), Units.of(vocabularies.l2))
        indices = np.flatnonzero(self.is_training_pair & bitext.complete)
        require(len(indices) > 0, "one of the languages has no pair to train on; raise trainer.max_length")
        sweeps = self._sweeps[name] = Sweeps(counts, bitext, indices, self.config.seed)
        if self.start and self.start.counts:
            sweeps.start_from(self.start.counts)
        if resumed := self.checkpointer.resumed:
            fits = sweeps.restore(dict(resumed.read(name)))
            require(fits, f"{resumed.path} does not fit this run's counts; if that run had --init, repeat it")
        return sweeps

    def _run_sweeps(self, sweeps: Sweeps, signals: list[int]) -> None:
        cluster.require_same_job([sweeps.done, sweeps.rounds, sweeps.tokens, self.config.seed])
        ranks = Ranks(cluster.rank(), cluster.size(), cluster.total_of_array)
        with progress_bar("counting", sweeps.rounds, "round", self.progress, sweeps.done) as bar:
            for _ in sweeps.run(self.config.threads or available_cores(), ranks):
                bar.update()
                place = f"round {sweeps.done} of {sweeps.rounds} of counting"
                self.checkpointer.write_or_stop(place, self._counts_state, signals)
        release_freed()

    def _counts_state(self) -> dict[str, np.ndarray]:
        return {
            f"{part}.{name}": array for part, sweeps in self._sweeps.items() for name, array in sweeps.state().items()
        }

    def _train_networks(
        self, directions: "Directions", bitext: Bitext, signals: list[int], every_epoch: bool
    ) -> Iterator["Epoch"]:
        self._start_directions(directions, bitext)
        loop = directions.forward
        cluster.require_same_job([int(loop.done), loop.plan.steps, len(self.aligner.l1), len(self.aligner.l2)])
        release_freed()
        if loop.is_finished:  # before the run was stopped
            directions.collect_weights()
        with progress_bar("training", loop.plan.steps, "step", self.progress, int(loop.done)) as bar:
            while not loop.is_finished:
                epoch = directions.advance()
                bar.update(int(loop.done) - bar.n)
                is_yielded = bool(epoch) and (every_epoch or loop.is_finished)
                if epoch and is_yielded:
                    directions.collect_weights()
                    yield epoch
                # What the caller saves of an epoch needs a checkpoint to go with it.
                place = f"step {loop.done} of {loop.plan.steps}"
                self.checkpointer.write_or_stop(
                    place, lambda: directions.state() | self._counts_state(), signals, is_yielded
                )

    def _start_directions(self, directions: "Directions", bitext: Bitext) -> None:
        from pyro_embedalign.system.devices import seeded
        from pyro_embedalign.training.directions import Job

        config, counts, networks = self.aligner.config, self.aligner.counts, directions.networks
        is_new, encoder = not (self.start or self._resumed_networks), self.aligner.encoder
        if counts:
            with seeded(config.seed + 1, networks.device, config.threads):
                networks.read_counts(counts, is_new)
        if is_new and encoder and encoder.is_used and encoder.settings.vectors:
            networks.start_from_vectors(*encoder.word_vectors(self.aligner.vocabularies, config.dim))
        directions.start(Job(config, bitext, self._resumed_networks))
