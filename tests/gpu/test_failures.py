"""A lack of memory, or a failure of the GPU, ends a command in one line."""

import errno
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch

from pyro_embedalign.cli.console import console
from pyro_embedalign.training import worker

TRAIN = "align", "-i", "pairs", "--quiet", "--set=dim=4"


def raising(error):
    def fail():
        raise error

    return fail


@pytest.mark.parametrize(
    "fail, advice",
    [
        (lambda: np.empty(2**60, np.uint8), "error: out of memory; lower trainer.batch_size"),
        (lambda: torch.empty(2**60, dtype=torch.uint8), "error: out of memory; lower trainer.batch_size"),
        (raising(OSError(errno.ENOMEM, "Cannot allocate memory")), "error: out of memory; lower trainer.batch_size"),
        (raising(RuntimeError("can't start new thread")), "error: out of memory, or of threads; lower threads"),
        (raising(torch.OutOfMemoryError("CUDA out of memory. Tried to")), "GPU is out of memory; lower trainer."),
        (raising(torch.AcceleratorError("CUDA error: out of memory\nFor debugging")), "GPU is out of memory; lower"),
        (raising(RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling")), "GPU is out of memory; lower"),
        (raising(torch.AcceleratorError("CUDA error: launch failure\nFor debugging")), "launch failure); try"),
        (raising(RuntimeError("cuDNN error: CUDNN_STATUS_EXECUTION_FAILED")), "choose the device cpu"),
    ],
)
def test_one_line_says_what_to_change(fail, advice, capsys):
    with pytest.raises(SystemExit) as stop, console():
        fail()
    (line,) = capsys.readouterr().err.splitlines()
    assert stop.value.code == 1 and advice in line


def test_a_bug_keeps_its_traceback():
    with pytest.raises(RuntimeError, match="must match"), console():
        torch.ones(2) + torch.ones(3)


def test_reporting_needs_no_torch():
    script = "import sys; sys.modules['torch'] = None; from pyro_embedalign.cli.console import console\n"
    done = subprocess.run([sys.executable, "-c", script + "with console(): raise MemoryError"], capture_output=True)
    assert done.returncode == 1 and done.stderr.startswith(b"error: out of memory")


# It runs out of memory only where the step is captured, which shows that the second process has the GPU too.
_NO_MEMORY = """
import torch
from pyro_embedalign.training.captured import CapturedStep
def fail(*args):
    raise torch.OutOfMemoryError("CUDA out of memory.")
CapturedStep.__call__ = fail
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "prelude, advice",
    [(_NO_MEMORY, "GPU is out of memory; lower"), ("import os; os.kill(os.getpid(), 9)\n", "if memory ran out, lower")],
    ids=["on the GPU", "killed by the system"],
)
def test_the_second_process_runs_out_of_memory(prelude, advice, embedalign, files, gpu, monkeypatch):
    files(pairs="a b ||| c d\n")
    monkeypatch.setattr(worker, "_START", prelude + worker._START)
    monkeypatch.setattr(sys.modules[console.__module__], "_drop_output", lambda: None)  # it needs a real stdout
    status, lines, messages = embedalign(*TRAIN, "--set=trainer.processes=2")
    assert (status, lines) == (1, []) and advice in messages.splitlines()[-1]


@pytest.mark.slow
def test_a_failure_in_sending_the_weights_is_reported_and_does_not_hang(embedalign, files, monkeypatch):
    def cpu(tensor):
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError
        return tensor

    files(pairs="a b ||| c d\n")
    monkeypatch.setattr(torch.Tensor, "cpu", cpu)
    status, _, messages = embedalign(*TRAIN, "--device", "cpu", "--threads", "2", "--set=trainer.processes=2")
    assert status == 1 and "error: out of memory" in messages
