import numpy as np
import pytest
from torch.testing import assert_close

from pyro_embedalign.batch import Batch
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.text.bitext import Bitext
from tests.by_hand import GLOSSARY, KNOWN, PRIORS, SOME, assert_elbo_and_marginals, l2_paths
from tests.tiny import tiny_aligner


@pytest.mark.parametrize("hints", [False, True])
@pytest.mark.parametrize("prior", PRIORS)
def test_known_links_and_a_glossary_weight_each_path(prior, hints):
    assert_elbo_and_marginals(tiny_aligner(f"prior={prior}", "collocation=none"), prior, l2_paths, hints)


def test_the_reverse_direction_sees_the_same_hints():
    aligner = tiny_aligner()
    bitext = aligner.encode(UserHints(KNOWN, glossary=GLOSSARY).added_to(Bitext.from_pairs(SOME)))
    flipped = Batch.of(bitext.flipped(), np.arange(3), "cpu").l2.hints
    assert_close(flipped, Batch.of(bitext, np.arange(3), "cpu").flipped().l2.hints)
    assert (flipped[0, :, :3] > -100).tolist() == [[False, True, False], [True, False, False], [False, True, False]]
