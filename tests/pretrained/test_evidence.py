"""An encoder as evidence of links, with and without training. The text is synthetic, and the encoders are tiny."""

import codecs

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from pyro_embedalign import InputError, from_encoder, load, score, train
from pyro_embedalign.config.compose import Overrides
from pyro_embedalign.links.files import Gold
from pyro_embedalign.pretrained.cosines import word_cosines
from pyro_embedalign.pretrained.encoder import Encoder, Pieces
from pyro_embedalign.pretrained.evidence import EncoderEvidence
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer

SAMPLE = sample.generate(30, 0)
PAIRS = [(pair.l1, pair.l2) for pair in SAMPLE]
GOLD = [Gold(pair.links, pair.links) for pair in SAMPLE]
CIPHER = [(x, [codecs.encode(word, "rot13") for word in y]) for x, y in PAIRS]
QUICK = {"settings": ["trainer.processes=1", "trainer.epochs=2", "dim=8"], "progress": False, "device": "cpu"}


def aer(aligner, pairs=PAIRS):
    return score(GOLD, aligner.align(pairs))["aer"]


@pytest.fixture(scope="module")
def trained(bilingual):
    return train(PAIRS, encoder=bilingual, **QUICK)


def test_word_cosines_equal_a_plain_loop():
    torch.manual_seed(0)
    x, y = Pieces(torch.randn(2, 6, 4), np.array([1, 3, 2])), Pieces(torch.randn(2, 3, 4), np.array([2, 1]))
    found = word_cosines(x, y)
    for i, ours in enumerate(x.states.split(x.sizes.tolist(), 1)):
        for j, theirs in enumerate(y.states.split(y.sizes.tolist(), 1)):
            cell = torch.einsum("lad,lbd->ab", ours, theirs) / 2
            expected = cell.max() / 2 + cell.amax(0).mean() / 4 + cell.amax(1).mean() / 4
            assert found[i, j] == pytest.approx(expected.item(), abs=1e-5)


def test_pieces_have_the_states_of_their_layers_to_the_end_of_a_long_sentence(encoder):
    ours, sentence = Encoder(str(encoder), 2).eval(), ["abc"] * 15
    with torch.no_grad():
        (short, long), last = ours.pieces([["ab", "c"], sentence], [1, 8]), ours([sentence])[0]
        layers = ours.network(**ours.tokenizer("ab c", return_tensors="pt"), output_hidden_states=True).hidden_states
    assert short.sizes.tolist() == [2, 1]
    torch.testing.assert_close(short.states, torch.cat(layers[1:])[:, 1:-1])
    torch.testing.assert_close(long.states[1, -3:].mean(0), last[-1])


def test_only_the_layers_that_are_read_are_loaded(bilingual):
    aligner = from_encoder(bilingual, settings=["similarity.layers=[1]"])
    assert len(aligner.encoder.frozen.loaded().network.encoder.layer) == 1


def test_with_no_training_a_pair_gets_good_links_alone_or_in_company(bilingual):
    aligner = from_encoder(bilingual)
    together = aligner.align([*PAIRS, ("", "x"), ("car", "voiture")])
    assert score(GOLD, together[:-2])["aer"] < 10
    assert [alignment.links for alignment in together[-2:]] == [[], [(0, 0)]]
    for pair, alignment in zip(PAIRS[:5], together, strict=False):
        assert aligner.align([pair])[0].scores == pytest.approx(alignment.scores, abs=1e-4)


def test_a_pair_longer_than_the_window_is_aligned_to_its_end(bilingual):
    long = sample._join(*SAMPLE[:10])
    assert len(long.l1) > 60
    (alignment,) = from_encoder(bilingual).align([(long.l1, long.l2)])
    last = {(i, j) for i, j in long.links if i >= len(long.l1) - 10}
    assert len(last & set(alignment.links)) >= 0.7 * len(last)


