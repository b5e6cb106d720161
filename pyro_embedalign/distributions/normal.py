"""N(0, I), with a KL from a diagonal Gaussian that takes a third of the passes of torch's general one."""

from typing import Any

import torch
from pyro.distributions import Independent, Normal
from torch import Tensor
from torch.distributions import kl_divergence, register_kl


class StandardNormal(Independent):
    """Its event shape is that of `zeros`, [dim], which also gives the device and precision."""

    def __init__(self, zeros: Tensor) -> None:
        super().__init__(Normal(zeros, zeros + 1), 1)

    def expand(self, batch_shape: Any, _instance: Any = None) -> "StandardNormal":
        return super().expand(batch_shape, StandardNormal.__new__(StandardNormal))


@register_kl(Independent, StandardNormal)
def _kl(q: Independent, p: StandardNormal) -> Tensor:
    if not isinstance(q.base_dist, Normal):
        return kl_divergence(q.base_dist, p.base_dist).sum(-1)
    return _KL.apply(q.base_dist.loc, q.base_dist.scale)


class _KL(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, loc: Tensor, scale: Tensor) -> Tensor:
        ctx.save_for_backward(loc, scale)
        terms = scale.log().neg_().addcmul_(loc, loc, value=0.5).addcmul_(scale, scale, value=0.5)
        return terms.sum(-1) - loc.shape[-1] / 2

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        loc, scale = ctx.saved_tensors
        return grad[..., None] * loc, grad[..., None] * (scale - scale.reciprocal())
