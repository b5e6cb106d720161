import pyro.distributions as dist
import torch
from torch.distributions import kl_divergence
from torch.testing import assert_close

from pyro_embedalign.distributions.normal import StandardNormal


def test_the_short_kl_equals_torchs_in_value_and_gradient():
    loc, scale = torch.randn(2, 3, 4).requires_grad_(), (torch.rand(2, 3, 4) + 0.1).requires_grad_()
    q, weights = dist.Normal(loc, scale), torch.randn(2, 3)
    ours = kl_divergence(q.to_event(1), StandardNormal(torch.zeros(4)).expand((2, 3)))
    theirs = kl_divergence(q, dist.Normal(0.0, 1.0)).sum(-1)
    assert_close(ours, theirs)
    assert_close(*(torch.autograd.grad(kl, (loc, scale), weights) for kl in (ours, theirs)))
