from dataclasses import replace

import numpy as np
import pytest
import torch

from pyro_embedalign import load
from pyro_embedalign.config.settings import compose
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.tiny import options, tiny_aligner


def means(aligner, sentence, hidden=None):
    words = aligner.batch([sentence]).l1
    words = words if hidden is None else replace(words, hidden=torch.arange(words.ids.shape[1])[None] == hidden)
    return aligner.forward.encoder.eval().mean(words)[0, 1:]


@pytest.mark.parametrize("guide", options("guide"))
def test_some_words_of_a_sentence_get_the_gaussians_that_they_have_in_it(guide):
    aligner = tiny_aligner(f"guide={guide}")
    words, places = aligner.batch(["a b c d e a b", "c new b"]).l1, torch.tensor([[6, 0], [1, 2]])
    encoder = aligner.forward.encoder.eval()
    for part, whole in zip(encoder.in_context(words.at(places)), encoder(words), strict=True):
        torch.testing.assert_close(part, torch.stack([whole[0, [0, 7, 1]], whole[1, [0, 2, 3]]]))


def test_a_hidden_word_leaves_no_trace_in_its_own_gaussian():
    aligner = tiny_aligner("guide=context")
    assert torch.allclose(means(aligner, "a b c", 1)[1], means(aligner, "a d c", 1)[1])
    assert not torch.allclose(means(aligner, "a b c")[1], means(aligner, "a d c")[1])


def test_it_reads_order_within_the_width_and_words_within_the_reach():
    aligner = tiny_aligner("guide=context", "guide.width=3", "guide.reach=3")
    first = means(aligner, "a b c d e")[0]
    same = {other: torch.allclose(first, means(aligner, other)[0]) for other in ("a b d c a", "a c b d e", "a b c a e")}
    assert list(same.values()) == [True, False, False]


def test_words_start_as_the_sums_of_their_translations():
    aligner = tiny_aligner("guide=context", "words=tied", "dim=4")
    guide, outputs = aligner.forward.encoder, aligner.forward.l2.given_z.vectors
    guide.start_from_links(lambda: (np.array([0, 0, 1]), np.array([2, 3, 2]), np.array([7.0, 1.0, 3.0])), outputs)
    words, translations = guide.vectors.rows.weight, outputs.rows.weight
    expected = torch.stack([3 * translations[2] + translations[3], translations[2]])  # log 8 is 3 log 2
    assert torch.cosine_similarity(words[:2], expected).tolist() == pytest.approx([1, 1])


@pytest.mark.slow
def test_the_recipe_tells_senses_apart(tmp_path):
    config = compose("+experiment=embed", "data=files", "dim=32", "trainer.thinning=0.002", "trainer.epochs=8")
    bitext = Bitext.from_pairs((pair.l1, pair.l2) for pair in sample.generate(2000, 0))
    Trainer(config, bitext, progress=False).train().save(tmp_path / "model")
    aligner = load(tmp_path / "model")
    assert aligner.substitute("the doctor buys a red car", 5)[0][0] == "automobile"
    assert aligner.forward.encoder.vectors is aligner.forward.l1_given_z.vectors

    def translation(tokens, position):
        z = torch.tensor(aligner.embed([tokens])[0].mean[position])
        return aligner.l2.words[aligner.forward.l2.given_z.exact()(z).argmax()]

    papers = [(p, i, j) for p in sample.generate(600, 1) for i, j in p.links if p.l1[i] == "paper"]
    assert len({p.l2[j] for p, _, j in papers}) > 1
    assert np.mean([translation(p.l1, i) == p.l2[j] for p, i, j in papers]) > 0.85
