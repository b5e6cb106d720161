import torch
from torch.testing import assert_close

from benchmarks.step import plain_loss
from pyro_embedalign.elbo import AnnealedELBO
from tests.tiny import PAIRS, batch_of, gradients, tiny_aligner


def test_the_plain_step_computes_the_same_loss_as_pyros():
    aligner = tiny_aligner("likelihood.negatives=1")
    batch = batch_of(aligner, PAIRS[:3])
    torch.manual_seed(0)
    plain = plain_loss(aligner.forward, batch)
    torch.manual_seed(0)
    ours = AnnealedELBO().differentiable_loss(aligner.model, aligner.guide, batch)
    assert_close(plain, ours)
    assert_close(gradients(plain, aligner.forward), gradients(ours, aligner.forward))
