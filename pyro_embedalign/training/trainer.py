"""From a config and a bitext to a trained model."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from pyro_embedalign.aligner.neural import Aligner
from pyro_embedalign.aligner.weights import as_arrays
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import Stopped, require
from pyro_embedalign.ops.devices import available_threads, choose_device, using_threads
from pyro_embedalign.progress import progress_bar
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabularies
from pyro_embedalign.training import cluster
from pyro_embedalign.training.checkpoint import Checkpoint, check_checkpoint
from pyro_embedalign.training.loop import Epoch, Loop
from pyro_embedalign.training.partner import Job, Partner
from pyro_embedalign.training.restoring import restore
from pyro_embedalign.training.schedules import ensemble_size, trainable
from pyro_embedalign.training.signals import deferred_signals
from pyro_embedalign.training.warm_start import copy_weights

log = logging.getLogger(__name__)


class Trainer:
    """Builds `aligner` with the vocabularies of `bitext`: untrained, or with what `start` has learned.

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
        chosen = trainable(bitext, config.trainer.max_length)
        vocabularies = Vocabularies.from_bitext(bitext, chosen, config.max_vocabulary)
        if start:
            require(not start.vocabularies.others, "a model of several L2 languages cannot be trained further")
            vocabularies = start.vocabularies.joined(vocabularies, config.max_vocabulary)
        self.resume = bool(checkpoint and check_checkpoint(checkpoint, config.resume))
        if config.resume and not self.resume:
            log.warning("there is no checkpoint to resume, so training starts from the beginning")
        config = replace(config, ensemble=config.ensemble or ensemble_size(int(chosen.sum())), resume=False)
        self.checkpoint = Checkpoint(checkpoint, config, bitext.fingerprint(), cluster.size()) if checkpoint else None
        if self.checkpoint and self.resume:
            self.checkpoint.check()

        torch.manual_seed(config.seed)
        self.aligner = Aligner(config, vocabularies, choose_device(config.device))
        self.bitext, self.progress = self.aligner.encode(bitext), progress and cluster.rank() == 0
        if start:
            copy_weights(start.directions, self.aligner.directions)
        elif not self.resume:
            self._prepare(chosen.nonzero()[0])

    def train(self) -> Aligner:
        for _ in self.epochs(inspect=False):
            pass
        return self.aligner

    def epochs(self, inspect: bool = True) -> Iterator[Epoch]:
        """Trains, and yields the forward direction's figures after each epoch.

        With `inspect`, `aligner` can be used at each pause. Without, its reverse direction arrives at the end.
        """
        with ExitStack() as stack:
            signals = stack.enter_context(deferred_signals(self.checkpoint is not None))
            loop, partner = self._start(stack)
            bar = stack.enter_context(progress_bar("training", loop.plan.steps, "step", self.progress, int(loop.done)))
            saved = time.monotonic()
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
                # What the caller has saved of an epoch must have a checkpoint to go with it.
                due = time.monotonic() - saved >= self.aligner.config.trainer.checkpoint_seconds
                if stop or due or (inspect and epoch):
                    self._save(loop, partner)
                    saved = time.monotonic()
                if stop:
                    message = f"stopped at step {loop.done} of {loop.plan.steps}; resuming continues from there"
                    raise Stopped(message, signals[0] if signals else signal.SIGTERM)
                if partner:
                    partner.go_on()

    def remove_checkpoint(self) -> None:
        """Once the run's results are safe."""
        if self.checkpoint and cluster.rank() == 0:
            self.checkpoint.remove()

    def _prepare(self, indices: np.ndarray) -> None:
        aligner = self.aligner
        with using_threads(available_threads(aligner.config.threads)):
            for members, text in ((aligner.forwards, self.bitext), (aligner.reverses, self.bitext.flipped())):
                for member in members:
                    with member.own_params():
                        member.encoder.prepare(text, indices, member.l2.given_z.vectors)

    def _start(self, stack: ExitStack) -> tuple[Loop, Partner | None]:
        aligner, config, partner = self.aligner, self.aligner.config, None
        cores = available_threads(config.threads)
        threads = max(1, cores // 2) if aligner.reverses else cores
        stack.enter_context(using_threads(threads))
        resumed = self.checkpoint if self.resume else None
        if aligner.reverses:
            job = Job(config, aligner.vocabularies, self.bitext, aligner.device, threads, resumed)
            take_turns = cores == 1 and aligner.device.type == "cpu" and cluster.size() == 1
            partner = stack.enter_context(closing(Partner(job, aligner.reverses, take_turns)))
        stack.enter_context(cluster.joined(aligner.device, "forward", alone=partner is None))
        loop = Loop(aligner.forwards, self.bitext, config, partner.exchange if partner else None)
        if resumed:
            restore(resumed, "forward", loop.state())
            if partner and loop.done == loop.plan.steps:  # nothing is left to train
                partner.restore(resumed)
            aligner.weights_changed()
        same = cluster.all_equal([int(loop.done), loop.plan.steps, len(aligner.l1), len(aligner.l2)], loop.device)
        require(same, "every process of a job needs the same text, settings and checkpoint")
        return loop, partner

    def _save(self, loop: Loop, partner: Partner | None) -> None:
        if self.checkpoint and cluster.rank() == 0:
            states = {"forward": loop.state(), "reverse": partner.state() if partner else {}}
            tensors = {f"{side}.{name}": tensor for side, state in states.items() for name, tensor in state.items()}
            self.checkpoint.write(as_arrays(tensors))
