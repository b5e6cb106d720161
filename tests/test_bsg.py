import numpy as np
import pytest
import torch
from pyro import poutine
from torch.distributions import Normal, kl_divergence

from pyro_embedalign import InputError, load
from pyro_embedalign.config.compose import compose
from pyro_embedalign.elbo import AnnealedELBO
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.tiny import tiny_aligner

BSG = "+experiment=bsg", "words.input_dim=3", "guide.hidden=4", "l1_likelihood=css"


def sentences_of(aligner):
    a, b, c, *_ = aligner.l1.words
    return [[a, b, c, a, b], [c], [b, a]]


def test_the_elbo_is_the_neighbours_log_likelihood_less_the_kl_from_each_words_prior():
    aligner = tiny_aligner(*BSG)
    sentences, story = sentences_of(aligner), aligner.forward
    batch = aligner.batch(sentences)
    torch.manual_seed(0)
    z = poutine.trace(aligner.guide).get_trace(batch).nodes["z"]["value"]
    log_p, expected = story.l1_given_z.exact()(z), 0.0
    for k, sentence in enumerate(sentences):
        ids = [aligner.l1.ids[word] for word in sentence]
        loc, scale = (part[0, 1:] for part in story.encoder(aligner.batch([sentence]).l1))
        for i, word in enumerate(ids):
            prior = Normal(story.encoder.vectors.rows.weight[word], story.encoder.log_scales.weight[word].exp())
            expected -= kl_divergence(Normal(loc[i], scale[i]), prior).sum()
            expected += sum(log_p[k, i, other] for j, other in enumerate(ids) if 0 < abs(i - j) <= 2)
    torch.manual_seed(0)
    assert -AnnealedELBO().loss(aligner.model, aligner.guide, batch) == pytest.approx(expected.item())


def test_a_candidate_is_ranked_by_its_prior():
    aligner = tiny_aligner(*BSG)
    sentence, guide = sentences_of(aligner)[0], aligner.forward.encoder
    (word,), candidate = aligner.embed([sentence]), aligner.l1.words[3]
    prior = Normal(guide.vectors.rows.weight[3], guide.log_scales.weight[3].exp())
    kl = kl_divergence(Normal(torch.tensor(word.mean[1]), torch.tensor(word.scale[1])), prior).sum()
    assert aligner.rank(sentence, 1, [candidate], measure="kl") == [(candidate, pytest.approx(-kl.item()))]


def test_it_learns_that_words_with_the_same_neighbours_are_alike_and_is_saved(tmp_path):
    text = ["the cat sleeps", "the dog sleeps", "we drink tea now", "we drink wine now"] * 10
    settings = ["+experiment=bsg", "dim=8", "trainer.epochs=12", "trainer.batch_size=20", "trainer.row_lr=0.3"]
    bitext = Bitext.from_pairs([(line, "x") for line in text])
    aligner = Trainer(compose(*settings, "device=cpu"), bitext, progress=False).train()
    assert aligner.rank("the cat sleeps", 1, ["tea", "dog", "we"])[0][0] == "dog"
    aligner.save(tmp_path / "model")
    np.testing.assert_array_equal(
        load(tmp_path / "model", "cpu").embed(text[:1])[0].mean, aligner.embed(text[:1])[0].mean
    )


@pytest.mark.parametrize("setting, needed", [("guide=bow", "guide=window"), ("likelihood=css", "likelihood=none")])
def test_it_names_the_components_that_it_needs(setting, needed):
    with pytest.raises(InputError, match=needed):
        tiny_aligner(*BSG[:2], setting)
