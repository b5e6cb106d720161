"""Some networks normalise after their last layer. One that we cut short must not, since the whole one would go on."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn


def skip_final_norm(network: Any, ids: list[int]) -> None:
    """Finds the norm by running the network on `ids`, since each architecture has its own name for it.

    Its weights stay in the network: they are part of the revision, and of a saved model that tuned the encoder.
    """
    outputs: dict[nn.Module, Tensor] = {}

    def record(norm: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        outputs[norm] = output

    with ExitStack() as hooks, torch.no_grad():
        for norm in _norms_outside_layers(network):
            hooks.enter_context(norm.register_forward_hook(record))
        batch = torch.tensor([ids], device=network.device)
        last = network.base_model(input_ids=batch, attention_mask=torch.ones_like(batch)).last_hidden_state
    for norm, output in outputs.items():
        if torch.equal(output.flatten(), last.flatten()):
            norm.requires_grad_(False).register_forward_hook(_unchanged)


def _norms_outside_layers(module: nn.Module) -> Iterator[nn.Module]:
    """BERT's last step is a norm too, but one that belongs to its layer."""
    for child in module.children():
        if type(child).__name__.endswith("Norm"):  # most have a class of their own, such as GemmaRMSNorm
            yield child
        elif not isinstance(child, nn.ModuleList):
            yield from _norms_outside_layers(child)


def _unchanged(norm: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    return inputs[0]
