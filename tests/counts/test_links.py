import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyro_embedalign.counts.links import ONE, OwnLinks, agreed
from pyro_embedalign.text.bitext import MAX_TOKENS
from tests.counts.cases import as_links, as_rows, empty_counts

PLACE = st.integers(0, MAX_TOKENS - 1) | st.just(MAX_TOKENS - 1)
THREE_PAIRS = st.tuples(*[st.lists(st.tuples(PLACE, PLACE, st.integers(1, ONE)), max_size=4)] * 3)


def rows_of(pairs):
    return [(b, *link) for b, links in enumerate(pairs) for link in links]


@settings(max_examples=25)
@given(first=THREE_PAIRS, second=THREE_PAIRS)
def test_each_pair_gets_back_the_links_that_it_was_last_given(first, second):
    own = OwnLinks.empty(np.array([4, 5, 0, 4, 6]))
    own.replace(np.array([3, 0, 1]), as_links(rows_of(first)))
    own.replace(np.array([4, 3, 1]), as_links(rows_of(second)))
    expected = [first[1], second[2], [], second[1], second[0]]
    assert as_rows(own.of(np.arange(5))) == rows_of(expected)
    assert as_rows(own.of(np.array([4, -1, 0]))) == rows_of([expected[4], [], expected[0]])

    compact = own.compacted(np.array([4, 2, 0]))
    assert as_rows(compact.of(np.arange(3))) == rows_of([expected[4], [], expected[0]])
    assert len(compact.slots) == len(expected[4] + expected[0])


def test_a_pair_with_too_many_links_keeps_the_strongest_and_leaves_the_next_pair_alone():
    own = OwnLinks.empty(np.array([2, 1]))
    own.replace(np.array([1]), as_links([(0, 7, 7, 70)]))
    own.replace(np.array([0]), as_links([(0, 0, 0, 30), (0, 1, 1, ONE), (0, 2, 2, 100), (0, 3, 3, 500)]))
    assert as_rows(own.of(np.arange(2))) == [(0, 1, 1, ONE), (0, 3, 3, 500), (1, 7, 7, 70)]


def test_a_link_counts_as_far_as_both_directions_make_it():
    counts, bitext = empty_counts([("a b", "u v w")])
    x, y, _ = counts.read(bitext).pairs(np.arange(1))
    forward = np.array([[[0, 1, 0], [0.5, 0, 0.5], [0, 0, 1]]], np.float32)
    reverse = np.array([[[0, 1, 0, 0], [0.5, 0, 0.5, 0]]], np.float32)
    both, beside = (pytest.approx(product**0.4 * ONE, abs=1) for product in (0.25, 0.04 * 0.25))
    assert as_rows(agreed(forward, reverse, x, y)) == [(0, 0, 0, ONE), (0, 1, 1, both), (0, 1, 2, beside)]
