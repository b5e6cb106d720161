"""Opening a saved model."""

from dataclasses import replace
from pathlib import Path

import torch

from pyro_embedalign.aligner import storage, tensor_files
from pyro_embedalign.aligner.neural import Aligner
from pyro_embedalign.aligner.weights import fill, weights
from pyro_embedalign.errors import require
from pyro_embedalign.ops.devices import choose_device
from pyro_embedalign.text.lines import PathLike


def load(folder: PathLike, device: str = "auto") -> Aligner:
    """Opens a saved model, on any device."""
    chosen = choose_device(device)
    stored = storage.read_description(Path(folder))
    config = replace(stored.config, threads=None)  # threads suit one machine
    with torch.random.fork_rng([]):  # loading leaves the caller's random numbers as they were
        aligner = Aligner(config, stored.vocabularies, chosen, blank=True)
    read_weights(Path(folder), aligner, stored.version)
    aligner.training_types = storage.read_types(Path(folder))
    return aligner


def read_weights(folder: Path, aligner: Aligner, version: int) -> None:
    path = folder / storage.WEIGHTS
    fits = fill(weights(aligner.directions), tensor_files.read(path, needs_checksum=version > 1), version)
    require(fits, f"{path} is damaged: its tensors do not match the config and the vocabularies")
