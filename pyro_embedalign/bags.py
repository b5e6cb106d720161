"""The mean of some rows of a table: in torch for any device, and compiled for the CPU.

bags: [k, pieces], the rows of each mean, padded at the end with -1. The result is [k, dim].
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pyro_embedalign.system import devices
from pyro_embedalign.system.compiling import compiled


@contextmanager
def sparse_gradients(tables: Sequence[nn.Embedding]) -> Iterator[None]:
    """Inside, reading rows of `tables` on the CPU gives a gradient of just those rows, which few optimisers take."""
    before = [table.sparse for table in tables]
    for table in tables:
        table.sparse = devices.has_kernels(table.weight)
    try:
        yield
    finally:
        for table, sparse in zip(tables, before, strict=True):
            table.sparse = sparse


def bag_means(table: nn.Embedding, bags: Tensor) -> Tensor:
    needs_dense_gradient = torch.is_grad_enabled() and not table.sparse
    return (fast if devices.has_kernels(bags) and not needs_dense_gradient else reference)(table, bags)


def reference(table: nn.Embedding, bags: Tensor) -> Tensor:
    used = (bags >= 0)[..., None]
    return (table(bags.clamp(min=0)) * used).sum(1) / used.sum(1)


def fast(table: nn.Embedding, bags: Tensor) -> Tensor:
    """As `reference`. Its sparse gradient has each row once, however many words share it."""
    return _BagMeans.apply(table.weight, bags)


class _BagMeans(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, bags: Tensor) -> Tensor:
        ctx.bags, ctx.shape = bags.numpy(), table.shape
        return torch.from_numpy(_means(table.detach().numpy(), ctx.bags))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        rows, values = map(torch.from_numpy, _gradients(gradient.contiguous().numpy(), ctx.bags, ctx.shape[0]))
        with torch.sparse.check_sparse_tensor_invariants(False):  # torch 2.11 warns despite `check_invariants=False`
            return torch.sparse_coo_tensor(rows[None], values, ctx.shape), None


@compiled
def _means(table: np.ndarray, bags: np.ndarray) -> np.ndarray:
    means = np.zeros((len(bags), table.shape[1]), table.dtype)
    for k in range(len(bags)):
        mean, size = means[k], (bags[k] >= 0).sum()
        for row in bags[k, :size]:
            vector = table[row]
            for d in range(len(mean)):
                mean[d] += vector[d]
        mean /= size
    return means


@compiled
def _gradients(gradient: np.ndarray, bags: np.ndarray, table_size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows that `_means` read, and their gradients."""
    slots, rows, count = np.full(table_size, -1, np.int32), np.empty(bags.size, np.int64), 0
    for row in bags.ravel():
        if row >= 0 and slots[row] < 0:
            slots[row], rows[count] = count, row
            count += 1
    values = np.zeros((count, gradient.shape[1]), gradient.dtype)
    for k in range(len(bags)):
        size = (bags[k] >= 0).sum()
        share = (gradient[k] / size).astype(gradient.dtype)
        for row in bags[k, :size]:
            value = values[slots[row]]
            for d in range(len(share)):
                value[d] += share[d]
    return rows[:count], values


def warm_up_numba() -> None:
    """numba takes a second to set itself up at its first call."""
    _means(np.zeros((1, 1), np.float32), np.zeros((1, 1), np.int32))
