"""Training with `counts_only`. It imports torch only under torchrun, to reach the other processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pyro_embedalign.aligner.counted import CountAligner
from pyro_embedalign.config.schema import Config
from pyro_embedalign.system.compiling import available_cores
from pyro_embedalign.system.signals import deferred_signals
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training import ranks
from pyro_embedalign.training.base import BaseTrainer

if TYPE_CHECKING:
    from pyro_embedalign.aligner.neural import Aligner


class CountTrainer(BaseTrainer):
    def __init__(
        self,
        config: Config,
        bitext: Bitext,
        progress: bool = True,
        checkpoint: Path | None = None,
        start: "Aligner | CountAligner | None" = None,
    ) -> None:
        super().__init__(config, bitext, progress, checkpoint, start)
        self.bitext = self.vocabularies.encode(self.lesson.text)

    def train(self) -> CountAligner:
        with deferred_signals(self.checkpoint is not None) as signals, _sum_over_ranks() as total:
            sweeps = self._count(self.bitext, self.config.threads or available_cores(), signals, total)
            self._write({})  # so that a run that is stopped from here on need not train again
        self.sweeps = None  # each pair's own links are much of a run's memory
        aligner = CountAligner(self.config, self.vocabularies, sweeps.counts)
        self._correct(aligner)
        return aligner


@contextmanager
def _sum_over_ranks() -> Iterator[Callable[[np.ndarray], np.ndarray]]:
    if ranks.size() == 1:
        yield np.asarray
        return
    import torch

    from pyro_embedalign.training import cluster

    with cluster.joined(torch.device("cpu"), "forward"):
        yield partial(cluster.total_of_array, device=torch.device("cpu"))
