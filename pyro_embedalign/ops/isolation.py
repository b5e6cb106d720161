"""torch's random numbers and Pyro's handlers are one to a process, so we borrow them, and one thread at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pyro_embedalign.ops import private
from pyro_embedalign.ops.processes import GLOBAL_STATE

_CPU = torch.device("cpu")


@contextmanager
def isolated(device: torch.device = _CPU) -> Iterator[None]:
    """For code that draws random numbers, on the CPU or on `device`, or runs a Pyro program.

    The caller's random state and checks are put back. What is made inside can train, whatever the caller's grad mode.
    """
    gpus = [device] if device.type == "cuda" else []
    with (
        GLOBAL_STATE.taken(),
        torch.random.fork_rng(gpus, device_type="cuda"),
        private.keeping_torch_validation(),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        yield


def seed(number: int, device: torch.device) -> None:
    """Seeds what `isolated` puts back. `torch.manual_seed` would seed every other GPU too."""
    torch.default_generator.manual_seed(number)
    if device.type == "cuda":
        torch.cuda.manual_seed(number)  # `choose_device` has made it the current one
