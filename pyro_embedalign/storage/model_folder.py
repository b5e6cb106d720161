"""A model as a folder. docs/formats.md describes it. It needs no torch."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from pyro_embedalign import __version__
from pyro_embedalign.config.components import to_stored
from pyro_embedalign.config.schema import Config
from pyro_embedalign.embeddings.results import WordTypes
from pyro_embedalign.errors import require
from pyro_embedalign.storage import migrations, tensor_files
from pyro_embedalign.storage.tensor_files import reading
from pyro_embedalign.system.files import atomic_write
from pyro_embedalign.text.vocabulary import Vocabularies

WEIGHTS, CORRECTOR = "weights.safetensors", "corrector.safetensors"
_MANIFEST, _VOCABULARIES, _TYPES = "model.json", "vocabularies.json", "types.npz"

Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class SavedModel:
    """What a folder says of its model, in today's format. `version` is the format that it was saved in."""

    folder: Path
    version: int
    config: Config
    vocabularies: Vocabularies
    files: list[str]  # of arrays

    def word_types(self) -> WordTypes | None:
        if not (self.folder / _TYPES).exists():
            return None
        with reading(self.folder / _TYPES) as path, np.load(path, allow_pickle=False) as arrays:
            return WordTypes(json.loads(arrays["words"].tobytes()), arrays["vectors"])


def counts_file(language: str | None = None) -> str:
    """Of the links to L2, or to a `language` of `data.others`."""
    return f"counts-{language}.safetensors" if language else "counts.safetensors"


def check_can_save(folder: Path) -> None:
    """Fails now, rather than after training, if `write` would."""
    taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    require(not taken, f"{folder} already exists and will not be overwritten; choose another folder or remove it")
    require(
        not os.path.ismount(folder), f"{folder} is a mount point, which cannot be replaced; name a folder inside it"
    )
    require(can_create(folder), f"cannot save to {folder}: cannot write in {folder.resolve().parent}")


def is_model(folder: Path) -> bool:
    return (folder / _MANIFEST).exists()


def can_create(path: Path) -> bool:
    parent = next(parent for parent in path.resolve().parents if parent.exists())
    return parent.is_dir() and os.access(parent, os.W_OK)


def write(
    folder: Path,
    config: Config,
    vocabularies: Vocabularies,
    files: Mapping[str, Arrays],
    types: WordTypes | None = None,
) -> None:
    """`files` has the arrays of each safetensors file, under its name."""
    check_can_save(folder)
    with atomic_write(folder.resolve()) as scratch:
        scratch.mkdir()
        manifest = {
            "format_version": migrations.FORMAT_VERSION,
            "version": __version__,
            "files": list(files),
            "config": to_stored(config),
        }
        (scratch / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        (scratch / _VOCABULARIES).write_text(json.dumps(asdict(vocabularies)))
        for name, arrays in files.items():
            tensor_files.write(scratch / name, arrays)
        if types:
            _write_types(scratch / _TYPES, types)


def replace_weights(folder: Path, arrays: Arrays) -> None:
    """Brings a model that `write` saved up to date."""
    with atomic_write(folder / WEIGHTS) as scratch:
        tensor_files.write(scratch, arrays)


def add_types(folder: Path, types: WordTypes) -> None:
    """Adds to a model that `write` saved."""
    with atomic_write(folder / _TYPES) as scratch:
        _write_types(scratch, types)


def read(folder: Path) -> SavedModel:
    require(folder.is_dir(), f"{folder} is not a folder, so it is not a saved model")
    advice = f"; did you mean {folder / 'model'}?" if is_model(folder / "model") else ""
    require(is_model(folder), f"{folder} is not a saved model: it has no {_MANIFEST}{advice}")
    with reading(folder / _MANIFEST) as path:
        manifest = json.loads(path.read_bytes())
        config, version = migrations.read_config(path, manifest), manifest["format_version"]
        files = migrations.model_files(manifest)
    with reading(folder / _VOCABULARIES) as path:
        vocabularies = migrations.read_vocabularies(json.loads(path.read_bytes()))
    return SavedModel(folder, version, config, vocabularies, files)


def _write_types(path: Path, types: WordTypes) -> None:
    np.savez(path, words=np.frombuffer(json.dumps(types.words).encode(), np.uint8), vectors=types.vectors)
