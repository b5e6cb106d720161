import itertools
import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyro_embedalign import InputError, load, train
from pyro_embedalign.links.probabilities import compounds

FIRSTS = {"natural": "Natur", "water": "Wasser", "winter": "Eis", "city": "Stadt", "forest": "Wald"}
SECONDS = {"disasters": "katastrophen", "maps": "karten", "paths": "wege", "birds": "vögel"}
SUBJECTS = {"we": "wir", "they": "sie", "children": "Kinder", "women": "Frauen"}
VERBS = {"fear": "fürchten", "see": "sehen", "know": "kennen", "draw": "zeichnen", "seek": "suchen"}
ADVERBS = {"today": "heute", "again": "wieder", "here": "hier", "often": "oft"}


EITHER = pytest.mark.parametrize(
    "counts_only", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["counts", "default"]
)


def english_german(count, freely=False):
    """Pairs, of which every other has a compound, and the two links of each compound.

    `freely`, any first part joins any second, and both also occur alone.
    """
    rng, pairs, links = random.Random(0), [], {}
    parts = list((itertools.product if freely else zip)(FIRSTS.items(), SECONDS.items()))
    for k in range(count):
        words = [rng.choice(list(kind.items())) for kind in (SUBJECTS, VERBS)]
        words += rng.sample(list(ADVERBS.items()), rng.randint(0, 2))
        (first, second), place = rng.choice(parts), rng.randint(0, len(words))
        if k % 2 == 0:
            words.insert(place, (f"{first[0]} {second[0]}", first[1] + second[1]))
            links[k] = {(place, place), (place + 1, place)}
        elif freely:
            words.insert(place, rng.choice([first, second]))
        pairs.append(tuple(map(" ".join, zip(*words, strict=True))))
    return pairs, links


def share_found(aligner, pairs, links):
    found = aligner.align(pairs)
    return np.mean([both <= set(found[k].links) for k, both in links.items()])


def by_hand(forward, reverse, i, j):
    def both(i, j):
        return forward[i, j] * reverse[i, j] if 0 <= i < len(forward) and 0 <= j < len(forward[0]) else 0

    beside = forward[i, j] * min(1, both(i, j - 1) + both(i, j + 1))
    beside += reverse[i, j] * min(1, both(i - 1, j) + both(i + 1, j))
    return min(1, (forward[i, j] + reverse[i, j]) / 2 + 0.4 * beside)


@settings(max_examples=30)
@given(seed=st.integers(0, 1000), m=st.integers(1, 4), n=st.integers(1, 4))
def test_the_compounds_rule_equals_its_plain_reference(seed, m, n):
    rng = np.random.default_rng(seed)
    forward, reverse = rng.uniform(-0.3, 1.2, (2, 3, m, n)).clip(0, 1).astype(np.float32)
    expected = [by_hand(forward[b], reverse[b], i, j) for b, i, j in np.ndindex(3, m, n)]
    assert_allclose(compounds(forward, reverse).ravel(), expected, rtol=1e-5)


def test_one_directions_link_is_raised_only_beside_a_link_of_both_to_the_same_word():
    forward, reverse = np.zeros((2, 1, 4, 2), np.float32)
    forward[0, 1, 0] = 1
    reverse[0, [0, 1, 2, 3], [0, 0, 1, 0]] = 1
    assert_allclose(compounds(forward, reverse)[0], [[0.9, 0], [1, 0], [0, 0.5], [0.5, 0]], rtol=1e-6)


@EITHER
def test_a_compound_is_linked_to_both_of_its_parts(counts_only):
    pairs, links = english_german(2000)
    assert share_found(train(pairs, counts_only=counts_only, device="cpu", progress=False), pairs, links) > 0.95
    pairs, links = english_german(200)
    aligner = train(pairs, settings=["corrector=none"], counts_only=counts_only, device="cpu", progress=False)
    assert share_found(aligner, pairs, links) > 0.95

    new = [("we fear natural disasters today", "wir fürchten Naturkatastrophen heute")]
    (ours,) = aligner.align(new)
    assert str(ours) == "0-0 1-1 2-2 3-2 4-3"
    aligner.config.decode.rule = "mean"
    (by_mean,) = aligner.align(new, threshold=0.01)
    assert min(ours.scores[2, 2], ours.scores[3, 2]) > 0.2 + min(by_mean.scores[2, 2], by_mean.scores[3, 2])


def test_a_compound_in_l1_is_linked_to_both_of_its_parts():
    aligner = train([pair[::-1] for pair in english_german(200)[0]], counts_only=True, progress=False)
    (new,) = aligner.align([("wir fürchten Naturkatastrophen heute", "we fear natural disasters today")])
    assert str(new) == "0-0 1-1 2-2 2-3 3-4"


@EITHER
def test_most_compounds_keep_both_parts_when_the_parts_combine_freely(counts_only):
    pairs, links = english_german(400, freely=True)
    assert share_found(train(pairs, counts_only=counts_only, device="cpu", progress=False), pairs, links) > 0.5


def test_a_model_keeps_the_rule_and_threshold_that_it_was_given(tmp_path):
    pairs = english_german(60)[0]
    aligner = train(pairs, settings=["decode.rule=mean", "decode.threshold=0.7"], counts_only=True, progress=False)
    aligner.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert (loaded.config.decode.rule, loaded.config.decode.threshold) == ("mean", 0.7)
    assert loaded.align(pairs) == aligner.align(pairs)


def test_a_model_stores_the_default_rule_and_threshold_too(tmp_path):
    train(english_german(4)[0], counts_only=True, progress=False).save(tmp_path / "model")
    stored = json.loads((tmp_path / "model" / "model.json").read_text())["config"]["decode"]
    assert stored["rule"] == "compounds" and stored["threshold"] is not None


def test_a_model_of_format_1_keeps_the_mean(model):
    assert load(model, "cpu").config.decode.rule == "mean"


def test_an_unknown_rule_is_refused():
    with pytest.raises(InputError, match="decode.rule must be"):
        train(english_german(2)[0], settings=["decode.rule=most"], counts_only=True)
