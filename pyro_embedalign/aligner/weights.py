"""A module's tensors, on their way to a file and back."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from pyro_embedalign.storage.migrations import may_lack


def weights(module: nn.Module) -> dict[str, Tensor]:
    """The state of `module`, with a tensor that has several names under the first alone."""
    first: dict[int, tuple[str, Tensor]] = {}
    for name, tensor in module.state_dict(keep_vars=True).items():
        first.setdefault(id(tensor), (name, tensor.detach()))
    return dict(first.values())


def as_arrays(tensors: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    """NumPy has no bfloat16, and single precision holds it exactly."""
    return {name: (t.float() if t.dtype == torch.bfloat16 else t).detach().cpu().numpy() for name, t in tensors.items()}


@torch.no_grad()
def fill(tensors: Mapping[str, Tensor], arrays: Iterable[tuple[str, np.ndarray]], version: int) -> bool:
    """Copies `arrays`, of that format, into `tensors`. Returns whether they had the same names and shapes."""
    left = dict(tensors)
    for name, array in arrays:
        if name not in left or left[name].shape != array.shape:
            return False
        left.pop(name).copy_(torch.from_numpy(array))
    return all(may_lack(version, name) for name in left)
