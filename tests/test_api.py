import inspect

import pytest
from pyro import poutine

from pyro_embedalign import Aligner, InputError, align, load, train
from pyro_embedalign.config import DEFAULT_ENCODER
from pyro_embedalign.config.compose import Overrides
from pyro_embedalign.text import sample

QUICK = {"counts_only": True, "progress": False}


def test_align_takes_the_arguments_of_train_and_of_an_aligner():
    ours, of_train, of_aligner = (set(inspect.signature(f).parameters) for f in (align, train, Aligner.align))
    assert ours == of_train | of_aligner - {"self"}


def test_one_call_gives_the_links_of_two():
    pairs = [(pair.l1, pair.l2) for pair in sample.generate(30, 0)]
    hints = {"known_links": [None, [(0, 1)]], "partial_links": [{(0, 0): False}], "glossary": [("car", "voiture")]}
    found = align(iter(pairs), threshold=0.2, **hints, **QUICK)
    assert found == train(pairs, **hints, **QUICK).align(pairs, threshold=0.2, **hints)
    assert (0, 0) not in found[0].links and found[1].links == [(0, 1)]


def test_known_text_is_tokenised_as_the_pairs_are_and_gets_no_result():
    gold = [("a b.", "x y.", [(0, 1), (1, 0), (2, 2)])] * 5
    (found,) = align([("a b.", "x y.")], tokenize=True, known_text=gold, **QUICK)
    assert found.links == gold[0][2] and found.l2_offsets == [(0, 1), (2, 3), (3, 4)]


def test_train_takes_tokenize_without_languages():
    aligner = train([("The red car.", "La voiture rouge.")], tokenize=True, **QUICK)
    assert aligner.config.data.tokenize and set(aligner.l1.words) == {"the", "red", "car", "."}


def test_with_nothing_to_link_every_pair_still_has_a_result():
    assert align([], **QUICK) == [] and [found.links for found in align([("a", ""), ("", "")], **QUICK)] == [[], []]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({"method": "union", "threshold": 0.3}, "threshold is for"),
        ({"method": "best"}, "best"),
        ({"tokenize": "en"}, "two languages"),
        ({"tokenize": ["en"]}, "two languages"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        align([("a", "x")], **arguments, **QUICK)


def test_the_pyro_program_is_the_forward_directions(model):
    aligner = load(model)
    batch = aligner.batch(["the car"], ["la voiture"])
    assert poutine.trace(aligner.guide).get_trace(batch).nodes["z"]["value"].shape == (1, 3, aligner.config.dim)
    assert aligner.l2.words[poutine.trace(aligner.model).get_trace(batch).nodes["y"]["value"][0, 0, 1]] == "voiture"


def test_true_names_the_default_encoder():
    assert Overrides.from_flags(encoder=True) == Overrides.from_flags(encoder=DEFAULT_ENCODER)
