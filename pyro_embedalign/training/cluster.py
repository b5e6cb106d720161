"""Training on several devices or machines under `torchrun`: each has a share of the batches, and they average."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor

from pyro_embedalign.errors import as_device_error, first_line
from pyro_embedalign.training.optimizers import Optimizer
from pyro_embedalign.training.ranks import rank, size

_TIMEOUT = timedelta(minutes=30)  # the others wait while the first process evaluates and saves


@contextmanager
def joined(device: torch.device, group: str, alone: bool = False) -> Iterator[None]:
    """Meets the other ranks' processes that give the same `group`. Each direction has its own.

    `alone` says that this rank has no second process on its device.
    """
    if size() == 1:
        yield
        return
    with _failures():
        address, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
        hosts = rank() == 0 and group == "forward" and os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True"
        store = dist.TCPStore(address, port, is_master=hosts, timeout=_TIMEOUT, wait_for_workers=False)
        prefix = f"embedalign/{group}/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}"
        ours = dist.PrefixStore(prefix, store)
        dist.init_process_group(
            _agree_on_backend(ours, device, alone), store=ours, rank=rank(), world_size=size(), timeout=_TIMEOUT
        )
    try:
        yield
    finally:
        dist.destroy_process_group()


def _agree_on_backend(store: dist.Store, device: torch.device, alone: bool) -> str:
    """NCCL can deadlock unless every process has a GPU to itself. gloo sums a GPU's tensors too, but more slowly."""
    own_gpu = str(torch.cuda.get_device_properties(device).uuid) if device.type == "cuda" and alone else "none"
    store.set(f"gpu/{rank()}", own_gpu)
    gpus = {store.get(f"gpu/{k}") for k in range(size())}
    return "nccl" if len(gpus) == size() and b"none" not in gpus else "gloo"


def total(tensor: Tensor) -> Tensor:
    """Sums `tensor` over the ranks, in place."""
    if size() > 1:
        with _failures():
            dist.all_reduce(tensor)
    return tensor


def total_of_array(array: np.ndarray, device: torch.device) -> np.ndarray:
    return total(torch.from_numpy(array).to(device)).cpu().numpy()


def all_equal(values: Sequence[int], device: torch.device) -> bool:
    ours = torch.tensor(values, device=device)
    differs = (total(ours.clone()) != size() * ours).any().long()
    return not total(differs)


class Averager:
    """Makes the ranks' copies of one direction equal again.

    A row of a table is averaged over just the ranks that trained it. A plain mean would dilute the one update that
    a rare word ever gets, and would send every row.
    """

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.before = {name: squares.clone() for name, squares in optimizer.adagrad.squares.items()}

    @torch.no_grad()
    def __call__(self) -> None:
        dense = [tensor for parameter_and_state in self.optimizer.dense.values() for tensor in parameter_and_state]
        means = total(torch.cat([tensor.flatten() for tensor in dense])) / size()
        for tensor, mean in zip(dense, means.split([tensor.numel() for tensor in dense]), strict=True):
            tensor.copy_(mean.view_as(tensor))

        for name, table in self.optimizer.adagrad.tables.items():
            squares, before = self.optimizer.adagrad.squares[name], self.before[name]
            trained = squares > before
            ranks = total(trained.to(table.dtype))
            rows = ranks.nonzero()[:, 0]
            table[rows] = total(table[rows] * trained[rows, None]) / ranks[rows, None]
            squares.copy_(before.add_(total(squares - before)))


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if as_device_error(error):  # this process's own failure
            raise
        cause = first_line(error)
        raise ConnectionError(f"lost touch with another process of this job; --resume continues it ({cause})") from None
