import numpy as np
import pytest

from pyro_embedalign.errors import InputError
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.tools.filtering.decoys import Decoys
from pyro_embedalign.tools.filtering.judging import judge
from pyro_embedalign.tools.filtering.slips import find_slips
from pyro_embedalign.tools.filtering.threshold import choose_threshold


def pair(x, y, linked, score=None):
    return Alignment({(k, k): 1.0 for k in range(linked)}, score).of(x.split(), y.split())


GOOD = [pair("aa bb cc dd ee ff gg hh .", "i" * k + " jj kk ll mm nn oo pp .", 9) for k in (1, 2, 3) * 4]


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (pair("aa bb", "", 0), "empty"),
        (pair("It's the end .", "it 's the End", 4), "copied"),
        (pair("the end", "the end", 2), "copied"),
        (pair("* * *", "* * *", 3), ""),
        (pair("New York", "New York", 0), ""),
        (pair("1,5 %", "1.5 %", 2), ""),
        (pair("Mr. John Herron ( Fundy )", "M. John Herron ( Fundy )", 6), ""),
        (pair("aa bb cc dd ee ff gg hh .", "ii jj kk ll", 4), "truncated"),
        (pair("aa bb .", "ii jj kk ll mm nn oo pp .", 3), "truncated"),
        (pair("aa bb cc dd ee ff gg hh .", "ii jj kk ll mm nn oo pp .", 2), "misaligned"),
        (pair("aa bb cc dd ee ff gg hh .", "ii jj kk .", 0), "misaligned"),
    ],
)
def test_each_reason(odd, reason):
    assert judge([*GOOD, odd]).reasons == [""] * len(GOOD) + [reason]


def test_halves_that_keep_their_full_stop_go_where_there_are_several():
    half = pair("aa bb c .", "ii jj kk ll mm nn oo pp .", 4)
    assert judge(GOOD * 10 + [half] * 8).reasons == [""] * len(GOOD) * 10 + ["truncated"] * 8


def test_a_language_that_is_always_shorter_is_not_truncated():
    assert not any(judge([pair("aaaa bbbb cccc dddd .", "i j k l", 4)] * 5).reasons)


def test_a_given_threshold_is_used_and_the_sentence_score_comes_before_the_links():
    pairs = [pair("a b", "c d", 2, score) for score in (0.9, 0.8, 0.1)]
    assert judge(pairs, 0.85) == (["", "misaligned", "misaligned"], [0.9, 0.8, 0.1], 0.85, [])
    assert not any(judge(pairs, 0).reasons)


def test_a_corpus_with_no_sign_of_noise_keeps_its_free_translations():
    decoys = np.random.default_rng(0).normal(0.3, 0.08, 2000)
    scores = np.array([0.9] * 900 + [0.5] * 50)
    clean, noisy = (choose_threshold(some, decoys, 0.035, 20) for some in (scores, np.append(scores, decoys[:500])))
    assert clean < 0.5 < noisy


@pytest.mark.parametrize("bad", [0, 60, 2000, 20_000])
@pytest.mark.parametrize(("usual", "spread"), [(0.6, 0.08), (0.75, 0.1), (0.99, 0.001)])
def test_the_threshold_parts_good_from_bad_however_many_are_bad(usual, spread, bad):
    random = np.random.default_rng(0)
    good, (noise, decoys) = random.normal(usual, spread, 2000), random.uniform(0, 0.4 * usual, (2, 20_000))
    threshold = choose_threshold(np.append(good, noise[:bad]), decoys, 0.035, 20)
    assert np.mean(good < threshold) < (0.1 if bad > len(good) else 0.03)  # as for lines that have slipped
    assert np.count_nonzero(noise[:bad] >= threshold) <= 0.05 * bad


def lengths(pairs=600):
    random = np.random.default_rng(0)
    l1 = random.lognormal(4.3, 0.5, pairs)
    return np.stack([l1, 1.2 * l1 * random.lognormal(0, 0.1, pairs)], 1).astype(int)


@pytest.mark.parametrize(("start", "stop", "offset"), [(0, 600, 1), (213, 600, 1), (213, 600, -3), (105, 333, 12)])
def test_a_slip_is_found_with_its_place_and_offset(start, stop, offset):
    slipped = lengths()
    slipped[start:stop, 1] = np.roll(slipped[start:stop, 1], offset)
    (slip,) = find_slips(slipped)
    assert slip == pytest.approx((start, stop, offset), abs=abs(offset) + 2) and slip.offset == offset


def test_sorted_or_shuffled_lines_have_not_slipped():
    right = lengths()
    shuffled = np.stack([right[:, 0], np.random.default_rng(0).permutation(right[:, 1])], 1)
    assert find_slips(right) == find_slips(right[right[:, 0].argsort()]) == find_slips(shuffled) == []


def test_links_alone_cannot_judge_a_corpus_of_unrelated_lengths():
    x, y = lengths(200).T
    pairs = [pair("a" * m, "b" * n, 1) for m, n in zip(x, np.random.default_rng(0).permutation(y), strict=True)]
    with pytest.raises(InputError, match="give --min-score"):
        judge(pairs)
    assert judge(pairs, 0.5).min_score == 0.5


def test_a_decoy_is_no_pair_of_the_corpus_and_has_the_length_of_one():
    pairs = [(f"x{k} " * (1 + k % 10), f"y{k} " * (1 + k % 10)) for k in range(200)] * 2
    decoys = Decoys(Bitext.from_pairs(pairs), trains=False).bitext()
    assert len(decoys) == 2000
    assert all(decoys.l1.written(k)[0][1:] != decoys.l2.written(k)[0][1:] for k in range(len(decoys)))
    assert np.mean(decoys.l1.lengths == decoys.l2.lengths) > 0.9
