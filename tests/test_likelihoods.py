import itertools

import pytest
import torch
from torch.testing import assert_close

from tests.tiny import tiny_aligner


def setting(negatives):
    """An L2 layer of six words, a batch with two of them, and the exact log normaliser."""
    aligner = tiny_aligner(f"likelihood.negatives={negatives}")
    layer, words = aligner.forward.l2_given_z, aligner.batch(["a"], ["u v u"]).l2
    z = torch.randn(1, 2, 3, dtype=torch.double)
    return layer, words, z, (z @ layer.vectors.rows.weight.T + layer.bias[:-1]).logsumexp(-1)


@pytest.mark.parametrize("negatives", [1, 2, 3])
def test_the_normaliser_is_unbiased_over_every_set_of_negatives(negatives):
    layer, words, z, exact = setting(negatives)
    estimates = []
    for chosen in itertools.combinations(range(4), negatives):
        layer.choose_negatives = lambda complement, chosen=chosen: complement[list(chosen)]
        estimates.append(layer(z, words).log_normaliser.exp())
    assert not torch.allclose(estimates[0], estimates[1])
    assert_close(torch.stack(estimates).mean(0), exact.exp())


def test_the_normaliser_is_unbiased_as_sampled():
    layer, words, z, exact = setting(2)
    estimates = torch.stack([layer(z, words).log_normaliser.exp() for _ in range(1500)])
    assert ((estimates.mean(0) - exact.exp()).abs() < 4 * estimates.std(0) / 1500**0.5).all()


@pytest.mark.parametrize("negatives", [4, 1000])
def test_the_normaliser_is_exact_when_the_negatives_cover_the_complement(negatives):
    layer, words, z, exact = setting(negatives)
    assert_close(layer(z, words).log_normaliser, exact)


def test_negatives_are_distinct():
    layer = setting(30)[0]
    chosen = layer.choose_negatives(torch.arange(100, 140)).tolist()
    assert len(set(chosen)) == 30 and set(chosen) < set(range(100, 140))


def test_evaluation_uses_the_exact_softmax():
    layer, words, z, exact = setting(1)
    assert_close(layer.eval()(z, words).log_normaliser, exact)


def test_a_word_outside_the_batch_gets_its_own_probability():
    layer, words, z, _ = setting(4)
    assert_close(layer(z, words).log_prob(torch.arange(6)[:, None, None]).exp().sum(0), torch.ones(1, 2).double())
