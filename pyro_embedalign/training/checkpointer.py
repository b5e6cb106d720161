"""When a run writes its checkpoint, and what it does if it cannot. `storage/checkpoint.py` has the file itself."""

import logging
import signal
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import Stopped
from pyro_embedalign.storage.checkpoint import Checkpoint, check_checkpoint
from pyro_embedalign.storage.model_folder import can_create
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training import cluster

log = logging.getLogger(__name__)

State = Callable[[], Mapping[str, np.ndarray]]


class Checkpointer:
    """With no `path` it writes nothing. `resumed` is the checkpoint that the run continues, if there is one."""

    def __init__(self, path: Path | None, resume: bool, config: Config, bitext: Bitext) -> None:
        self.file = Checkpoint(path, config, bitext.fingerprint(), cluster.size()) if path else None
        self.resumed = self.file if path and check_checkpoint(path, resume) else None
        if self.resumed:
            self.resumed.check()
        elif resume:
            log.warning("there is no checkpoint to resume, so training starts from the beginning")
        self._seconds, self._last_write = config.trainer.checkpoint_seconds, time.monotonic()
        self._has_failed = False
        if path and cluster.rank() == 0 and not can_create(path):  # said now, while stopping loses nothing
            self._warn(f"cannot write in {path.parent}")

    def record_encoder(self, revision: str | None) -> None:
        self.file = self.file and replace(self.file, revision=revision)

    def write_or_stop(self, place: str, state: State, signals: list[int], must_write: bool = False) -> None:
        """Writes the `state` if that is due. If any rank has had a signal, writes it and stops the run."""
        is_stopped = cluster.any_rank(bool(signals))
        if must_write or is_stopped or time.monotonic() - self._last_write >= self._seconds:
            self.write(state)
        if is_stopped:
            outlook = "the checkpoint could not be written" if self._has_failed else "resuming continues from there"
            raise Stopped(f"stopped at {place}; {outlook}", signals[0] if signals else signal.SIGTERM)

    def write(self, state: State) -> None:
        """If it cannot be written, training goes on."""
        if self.file and cluster.rank() == 0:
            arrays = state()
            try:
                self.file.write(arrays)
                self._has_failed = False
            except OSError as error:
                self._warn(str(error))
        self._last_write = time.monotonic()

    def remove(self) -> None:
        if self.file and cluster.rank() == 0:
            self.file.remove()

    def _warn(self, cause: str) -> None:
        if self.file and not self._has_failed:
            log.warning("the checkpoint %s cannot be written (%s), but training goes on", self.file.path, cause)
        self._has_failed = True
