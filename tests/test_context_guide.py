from dataclasses import replace

import numpy as np
import pytest
import torch

from pyro_embedalign import load, train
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


def counted(links, smoothing):
    """A model that has the counts of one-word pairs, and has not trained."""
    pairs = [pair for pair, count in links.items() for _ in range(count)]
    config = compose("+experiment=embed", "data=files", "dim=64", "device=cpu", f"guide.smoothing={smoothing}")
    return Trainer(config, Bitext.from_pairs(pairs)).aligner, train(pairs, counts_only=True, progress=False).counts


def test_words_start_as_the_sums_of_their_translations():
    aligner, counts = counted({("car", "auto"): 63, ("car", "voiture"): 7, ("coach", "voiture"): 20}, 0)
    guide, outputs = aligner.forward.encoder, aligner.forward.l2.given_z.vectors
    guide.start_from_counts(counts, aligner.forward.l1_given_z.vectors, outputs)
    auto, voiture = outputs.rows.weight
    expected = torch.stack([2 * auto + voiture, voiture])  # log 64 is 2 log 8
    assert torch.cosine_similarity(guide.vectors.rows.weight, expected).tolist() == pytest.approx([1, 1], abs=1e-3)


def test_smoothing_turns_a_word_to_its_paraphrases():
    aligner, counts = counted({("car", "voiture"): 30, ("coach", "voiture"): 20, ("dog", "chien"): 10}, 2)
    guide, outputs = aligner.forward.encoder, aligner.forward.l2.given_z.vectors
    guide.start_from_counts(counts, aligner.forward.l1_given_z.vectors, outputs)
    voiture, chien = outputs.rows.weight
    pull = voiture - (2 * voiture + chien) / 3
    expected = torch.stack([voiture + 2 * pull / pull.norm(), chien])
    assert torch.cosine_similarity(guide.vectors.rows.weight[[0, 2]], expected).tolist() == pytest.approx(
        [1, 1], abs=1e-4
    )


@pytest.mark.slow
def test_the_recipe_tells_senses_apart(tmp_path):
    config = compose("+experiment=embed", "data=files", "dim=32", "trainer.thinning=0.002", "trainer.epochs=8")
    bitext = Bitext.from_pairs((pair.l1, pair.l2) for pair in sample.generate(2000, 0))
    Trainer(config, bitext, progress=False).train().save(tmp_path / "model")
    aligner = load(tmp_path / "model")
    assert aligner.substitute("the doctor buys a red car", 5)[0][0] == "automobile"

    def translation(tokens, position):
        z = torch.tensor(aligner.embed([tokens])[0].mean[position])
        return aligner.l2.words[aligner.forward.l2.given_z.exact()(z).argmax()]

    papers = [(p, i, j) for p in sample.generate(600, 1) for i, j in p.links if p.l1[i] == "paper"]
    assert len({p.l2[j] for p, _, j in papers}) > 1
    assert np.mean([translation(p.l1, i) == p.l2[j] for p, i, j in papers]) > 0.85
