"""The reverse direction, trained at the same time in a second process.

Threads would not do, since Pyro's handler stack is global. `multiprocessing` would import the caller's script
again, so the process is started as `python -m` and spoken to through its standard input and output.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import torch
from torch import Tensor, nn

from pyro_embedalign.build import build_direction
from pyro_embedalign.config import Config
from pyro_embedalign.errors import InputError, TrainingDiverged
from pyro_embedalign.storage import weights
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabulary
from pyro_embedalign.training.loop import fit

# Standard output becomes standard error before any import, so that a stray print cannot reach the pipe.
_START = f"import os; pipe = os.dup(1); os.dup2(2, 1); from {__name__} import main; main(pipe)"


@dataclass(frozen=True)
class Job:
    """Everything as the forward direction sees it, so that both make the same batches."""

    config: Config
    l1: Vocabulary
    l2: Vocabulary
    bitext: Bitext
    device: torch.device
    threads: int


class Partner:
    """The first process's end. The second always speaks first, so the two never both wait to write."""

    def __init__(self, job: Job) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path)},
            start_new_session=True,  # Ctrl-C is for this process, which then stops the other
        )
        # The job waits in the pipe until the second process has imported torch. Training here need not.
        self._briefing = threading.Thread(target=self._send_bytes, args=(pickle.dumps(job),), daemon=True)
        self._briefing.start()

    def exchange(self, marginals: Tensor) -> Tensor:
        theirs = self._receive()
        self._send(marginals.cpu().numpy())
        return torch.from_numpy(theirs).to(marginals.device)

    @torch.no_grad()
    def finish_epoch(self, reverse: nn.Module | None) -> None:
        """Waits for the other direction, and copies its weights into `reverse` if there is one."""
        self._receive()
        self._send(reverse is not None)
        for tensor in weights(reverse).values() if reverse else ():
            tensor.copy_(torch.from_numpy(self._receive()))

    def close(self) -> None:
        self.process.kill()
        self._briefing.join()
        with suppress(BrokenPipeError):
            self.process.__exit__(None, None, None)

    def _send(self, message: Any) -> None:
        self._send_bytes(pickle.dumps(message))

    def _send_bytes(self, message: bytes) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # the next `_receive` says that the process has gone
            self.process.stdin.write(message)
            self.process.stdin.flush()

    def _receive(self) -> Any:
        assert self.process.stdout
        try:
            message = pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(5)
            status = self.process.returncode
            raise ChildProcessError(
                f"the process that trains the reverse direction ended with status {status}"
            ) from None
        if isinstance(message, Exception):
            raise message
        return message


def main(pipe: int) -> None:
    """The second process."""
    inbox, outbox = sys.stdin.buffer, os.fdopen(pipe, "wb")
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()

    def ask(message: Any) -> Any:
        _write(outbox, message)
        return pickle.load(inbox)

    def exchange(marginals: Tensor) -> Tensor:
        return torch.from_numpy(ask(marginals.cpu().numpy())).to(marginals.device)

    try:
        job: Job = pickle.load(inbox)
        torch.set_num_threads(job.threads)
        torch.manual_seed(job.config.seed)
        reverse = build_direction(job.config, job.l2, job.l1).to(job.device)
        for _ in fit(reverse, job.bitext, job.config.trainer, job.config.seed, exchange=exchange, flip=True):
            for tensor in weights(reverse).values() if ask("the epoch has ended") else ():
                _write(outbox, tensor.cpu().numpy())
    except (InputError, TrainingDiverged) as error:
        _write(outbox, error)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(1)  # the first process has gone


def _write(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, protocol=5)
    pipe.flush()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
