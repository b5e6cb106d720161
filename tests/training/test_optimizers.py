import copy

import torch
from torch.testing import assert_close

from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.training.optimizers import Optimizer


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
