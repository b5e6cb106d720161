import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

from pyro_embedalign.embeddings.ranking import Gaussians, cosine, minus_kl, translation_overlap


def test_the_measures_equal_torchs(paper_model):
    torch.manual_seed(0)
    mean, scale = torch.randn(5, 100), torch.rand(5, 100) + 0.1
    words, layer = Gaussians(mean.numpy(), scale.numpy()), paper_model.forward.l2.given_z
    kl = kl_divergence(Normal(mean[0], scale[0]), Normal(mean[1:], scale[1:])).sum(-1)
    p = (mean @ layer.vectors.rows.weight.T + layer.bias[:-1]).softmax(-1).detach()
    np.testing.assert_allclose(minus_kl(words), -kl, rtol=1e-5)
    np.testing.assert_allclose(cosine(words), torch.cosine_similarity(mean[:1], mean[1:]), atol=1e-6)
    np.testing.assert_allclose(translation_overlap(layer)(words), (p[0] * p[1:]).sqrt().sum(-1), rtol=1e-4)


@pytest.mark.parametrize("measure", ["cos", "translations"])
def test_a_synonym_ranks_just_after_the_word_itself(paper_model, measure):
    ranked = paper_model.rank("the doctor buys a red car", 5, ["buys", "automobile", "car", "red"], measure=measure)
    assert [word for word, _ in ranked[:2]] == ["car", "automobile"]
