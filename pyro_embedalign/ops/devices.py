"""Choosing where to run."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pyro_embedalign.errors import require
from pyro_embedalign.ops import private


def choose_device(name: str) -> torch.device:
    """`auto` is the GPU if there is one."""
    require(
        bool(re.fullmatch(r"auto|cpu|cuda(:\d+)?", name)), f"device must be auto, cpu, cuda or cuda:N, not {name!r}"
    )
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and "LOCAL_RANK" in os.environ:  # under torchrun, each process has its own
        name = f"cuda:{os.environ['LOCAL_RANK']}"
    gpus = torch.cuda.device_count()
    require(
        name == "cpu" or int(name.partition(":")[2] or 0) < gpus,
        f"device {name} was asked for, but torch finds {gpus or 'no'} GPU(s); choose the device cpu or auto",
    )
    if ":" in name:
        torch.cuda.set_device(name)  # where CUDA graphs and NCCL work
    return torch.device(name)


def has_kernels(tensor: torch.Tensor) -> bool:
    """Whether the loops of `kernels.py` can work on `tensor`. Elsewhere their references in torch do."""
    return tensor.is_cpu


def has_fast_bfloat16(tensor: torch.Tensor) -> bool:
    """Whether a product of single-precision `tensor` would be faster in bfloat16. Emulating it is far slower."""
    return tensor.is_cpu and tensor.dtype == torch.float32 and private.processor_has_bfloat16()


def available_threads(limit: int | None) -> int:
    """`limit`, or else torch's own choice, which follows the cores that we may use and OMP_NUM_THREADS."""
    return limit or torch.get_num_threads()


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
