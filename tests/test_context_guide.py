from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from pyro_embedalign import load, train
from pyro_embedalign.config.compose import compose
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


def counted(links, *settings):
    """A model that has the counts of one-word pairs, and has not trained."""
    pairs = [pair for pair, count in links.items() for _ in range(count)]
    config = compose("+experiment=embed", "data=files", "dim=96", "words.input_dim=64", "device=cpu", *settings)
    aligner = Trainer(config, Bitext.from_pairs(pairs)).aligner
    counts = train(pairs, counts_only=True, settings=["trainer.distinct=false"], progress=False).counts
    aligner.networks.read_counts(counts, is_new=True)
    return aligner


def test_words_start_as_the_sums_of_their_translations():
    direction = counted({("car", "auto"): 63, ("car", "voiture"): 7, ("coach", "voiture"): 20}).forward
    auto, voiture = direction.l2.given_z.vectors.rows.weight[:, 32:]
    expected = torch.stack([63**0.35 / 64**0.12 * auto + 7**0.35 / 28**0.12 * voiture, voiture])
    found = direction.encoder.vectors.rows.weight
    assert torch.cosine_similarity(found, expected).tolist() == pytest.approx([1, 1], abs=1e-3)


FIRED = {("fired", "tiré"): 20, ("fired", "viré"): 20, ("shot", "tiré"): 10, ("sacked", "viré"): 10, ("a", "un"): 5}


def with_a_guess_for(aligner, word):
    """Whatever the context, the guess favours `word` alone."""
    guide = aligner.forward.encoder
    with torch.no_grad():
        guide.loc.weight.zero_(), guide.loc.bias.fill_(1)
        guide.outputs.rows.weight[:, :32] = -10
        guide.outputs.rows.weight[aligner.l1.ids[word], :32] = 10
    return aligner


@pytest.mark.parametrize("favoured", ["shot", "sacked"])
def test_a_word_turns_to_the_paraphrase_that_its_context_favours(favoured):
    aligner = with_a_guess_for(counted(FIRED, "guide.smoothing=2"), favoured)
    guide, ids = aligner.forward.encoder, aligner.l1.ids
    own = guide.vectors(torch.tensor([ids["fired"]]), aligner.l1.words)[0]
    expected = own / own.norm() + 2 * guide.vectors.rows.weight[ids[favoured]] / 9
    torch.testing.assert_close(means(aligner, "a fired")[1, 32:], 9 * expected / expected.norm())


def test_a_word_keeps_as_much_of_the_guess_as_favours_it():
    aligner = with_a_guess_for(counted(FIRED, "guide.context=0.5"), "shot")
    guesses, meanings = means(aligner, "shot sacked unknown").split([32, 64], -1)
    assert guesses.norm(dim=-1).tolist() == pytest.approx([4.5, 0, 2.25], abs=1e-4)
    assert meanings.norm(dim=-1).tolist() == pytest.approx([9, 9, 9])  # or an unknown word would be like its context


def test_a_very_frequent_word_is_no_paraphrase_of_a_rare_one():
    filler = {(f"word{k}", f"mot{k}"): 8 for k in range(20)}
    aligner = counted({("to", "à"): 90, ("to", "virer"): 9, ("sack", "virer"): 5, ("fire", "virer"): 4, **filler})
    guide, fire = aligner.forward.encoder, aligner.l1.ids["fire"]
    assert [aligner.l1.words[k] for k in guide.paraphrases[fire][guide.closeness[fire] > 0]] == ["sack"]


def added_variance(aligner, sentence):
    """[words, dim]: what each word's variance has beyond the least."""
    least = F.softplus(aligner.forward.encoder.scale.bias).detach().numpy()
    return aligner.embed([sentence])[0].scale ** 2 - least**2


def test_the_added_variance_is_that_of_draws_from_a_word_and_its_paraphrases():
    aligner = counted(FIRED)
    guide, fired = aligner.forward.encoder, aligner.l1.ids["fired"]
    with torch.no_grad():
        guide.outputs.rows.weight.zero_()  # the context favours no word
        own = guide.vectors(torch.tensor([fired]), aligner.l1.words)
        meanings = 9 * F.normalize(torch.cat([own, guide.vectors.rows.weight[guide.paraphrases[fired]]]), dim=-1)
    torch.manual_seed(0)
    chances = torch.cat([torch.ones(1), guide.closeness[fired] ** 2.5])
    expected = meanings[chances.multinomial(20_000, replacement=True)].var(0).mean()
    fired_variance, plain, unknown = added_variance(aligner, "fired a unknown")
    assert expected > 0.1 and fired_variance == pytest.approx(float(expected), rel=0.05)
    assert abs(plain).max() < 1e-5 and abs(unknown).max() < 1e-5


def test_a_context_that_chooses_a_sense_narrows_the_word():
    aligner = counted(FIRED)
    before = added_variance(aligner, "a fired")[1].mean()
    assert added_variance(with_a_guess_for(aligner, "shot"), "a fired")[1].mean() < before / 100


def test_training_further_gives_the_larger_vocabulary_its_own_paraphrases():
    config = compose("+experiment=embed", "data=files", "dim=6", "words.input_dim=4", "trainer.epochs=1", "device=cpu")
    first = Trainer(config, Bitext.from_pairs([("car", "voiture"), ("coach", "voiture")] * 9), False).train()
    more = Bitext.from_pairs([("dog", "chien")] * 30 + [("hound", "chien")] * 20)
    aligner = Trainer(config, more, False, start=first).train()
    closest = [aligner.l1.words[k] for k in aligner.forward.encoder.paraphrases[:-1, 0]]
    expected = {"dog": "hound", "hound": "dog", "car": "coach", "coach": "car"}
    assert dict(zip(aligner.l1.words, closest, strict=True)) == expected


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
