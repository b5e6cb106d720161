"""A model as a folder. docs/formats.md describes it. It needs no torch."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from pyro_embedalign.config.options import to_stored
from pyro_embedalign.config.schema import Config
from pyro_embedalign.embeddings.results import WordTypes
from pyro_embedalign.errors import require
from pyro_embedalign.storage import migrations, tensor_files
from pyro_embedalign.storage.tensor_files import reading
from pyro_embedalign.system.signals import deferred_signals
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary

WEIGHTS, COUNTS, CORRECTOR = "weights.safetensors", "counts.safetensors", "corrector.safetensors"
_MANIFEST, _VOCABULARIES, _TYPES = "model.json", "vocabularies.json", "types.npz"

Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Description:
    version: int
    config: Config
    vocabularies: Vocabularies
    files: list[str]  # of arrays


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
    target = folder.resolve()
    with _staged(folder) as staging:
        manifest = {"format_version": migrations.FORMAT_VERSION, "files": list(files), "config": to_stored(config)}
        (staging / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        (staging / _VOCABULARIES).write_text(json.dumps(asdict(vocabularies)))
        for name, arrays in files.items():
            tensor_files.write(staging / name, arrays)
        if types:
            _write_types(staging, types)
        if target.exists():
            target.rmdir()  # Windows renames onto no folder, even an empty one
        staging.replace(target)


def replace_weights(folder: Path, arrays: Arrays) -> None:
    """Brings a model that `write` saved up to date, in one rename."""
    with _staged(folder) as staging:
        tensor_files.write(staging / WEIGHTS, arrays)
        (staging / WEIGHTS).replace(folder / WEIGHTS)


def add_types(folder: Path, types: WordTypes) -> None:
    """Adds to a model that `write` saved, in one rename."""
    with _staged(folder) as staging:
        _write_types(staging, types)
        (staging / _TYPES).replace(folder / _TYPES)


def read_types(folder: Path) -> WordTypes | None:
    if not (folder / _TYPES).exists():
        return None
    with reading(folder / _TYPES) as path, np.load(path, allow_pickle=False) as arrays:
        return WordTypes(json.loads(arrays["words"].tobytes()), arrays["vectors"])


def read_description(folder: Path) -> Description:
    require(folder.is_dir(), f"{folder} is not a folder, so it is not a saved model")
    hint = f"; did you mean {folder / 'model'}?" if (folder / "model" / _MANIFEST).exists() else ""
    require((folder / _MANIFEST).exists(), f"{folder} is not a saved model: it has no {_MANIFEST}{hint}")
    with reading(folder / _MANIFEST) as path:
        manifest = json.loads(path.read_bytes())
        config = migrations.read_config(path, manifest)
    with reading(folder / _VOCABULARIES) as path:
        stored = json.loads(path.read_bytes())
        others = {language: Vocabulary(**words) for language, words in dict(stored["others"]).items()}
        vocabularies = Vocabularies(Vocabulary(**stored["l1"]), Vocabulary(**stored["l2"]), others)
    return Description(manifest["format_version"], config, vocabularies, manifest.get("files", [WEIGHTS]))


def _write_types(folder: Path, types: WordTypes) -> None:
    np.savez(folder / _TYPES, words=np.frombuffer(json.dumps(types.words).encode(), np.uint8), vectors=types.vectors)


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """A scratch folder beside `folder`, so that a rename between them is atomic. A signal waits until it is gone."""
    staging = folder.resolve().with_name(f".{folder.resolve().name}.{uuid.uuid4().hex[:8]}.partial")
    with deferred_signals():
        staging.mkdir(parents=True)
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)
