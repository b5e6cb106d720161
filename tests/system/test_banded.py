"""The path of a long pair agrees with its references."""

import signal
import threading

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from pyro_embedalign import load
from pyro_embedalign.aligner.long_pairs import BandedLinks
from pyro_embedalign.counts import hmm
from pyro_embedalign.distributions.hmm import MarkovLinks
from pyro_embedalign.priors import HMMPrior
from pyro_embedalign.system import kernels
from pyro_embedalign.system.banded import LONG, Band
from pyro_embedalign.text import sample

M, N = 40, 30


def posteriors(seed, reach, ties):
    torch.manual_seed(seed)
    prior = HMMPrior(2, reach=reach, near=2).double().requires_grad_(False)
    for parameter in prior.parameters():
        parameter.zero_() if ties else parameter.normal_()
    moves = prior.moves(torch.randn(1, 1 + M, 2).double(), torch.ones(1, 1 + M, dtype=torch.bool))
    emissions = (torch.randint(3, (1, N, 1 + M)) if ties else 3 * torch.randn(1, N, 1 + M)).double()
    arguments = emissions, moves, torch.tensor([M]), torch.tensor([N])
    return BandedLinks(*arguments), MarkovLinks(*arguments)


@pytest.mark.parametrize("reach, ties", [(4, False), (4, True), (30, False)], ids=["band", "ties", "no band"])
@pytest.mark.parametrize("seed", range(3))
def test_marginals_and_best_path_equal_the_references(seed, reach, ties):
    fast, reference = posteriors(seed, reach, ties)
    assert bool(Band.of(fast.moves[0].numpy(), -np.inf)) == (reach == 4)
    assert_allclose(fast.marginals, reference.marginals, atol=1e-12)
    assert torch.equal(fast.best_path, reference.best_path)


def test_an_encoders_fixed_moves_have_a_band(monkeypatch):
    m, n, null = np.array([LONG]), np.array([N]), np.float32(0.2)
    emissions = np.random.default_rng(0).random((1, N, 1 + LONG), np.float32) ** 20
    arguments = emissions, hmm.fixed_moves(0.35, 0.04, m, null), m, n, null
    expected = hmm._forward_backward(*arguments)
    monkeypatch.delattr(hmm, "_forward_backward")
    assert_allclose(hmm.under_hmm(*arguments), expected, atol=1e-5)


@pytest.mark.slow
def test_a_pair_of_2000_tokens_is_aligned_to_its_end_without_the_cubic_loop(model, monkeypatch):
    pairs = sample.generate(400, 0)
    x, y = [word for pair in pairs for word in pair.l1], [word for pair in pairs for word in pair.l2]
    monkeypatch.delattr(kernels, "forward_backward")
    (found,) = load(model, "cpu").align([(x[:2000], y[:2000])])
    assert len(found.links) > 1000 and max(j for _, j in found.links) > 1990


def test_a_signal_is_heard_while_the_counts_decode_a_long_pair(monkeypatch):
    heard, ended = threading.Event(), threading.Event()

    def loop(*arguments):
        assert threading.current_thread() is not threading.main_thread()
        signal.raise_signal(signal.SIGINT)
        heard.wait(60)
        ended.set()

    monkeypatch.setattr(hmm, "_forward_backward", loop)
    moves, length = np.random.default_rng(0).random((1, 1 + LONG, 1 + LONG), np.float32), np.array([LONG])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        hmm.under_hmm(moves[:, 1:], moves, length, length, np.float32(0.2))
    signal.signal(signal.SIGINT, before)
    assert not ended.is_set()
    heard.set()
