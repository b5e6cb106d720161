"""Adam for the networks, and Adam or a row-wise Adagrad for the tables of word vectors."""

from typing import Any

import torch
from pyro.optim import PyroOptim
from torch import nn

from pyro_embedalign.config import TrainerConfig


class Optimizer(PyroOptim):
    """What `SVI` calls after each backward pass. Pyro's own makes one optimiser for each tensor, which is slow."""

    def __init__(self, module: nn.Module, config: TrainerConfig) -> None:
        super().__init__(torch.optim.Adam, {})
        self.module, self.config = module, config
        self.adam = torch.optim.Adam(module.parameters(), config.lr, fused=True)

    def __call__(self, params: Any, *args: Any, **kwargs: Any) -> None:
        self.adam.step()
        self.module.zero_grad()
