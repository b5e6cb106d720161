"""Opening a saved model. Only a neural one imports torch."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pyro_embedalign.aligner.counted import NO_VECTORS, CountAligner
from pyro_embedalign.config.components import component
from pyro_embedalign.counts.arrays import from_arrays
from pyro_embedalign.counts.model import DirichletCounts, LinkCounts
from pyro_embedalign.errors import require
from pyro_embedalign.storage import model_folder, tensor_files
from pyro_embedalign.text.lines import PathLike

if TYPE_CHECKING:
    from pyro_embedalign.aligner.neural import Aligner
    from pyro_embedalign.corrector.network import Corrector


def load(folder: PathLike, device: str = "auto", *, counts_only: bool = False) -> "Aligner | CountAligner":
    """Opens a saved model, on any device. With `counts_only`, all but its link counts is left out."""
    folder = Path(folder)
    stored = model_folder.read_description(folder)
    if not (counts_only or stored.config.counts_only):
        return _with_networks(folder, stored, device)
    require(model_folder.COUNTS in stored.files, f"{folder} has no link counts, so it takes no --counts-only")
    config = replace(stored.config, threads=None, counts_only=True, similarity={}, revision=None)
    aligner = CountAligner(config, stored.vocabularies, _read_counts(folder, stored))
    if stored.config.counts_only:  # a neural model's corrector learned from other beliefs
        aligner._corrector = _read_corrector(folder, stored)
    return aligner


def load_neural(folder: PathLike, device: str = "auto") -> "Aligner":
    """For a caller that needs word vectors."""
    stored = model_folder.read_description(Path(folder))
    require(not stored.config.counts_only, f"{folder} {NO_VECTORS}")
    return _with_networks(Path(folder), stored, device)


def read_weights(folder: Path, aligner: "Aligner", version: int) -> None:
    from pyro_embedalign.aligner.weights import fill, weights

    path = folder / model_folder.WEIGHTS
    fits = fill(weights(aligner.directions), tensor_files.read(path, needs_checksum=version > 1), version)
    require(fits, f"{path} is damaged: its tensors do not match the config and the vocabularies")


def _with_networks(folder: Path, stored: model_folder.Description, device: str) -> "Aligner":
    from pyro_embedalign.aligner.neural import Aligner
    from pyro_embedalign.system.devices import choose_device, isolated

    config = replace(stored.config, threads=None)  # threads suit one machine
    with isolated():
        aligner = Aligner(config, stored.vocabularies, choose_device(device), blank=True)
    read_weights(folder, aligner, stored.version)
    aligner.training_types = model_folder.read_types(folder)
    aligner.counts = _read_counts(folder, stored) if model_folder.COUNTS in stored.files else None
    aligner._corrector = _read_corrector(folder, stored)
    if encoder := aligner._frozen_encoder:
        encoder.expect(config.revision)
    return aligner


def _read_counts(folder: Path, stored: model_folder.Description) -> LinkCounts:
    settings = component("counts", stored.config.counts, DirichletCounts)
    with tensor_files.reading(folder / model_folder.COUNTS) as path:
        return from_arrays(dict(tensor_files.read(path)), settings, stored.vocabularies)


def _read_corrector(folder: Path, stored: model_folder.Description) -> "Corrector | None":
    if model_folder.CORRECTOR not in stored.files:
        return None
    from pyro_embedalign.corrector.network import Corrector
    from pyro_embedalign.system.devices import isolated

    with isolated(), tensor_files.reading(folder / model_folder.CORRECTOR) as path:
        return Corrector.from_arrays(dict(tensor_files.read(path)))
