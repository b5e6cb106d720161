import numpy as np
import pytest

from benchmarks.scales import counted_links, entropies, found_links, mean_log_scales, spearman
from pyro_embedalign import load
from tests.conftest import FIXTURES


def test_entropies_are_in_bits():
    np.testing.assert_allclose(entropies(np.array([0, 2, 2, 2]), np.array([7, 2, 1, 1]), 3), [0, np.nan, 1.5])


def test_a_correlation_that_comes_from_a_third_figure_goes_when_that_is_fixed():
    third, x, y = np.random.default_rng(0).normal(size=(3, 4000))
    x, y = np.exp(x + third), y + third
    assert (spearman(x, y), spearman(x, y, third)) == pytest.approx((0.48, 0), abs=0.05)


def test_scales_and_links_belong_to_their_words():
    aligner = load(FIXTURES / "format2" / "model", "cpu")
    car, (scales, counts) = aligner.l1.ids["car"], mean_log_scales(aligner, ["zzz Car car"])
    assert counts[car] == counts.sum() == 2
    assert scales[car] == pytest.approx(np.log(aligner.embed(["zzz Car car"])[0].scale[1:]).mean())
    words, links = counted_links(aligner.counts)
    assert spearman(np.bincount(words, links), np.array(aligner.l1.counts)) > 0.9
    assert [part.tolist() for part in found_links(aligner, [("Car", "voiture")] * 2)] == [[car], [2]]
