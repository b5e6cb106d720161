import copy

import pytest
import torch
from torch.testing import assert_close

from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.ops import adagrad
from pyro_embedalign.training.optimizers import Optimizer


@pytest.mark.parametrize("update", [adagrad.compiled, adagrad.reference])
def test_row_adagrad_equals_its_dense_formula(update):
    torch.manual_seed(0)
    table, squares = torch.randn(9, 4), torch.rand(9)
    rows = torch.tensor([[7, 2, 7, 0, 7, 2]])
    gradient = torch.sparse_coo_tensor(rows, torch.randn(6, 4), (9, 4), check_invariants=True)
    expected_squares = squares + gradient.to_dense().square().mean(1)
    expected = table - 0.1 * gradient.to_dense() / expected_squares.sqrt()[:, None]
    update(table, squares, gradient, 0.1)
    assert_close((table, squares), (expected, expected_squares))


def test_dense_steps_equal_torchs_adam():
    torch.manual_seed(0)
    ours = torch.nn.Linear(3, 2)
    theirs = copy.deepcopy(ours)
    optimizer, adam = Optimizer(ours, TrainerConfig(lr=0.1)), torch.optim.Adam(theirs.parameters(), 0.1)
    for inputs in torch.randn(4, 3):
        for module in (ours, theirs):
            module(inputs).square().sum().backward()
        optimizer(None)
        adam.step()
        adam.zero_grad()
    assert_close(ours.state_dict(), theirs.state_dict())
