"""The mean of some rows of a table: in torch for any device, and compiled for the CPU.

bags: [k, pieces], the rows of each mean, padded at the end with -1. The result is [k, dim].
"""

from typing import Any

import torch
from torch import Tensor, nn

from pyro_embedalign import devices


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
        from pyro_embedalign import kernels  # numba is slow to import, and only this path needs it

        ctx.bags, ctx.shape = bags.numpy(), table.shape
        return torch.from_numpy(kernels.bag_means(table.detach().numpy(), ctx.bags))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        from pyro_embedalign import kernels

        rows, values = map(
            torch.from_numpy, kernels.bag_gradients(gradient.contiguous().numpy(), ctx.bags, ctx.shape[0])
        )
        return torch.sparse_coo_tensor(rows[None], values, ctx.shape, check_invariants=False), None
