import numpy as np

from pyro_embedalign.text.batches import MAX_CELLS, pair_batches
from pyro_embedalign.text.bitext import Bitext


def test_batches_hold_each_pair_once_and_shrink_for_long_ones():
    rng = np.random.default_rng(0)
    bitext = Bitext.from_pairs(("a " * m, "b " * n) for m, n in rng.integers(1, 400, (300, 2)))
    batches = pair_batches(bitext, np.arange(300), 32, rng)
    assert sorted(np.concatenate(batches)) == list(range(300))
    assert len(batches) == len(pair_batches(bitext, np.arange(300), 32))
    assert all(len(b) <= 32 and len(b) * bitext.l1.lengths[b].max() ** 2 <= MAX_CELLS for b in batches)
