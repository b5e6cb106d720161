import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from pyro_embedalign.text.batches import MAX_CELLS, pair_batches
from pyro_embedalign.text.bitext import Bitext


@given(lengths=st.lists(st.tuples(st.integers(1, 400), st.integers(1, 400)), min_size=1), size=st.integers(1, 32))
@example(lengths=np.random.default_rng(0).integers(1, 400, (300, 2)).tolist(), size=32)  # enough to fill long batches
def test_batches_hold_each_pair_once_and_shrink_for_long_ones(lengths, size):
    rng = np.random.default_rng(0)
    bitext = Bitext.from_pairs(("a " * m, "b " * n) for m, n in lengths)
    batches = pair_batches(bitext, np.arange(len(lengths)), size, rng)
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert len(batches) == len(pair_batches(bitext, np.arange(len(lengths)), size))
    assert all(len(b) <= size and len(b) * bitext.l1.lengths[b].max() ** 2 <= MAX_CELLS for b in batches)
