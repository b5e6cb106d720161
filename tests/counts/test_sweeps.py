import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_equal

from pyro_embedalign.counts.arrays import to_arrays
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.counts.sweeps import Ranks, Sweeps
from pyro_embedalign.text import sample
from tests.counts.cases import PAIRS, empty_counts

ALONE = Ranks()


def new_sweeps(pairs=PAIRS[:60], seed=0):
    return Sweeps(*empty_counts(pairs), np.arange(len(pairs)), seed)


def finished(sweeps, threads=1, ranks=ALONE):
    for _ in sweeps.run(threads, ranks):
        pass
    return to_arrays(sweeps.counts)


def test_the_counts_are_those_of_the_links_that_the_pairs_own_at_the_end():
    sweeps, counts = new_sweeps(), new_sweeps().counts
    finished(sweeps)
    counts.count(sweeps.text.pairs(sweeps.indices), sweeps.own.of(sweeps.indices))
    assert counts.tallies[0].totals[0] > 0
    assert_equal(sweeps.counts.table.entries(), counts.table.entries())
    assert_equal(sweeps.counts.tallies, counts.tallies)


def test_the_seed_decides_the_counts():
    first, again, other = (finished(new_sweeps(seed=seed)) for seed in (1, 1, 2))
    assert_equal(first, again)
    assert not np.array_equal(first["table.counts"], other["table.counts"])


@pytest.mark.slow
def test_two_threads_count_what_one_does(monkeypatch):
    pairs, threads, real = [pair[:2] for pair in sample.generate(4200, 0)], set(), LinkCounts.posteriors

    def posteriors(*arguments):
        threads.add(threading.get_ident())
        return real(*arguments)

    expected = finished(new_sweeps(pairs), threads=1)
    monkeypatch.setattr(LinkCounts, "posteriors", posteriors)
    assert_equal(finished(new_sweeps(pairs), threads=2), expected)
    assert len(threads) == 2  # a small text is left to one


@pytest.mark.parametrize("size", [2, 5])
def test_several_ranks_count_what_one_does(size):
    barrier, sent = threading.Barrier(size, timeout=120), []

    def total(array):
        sent.append(array.copy())
        barrier.wait()
        summed = sum(sent[-size:])
        barrier.wait()
        return summed

    expected, ranks = finished(new_sweeps()), [new_sweeps() for _ in range(size)]
    with ThreadPoolExecutor(size) as pool:
        for found in pool.map(lambda rank: finished(ranks[rank], 1, Ranks(rank, size, total)), range(size)):
            assert_equal(found, expected)


def test_a_run_that_is_restored_after_any_round_ends_with_the_same_counts():
    whole = new_sweeps(PAIRS[:30])
    states = [{name: array.copy() for name, array in whole.state().items()} for _ in whole.run(1, ALONE)]
    assert len(states) == whole.rounds > 4
    for state in states:
        resumed = new_sweeps(PAIRS[:30])
        assert resumed.restore(state)
        assert_equal(finished(resumed), to_arrays(whole.counts))


def test_the_state_of_another_text_or_another_start_is_refused():
    old, continued = new_sweeps(), new_sweeps()
    finished(old)
    continued.start_from(old.counts)
    assert not new_sweeps(PAIRS[:30]).restore(old.state())
    assert not continued.restore(old.state())


def test_training_on_from_the_same_pairs_does_not_count_them_twice():
    pairs = list(dict.fromkeys((" ".join(x), " ".join(y)) for x, y in PAIRS[:60]))
    old, again = new_sweeps(pairs), new_sweeps(pairs[::-1])
    finished(old)
    again.start_from(old.counts)
    assert_equal(to_arrays(again.counts), to_arrays(new_sweeps(pairs[::-1]).counts))
