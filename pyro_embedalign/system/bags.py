"""The mean of some rows of a table: in torch for any device, and compiled for the CPU.

bags: [k, pieces], the rows of each mean, padded at the end with -1. The result is [k, dim].
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from pyro_embedalign.system import devices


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
    return (compiled if devices.has_kernels(bags) and not needs_dense_gradient else reference)(table, bags)


def reference(table: nn.Embedding, bags: Tensor) -> Tensor:
    used = (bags >= 0)[..., None]
    return (table(bags.clamp(min=0)) * used).sum(1) / used.sum(1)


def compiled(table: nn.Embedding, bags: Tensor) -> Tensor:
    """As `reference`. Its sparse gradient has each row once, however many words share it."""
    return _BagMeans.apply(table.weight, bags)


class _BagMeans(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, bags: Tensor) -> Tensor:
        from pyro_embedalign.system import kernels  # numba is slow to import, and only this path needs it

        ctx.bags, ctx.shape = bags.numpy(), table.shape
        return torch.from_numpy(kernels.bag_means(table.detach().numpy(), ctx.bags))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        from pyro_embedalign.system import kernels

        rows, values = map(
            torch.from_numpy, kernels.bag_gradients(gradient.contiguous().numpy(), ctx.bags, ctx.shape[0])
        )
        with torch.sparse.check_sparse_tensor_invariants(False):  # torch 2.11 warns despite `check_invariants=False`
            return torch.sparse_coo_tensor(rows[None], values, ctx.shape), None
