"""Training a corrector on gold pairs, and finding by cross-validation what it is worth."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from pyro_embedalign.corrector.network import Inputs, Network, mean_logits
from pyro_embedalign.corrector.settings import ConvCorrector
from pyro_embedalign.links.files import Gold
from pyro_embedalign.links.scores import score

_BATCH = 4  # pairs
_FEWEST_STEPS = 150
_LEARNING_RATE, _WEIGHT_DECAY = 6e-3, 0.1
_CANDIDATE = -4.0  # a cell with a lower logit is never a link, and is left out of the scaling


class Example(NamedTuple):
    inputs: Inputs
    gold: Gold

    def targets(self) -> tuple[Tensor, Tensor]:
        """Two of [m, n]: the sure links, and each cell's weight. A possible link is neither right nor wrong."""
        sure, weights = torch.zeros(self.inputs.planes.shape[1:]), torch.ones(self.inputs.planes.shape[1:])
        for link in self.gold.possible:
            sure[link] = weights[link] = float(link in self.gold.sure)
        return sure, weights


class Validation(NamedTuple):
    """The network of each fold, the scaling of their logits, and the AER on the pairs that they did not see."""

    members: list[Network]
    slope: float
    offset: float
    aer: float


def cross_validate(examples: Sequence[Example], settings: ConvCorrector) -> Validation:
    members, held_out, logits = [], list[Example](), []
    for fold in range(settings.folds):
        members.append(fit([example for k, example in enumerate(examples) if k % settings.folds != fold], settings))
        held_out += examples[fold :: settings.folds]
        logits += [mean_logits(members[-1:], example.inputs) for example in examples[fold :: settings.folds]]
    slope, offset = _scaling(held_out, logits)
    found = [(slope * table + offset).sigmoid().numpy() for table in logits]
    return Validation(members, slope, offset, aer_of(held_out, found))


def aer_of(examples: Sequence[Example], scores: Sequence[np.ndarray], threshold: float = 0.5) -> float:
    links = [[(i, j) for i, j in np.argwhere(table > threshold).tolist()] for table in scores]
    return score([example.gold for example in examples], links)["aer"]


@torch.enable_grad()
def fit(examples: Sequence[Example], settings: ConvCorrector) -> Network:
    ordered = sorted(examples, key=lambda example: sum(example.inputs.planes.shape))
    batches = [_batch(ordered[start : start + _BATCH]) for start in range(0, len(ordered), _BATCH)]
    epochs = max(settings.epochs, math.ceil(_FEWEST_STEPS * settings.epochs / ConvCorrector.epochs / len(batches)))
    order = torch.cat([torch.randperm(len(batches)) for _ in range(epochs)]).tolist()
    network = Network(len(examples[0].inputs.planes), settings.width)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    for step, k in enumerate(order):
        progress = (step + 0.5) / len(order)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(progress / 0.1, (1 - progress) / 0.9)
        *inputs, sure, weights = batches[k]
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(network(*inputs), sure, weights, reduction="sum").backward()
        optimizer.step()
    return network.eval()


def _batch(examples: Sequence[Example]) -> tuple[Tensor, ...]:
    """The arguments of a `Network`, and then the targets."""
    planes, l1, l2 = zip(*(map(torch.from_numpy, example.inputs) for example in examples), strict=True)
    sure, weights = zip(*(example.targets() for example in examples), strict=True)
    m, n = max(map(len, l1)), max(map(len, l2))

    def stacked(grids: Sequence[Tensor]) -> Tensor:
        return torch.stack([F.pad(grid, (0, n - grid.shape[-1], 0, m - grid.shape[-2])) for grid in grids])

    mask = stacked([torch.ones_like(grid[:1]) for grid in planes])
    words = pad_sequence(list(l1), batch_first=True), pad_sequence(list(l2), batch_first=True)
    return stacked(planes), *words, mask, stacked(sure), stacked(weights)


def _scaling(examples: Sequence[Example], logits: Sequence[Tensor]) -> tuple[float, float]:
    """A network is surer than it should be of pairs that it has not seen. Logistic regression finds by how much."""
    sure, weights = (
        torch.cat([t.flatten() for t in part]) for part in zip(*map(Example.targets, examples), strict=True)
    )
    flat = torch.cat([table.flatten() for table in logits])
    kept = (flat > _CANDIDATE) & (weights > 0)
    x, y = torch.stack([flat[kept], torch.ones_like(flat[kept])], 1).double(), sure[kept].double()
    unchanged, prior = torch.tensor([1.0, 0.0]).double(), 10 * torch.eye(2).double()
    found = torch.zeros(2).double()
    for _ in range(20):  # Newton's method, from where it cannot overshoot
        p = (x @ found).sigmoid()
        gradient, curvature = x.T @ (p - y) + prior @ (found - unchanged), (x.T * p * (1 - p)) @ x + prior
        found -= torch.linalg.solve(curvature, gradient)
    return float(found[0]), float(found[1])
