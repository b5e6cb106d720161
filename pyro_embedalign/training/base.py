"""What every run does before any neural model trains: it chooses its pairs and words, and counts their links."""

import logging
import signal
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from pyro_embedalign.aligner.counted import CountAligner
from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config
from pyro_embedalign.counts.model import DirichletCounts, LinkCounts
from pyro_embedalign.counts.sweeps import Ranks, Sweeps
from pyro_embedalign.counts.units import Units
from pyro_embedalign.errors import Stopped, require
from pyro_embedalign.storage.checkpoint import Checkpoint, check_checkpoint
from pyro_embedalign.storage.model_folder import can_create
from pyro_embedalign.system.processes import release_freed
from pyro_embedalign.system.progress import progress_bar
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabularies
from pyro_embedalign.training import ranks
from pyro_embedalign.training.known import Lesson
from pyro_embedalign.training.schedules import ensemble_size, trainable

if TYPE_CHECKING:
    from pyro_embedalign.aligner.neural import Aligner

log = logging.getLogger(__name__)

_GUESSING = 2_000  # tokens
OTHER_JOB = "every process of a job needs the same text, settings and checkpoint"


class BaseTrainer:
    """With a `checkpoint`, the run is saved there as it goes, and `config.resume` continues it."""

    def __init__(
        self,
        config: Config,
        bitext: Bitext,
        progress: bool,
        checkpoint: Path | None,
        start: "Aligner | CountAligner | None",
    ) -> None:
        require(not config.baseline, "a baseline is trained by python -m pyro_embedalign.run")
        self.count_settings = component("counts", config.counts, DirichletCounts) if config.counts else None
        self.chosen = trainable(bitext, config.trainer.max_length)
        normalizations = start.vocabularies.normalizations if start else config.data.normalizations()
        self.vocabularies = Vocabularies.from_bitext(bitext, self.chosen, config.max_vocabulary, normalizations)
        if start:
            require(not start.vocabularies.others, "a model of several L2 languages cannot be trained further")
            self.vocabularies = start.vocabularies.joined(self.vocabularies, config.max_vocabulary)
        self.resume = bool(checkpoint and check_checkpoint(checkpoint, config.resume))
        if config.resume and not self.resume:
            log.warning("there is no checkpoint to resume, so training starts from the beginning")
        self.config = replace(config, ensemble=config.ensemble or ensemble_size(int(self.chosen.sum())), resume=False)
        self.checkpoint = (
            Checkpoint(checkpoint, self.config, bitext.fingerprint(), ranks.size()) if checkpoint else None
        )
        if self.checkpoint and self.resume:
            self.checkpoint.check()
        self.progress, self.earlier_counts = progress and ranks.rank() == 0, start.counts if start else None
        self.sweeps: Sweeps | None = None
        self.earlier = (start._corrector, _kind_of_beliefs(start)) if start and start._corrector else None
        self.is_unaided = not start
        self.tokens = int((bitext.l1.lengths + bitext.l2.lengths)[self.chosen].sum())
        self.lesson = Lesson(self.config, bitext, self.is_unaided and self.tokens < _GUESSING and not config.similarity)
        self.saved, self.write_failed = time.monotonic(), False
        if checkpoint and ranks.rank() == 0 and not can_create(checkpoint):  # said now, while stopping loses nothing
            self._warn_unwritten(f"cannot write in {checkpoint.parent}")

    def remove_checkpoint(self) -> None:
        """Once the run's results are safe."""
        if self.checkpoint and ranks.rank() == 0:
            self.checkpoint.remove()

    def warn_if_guessing(self) -> None:
        if self.is_unaided and self.tokens < _GUESSING and ranks.rank() == 0:
            log.warning(
                "%d pair(s) are too little text to learn from, so the links are largely guesses; "
                "add more text, or use --encoder, or --model with a model of a larger text",
                self.chosen.sum(),
            )

    def _correct(self, aligner: "Aligner | CountAligner") -> None:
        """Once it is trained. The corrector of a model that it started from stays, unless a new one is better."""
        if self.earlier and self.earlier[1] == _kind_of_beliefs(aligner):
            aligner._corrector = self.earlier[0]
        elif self.earlier:
            log.warning("the earlier model's corrector does not fit these settings, and is dropped")
        if self.lesson.gold and ranks.rank() == 0:
            from pyro_embedalign.system.devices import isolated  # it imports torch, as a corrector does

            with isolated():
                self.lesson.teach(aligner)

    def _count(
        self, bitext: Bitext, threads: int, signals: list[int], total: Callable[[np.ndarray], np.ndarray]
    ) -> Sweeps:
        """Trains the counts on the encoded `bitext`. `total` sums an array over the ranks."""
        sweeps = self.sweeps = self._new_sweeps(bitext)
        ours = np.array([sweeps.done, sweeps.rounds, sweeps.tokens, self.config.seed])
        differs = (total(ours.copy()) != ranks.size() * ours).sum(keepdims=True)
        require(not total(differs).any(), OTHER_JOB)
        with progress_bar("counting", sweeps.rounds, "round", self.progress, sweeps.done) as bar:
            for _ in sweeps.run(threads, Ranks(ranks.rank(), ranks.size(), total)):
                bar.update()
                stop = total(np.array([len(signals)])).any()
                if stop or self._is_due():
                    self._write({})
                if stop:
                    self._stop(f"round {sweeps.done} of {sweeps.rounds} of counting", signals)
        release_freed()
        return sweeps

    def _new_sweeps(self, bitext: Bitext) -> Sweeps:
        assert self.count_settings
        counts = LinkCounts(self.count_settings, Units.of(self.vocabularies.l1), Units.of(self.vocabularies.l2))
        sweeps = Sweeps(counts, bitext, (self.chosen & bitext.complete).nonzero()[0], self.config.seed)
        if self.earlier_counts:
            sweeps.start_from(self.earlier_counts)
        if self.checkpoint and self.resume:
            fits = sweeps.restore(dict(self.checkpoint.read("counts")))
            require(fits, f"{self.checkpoint.path} does not fit this run's counts; if that run had --init, repeat it")
        return sweeps

    def _is_due(self) -> bool:
        return time.monotonic() - self.saved >= self.config.trainer.checkpoint_seconds

    def _write(self, state: dict[str, np.ndarray]) -> None:
        """A checkpoint of the counts and of `state`. If it cannot be written, training goes on."""
        if self.checkpoint and ranks.rank() == 0:
            counted = self.sweeps.state() if self.sweeps else {}
            try:
                self.checkpoint.write(state | {f"counts.{name}": array for name, array in counted.items()})
                self.write_failed = False
            except OSError as error:
                self._warn_unwritten(str(error))
        self.saved = time.monotonic()

    def _warn_unwritten(self, cause: str) -> None:
        if self.checkpoint and not self.write_failed:
            log.warning("the checkpoint %s cannot be written (%s), but training goes on", self.checkpoint.path, cause)
        self.write_failed = True

    def _stop(self, place: str, signals: list[int]) -> NoReturn:
        outlook = "the checkpoint could not be written" if self.write_failed else "resuming continues from there"
        raise Stopped(f"stopped at {place}; {outlook}", signals[0] if signals else signal.SIGTERM)


def _kind_of_beliefs(aligner: "Aligner | CountAligner") -> tuple[bool, str, bool]:
    """What a corrector's inputs depend on."""
    return aligner.config.counts_only, aligner.config.directions, bool(aligner._evidence and aligner._evidence.is_used)
