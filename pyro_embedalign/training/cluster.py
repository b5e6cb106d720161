"""Training on several devices or machines under `torchrun`. With one process, it does nothing and needs no torch."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np

from pyro_embedalign.errors import as_device_error, first_line, require

if TYPE_CHECKING:
    from torch import Tensor
    from torch.distributed import Store

_TIMEOUT = timedelta(minutes=30)  # the others wait while the first process evaluates and saves


def rank() -> int:
    return int(os.environ["RANK"]) if size() > 1 else 0


def size() -> int:
    # Some schedulers set WORLD_SIZE for every job, but only a launcher names a meeting place.
    return int(os.environ.get("WORLD_SIZE", 1)) if {"MASTER_ADDR", "RANK"} <= os.environ.keys() else 1


@contextmanager
def joined(group: str, own_gpu: bool = False) -> Iterator[None]:
    """Meets the other ranks' processes that give the same `group`. Each direction has its own.

    `own_gpu` says that this process trains on the current GPU, and has started no second one there.
    """
    if size() == 1:
        yield
        return
    import torch.distributed as dist

    with _failures():
        address, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
        is_host = rank() == 0 and group == "forward" and os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True"
        whole_job = dist.TCPStore(address, port, is_master=is_host, timeout=_TIMEOUT, wait_for_workers=False)
        store = dist.PrefixStore(f"embedalign/{group}/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}", whole_job)
        backend = _agree_on_backend(store, own_gpu)
        dist.init_process_group(backend, store=store, rank=rank(), world_size=size(), timeout=_TIMEOUT)
    try:
        yield
    finally:
        dist.destroy_process_group()


def total(tensor: "Tensor") -> "Tensor":
    """Sums `tensor` over the ranks, in place."""
    if size() > 1:
        import torch.distributed as dist

        with _failures():
            dist.all_reduce(tensor)
    return tensor


def total_of_array(array: np.ndarray) -> np.ndarray:
    """The sum over the ranks."""
    if size() == 1:
        return array
    import torch

    device = "cuda" if torch.distributed.get_backend() == "nccl" else "cpu"
    return total(torch.tensor(array, device=device)).cpu().numpy()


def any_rank(condition: bool) -> bool:
    return bool(total_of_array(np.array([int(condition)]))[0])


def require_same_job(values: Sequence[int]) -> None:
    """Stops every rank unless all have these `values`."""
    ours = np.array(values)
    differs = bool((total_of_array(ours) != size() * ours).any())
    require(not any_rank(differs), "every process of a job needs the same text, settings and checkpoint")


def _agree_on_backend(store: "Store", own_gpu: bool) -> str:
    """NCCL can deadlock unless every process has a GPU to itself. gloo sums a GPU's tensors too, but more slowly."""
    import torch

    store.set(f"gpu/{rank()}", str(torch.cuda.get_device_properties("cuda").uuid) if own_gpu else "none")
    gpus = {store.get(f"gpu/{k}") for k in range(size())}
    return "nccl" if len(gpus) == size() and b"none" not in gpus else "gloo"


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if as_device_error(error):  # this process's own failure
            raise
        cause = first_line(error)
        raise ConnectionError(f"lost touch with another process of this job; --resume continues it ({cause})") from None