def test_with_no_training_known_links_and_a_glossary_are_heeded(bilingual):
    aligner, pair = from_encoder(bilingual), [("yeti snark", "x y")]
    assert aligner.align(pair)[0].links == [(0, 0), (1, 1)]
    assert aligner.align(pair, glossary=[("yeti", "y"), ("snark", "x")])[0].links == [(0, 1), (1, 0)]
    for method in ("posterior", "intersect"):
        assert aligner.align(PAIRS[:1], known_links=[[(0, 1)]], method=method)[0].links == [(0, 1)]


def test_with_no_training_a_setting_for_training_is_refused(bilingual):
    with pytest.raises(InputError, match=r"with no training, trainer\.epochs cannot be set"):
        from_encoder(bilingual, settings=["trainer.epochs=2"])


def test_the_hint_is_a_power_of_each_directions_softmax(bilingual):
    evidence, bitext = (
        EncoderEvidence(Overrides.from_flags(encoder=bilingual).new_config(), "cpu"),
        Bitext.from_pairs(PAIRS[:1]),
    )
    logits = 14 * torch.from_numpy(evidence.cosines(PAIRS[:1])[0])
    (grid,) = bitext.with_hints(evidence.similarities(bitext)).hint_grids(np.array([0]), *logits.shape)
    assert_allclose(grid[1:, 1:] - grid[:1, 1:], 1.5 * (logits.softmax(0) / 0.1).log(), atol=1e-3)
    assert_allclose(grid[1:, 1:] - grid[1:, :1], 1.5 * (logits.softmax(1) / 0.1).log(), atol=1e-3)


@pytest.mark.slow
def test_an_encoder_that_knows_the_languages_helps(trained):
    assert trained.config.similarity["fit"] > 0.5
    assert aer(trained) < aer(train(PAIRS, **QUICK)) / 2


@pytest.mark.parametrize("name", ["bilingual", "encoder"])
def test_an_encoder_that_does_not_know_a_language_changes_no_link(name, request, caplog):
    caplog.set_level("INFO", "pyro_embedalign")
    with_it = train(CIPHER, encoder=request.getfixturevalue(name), **QUICK)
    assert "is left out" in caplog.text and "too little text" in caplog.text
    assert list(map(str, with_it.align(CIPHER))) == list(map(str, train(CIPHER, **QUICK).align(CIPHER)))


def test_a_fit_that_was_too_soon_to_tell_is_measured_when_training_goes_on(bilingual):
    first = train([*CIPHER[:9], *((x[:1], y[:1]) for x, y in CIPHER)], encoder=bilingual, **QUICK)
    assert first.config.similarity["fit"] is None
    assert train(CIPHER, init=first, progress=False).config.similarity["fit"] < 0.1


def test_a_saved_model_repeats_its_links(bilingual, tmp_path, caplog):
    aligner = train(PAIRS, encoder=bilingual, **QUICK)
    aligner.save(tmp_path / "model")
    links = list(map(str, aligner.align(PAIRS)))
    assert list(map(str, load(tmp_path / "model").align(PAIRS))) == links and not caplog.records


def test_a_model_trains_on_with_its_encoder_or_as_counts_alone(trained):
    further = train(PAIRS[:3], init=trained, progress=False)
    assert further.config.similarity == trained.config.similarity and aer(further) < 10
    assert not train(PAIRS[:3], init=trained, counts_only=True, progress=False).config.similarity


def test_a_checkpoint_resumes_only_with_its_own_encoder(bilingual, encoder, tmp_path, monkeypatch):
    settings = ["directions=forward", "trainer.epochs=1", "trainer.checkpoint_seconds=1e-9", "dim=8"]
    options = {"settings": settings, "checkpoint": tmp_path / "checkpoint", "progress": False}
    monkeypatch.setattr(Trainer, "remove_checkpoint", lambda trainer: None)
    first = train(PAIRS, encoder=bilingual, **options)
    with pytest.raises(InputError, match=r"other settings \(similarity.name\)"):
        train(PAIRS, encoder=encoder, resume=True, **options)
    resumed = train(PAIRS, encoder=bilingual, resume=True, **options)
    assert list(map(str, resumed.align(PAIRS))) == list(map(str, first.align(PAIRS)))
