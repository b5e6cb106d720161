"""A lack of memory, or a failure of the GPU, ends a command in one line."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from pyro_embedalign.cli.console import console

TRAIN = "align", "-i", "pairs", "--quiet", "--set=dim=4", "--set=ensemble=1"


def raising(error):
    def fail():
        raise error

    return fail


@pytest.mark.parametrize(
    "fail, advice",
    [
        (lambda: np.empty(2**60, np.uint8), "error: out of memory; lower trainer.batch_size"),
        (lambda: torch.empty(2**60, dtype=torch.uint8), "error: out of memory; lower trainer.batch_size"),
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
