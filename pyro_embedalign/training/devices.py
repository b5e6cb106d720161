"""Choosing where to run."""

import re

import torch

from pyro_embedalign.errors import require


def choose_device(name: str) -> torch.device:
    """`auto` is the GPU if there is one."""
    require(
        bool(re.fullmatch(r"auto|cpu|cuda(:\d+)?", name)), f"device must be auto, cpu, cuda or cuda:N, not {name!r}"
    )
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    gpus = torch.cuda.device_count()
    require(
        name == "cpu" or int(name.partition(":")[2] or 0) < gpus,
        f"device {name} was asked for, but torch finds {gpus or 'no'} GPU(s); choose the device cpu or auto",
    )
    return torch.device(name)
