import pytest
import torch
from torch.testing import assert_close

from pyro_embedalign.training import adagrad


@pytest.mark.parametrize("update", [adagrad.fast, adagrad.reference])
def test_row_adagrad_equals_its_dense_formula(update):
    torch.manual_seed(0)
    table, squares = torch.randn(9, 4), torch.rand(9)
    rows = torch.tensor([[7, 2, 7, 0, 7, 2]])
    with torch.sparse.check_sparse_tensor_invariants():
        gradient = torch.sparse_coo_tensor(rows, torch.randn(6, 4), (9, 4))
    expected_squares = squares + gradient.to_dense().square().mean(1)
    expected = table - 0.1 * gradient.to_dense() / expected_squares.sqrt()[:, None]
    update(table, squares, gradient, 0.1)
    assert_close((table, squares), (expected, expected_squares))
