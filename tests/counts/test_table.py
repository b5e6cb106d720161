from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyro_embedalign.counts.table import Table
from pyro_embedalign.counts.units import UNKNOWN


def add(table, entries):
    l1, l2, counts = np.array(entries, np.int64).reshape(-1, 3).T
    table.add(l1.astype(np.int32), l2.astype(np.int32), counts.copy())


def grid(table, l1, l2):
    units = np.array([l1], np.int32), np.array([l2], np.int32)
    return table.look_up(*units, np.array([len(l1)]), np.array([len(l2)]))[0].tolist()


def assert_holds(table, counter, units):
    entries = list(zip(*(column.tolist() for column in table.entries()), strict=True))
    assert entries == sorted((e, f, count) for (e, f), count in counter.items() if count)
    assert grid(table, units, units) == [[counter[e, f] for f in units] for e in units]


UNITS = [1, 2, 3, 4, 5, 70_000, 2**31 - 1]
ENTRY = st.tuples(st.sampled_from(UNITS), st.sampled_from(UNITS), st.integers(1, 3))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.lists(ENTRY, max_size=20), st.sampled_from(["keep", "remove", "rebuild"])), max_size=8))
def test_a_table_holds_what_a_counter_does(steps):
    table, counter = Table(), Counter()
    for entries, then in steps:
        add(table, entries)
        if then == "remove":
            add(table, [(e, f, -count) for e, f, count in entries])
        else:
            for e, f, count in entries:
                counter[e, f] += count
        if then == "rebuild":
            table.rebuild()
        assert_holds(table, counter, UNITS)


@pytest.mark.parametrize("seed", range(3))
def test_an_entry_is_found_past_a_full_bucket_even_when_that_buckets_counts_are_removed(seed):
    rng, table, units = np.random.default_rng(seed), Table(), range(1, 151)
    counter = Counter({(e, f): 1 + e * f for e, f in rng.integers(1, 151, (3000, 2)).tolist()})
    entries = [(*key, count) for key, count in counter.items()]
    for start in range(0, len(entries), 100):
        add(table, entries[start : start + 100])
    assert table.buckets[:, 0].all(1).any()
    assert_holds(table, counter, units)

    add(table, [(e, f, -count) for e, f, count in entries[::2]])
    counter.subtract({(e, f): count for e, f, count in entries[::2]})
    assert_holds(table, counter, units)
    table.rebuild()
    assert_holds(table, counter, units)
    assert table.size == len(entries[1::2])


def test_nothing_is_counted_for_an_unknown_unit():
    table = Table()
    add(table, [(UNKNOWN, 1, 5), (1, UNKNOWN, 6), (UNKNOWN, UNKNOWN, 7), (1, 1, 8)])
    assert grid(table, [UNKNOWN, 1], [UNKNOWN, 1]) == [[0, 0], [0, 8]]


def test_a_count_can_pass_32_bits():
    table = Table()
    add(table, [(1, 2, 2**31)] * 4)
    assert_holds(table, Counter({(1, 2): 2**33}), [1, 2])
