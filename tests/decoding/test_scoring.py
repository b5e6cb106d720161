from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from benchmarks.calibration import error
from pyro_embedalign import align, load, train
from pyro_embedalign.decoding.choose_links import calibrated, uncalibrated
from pyro_embedalign.text import sample

PAIRS = [(pair.l1, pair.l2) for pair in sample.generate(200, 0)]
# As the release of format 1 gave them.
SCORES = {(0, 0): 0.9897, (1, 1): 0.8983, (2, 2): 0.9989, (3, 3): 0.9838, (4, 5): 0.9923, (5, 4): 0.9924}


def test_calibration_scales_the_log_odds_and_has_an_inverse():
    scores = np.array([0.01, 0.3, 0.5, 0.8, 0.98], np.float32)
    found = calibrated(scores, 0.6)
    assert_allclose(found, (0.6 * torch.from_numpy(scores).logit()).sigmoid(), rtol=1e-5)
    assert [uncalibrated(float(score), 0.6) for score in found] == pytest.approx(scores, rel=1e-5)
    assert uncalibrated(0.5, 0.6) == 0.5


@pytest.mark.parametrize("threshold", [0.1, 0.8, 0.98])
def test_a_threshold_is_on_the_scores_that_the_user_sees(threshold):
    aligner = train(PAIRS[:40], counts_only=True, progress=False)
    everything = aligner.align(PAIRS, threshold=0.01)
    expected = [{link: p for link, p in found.scores.items() if p > threshold} for found in everything]
    assert any(expected)
    assert [found.scores for found in aligner.align(PAIRS, threshold=threshold)] == expected


def test_it_changes_the_scores_of_a_model_with_no_corrector_and_none_of_its_links():
    aligner = train(PAIRS[:40], settings=["corrector=none"], counts_only=True, progress=False)
    after = aligner.align(PAIRS)
    aligner.config = replace(aligner.config, decode=replace(aligner.config.decode, calibration=1))
    before = aligner.align(PAIRS)
    assert list(map(str, after)) == list(map(str, before)) and after != before


def test_a_model_of_format_1_keeps_its_scores(model):
    (found,) = load(model).align([("the yeti buys a red car", "le yéti achète une voiture rouge")])
    assert found.scores == pytest.approx(SCORES, abs=1e-4)


def test_the_error_is_the_gap_in_each_bin_weighted_by_its_links():
    assert error(np.array([0.85, 0.85, 1.0, 0.55]), np.array([1, 0, 1, 1])) == pytest.approx(100 * (0.7 + 0.45) / 4)


def test_too_little_text_gets_a_warning_that_names_the_ways_out(caplog):
    aligner = train(PAIRS, counts_only=True, progress=False)
    align(PAIRS[:1], init=aligner, progress=False)
    assert not caplog.records
    align(PAIRS[:1], counts_only=True, progress=False)
    assert "1 pair(s) are too little text" in caplog.text and "--encoder, or --model" in caplog.text
