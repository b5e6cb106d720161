"""A second process that holds one object, and runs its methods on request.

Threads cannot train side by side, since Pyro's handler stack is global. `multiprocessing` would import the caller's
script again, so the process is started as `python -c`, and is spoken to through its standard input and output.
"""

import os
import pickle
import pkgutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any

from pyro_embedalign.errors import USE_LESS_MEMORY, InputError, TrainingDiverged, as_device_error
from pyro_embedalign.system.processes import collect_seldom
from pyro_embedalign.system.signals import STOP_SIGNALS

# A terminal or a scheduler signals both processes. The first needs this one for its checkpoint, and then ends it.
# Standard output becomes standard error before any import, so that a stray print cannot reach the pipe.
_START = f"""
import os, signal, sys
for number in signal.Signals:
    if number.name in {STOP_SIGNALS}:
        signal.signal(number, signal.SIG_IGN)
pipe = os.dup(1)
os.dup2(2, 1)
from {__name__} import serve
serve(sys.argv[1], pipe)
"""
_KILLED = -9  # by SIGKILL, which is how Linux ends a process when memory runs out


class Worker:
    """Starts the process, which at once imports `cls` and makes an instance of it."""

    def __init__(self, cls: type) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, f"{cls.__module__}:{cls.__name__}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in sys.path)},
        )

    def call(self, method: str, *args: Any) -> Any:
        """Returns what the instance's method does, or raises its error."""
        assert self.process.stdin and self.process.stdout
        try:
            with suppress(OSError):  # the process has ended, perhaps after it wrote why
                _write(self.process.stdin, (method, args))
            reply = pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError(self._why_it_ended()) from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.communicate()  # closes the pipes

    def _why_it_ended(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        ended = f"the process that trains the reverse direction ended with status {self.process.returncode}"
        return f"{ended}; if memory ran out, {USE_LESS_MEMORY}" if self.process.returncode == _KILLED else ended


def serve(class_name: str, pipe: int) -> None:
    """The second process. It ends at its first error."""
    collect_seldom()
    threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    outbox = os.fdopen(pipe, "wb")
    try:
        instance = pkgutil.resolve_name(class_name)()
        while True:
            method, args = pickle.load(sys.stdin.buffer)
            _write(outbox, getattr(instance, method)(*args))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        pass  # the first process has gone
    except (InputError, TrainingDiverged, OSError, MemoryError, RuntimeError) as error:
        for_user = error if isinstance(error, InputError | TrainingDiverged | OSError) else as_device_error(error)
        if not for_user:
            raise
        with suppress(OSError):
            _write(outbox, for_user)
    os._exit(1)


def _write(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, protocol=5)
    pipe.flush()


def _exit_with(parent: int) -> None:
    """On Windows the parent's number never changes, and this process ends when it next uses the pipe."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
