"""Choosing where torch runs, and borrowing its global state: threads, random numbers and Pyro's handlers."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import pyro
import torch

from pyro_embedalign.errors import require
from pyro_embedalign.system import private_names
from pyro_embedalign.system.processes import GLOBAL_STATE, ForkSafeLock

log = logging.getLogger(__name__)


_COUNTING = ForkSafeLock()
_callers_threads: dict[int, int] = {}  # the count that each thread had before it entered `using_threads`


def choose_device(name: str) -> torch.device:
    """`auto` is the GPU if there is one that this build of torch can use."""
    require(
        bool(re.fullmatch(r"auto|cpu|cuda(:\d+)?", name)), f"device must be auto, cpu, cuda or cuda:N, not {name!r}"
    )
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    device, gpus = torch.device("cuda" if name == "auto" else name), torch.cuda.device_count()
    require(
        (device.index or 0) < gpus,
        f"device {name} was asked for, but torch finds {gpus or 'no'} GPU(s); choose the device cpu or auto",
    )
    if ":" not in name and "LOCAL_RANK" in os.environ:  # under torchrun, each process has its own
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        require(
            device.index < gpus,
            f"there are more processes than this machine's {gpus} GPU(s); "
            "give torchrun --nproc-per-node gpu, or choose the device cpu",
        )
    if not _torch_supports(device):
        problem = f"torch {torch.__version__} has no kernels for the GPU {device}"
        require(name == "auto", f"{problem}; install a build that has, or choose the device cpu")
        _warn_once(f"{problem}, so the CPU is used")
        return torch.device("cpu")
    if device.index is not None:
        torch.cuda.set_device(device)  # where CUDA graphs and NCCL work
    return device


def _torch_supports(gpu: torch.device) -> bool:
    """Runs a kernel. `torch.cuda.is_available` asks only the driver, and is true of a GPU too old or new for torch."""
    try:
        torch.ones(1, device=gpu).item()
    except RuntimeError as error:
        if re.search("no kernel image|invalid device function", str(error)):
            return False
        raise
    return True


@cache
def _warn_once(message: str) -> None:
    """A command chooses its device more than once."""
    log.warning(message)


def has_kernels(tensor: torch.Tensor) -> bool:
    """Whether loops that numba compiled can work on `tensor`. Elsewhere their references in torch do.

    torch's JIT cannot see inside such a loop, and would take its result for a constant.
    """
    return tensor.is_cpu and not torch.jit.is_tracing()


def has_fast_bfloat16(tensor: torch.Tensor) -> bool:
    """Whether a product of single-precision `tensor` would be faster in bfloat16. Emulating it is far slower."""
    return tensor.is_cpu and tensor.dtype == torch.float32 and private_names.processor_has_bfloat16()


def available_threads(limit: int | None) -> int:
    """`limit`, or else torch's own choice, which follows the cores that we may use and OMP_NUM_THREADS."""
    if limit:
        return limit
    with _COUNTING.taken():
        # A new thread starts with the count that any thread set last, which for now is ours and not the caller's.
        if _callers_threads and threading.get_ident() not in _callers_threads:
            return next(iter(_callers_threads.values()))
        return torch.get_num_threads()


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    thread = threading.get_ident()
    with _COUNTING.taken():
        before, is_outermost = available_threads(None), thread not in _callers_threads
        _callers_threads.setdefault(thread, before)
        torch.get_num_threads()  # a thread's first call sets its count, and must not undo the next line
        torch.set_num_threads(count)
    try:
        yield
    finally:
        with _COUNTING.taken():
            torch.set_num_threads(before)
            if is_outermost:
                del _callers_threads[thread]


_CPU = torch.device("cpu")


@contextmanager
def isolated(device: torch.device = _CPU) -> Iterator[None]:
    """For code that draws random numbers, on the CPU or on `device`, or runs a Pyro program.

    The caller's random state, checks and param store are put back. What is made inside can train, whatever the
    caller's grad mode.
    """
    gpus = [device] if device.type == "cuda" else []
    with (
        GLOBAL_STATE.taken(),
        torch.random.fork_rng(gpus, device_type="cuda"),
        private_names.keeping_torch_validation(),
        pyro.get_param_store().scope(),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        yield


@contextmanager
def seeded(number: int, device: torch.device = _CPU, threads: int | None = None) -> Iterator[None]:
    """As `isolated`, with a seed and a limit on the threads."""
    with isolated(device), using_threads(available_threads(threads)):
        seed(number, device)
        yield


def seed(number: int, device: torch.device) -> None:
    """Seeds what `isolated` puts back. `torch.manual_seed` would seed every other GPU too."""
    torch.default_generator.manual_seed(number)
    if device.type == "cuda":
        torch.cuda.manual_seed(number)  # `choose_device` has made it the current one
