import pytest
import torch
from torch.testing import assert_close

from pyro_embedalign.ops import bags
from pyro_embedalign.text.spelling import MAX_PIECES, Speller
from tests.tiny import gradients, tiny_aligner


def test_the_pieces_and_their_hashes_are_pinned():
    """A saved model finds the rows of an unseen word by them."""
    assert Speller().pieces("école") == ["<ecole>", "<eco", "<ecole", "<ec", "eco", "col", "ole", "le>"]
    assert Speller().pieces("中国")[:3] == ["<zhongguo>", "中", "国"]
    assert Speller(ngram=1, romanize=False).rows("a", 2**32)[2] == 0xE8B7BE43  # the CRC-32 of "a"


def test_cognates_share_pieces_across_scripts():
    assert len(set(Speller().pieces("президент")) & set(Speller().pieces("president"))) >= 6


def test_a_huge_token_has_a_small_spelling():
    assert len(Speller().pieces("".join(map(str, range(10_000))))) == MAX_PIECES


def test_a_vector_is_the_words_row_plus_the_mean_of_its_pieces():
    aligner = tiny_aligner("words=subwords")
    vectors, words = aligner.forward.encoder.vectors, aligner.batch(["b unseen"]).l1

    def mean(word):
        rows = [row for row in Speller().rows(word, len(vectors.pieces.weight)) if row >= 0]
        return vectors.pieces.weight[rows].mean(0)

    expected = torch.stack([vectors.rows.weight[aligner.l1.ids["b"]] + mean("b"), mean("unseen")])
    assert_close(vectors(words.types, words.strings), expected)


@pytest.mark.parametrize("dtype", [torch.float, torch.double])
def test_the_compiled_mean_of_pieces_equals_its_reference(dtype):
    table = torch.nn.Embedding(7, 5, sparse=True, dtype=dtype)
    rows, weights = torch.tensor([[3, 3, 6], [0, -1, -1], [6, 2, -1]], dtype=torch.int32), torch.randn(3, 5)
    means = [mean(table, rows) for mean in (bags.compiled, bags.reference)]
    assert_close(*means)
    assert_close(*(gradients((mean * weights).sum(), table) for mean in means))
