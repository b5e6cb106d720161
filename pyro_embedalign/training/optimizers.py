"""Adam for the networks, and Adam or a row-wise Adagrad for the tables of word vectors."""

from collections import defaultdict
from typing import Any

import torch
from pyro.optim import PyroOptim
from torch import Tensor, nn
from torch.optim.adam import adam

from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.training import cluster
from pyro_embedalign.training.adagrad import RowAdagrad

_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}
_ADAM |= {"fused": True, "amsgrad": False, "maximize": False}


class Optimizer(PyroOptim):
    """What `SVI` calls after each backward pass. Pyro's own makes one optimiser for each tensor, which is slow."""

    def __init__(self, module: nn.Module, config: TrainerConfig) -> None:
        super().__init__(torch.optim.Adam, {})
        self.module, self.config = module, config
        parameters = {name: p for name, p in module.named_parameters() if p.requires_grad}
        tables = _word_tables(module) if config.row_lr else {}
        self.tables = list(tables.values())  # those that Adagrad trains, so that their gradients may be sparse
        self.scales = _lr_scales(module)
        self.adagrad = RowAdagrad({name: parameters.pop(name) for name in tables}, config.row_lr or 0.0)
        device = next(module.parameters()).device
        self.lr = torch.tensor(config.lr, device=device)  # a tensor, so that a captured step sees it change
        # Adam's two moments and step count. Its class would spend two seconds importing torch's compiler.
        self.dense = {
            name: (p, torch.zeros_like(p), torch.zeros_like(p), torch.zeros((), device=device))
            for name, p in parameters.items()
        }

    def set_progress(self, progress: float) -> None:
        if self.config.lr_decay:
            self.lr.fill_(self.config.lr * (1 - progress))

    def state(self) -> dict[str, Tensor]:
        """The tensors themselves, so that copying into them restores it."""
        return {f"{name}.squares": squares for name, squares in self.adagrad.squares.items()} | {
            f"{name}.{part}": tensor
            for name, (_, *tensors) in self.dense.items()
            for part, tensor in zip(("means", "squares", "steps"), tensors, strict=True)
        }

    @torch.no_grad()
    def __call__(self, params: Any, *args: Any, **kwargs: Any) -> None:
        groups = defaultdict(list)
        for p, *state in self.dense.values():
            if p.grad is not None:
                groups[self.scales.get(p, 1.0)].append((p, p.grad, *state))
        for scale, used in groups.items():
            dense, gradients, means, squares, steps = map(list, zip(*used, strict=True))
            adam(dense, gradients, means, squares, [], steps, lr=scale * self.lr, capturable=self.lr.is_cuda, **_ADAM)
        self.adagrad.step()
        self.module.zero_grad()


class Averager:
    """Makes the ranks' copies of one direction equal again.

    A row of a table is averaged over just the ranks that trained it. A plain mean would dilute the one update that
    a rare word ever gets, and would send every row.
    """

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.before = {name: squares.clone() for name, squares in optimizer.adagrad.squares.items()}

    @torch.no_grad()
    def __call__(self) -> None:
        dense = [tensor for parameter_and_state in self.optimizer.dense.values() for tensor in parameter_and_state]
        means = cluster.total(torch.cat([tensor.flatten() for tensor in dense])) / cluster.size()
        for tensor, mean in zip(dense, means.split([tensor.numel() for tensor in dense]), strict=True):
            tensor.copy_(mean.view_as(tensor))

        for name, table in self.optimizer.adagrad.tables.items():
            squares, before = self.optimizer.adagrad.squares[name], self.before[name]
            trained = squares > before
            ranks = cluster.total(trained.to(table.dtype))
            rows = ranks.nonzero()[:, 0]
            table[rows] = cluster.total(table[rows] * trained[rows, None]) / ranks[rows, None]
            squares.copy_(before.add_(cluster.total(squares - before)))


def _word_tables(module: nn.Module) -> dict[str, nn.Embedding]:
    """Under the names of their weights."""
    return {
        f"{name}.weight": table
        for name, table in module.named_modules()
        if isinstance(table, nn.Embedding) and table.weight.requires_grad
    }


def _lr_scales(module: nn.Module) -> dict[Tensor, float]:
    """A component's `lr_scales` maps its layers' names to shares of Adam's rate."""
    return {
        parameter: scale
        for component in module.modules()
        for name, layer in component.named_children()
        if (scale := getattr(component, "lr_scales", {}).get(name))
        for parameter in layer.parameters()
    }
