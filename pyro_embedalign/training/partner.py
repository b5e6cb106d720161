"""The reverse direction, trained at the same time in a second process.

Threads would not do, since Pyro's handler stack is global. `multiprocessing` would import the caller's script
again, so the process is started as `python -c` and spoken to through its standard input and output.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import torch
from torch import Tensor, nn

from pyro_embedalign.aligner.build import build_direction
from pyro_embedalign.aligner.weights import weights
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import USE_LESS_MEMORY, InputError, TrainingDiverged, as_device_error
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.storage.checkpoint import Checkpoint
from pyro_embedalign.system import kernels
from pyro_embedalign.system.devices import choose_device
from pyro_embedalign.system.processes import release_freed
from pyro_embedalign.system.signals import STOP_SIGNALS
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Parcel
from pyro_embedalign.text.vocabulary import Vocabularies
from pyro_embedalign.training import cluster
from pyro_embedalign.training.loop import Loop
from pyro_embedalign.training.restoring import restore

# A terminal or a scheduler signals both processes. The first needs this one for its checkpoint, and then ends it.
# Standard output becomes standard error before any import, so that a stray print cannot reach the pipe.
_START = (
    "import os, signal; "
    f"[signal.signal(number, signal.SIG_IGN) for number in signal.Signals if number.name in {STOP_SIGNALS}]; "
    "pipe = os.dup(1); os.dup2(2, 1); "
    "from pyro_embedalign.system.processes import collect_seldom; collect_seldom(); "
    f"from {__name__} import main; main(pipe)"
)
_KILLED = -9  # by SIGKILL, which is how Linux ends a process when memory runs out


@dataclass(frozen=True)
class Job:
    """Everything as the forward direction sees it, so that both make the same batches."""

    config: Config
    vocabularies: Vocabularies
    bitext: Bitext
    device: torch.device
    threads: int
    resumed: Checkpoint | None


class Partner:
    """The first process's end. The second always speaks first, so the two never both wait to write.

    It starts at once, and imports torch while it waits for `begin`. With `take_turns`, only one of the two
    processes works at a time from then on.
    """

    def __init__(self, take_turns: bool = False) -> None:
        self.take_turns = take_turns
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path)},
        )
        self._briefing: threading.Thread | None = None
        self._briefing_error: Exception | None = None

    def begin(self, job: Job, members: Sequence[EmbedAlign]) -> None:
        """The second process trains copies of `members`."""
        self.weights = weights(nn.ModuleList(members))
        # The job waits in the pipe until the second process has imported torch. Training here need not.
        self._briefing = threading.Thread(target=self._brief, args=(Parcel(job),), daemon=True)
        self._briefing.start()
        self._await_turn()

    def exchange(self, marginals: Tensor) -> Tensor:
        theirs = self._receive()
        self._send(marginals.cpu().numpy())
        self._await_turn()
        return torch.from_numpy(theirs).to(marginals.device)

    def wait(self) -> None:
        """Until the other direction has paused too. `copy_weights` and `state` can then be called, until `go_on`."""
        self._receive()

    def copy_weights(self) -> None:
        self._send("weights")
        for tensor in self.weights.values():
            tensor.copy_(torch.from_numpy(self._receive()))
        self.wait()

    def state(self) -> dict[str, Tensor]:
        self._send("state")
        state = {name: torch.from_numpy(self._receive()) for name in self._receive()}
        self.wait()
        return state

    def go_on(self) -> None:
        self._send(None)
        self._await_turn()

    def restore(self, checkpoint: Checkpoint) -> None:
        """Takes the members' weights from a checkpoint, and not from the second process."""
        restore(checkpoint, "reverse.weights", self.weights)

    def close(self) -> None:
        self.process.kill()
        if self._briefing:
            self._briefing.join()
        with suppress(OSError):
            self.process.__exit__(None, None, None)

    def _brief(self, job: Parcel) -> None:
        assert self.process.stdin
        try:
            job.send(self.process.stdin)
            for tensor in self.weights.values():
                self._send(tensor.cpu().numpy())
        except (MemoryError, RuntimeError, OSError) as error:
            self._briefing_error = as_device_error(error) if isinstance(error, OSError) else error
            self.process.kill()  # or each process would wait for the other

    def _await_turn(self) -> None:
        if self.take_turns:
            self.process.stdout.peek(1)  # type: ignore[union-attr]

    def _send(self, message: Any) -> None:
        assert self.process.stdin
        # The next `_receive` says that the process has gone. Windows has no BrokenPipeError for that.
        with suppress(OSError):
            _write(self.process.stdin, message)

    def _receive(self) -> Any:
        assert self.process.stdout
        try:
            message = pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            if self._briefing_error:
                raise self._briefing_error from None
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
            status = self.process.returncode
            ended = f"the process that trains the reverse direction ended with status {status}"
            if status == _KILLED:
                ended += f"; if memory ran out, {USE_LESS_MEMORY}"
            raise ChildProcessError(ended) from None
        if isinstance(message, Exception):
            raise message
        return message


def main(pipe: int) -> None:
    """The second process."""
    inbox, outbox = sys.stdin.buffer, os.fdopen(pipe, "wb")
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    try:
        _set_up_numba()
        _train(Parcel.receive(inbox), lambda: pickle.load(inbox), lambda message: _write(outbox, message))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(1)  # the first process has gone
    except (InputError, TrainingDiverged, OSError) as error:
        with suppress(OSError):
            _write(outbox, error)
    except (MemoryError, RuntimeError) as error:
        if not (failure := as_device_error(error)):
            raise
        with suppress(OSError):
            _write(outbox, failure)
    os._exit(0)


def _train(job: Job, receive: Callable[[], Any], send: Callable[[Any], None]) -> None:
    def ask(message: Any) -> Any:
        send(message)
        return receive()

    def exchange(marginals: Tensor) -> Tensor:
        return torch.from_numpy(ask(marginals.cpu().numpy())).to(marginals.device)

    torch.set_num_threads(job.threads)
    device = choose_device(str(job.device))
    members = [
        build_direction(job.config, job.vocabularies.flipped(), blank=True).to(device)
        for _ in range(job.config.ensemble or 1)
    ]
    for tensor in weights(nn.ModuleList(members)).values():
        tensor.copy_(torch.from_numpy(receive()))
    with cluster.joined(device, "reverse"):
        loop = Loop(members, job.bitext, job.config, exchange, flip=True)
        if job.resumed:
            restore(job.resumed, "reverse", loop.state())
        release_freed()
        for _ in loop.run():
            while request := ask("paused"):
                tensors = loop.state() if request == "state" else weights(loop.members)
                if request == "state":
                    send(list(tensors))
                for tensor in tensors.values():
                    send(tensor.cpu().numpy())


def _set_up_numba() -> None:
    """While there is no job yet. It would import scipy.linalg, if there is one, which takes 30 MB and is not used."""
    sys.modules.setdefault("scipy.linalg", None)  # type: ignore[arg-type]
    kernels.warm_up()
    if sys.modules["scipy.linalg"] is None:
        del sys.modules["scipy.linalg"]


def _write(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, protocol=5)
    pipe.flush()


def _exit_with(parent: int) -> None:
    """On Windows the parent's number never changes, and this process ends when it next uses the pipe."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
