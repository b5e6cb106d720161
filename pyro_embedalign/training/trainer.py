"""From a config and a bitext to a trained model."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from pyro_embedalign.aligner.neural import Aligner
from pyro_embedalign.aligner.weights import as_arrays
from pyro_embedalign.config.schema import Config
from pyro_embedalign.counts.teacher import Teacher, likeliest_translations
from pyro_embedalign.errors import require
from pyro_embedalign.system.devices import available_threads, choose_device, seed, using_threads
from pyro_embedalign.system.processes import release_freed
from pyro_embedalign.system.progress import progress_bar
from pyro_embedalign.system.signals import deferred_signals
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training import cluster
from pyro_embedalign.training.base import OTHER_JOB, BaseTrainer
from pyro_embedalign.training.loop import Epoch, Loop
from pyro_embedalign.training.partner import Job, Partner
from pyro_embedalign.training.restoring import restore
from pyro_embedalign.training.sibling import Sibling
from pyro_embedalign.training.warm_start import copy_weights

log = logging.getLogger(__name__)


class Trainer(BaseTrainer):
    """Builds `aligner` with the vocabularies of `bitext`: untrained, or with what `start` has learned.

    Building seeds torch, so `api.py` does it `isolated`.
    """

    def __init__(
        self,
        config: Config,
        bitext: Bitext,
        progress: bool = True,
        checkpoint: Path | None = None,
        start: Aligner | None = None,
    ) -> None:
        super().__init__(config, bitext, progress, checkpoint, start)
        # A run that stopped while it was counting has no weights yet.
        self._resumed = self.checkpoint if self.checkpoint and self.resume and self.checkpoint.has("forward") else None
        device = choose_device(config.device)
        seed(config.seed, device)
        self.aligner = Aligner(self.config, self.vocabularies, device)
        self.bitext = self.aligner.encode(self.lesson.text)
        self._is_new = not (start or self._resumed)
        if start:
            copy_weights(start.directions, self.aligner.directions)
        elif self._is_new:
            self._prepare()
        self._read_encoder()

    def train(self) -> Aligner:
        with torch.inference_mode(False):  # the caller's would make an optimiser that can never change
            for _ in self.epochs(inspect=False):
                pass
        self._correct(self.aligner)
        return self.aligner

    def epochs(self, inspect: bool = True) -> Iterator[Epoch]:
        """Trains, and yields the forward direction's figures after each epoch.

        With `inspect`, `aligner` can be used at each pause. Without, its reverse direction arrives at the end.
        """
        with ExitStack() as stack:
            signals = stack.enter_context(deferred_signals(self.checkpoint is not None))
            loop, partner = self._start(stack, signals)
            bar = stack.enter_context(progress_bar("training", loop.plan.steps, "step", self.progress, int(loop.done)))
            for epoch in loop.run():
                bar.update(int(loop.done) - bar.n)
                if partner:
                    partner.wait()
                if epoch and (inspect or epoch.epoch == epoch.epochs):
                    if partner:
                        partner.copy_weights()
                    self.aligner.weights_changed()
                if epoch:
                    yield epoch
                stop = int(cluster.total(torch.tensor(len(signals), device=loop.device))) > 0
                # What the caller saves of an epoch needs a checkpoint to go with it, and so does the trained model.
                if stop or self._is_due() or (epoch and (inspect or epoch.epoch == epoch.epochs)):
                    self._save(loop, partner)
                if stop:
                    self._stop(f"step {loop.done} of {loop.plan.steps}", signals)
                if partner:
                    partner.go_on()
        self.sweeps = None  # each pair's own links are much of a run's memory

    def _prepare(self) -> None:
        aligner, indices = self.aligner, self.chosen.nonzero()[0]
        with using_threads(available_threads(aligner.config.threads)):
            for members, text in ((aligner.forwards, self.bitext), (aligner.reverses, self.bitext.flipped())):
                for member in members:
                    with member.own_params():
                        member.encoder.prepare(text, indices, member.l2.given_z.vectors)

    def _read_encoder(self) -> None:
        """Records its revision and its fit, and encodes the text. This comes before a signal is made to wait."""
        aligner, evidence = self.aligner, self.aligner._evidence
        if not (encoder := aligner._frozen_encoder):
            return
        aligner.config = replace(aligner.config, revision=encoder.loaded().revision)
        indices = (self.chosen & self.bitext.complete).nonzero()[0]
        with using_threads(available_threads(aligner.config.threads)):
            if evidence and evidence.settings.fit is None:
                fit = evidence.measure_fit(self.bitext, indices)
                aligner.config = replace(aligner.config, similarity=aligner.config.similarity | {"fit": fit})
                verdict = "" if evidence.is_used else ": it does not know these languages, and is left out"
                if fit is None:
                    log.info("there are too few sentences to judge the encoder by, so it is trusted")
                else:
                    log.info("the encoder's fit to this text is %.2f of 1%s", fit, verdict)
            if evidence and evidence.is_used and self.count_settings:
                evidence.keep(self.bitext, indices, self.progress)
        self.is_unaided &= bool(evidence and not evidence.is_used)

    def _start(self, stack: ExitStack, signals: list[int]) -> tuple[Loop, Partner | Sibling | None]:
        aligner, config, resumed = self.aligner, self.aligner.config, self._resumed
        in_turns = config.trainer.processes == 1 and config.trainer.agreement.start >= 1  # agreement needs both at once
        cores, alone = available_threads(config.threads), in_turns or not aligner.reverses
        threads = cores if alone else max(1, cores // 2)
        one_core = cores == 1 and aligner.device.type == "cpu" and cluster.size() == 1
        early = None if alone or one_core else stack.enter_context(closing(Partner()))
        stack.enter_context(cluster.joined(aligner.device, "forward", alone))
        bitext = self._taught(cores, signals) if self.count_settings else self.bitext
        stack.enter_context(using_threads(threads))
        partner: Partner | Sibling | None = None
        if not alone:
            partner = early or stack.enter_context(closing(Partner(take_turns=True)))
            partner.begin(Job(config, aligner.vocabularies, bitext, aligner.device, threads, resumed), aligner.reverses)
        elif aligner.reverses:
            partner = Sibling(aligner.reverses, bitext, config, resumed)
        loop = Loop(aligner.forwards, bitext, config, partner.exchange if partner else None)
        if resumed:
            restore(resumed, "forward", loop.state())
            if isinstance(partner, Partner) and loop.done == loop.plan.steps:  # nothing is left to train
                partner.restore(resumed)
            aligner.weights_changed()
        same = cluster.all_equal([int(loop.done), loop.plan.steps, len(aligner.l1), len(aligner.l2)], loop.device)
        require(same, OTHER_JOB)
        release_freed()
        return loop, partner

    def _taught(self, threads: int, signals: list[int]) -> Bitext:
        """Trains the counts, and returns the text with their links as a hint."""
        evidence = self.aligner._evidence
        text = self.bitext.with_hints(evidence.reading(self.bitext)) if evidence and evidence.is_used else self.bitext
        sweeps = self._count(text, threads, signals, partial(cluster.total_of_array, device=self.aligner.device))
        self.aligner.counts = sweeps.counts
        for member in self.aligner.forwards:
            member.encoder.read_counts(sweeps.counts)
            if self._is_new:
                member.encoder.start_from_counts(sweeps.counts, member.l1_given_z.vectors, member.l2.given_z.vectors)
        rivals = likeliest_translations(sweeps.counts) if self.config.trainer.thinning else None
        return self.bitext.with_hints(Teacher(sweeps.own, sweeps.counts.settings.doubt, rivals))

    def _save(self, loop: Loop, partner: Partner | Sibling | None) -> None:
        writes = self.checkpoint and cluster.rank() == 0
        states = {"forward": loop.state(), "reverse": partner.state() if partner else {}} if writes else {}
        self._write(as_arrays({f"{side}.{name}": t for side, state in states.items() for name, t in state.items()}))
