import torch
from torch.testing import assert_close

from benchmarks.step import plain_loss
from pyro_embedalign.handlers import AnalyticKL
from pyro_embedalign.training.step import elbo
from tests.tiny import PAIRS, batch_of, gradients, tiny_aligner


def test_the_plain_step_computes_the_same_loss_as_pyros():
    aligner, kl = tiny_aligner("likelihood.negatives=1"), AnalyticKL()
    batch = batch_of(aligner, PAIRS[:3])
    torch.manual_seed(0)
    plain = plain_loss(aligner.forward, batch)
    torch.manual_seed(0)
    ours = elbo().differentiable_loss(kl(aligner.model), kl(aligner.guide), batch)
    assert_close(plain, ours)
    assert_close(gradients(plain, aligner.forward), gradients(ours, aligner.forward))
