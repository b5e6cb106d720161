"""Training a model's directions in step: the reverse one in a second process, or in turns with the forward one."""

import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from pyro_embedalign.bags import warm_up_numba
from pyro_embedalign.config.schema import Config
from pyro_embedalign.networks import Networks, as_arrays, build_direction, weights
from pyro_embedalign.storage.checkpoint import Checkpoint
from pyro_embedalign.system.devices import available_threads, choose_device, using_threads
from pyro_embedalign.system.processes import release_freed
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabularies
from pyro_embedalign.training import cluster
from pyro_embedalign.training.loop import Epoch, Loop
from pyro_embedalign.training.worker import Worker


class Job(NamedTuple):
    """What a direction trains on. `bitext` is never flipped, so that both directions make the same batches."""

    config: Config
    bitext: Bitext
    resumed: Checkpoint | None

    def loop(self, members: list, flip: bool) -> Loop:
        loop = Loop(members, self.bitext, self.config, flip)
        if self.resumed:
            loop.restore(self.resumed)
        return loop


class Directions(ExitStack):
    """Make it before the counts train, so that a second process imports torch meanwhile. Then call `start`."""

    def __init__(self, networks: Networks, vocabularies: Vocabularies, config: Config) -> None:
        super().__init__()
        self.networks, self.vocabularies, self.threads = networks, vocabularies, available_threads(config.threads)
        # Under torchrun each rank is given one thread, whatever the cores.
        has_one_core = self.threads == 1 and networks.device.type == "cpu" and cluster.size() == 1
        self.reverse: Loop | None = None  # if it trains in this process
        self.worker: Worker | None = None
        if networks.reverses and config.trainer.processes == 2 and not has_one_core:
            self.threads = max(1, self.threads // 2)
            self.worker = Worker(ReverseDirection)
            self.callback(self.worker.close)
            self._background = self.enter_context(ThreadPoolExecutor(1))  # waits for the worker while we train
            self.callback(self.worker.process.kill)  # first, so that the thread is not left waiting

    def start(self, job: Job) -> None:
        self.enter_context(using_threads(self.threads))
        self.enter_context(torch.inference_mode(False))  # the caller's would make an optimiser that can never change
        if self.worker:
            self._started: Future = self._background.submit(self._start_worker, self.worker, job)
        elif self.networks.reverses:
            self.reverse = job.loop(self.networks.reverses, flip=True)
        self.forward = job.loop(self.networks.forwards, flip=False)

    def advance(self) -> Epoch | None:
        """As `Loop.advance`, for both directions. The figures are the forward one's."""
        in_worker = self._background.submit(self._call, "advance") if self.worker else None
        epoch = self.forward.advance()
        if in_worker:
            in_worker.result()
        if self.reverse:
            self.reverse.advance()
        return epoch

    def collect_weights(self) -> None:
        """Brings `networks` up to date."""
        if self.worker:
            for name, tensor in weights(nn.ModuleList(self.networks.reverses)).items():
                tensor.copy_(torch.from_numpy(self._call("array", f"weights.{name}")))
        self.networks.weights_changed()

    def state(self) -> dict[str, np.ndarray]:
        """For a checkpoint."""
        states = {"forward": as_arrays(self.forward.state())}
        if self.worker:
            states["reverse"] = {name: self._call("array", name) for name in self._call("names")}
        elif self.reverse:
            states["reverse"] = as_arrays(self.reverse.state())
        return {f"{side}.{name}": array for side, state in states.items() for name, array in state.items()}

    def _start_worker(self, worker: Worker, job: Job) -> None:
        """Weights go one at a time, here and on their way back, so that they are never in memory twice."""
        worker.call("build", job.config, self.vocabularies.flipped(), str(self.networks.device), self.threads)
        for name, tensor in weights(nn.ModuleList(self.networks.reverses)).items():
            worker.call("set_weight", name, as_arrays({name: tensor})[name])
        worker.call("start", job)

    def _call(self, method: str, *args: object) -> np.ndarray:
        assert self.worker
        self._started.result()
        return self.worker.call(method, *args)


class ReverseDirection:
    """What the second process holds: its own copy of the reverse direction, and the loop that trains it."""

    def __init__(self) -> None:
        # numba would import scipy.linalg, if there is one, which takes 30 MB and is not used.
        sys.modules.setdefault("scipy.linalg", None)  # type: ignore[arg-type]
        warm_up_numba()
        if sys.modules["scipy.linalg"] is None:
            del sys.modules["scipy.linalg"]
        self.until_exit = ExitStack()

    def build(self, config: Config, vocabularies: Vocabularies, device: str, threads: int) -> None:
        torch.set_num_threads(threads)
        members = [build_direction(config, vocabularies, blank=True) for _ in range(config.members)]
        self.members = nn.ModuleList(members).to(choose_device(device))

    def set_weight(self, name: str, array: np.ndarray) -> None:
        weights(self.members)[name].copy_(torch.from_numpy(array))

    def start(self, job: Job) -> None:
        self.until_exit.enter_context(cluster.joined("reverse"))
        self.loop = job.loop(list(self.members), flip=True)
        release_freed()

    def advance(self) -> None:
        self.loop.advance()

    def names(self) -> list[str]:
        return list(self.loop.state())

    def array(self, name: str) -> np.ndarray:
        return as_arrays({name: self.loop.state()[name]})[name]
