import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from pyro_embedalign.distributions import forward_backward
from pyro_embedalign.distributions.hmm import MarkovLinks


def random_case(seed, m=3, n=4, spread=2.0, lengths=None):
    """Three pairs, of random lengths unless given. Padding holds large numbers, which must not matter."""
    torch.manual_seed(seed)
    l1_lengths, l2_lengths = torch.randint(1, m + 1, (3,)), torch.randint(1, n + 1, (3,))
    if lengths:
        l1_lengths, l2_lengths = map(torch.tensor, zip(*lengths, strict=True))
    real = torch.arange(m + 1) <= l1_lengths[:, None, None]
    emissions = (spread * torch.randn(3, n, m + 1)).double().where(real, 900.0)
    moves = (2 * torch.randn(3, m + 1, m + 1)).double().where(real, -1e9).log_softmax(-1)
    return emissions.requires_grad_(), moves.requires_grad_(), l1_lengths, l2_lengths


def every_path(emissions, moves, m, n):
    paths, scores = list(itertools.product(range(m + 1), repeat=n)), []
    for path in paths:
        last, score = 0, 0
        for j, i in enumerate(path):
            score, last = score + moves[last, i] + emissions[j, i], i or last
        scores.append(score)
    return torch.tensor(paths), torch.stack(scores)


@pytest.fixture(params=["compiled", "reference"])
def implementation(request, monkeypatch):
    monkeypatch.setattr(forward_backward, "compiled", getattr(forward_backward, request.param))


# The scores come from a seed: those that hypothesis draws would tie, and then no one path is the best.
@settings(max_examples=20)
@given(seed=st.integers(0, 1000), lengths=st.tuples(*[st.tuples(st.integers(1, 3), st.integers(1, 4))] * 3))
def test_value_gradient_marginals_and_best_path_equal_brute_force(seed, lengths, implementation):
    emissions, moves, l1_lengths, l2_lengths = case = random_case(seed, lengths=lengths)
    links = MarkovLinks(*case)
    for b, (m, n) in enumerate(zip(l1_lengths.tolist(), l2_lengths.tolist(), strict=True)):
        paths, scores = every_path(emissions[b], moves[b], m, n)
        ours, expected = links.log_likelihood[b], scores.logsumexp(0)
        assert_close(ours, expected)
        assert_close(*(torch.autograd.grad(value, case[:2], retain_graph=True) for value in (ours, expected)))
        marginals = (scores.softmax(0)[:, None, None] * torch.nn.functional.one_hot(paths, 4)).sum(0)
        assert_close(links.marginals[b, :n], marginals)
        assert links.best_path[b, :n].tolist() == paths[scores.argmax()].tolist()


def test_long_sentences_do_not_underflow(implementation):
    emissions, moves, l1_lengths, _ = random_case(0, m=60, n=1000, spread=30.0)
    links = MarkovLinks(emissions.float() - 500, moves.float(), l1_lengths, torch.full((3,), 1000))
    assert links.log_likelihood.isfinite().all() and (links.log_likelihood < -100_000).all()
    assert_close(links.marginals.sum(-1), torch.ones(3, 1000))
