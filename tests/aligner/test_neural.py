import numpy as np
import pytest
import torch

from pyro_embedalign import InputError
from pyro_embedalign.text import sample
from tests.tiny import tiny_aligner


def test_align_takes_strings_or_tokens(paper_model):
    pairs = [("The red car", "la voiture rouge"), (["the", "red", "car"], ["la", "voiture", "rouge"]), ("", "la")]
    assert [str(alignment) for alignment in paper_model.align(pairs)] == ["0-0 1-2 2-1", "0-0 1-2 2-1", ""]


def test_a_words_gaussian_depends_on_its_sentence_alone(paper_model):
    sentences = ["the red car", "", "a doctor buys this car", "zorp"]
    first, empty, second, unseen = paper_model.embed(sentences)
    assert [len(e.mean) for e in (first, empty, second, unseen)] == [3, 0, 5, 1]
    assert first.mean.shape == first.scale.shape == (3, 100) and (first.scale > 0).all()
    assert not np.allclose(first.mean[2], second.mean[4], atol=1e-3)
    assert np.allclose(paper_model.embed(sentences[:1])[0].mean, first.mean, atol=1e-5)


def test_substitutes_are_other_words(paper_model):
    state = torch.get_rng_state()
    substitutes = paper_model.substitute("the doctor buys a red car", 5)
    assert "automobile" in dict(substitutes) and "car" not in dict(substitutes)
    assert sum(share for _, share in substitutes) == pytest.approx(1, abs=0.01)
    assert substitutes == paper_model.substitute("the doctor buys a red car", 5)
    assert len(paper_model.substitute("the doctor buys a red car", 5, temperature=10)) > len(substitutes)
    assert torch.equal(state, torch.get_rng_state())


def test_links_do_not_depend_on_order_or_company(paper_model):
    pairs = [(pair.l1 + ["zorp"], pair.l2 + [f"blip{k}"]) for k, pair in enumerate(sample.generate(80, 9))]
    together = [alignment.links for alignment in paper_model.align(pairs)]
    assert [alignment.links for alignment in paper_model.align(pairs[::-1])] == together[::-1]
    assert [paper_model.align([pair])[0].links for pair in pairs[:20]] == together[:20]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda model: model.substitute("the car", 2), "position 2 is outside"),
        (lambda model: model.embed("the car"), "list of sentences"),
        (lambda model: model.align(["the car", "la voiture"]), "pair 1 is not"),
    ],
)
def test_misuse_is_explained(paper_model, call, message):
    with pytest.raises(InputError, match=message):
        call(paper_model)


def test_a_point_has_no_scale():
    aligner = tiny_aligner("+experiment=nibm")
    assert not aligner.embed(["a b"])[0].scale.any()
    with pytest.raises(InputError, match="no KL"):
        aligner.rank("a b", 0, ["b"], measure="kl")
