"""An encoder that reads a sample of the text, and its word vectors. The text is synthetic, and the encoder tiny."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pyro_embedalign import InputError, load, score, train
from pyro_embedalign.corrector.model import shipped
from pyro_embedalign.links.files import Gold
from pyro_embedalign.pretrained import evidence
from pyro_embedalign.pretrained.cosines import Cosines
from pyro_embedalign.pretrained.encoder import Encoder
from pyro_embedalign.pretrained.word_vectors import VectorCosines, reduced_vectors
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext

SAMPLE = sample.generate(40, 0)
PAIRS = [(pair.l1, pair.l2) for pair in SAMPLE]
GOLD = [Gold(pair.links, pair.links) for pair in SAMPLE]
QUICK = {"settings": ["trainer.epochs=2", "dim=8"], "progress": False, "device": "cpu"}


@pytest.fixture(scope="module")
def sampled(bilingual):
    return train(PAIRS, encoder=bilingual, encoder_pairs=15, **QUICK)


def test_the_vectors_cosines_equal_a_plain_loop(encoder):
    model, pairs = Encoder(str(encoder), 1), [("abc d ef", "gh abc"), ("x", "yz w q r")]
    found = VectorCosines(model, Bitext.from_pairs(pairs))(np.arange(2))

    def words(sentence):
        vectors = [model.input_vectors[pieces] for pieces in model.splitter.each_alone(sentence.split())]
        centre = np.concatenate(vectors).sum(0) / (sum(map(len, vectors)) + 3)
        return [unit(word - centre) for word in vectors]

    def unit(vectors):
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    for grid, (x, y) in zip(found, pairs, strict=True):
        expected = [[((a @ b.T).max() + unit(a.sum(0)) @ unit(b.sum(0))) / 2 for b in words(y)] for a in words(x)]
        assert_allclose(grid[: len(expected), : len(expected[0])], expected, atol=1e-5)


def test_the_networks_start_with_translations_near_each_other(sampled):
    l1, l2 = reduced_vectors(sampled.frozen_encoder.loaded(), (sampled.l1, sampled.l2), 32)
    assert sampled.l2.words[(l2 @ l1[sampled.l1.ids["car"]]).argmax()] == "voiture"


def test_the_layers_read_just_the_sample_wherever_its_pairs_stand(sampled, tmp_path, monkeypatch):
    sampled.save(tmp_path / "model")
    read, computed = [], Cosines._computed
    monkeypatch.setattr(Cosines, "_computed", lambda self, pairs: read.extend(pairs) or computed(self, pairs))
    found = load(tmp_path / "model").align(PAIRS[::-1])[::-1]
    assert len(read) == 15
    for ours, theirs in zip(found, sampled.align(PAIRS), strict=True):
        assert ours.scores == pytest.approx(theirs.scores, abs=1e-3)


def test_the_word_vectors_help_where_the_layers_read_nothing(bilingual):
    with_vectors, without = train(PAIRS, encoder=bilingual, encoder_pairs=0, **QUICK), train(PAIRS, **QUICK)
    assert score(GOLD, with_vectors.align(PAIRS))["aer"] < score(GOLD, without.align(PAIRS))["aer"] / 2


def test_the_corrector_learns_to_give_unread_pairs_the_scores_of_read_ones(sampled):
    pairs = [
        pair for pair, is_read in zip(PAIRS, sampled.encoder.is_read(Bitext.from_pairs(PAIRS)), strict=True) if is_read
    ]
    teacher = replace(sampled, corrector=shipped()).align(pairs, threshold=0.001)

    def distance(corrector):
        found = replace(sampled, corrector=corrector, encoder=sampled.encoder.reading(0)).align(pairs, threshold=0.001)
        both = zip(found, teacher, strict=True)
        return sum(abs(a.scores.get(k, 0) - b.scores.get(k, 0)) for a, b in both for k in {*a.scores, *b.scores})

    assert distance(sampled.corrector) < 0.8 * distance(shipped())


def test_a_cpu_reads_a_sample_by_default_and_all_if_asked(bilingual, monkeypatch):
    monkeypatch.setattr(evidence, "PAIRS_ON_A_CPU", 5)
    for pairs, expected in ((None, 5), ("all", len(PAIRS))):
        aligner = train(PAIRS, encoder=bilingual, encoder_pairs=pairs, **QUICK)
        assert aligner.encoder.is_read(Bitext.from_pairs(PAIRS)).sum() == expected


@pytest.mark.parametrize("pairs", [-1, "some", 2.5])
def test_a_size_that_is_no_number_of_pairs_is_refused(bilingual, pairs):
    with pytest.raises(InputError, match="--encoder-pairs.* takes a number or all"):
        train(PAIRS, encoder=bilingual, encoder_pairs=pairs, **QUICK)


def test_a_size_with_no_encoder_is_refused():
    with pytest.raises(InputError, match="--encoder-pairs is for --encoder"):
        train(PAIRS, encoder_pairs=5, **QUICK)


@pytest.mark.parametrize("fit", [0.5, 0.8])
def test_the_corrector_drops_no_link_that_an_encoder_of_high_fit_has_read(bilingual, fit):
    settings = [*QUICK["settings"], f"similarity.fit={fit}", "similarity.share=0"]
    aligner = train(PAIRS, encoder=bilingual, **QUICK | {"settings": settings})
    drops_all = replace(shipped(), weights={**shipped().weights, "out.bias": np.float32([-1000])})
    with_it, without = (replace(aligner, corrector=each).align(PAIRS) for each in (drops_all, None))
    assert all(set(a.links) >= set(b.links) for a, b in zip(with_it, without, strict=True)) == (fit > 0.75)
