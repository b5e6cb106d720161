import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from pyro import poutine

from pyro_embedalign.batch import Batch
from pyro_embedalign.counts.links import ONE, OwnLinks
from pyro_embedalign.hints.counted_links import CountedLinks
from pyro_embedalign.text.bitext import Bitext
from tests.counts.cases import as_links
from tests.tiny import PAIRS, tiny_aligner

FIRST = np.array([0])
THIRD = ONE // 3


def with_counted_links(bitext):
    own = OwnLinks.empty(np.full(len(PAIRS), 4))
    own.replace(FIRST, as_links([(0, 0, 1, ONE), (0, 1, 1, THIRD), (0, 2, 0, THIRD)]))
    return bitext.with_hints(CountedLinks(own, smoothing=0.1))


# Of the first pair: NULL and three L1 words, by NULL and two L2 words. The corner is not used.
REST = (2 / 3) ** 6
WEIGHTS = 0.1 + np.array([[0, REST, 0], [0, 0, 1], [REST, 0, 1 / 3], [REST, 1 / 3, 0]])


def test_a_link_weighs_its_count_and_null_the_rest_of_its_word_in_either_direction():
    bitext = with_counted_links(Bitext.from_pairs(PAIRS))
    for grid in bitext.hint_grids(FIRST, 3, 2)[0], bitext.flipped().hint_grids(FIRST, 2, 3)[0].T:
        assert_allclose(np.exp(grid).flat[1:], WEIGHTS.flat[1:], rtol=1e-5)


def test_the_hint_is_a_factor_in_the_plate_of_l2_words():
    aligner = tiny_aligner("prior=uniform")
    batch = Batch.of(with_counted_links(aligner.encode(Bitext.from_pairs(PAIRS))), FIRST, aligner.networks.device)
    trace = poutine.trace(poutine.condition(aligner.model, {"a": torch.tensor([[3, 1]])})).get_trace(batch)
    trace.compute_log_prob()
    assert {frame.name for frame in trace.nodes["hint"]["cond_indep_stack"]} == {"sentences", "l2_words"}
    assert trace.nodes["hint"]["log_prob"].exp()[0].tolist() == pytest.approx([WEIGHTS[3, 1], WEIGHTS[1, 2]])
