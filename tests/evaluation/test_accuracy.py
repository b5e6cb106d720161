import pytest
import torch

from pyro_embedalign.evaluation.accuracy import word_accuracy
from pyro_embedalign.text.bitext import Bitext
from tests.tiny import PAIRS, tiny_aligner


@torch.no_grad()
def test_a_model_that_always_says_one_word_scores_that_words_share():
    aligner = tiny_aligner()
    aligner.forward.l1_given_z.bias[aligner.l1.ids["b"]] = 1000
    aligner.forward.l2.given_z.bias[aligner.l2.ids["w"]] = 1000
    accuracy = word_accuracy(aligner.forward.eval(), aligner.encode(Bitext.from_pairs(PAIRS)))
    assert accuracy == pytest.approx({"l1_accuracy": 100 * 2 / 8, "l2_accuracy": 100 * 1 / 8})
