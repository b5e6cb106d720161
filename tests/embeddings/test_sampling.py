from dataclasses import replace

import numpy as np
import pytest
import torch

from pyro_embedalign import InputError, train
from pyro_embedalign.config.compose import compose
from pyro_embedalign.counts.paraphrases import Paraphrases
from pyro_embedalign.embeddings.substitutes import Stems
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.tiny import tiny_aligner


@pytest.mark.parametrize("pivot", [False, True])
def test_the_shares_follow_the_probabilities_of_the_story(pivot):
    torch.manual_seed(0)
    aligner = tiny_aligner("decoder=mlp")
    direction, word = aligner.networks.directions.float().eval()[0], aligner.l1.ids["b"]

    def softmax(layer, z):
        return (layer.decoder(z) @ layer.vectors.rows.weight.T + layer.bias[:-1]).softmax(-1).detach()

    (embedding,) = aligner.embed(["a b c"])
    z = torch.tensor(embedding.mean[1]) + torch.tensor(embedding.scale[1]) * torch.randn(50_000, 3)
    p_x = softmax(direction.l1_given_z, z).log().mean(0).exp()
    if pivot:
        p_y = softmax(direction.l2.given_z, torch.tensor(aligner.word_types().vectors))
        joint = p_y.T * torch.tensor(aligner.l1.counts)
        p_x = softmax(direction.l2.given_z, z).mean(0) @ (joint / joint.sum(1, keepdim=True))
    p_x = p_x.index_fill(0, torch.tensor(word), 0) ** 2
    expected = dict(zip(aligner.l1.words, (p_x / p_x.sum()).tolist(), strict=True))
    found = dict(aligner.substitute("a b c", 1, samples=2000, temperature=0.5, pivot=pivot))
    assert {word: found.get(word, 0) for word in expected} == pytest.approx(expected, abs=0.02)


def test_a_model_of_points_is_refused():
    with pytest.raises(InputError, match="no z to draw"):
        tiny_aligner("latent=point").substitute("a b c", 1)


def test_paraphrases_go_through_shared_translations():
    links = {("car", "auto"): 30, ("car", "voiture"): 10, ("coach", "voiture"): 20, ("dog", "chien"): 20}
    pairs = [pair for pair, count in links.items() for _ in range(count)]
    aligner = train(pairs, counts_only=True, settings=["trainer.distinct=false"], progress=False)
    ids = aligner.vocabularies.l1.ids
    weights = np.exp(Paraphrases(aligner.counts)(ids["car"]))
    assert weights[ids["coach"]] == pytest.approx((10 / 41) ** 0.5 * 20 / 31, rel=0.05)
    assert weights[ids["dog"]] < 0.001
    others, sums = Paraphrases(aligner.counts).nearest(2)
    assert others[ids["car"], 0] == ids["coach"]
    assert sums[ids["car"]] == pytest.approx([weights[ids["coach"]], 0], abs=1e-3) and not sums[ids["dog"]].any()


def test_a_list_has_one_form_of_each_stem_and_none_of_the_words_own(paper_model):
    substituter = paper_model.embedder.substituter
    weights = {"fires": 50, "sack": 1, "sacked": 3, "dismissed": 2, "fired": 90, ",": 70}
    fresh = type(substituter)(substituter.direction, substituter.types)
    fresh.words = list(weights)
    found = fresh._shares(np.log(list(weights.values())), "fired")
    assert found == [("sacked", pytest.approx(4 / 6)), ("dismissed", pytest.approx(2 / 6))]


@pytest.mark.parametrize("language, alike", [("fr", [True, True]), ("fra", [True, True]), ("yo", [True, False])])
def test_stems_follow_the_language(language, alike):
    assert Stems(["parler", "parlait"], language).like("Parler").tolist() == alike


def test_a_pivot_finds_the_word_with_the_same_translation(paper_model):
    assert paper_model.substitute("the doctor buys a red car", 5, pivot=True)[0][0] == "automobile"


def test_the_context_guides_substitutes_are_the_documented_product():
    config = compose("+experiment=embed", "data=files", "dim=6", "words.input_dim=4", "device=cpu", "trainer.epochs=1")
    pairs = [("a car", "une voiture")] * 9 + [("a coach", "une voiture")] * 5 + [("a dog", "un chien")] * 3
    aligner = Trainer(config, Bitext.from_pairs(pairs), False).train()
    guide, likelihood, car = aligner.forward.encoder.eval(), aligner.forward.l1_given_z, aligner.l1.ids["car"]
    guide.scale.bias.data.fill_(-20)  # z is its mean
    words, rows = aligner.batch(["a car"]).l1, likelihood.vectors.rows.weight
    shown, hidden = (guide.mean(replace(words, hidden=mask))[0, 2] for mask in (None, words.mask))
    scores = (
        0.15 * likelihood.exact()(shown)
        + torch.from_numpy(Paraphrases(aligner.counts)(car))
        + 0.3 * rows @ hidden
        + 5 * torch.cosine_similarity(rows[:, :2], rows[car, None, :2])
        - 0.3 * torch.tensor(aligner.l1.counts).log()
    )
    expected = dict(
        zip(aligner.l1.words, (scores / 9).index_fill(0, torch.tensor(car), -np.inf).softmax(0).tolist(), strict=True)
    )
    assert dict(aligner.substitute("a car", 1, temperature=9), car=0) == pytest.approx(expected, abs=1e-4)
