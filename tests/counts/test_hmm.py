import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyro_embedalign.counts import hmm
from pyro_embedalign.counts.links import ONE
from tests.counts.brute_force import by_rows, emitted, hmm_marginals, marginals
from tests.counts.cases import REPEATING, as_links, empty_counts, random_rows

NULL = np.float32(0.3)
LENGTHS = st.tuples(*[st.tuples(st.integers(1, 3), st.integers(1, 4))] * 3)


def random_case(seed, lengths, zeros=0.0):
    """Emissions, moves and lengths. Padding holds large numbers, which must not matter."""
    rng, (m, n) = np.random.default_rng(seed), np.array(lengths).T.copy()
    emissions = np.full((len(m), n.max(), 1 + m.max()), 900, np.float32)
    moves = np.full((len(m), 1 + m.max(), 1 + m.max()), 900, np.float32)
    for b, (size, words) in enumerate(zip(1 + m, n, strict=True)):
        emissions[b, :words, :size] = rng.lognormal(0, 2, (words, size))
        emissions[b, :words, 1:size] *= rng.random((words, size - 1)) >= zeros
        moves[b, 0, :size] = rng.uniform(0.1, 1, size)
        moves[b, 1:size, :size] = (1 - NULL) * rng.dirichlet(np.ones(size - 1), size).T
    return emissions, moves, m, n


def assert_is_padded(found, expected):
    padding = [(0, ours - theirs) for ours, theirs in zip(found.shape, expected.shape, strict=True)]
    assert_allclose(found, np.pad(expected, padding), rtol=1e-4, atol=1e-6)


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), lengths=LENGTHS, zeros=st.sampled_from([0.0, 0.5]))
def test_the_posterior_under_the_hmm_equals_brute_force(seed, lengths, zeros):
    emissions, moves, *sizes = random_case(seed, lengths, zeros)
    found = hmm.under_hmm(emissions, moves, *sizes, NULL)
    for b, (m, n) in enumerate(lengths):
        expected = hmm_marginals(emissions[b, :n, : 1 + m], *by_rows(moves[b, : 1 + m, : 1 + m], NULL))
        assert_is_padded(found[b], expected)


def diagonal_marginals(emissions, m, n):
    near = np.exp(-4 * abs((np.arange(m) + 0.5) / m - (np.arange(n)[:, None] + 0.5) / n))
    prior = np.column_stack([np.full(n, NULL), (1 - NULL) * near / near.sum(1, keepdims=True)])
    return marginals(lambda path: emitted(path, prior) * emitted(path, emissions), m, n)


@settings(max_examples=20)
@given(seed=st.integers(0, 1000), lengths=LENGTHS)
def test_the_posterior_under_the_diagonal_equals_brute_force(seed, lengths):
    emissions, _, *sizes = random_case(seed, lengths)
    found = hmm.under_diagonal(emissions, *sizes, NULL)
    for b, (m, n) in enumerate(lengths):
        assert_is_padded(found[b], diagonal_marginals(emissions[b], m, n))


def test_long_sentences_do_not_underflow():
    emissions, moves, m, n = random_case(0, [(60, 2000)], zeros=0.9)
    assert_allclose(hmm.under_hmm(emissions * np.float32(1e-6), moves, m, n, NULL).sum(-1), 1, rtol=1e-3)


def test_pruning_zeroes_the_weak_links_but_never_null():
    emissions = np.array([[[0.02, 8, 0.4, 4], [10, 2, 0.5, 0.1]]], np.float32)
    hmm.prune(emissions, np.array([3]), np.array([2]), np.float32(0.1))
    assert_allclose(emissions[0], [[0.0025, 1, 0, 0.5], [1, 0.2, 0, 0]], rtol=1e-6)


def test_joining_multiplies_the_powered_emissions_by_the_evidence():
    emissions, _, m, n = random_case(0, [(5, 4)], zeros=0.3)
    evidence = np.random.default_rng(0).normal(-200, 2, emissions.shape).astype(np.float32)
    expected = emissions**0.6 * np.exp(evidence.astype(float))
    hmm.join(emissions, 0.6, evidence, m, n)
    assert_allclose(emissions, expected / expected.max(-1, keepdims=True), rtol=1e-4)


def test_the_moves_from_each_position_leave_null_its_share():
    counts, bitext = empty_counts(REPEATING)
    pairs = counts.read(bitext).pairs(np.arange(len(REPEATING)))
    counts.count(pairs, as_links(random_rows(REPEATING, 0)))
    for moves, m in zip(hmm.moves(counts.tallies[0], pairs.x, 0.3), pairs.x.lengths, strict=True):
        assert_allclose(moves[1 : 1 + m, : 1 + m].sum(0), 0.7, rtol=1e-5)


def test_the_jumps_that_were_counted_become_the_likeliest_moves():
    counts, bitext = empty_counts([("a b c d", "u v w x")] * 200)
    pairs = counts.read(bitext).pairs(np.arange(200))
    assert hmm.moves(counts.tallies[0], pairs.x, 0.2)[0, 1:, :4].argmax(0).tolist() == [0, 1, 2, 3]
    counts.count(pairs, as_links([(b, i, j, ONE) for b in range(200) for j, i in enumerate([2, 0, 3, 1])]))
    assert hmm.moves(counts.tallies[0], pairs.x, 0.2)[0, 1:].argmax(0)[[0, 3, 1, 4]].tolist() == [2, 0, 3, 1]


def test_fixed_moves_fall_with_the_distance_from_the_next_word():
    moves, places = hmm.fixed_moves(0.5, 0.1, np.array([2, 4]), 0.3), np.arange(5)
    for found, m in zip(moves, (2, 4), strict=True):
        weights = np.exp(-0.5 * abs(places[1 : 1 + m, None] - places[: 1 + m] - 1)) + 0.1
        assert_allclose(found[1 : 1 + m, : 1 + m], 0.7 * weights / weights.sum(0), rtol=1e-5)
