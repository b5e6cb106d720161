"""Opening a saved model."""

from dataclasses import replace
from pathlib import Path

import torch

from pyro_embedalign.aligner import storage
from pyro_embedalign.aligner.neural import Aligner
from pyro_embedalign.ops.devices import choose_device
from pyro_embedalign.text.lines import PathLike


def load(folder: PathLike, device: str = "auto") -> Aligner:
    """Opens a saved model, on any device."""
    chosen = choose_device(device)
    with torch.random.fork_rng([]):  # loading leaves the caller's random numbers as they were
        config, vocabularies = storage.read_description(Path(folder))
        aligner = Aligner(replace(config, threads=None), vocabularies, chosen, blank=True)  # threads suit one machine
    storage.read_weights(Path(folder), aligner.directions)
    aligner.training_types = storage.read_types(Path(folder))
    return aligner
