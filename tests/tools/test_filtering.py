import numpy as np
import pytest

from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.tools.filtering import choose_threshold, judge


def pair(x, y, linked, score=None):
    return Alignment({(k, k): 1.0 for k in range(linked)}, score).of(x.split(), y.split())


GOOD = [pair("aa bb cc dd ee ff gg hh .", "i" * k + " jj kk ll mm nn oo pp .", 9) for k in (1, 2, 3) * 4]


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (pair("aa bb", "", 0), "empty"),
        (pair("It's the end .", "it 's the End", 4), "copied"),
        (pair("* * *", "* * *", 3), "copied"),
        (pair("1,5 %", "1.5 %", 2), ""),
        (pair("Mr. John Herron ( Fundy )", "M. John Herron ( Fundy )", 6), ""),
        (pair("aa bb cc dd ee ff gg hh .", "ii jj kk ll", 4), "truncated"),
        (pair("aa bb cc .", "ii jj kk ll mm nn oo pp .", 4), "truncated"),
        (pair("aa bb cc dd ee ff gg hh .", "ii jj kk ll mm nn oo pp .", 2), "misaligned"),
        (pair("aa bb cc dd ee ff gg hh .", "ii jj kk .", 0), "misaligned"),
    ],
)
def test_each_reason(odd, reason):
    assert judge([*GOOD, odd]).reasons == [""] * len(GOOD) + [reason]


def test_a_language_that_is_always_shorter_is_not_truncated():
    assert not any(judge([pair("aaaa bbbb cccc dddd .", "i j k l", 4)] * 5).reasons)


def test_a_given_threshold_is_used_and_the_sentence_score_comes_before_the_links():
    pairs = [pair("a b", "c d", 2, score) for score in (0.9, 0.8, 0.1)]
    assert judge(pairs, 0.85) == (["", "misaligned", "misaligned"], [0.9, 0.8, 0.1], 0.85)
    assert not any(judge(pairs, 0).reasons)


def test_a_corpus_with_no_sign_of_noise_keeps_its_free_translations():
    scores = np.array([0.9] * 90 + [0.6] * 10)
    assert choose_threshold(scores) < 0.6 < choose_threshold(np.append(scores, [0.2] * 5))


@pytest.mark.parametrize(("usual", "spread"), [(0.5, 0.1), (0.75, 0.1), (0.99, 0.001)])
def test_the_threshold_spares_a_clean_corpus_and_survives_a_noisy_one(usual, spread):
    random = np.random.default_rng(0)
    good, noise = random.normal(usual, spread, 2000), random.uniform(0, 0.4 * usual, 2000)
    assert np.mean(good < choose_threshold(good)) < 0.03
    assert noise.max() < choose_threshold(np.concatenate([good, noise])) < np.quantile(good, 0.05)
