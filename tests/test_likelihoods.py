import itertools

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from pyro_embedalign.likelihoods import inclusion_probabilities
from tests.tiny import tiny_aligner


def setting(negatives, likelihood="css"):
    """An L2 layer of six words, a batch with two of them, and the exact log normaliser."""
    aligner = tiny_aligner(f"likelihood={likelihood}", f"likelihood.negatives={negatives}")
    layer, words = aligner.forward.l2.given_z, aligner.batch(["a"], ["u v u"]).l2
    z = torch.randn(1, 2, 3, dtype=torch.double)
    return layer, words, z, (z @ layer.vectors.rows.weight.T + layer.bias[:-1]).logsumexp(-1)


@pytest.mark.parametrize("negatives", [1, 2, 3])
def test_the_normaliser_is_unbiased_over_every_set_of_negatives(negatives):
    layer, words, z, exact = setting(negatives)
    estimates = []
    for chosen in itertools.combinations(range(4), negatives):
        layer.choose_negatives = lambda outside, chosen=chosen: outside.nonzero()[list(chosen), 0]
        estimates.append(layer(z, words).log_normaliser.exp())
    assert not torch.allclose(estimates[0], estimates[1])
    assert_close(torch.stack(estimates).mean(0), exact.exp())


@pytest.mark.parametrize("likelihood", ["css", "frequency_css"])
def test_the_normaliser_is_unbiased_as_sampled(likelihood):
    layer, words, z, exact = setting(2, likelihood)
    estimates = torch.stack([layer(z, words).log_normaliser.exp() for _ in range(1500)])
    assert ((estimates.mean(0) - exact.exp()).abs() < 4 * estimates.std(0) / 1500**0.5).all()


@pytest.mark.parametrize("negatives", [4, 1000])
def test_the_normaliser_is_exact_when_the_negatives_cover_the_complement(negatives):
    layer, words, z, exact = setting(negatives)
    assert_close(layer(z, words).log_normaliser, exact)


def test_negatives_are_distinct():
    layer, outside = setting(3)[0], torch.tensor([False, True, True, False, True, True])
    for _ in range(20):
        chosen = set(layer.choose_negatives(outside).tolist())
        assert len(chosen) == 3 and chosen < {1, 2, 4, 5}


def test_evaluation_uses_the_exact_softmax():
    layer, words, z, exact = setting(1)
    assert_close(layer.eval()(z, words).log_normaliser, exact)


def test_a_word_outside_the_batch_gets_its_own_probability():
    layer, words, z, _ = setting(4)
    assert_close(layer(z, words).log_prob(torch.arange(6)[:, None, None]).exp().sum(0), torch.ones(1, 2).double())


@pytest.mark.parametrize("counts, size", [([100, 50, 3, 2, 1, 1], 3), ([5, 5, 5, 5], 2), ([9, 2, 1], 3), ([7], 1)])
def test_inclusion_probabilities_are_capped_and_otherwise_proportional(counts, size):
    probabilities = inclusion_probabilities(np.array(counts, float), size)
    assert probabilities.sum() == pytest.approx(size) and probabilities.max() <= 1
    ratios = (probabilities / counts)[probabilities < 1]
    assert ratios == pytest.approx(ratios[::-1])


def test_a_shortlist_sums_over_frequent_words_and_the_sentences_own():
    aligner = tiny_aligner()
    layer, words = aligner.forward.l2.given_z.eval(), aligner.batch(["a", "a"], ["z z u", "y"]).l2
    layer.shortlist, z = 2, torch.randn(2, 2, 3, dtype=torch.double)
    logits = layer.vocabulary().logits(z)
    for b, summed in enumerate(["uvz", "uvy"]):
        expected = logits[b][:, [aligner.l2.ids[word] for word in summed]].logsumexp(-1)
        assert_close(layer(z, words).log_normaliser[b], expected)
