import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal

from pyro_embedalign.counts.arrays import to_arrays
from pyro_embedalign.counts.links import ONE, Links
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabularies
from tests.counts.cases import REPEATING, as_links, empty_counts, random_rows

ALL = np.arange(len(REPEATING))


def counted(rows, **settings):
    counts, bitext = empty_counts(REPEATING, **settings)
    text = counts.read(bitext)
    counts.count(text.pairs(ALL), as_links(rows))
    return counts, text


def emitted(counts, x, y):
    words = Vocabularies(*(units.vocabulary for units in counts.units))
    pair = counts.read(words.encode(Bitext.from_pairs([(x, y)]))).pairs(np.arange(1))
    return [table[0] for table in counts.emitted(counts.look_up(pair, Links.none()))]


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), k=st.sampled_from(ALL.tolist()))
def test_taking_a_pairs_own_links_out_equals_never_having_counted_them(seed, k):
    rows = random_rows(REPEATING, seed)
    counts, text = counted(rows)
    found = counts.emitted(counts.look_up(text.pairs(ALL), as_links(rows)))
    expected = emitted(counted([row for row in rows if row[0] != k])[0], *REPEATING[k])
    for ours, theirs in zip(found, expected, strict=True):
        ours = ours[k, : len(theirs), : theirs.shape[1]]
        assert_allclose(ours[:, 1:], theirs[:, 1:], rtol=1e-5)


def test_a_pairs_own_links_do_not_tell_null_which_of_its_words_go_unlinked():
    # The share of all words that go unlinked keeps the pair's own, so these two sets of links cover as much.
    others = [row for row in random_rows(REPEATING, 0) if row[0] > 0]
    found = []
    for own in ([(0, 0, 0, ONE), (0, 2, 2, 300)], [(0, 1, 1, ONE), (0, 3, 0, 300)]):
        counts, text = counted(own + others)
        found.append([table[..., 0] for table in counts.emitted(counts.look_up(text.pairs(ALL[:1]), as_links(own)))])
    assert_equal(*found)


@settings(max_examples=20)
@given(seed=st.integers(0, 1000))
def test_counting_and_then_removing_leaves_nothing(seed):
    rows = random_rows(REPEATING, seed)
    counts, text = counted(rows)
    assert counts.table.entries()[2].sum() == 2 * sum(row[3] for row in rows)  # for words, and for stems
    for k in np.random.default_rng(seed).permutation(ALL):
        counts.count(text.pairs(ALL[k : k + 1]), as_links([(0, *row[1:]) for row in rows if row[0] == k]), -1)
    assert_equal(to_arrays(counts), to_arrays(empty_counts(REPEATING)[0]))


def test_counts_with_other_vocabularies_add_up_to_the_counts_of_both_texts():
    rows = random_rows(REPEATING, 0)
    total = empty_counts(REPEATING)[0]
    for start, stop in (0, 3), (3, 5):
        part, bitext = empty_counts(REPEATING[start:stop])
        links = as_links([(k - start, *link) for k, *link in rows if start <= k < stop])
        part.count(part.read(bitext).pairs(np.arange(stop - start)), links)
        total.add(part)
    assert_equal(to_arrays(total), to_arrays(counted(rows)[0]))


def test_a_pairs_posterior_does_not_depend_on_its_batch():
    counts, text = counted(random_rows(REPEATING, 0))
    together = counts.posteriors(counts.look_up(text.pairs(ALL), Links.none()))
    for k in ALL:
        for ours, (alone,) in zip(
            together, counts.posteriors(counts.look_up(text.pairs(ALL[k : k + 1]), Links.none())), strict=True
        ):
            assert_equal(ours[k, : len(alone), : alone.shape[1]], alone)


def test_an_unseen_word_is_linked_as_its_stem_was():
    counts, _ = counted([(0, 0, 0, ONE), (0, 1, 1, ONE), (2, 0, 0, ONE), (2, 1, 1, ONE)], spelling=0)
    forward, reverse = emitted(counts, "cat walking dog", "marchons")
    assert forward[0, 1:].argmax() == reverse[:, 1].argmax() == 1


@pytest.mark.parametrize("name", ["Petrova", "Петрова", "Πετρόβα"])
def test_unseen_words_are_linked_by_their_spelling_in_any_alphabet(name):
    forward, _ = emitted(counted([])[0], "smith petrova jones", name)
    assert forward[0, 2] > 2 * forward[0, [1, 3]].max()
