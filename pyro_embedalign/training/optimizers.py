"""Adam for the networks, and Adam or a row-wise Adagrad for the tables of word vectors."""

from typing import Any

import torch
from pyro.optim import PyroOptim
from torch import nn
from torch.optim.adam import adam

from pyro_embedalign.config import TrainerConfig
from pyro_embedalign.training.adagrad import RowAdagrad

_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}


class Optimizer(PyroOptim):
    """What `SVI` calls after each backward pass. Pyro's own makes one optimiser for each tensor, which is slow."""

    def __init__(self, module: nn.Module, config: TrainerConfig) -> None:
        super().__init__(torch.optim.Adam, {})
        self.module, self.config, self.lr = module, config, config.lr
        tables = [m for m in module.modules() if isinstance(m, nn.Embedding)] if config.row_lr else []
        for table in tables:
            table.sparse = True
        self.adagrad = RowAdagrad([table.weight for table in tables], config.row_lr or 0.0)
        rows = {id(table.weight) for table in tables}
        # Adam's two moments and step count. Its class would spend two seconds importing torch's compiler.
        self.dense = [
            (p, torch.zeros_like(p), torch.zeros_like(p), torch.zeros((), device=p.device))
            for p in module.parameters()
            if id(p) not in rows
        ]

    def set_progress(self, progress: float) -> None:
        if self.config.lr_decay:
            self.lr = self.config.lr * (1 - progress)

    @torch.no_grad()
    def __call__(self, params: Any, *args: Any, **kwargs: Any) -> None:
        used = [(p, p.grad, *state) for p, *state in self.dense if p.grad is not None]
        dense, gradients, means, squares, steps = map(list, zip(*used, strict=True))
        adam(
            dense, gradients, means, squares, [], steps, lr=self.lr, fused=True, amsgrad=False, maximize=False, **_ADAM
        )
        self.adagrad.step()
        self.module.zero_grad()
