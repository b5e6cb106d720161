import torch
from torch.testing import assert_close

from pyro_embedalign.text.spelling import Speller
from tests.tiny import tiny_aligner


def test_a_vector_is_the_words_row_plus_the_mean_of_its_pieces():
    aligner = tiny_aligner("words=subwords")
    vectors, words = aligner.forward.encoder.vectors, aligner.batch(["b unseen"]).l1

    def mean(word):
        rows = [row for row in Speller().rows(word, len(vectors.pieces.weight)) if row >= 0]
        return vectors.pieces.weight[rows].mean(0)

    expected = torch.stack([vectors.rows.weight[aligner.l1.ids["b"]] + mean("b"), mean("unseen")])
    assert_close(vectors(words.types, words.strings), expected)
