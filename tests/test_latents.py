import pytest
import torch
from pyro import poutine
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from tests.by_hand import SOME, assert_same, elbo_and_draws, l1_half, l2_half, rows
from tests.tiny import batch_of, tiny_aligner


@pytest.mark.parametrize("prior", ["diagonal", "hmm"])
def test_the_sentence_latent(prior):
    aligner = tiny_aligner("latent=sentence", f"prior={prior}")
    (value, drawn), latent, expected = elbo_and_draws(aligner, batch_of(aligner, SOME)), aligner.forward.latent, 0

    def gaussian(layers, inputs):
        return Normal(layers.loc(inputs), layers.scale(inputs).exp().log1p())

    for k, (x, y) in enumerate(SOME):
        z, words = rows(drawn["z"], k, x), aligner.forward.encoder.mean(aligner.batch([x]).l1)[0, 1:]
        expected += l1_half(aligner, x, z, gaussian(latent.z_given_s, drawn["s"][k, 0]))
        expected += l2_half(prior, aligner.forward.l2, y, z)
        expected -= kl_divergence(gaussian(latent.s_given_words, words.mean(0)), Normal(0.0, 1.0)).sum()
    assert_same(value, expected, aligner)


def test_a_sentences_vector_is_the_mean_of_the_guide_for_s():
    aligner = tiny_aligner("latent=sentence")
    aligner.networks.directions.float()
    q_s = poutine.trace(aligner.guide).get_trace(aligner.batch(["a b c", "d"])).nodes["s"]["fn"]
    vectors = aligner.embed_sentences(["a b c", "", "d"])
    assert_close(torch.from_numpy(vectors[[0, 2]]), q_s.mean[:, 0].detach())
    assert not vectors[1].any()
