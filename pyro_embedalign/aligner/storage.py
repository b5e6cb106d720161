"""A model as a folder. docs/formats.md describes it."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import nn

from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.meaning.embeddings import WordTypes
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary

FORMAT_VERSION = 1
_MANIFEST, _VOCABULARIES, _WEIGHTS = "model.json", "vocabularies.json", "weights.safetensors"
_TYPES = "types.npz"


def check_can_save(folder: Path) -> None:
    """Fails now, rather than after training, if `write` would."""
    taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    require(not taken, f"{folder} already exists and will not be overwritten; choose another folder or remove it")
    require(
        not os.path.ismount(folder), f"{folder} is a mount point, which cannot be replaced; name a folder inside it"
    )
    require(can_create(folder), f"cannot save to {folder}: cannot write in {folder.resolve().parent}")


def can_create(path: Path) -> bool:
    parent = next(parent for parent in path.resolve().parents if parent.exists())
    return parent.is_dir() and os.access(parent, os.W_OK)


def write(
    folder: Path, config: Config, vocabularies: Vocabularies, module: nn.Module, types: WordTypes | None = None
) -> None:
    check_can_save(folder)
    with _staged(folder) as staging:
        manifest = {"format_version": FORMAT_VERSION, "config": asdict(config)}
        (staging / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
        (staging / _VOCABULARIES).write_text(json.dumps(asdict(vocabularies)))
        _write_weights(staging, module)
        if types:
            _write_types(staging, types)
        staging.replace(folder.resolve())


def replace_weights(folder: Path, module: nn.Module) -> None:
    """Brings a model that `write` saved up to date, in one rename."""
    with _staged(folder) as staging:
        _write_weights(staging, module)
        (staging / _WEIGHTS).replace(folder / _WEIGHTS)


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


def read_description(folder: Path) -> tuple[Config, Vocabularies]:
    require(folder.is_dir(), f"{folder} is not a folder, so it is not a saved model")
    hint = f"; did you mean {folder / 'model'}?" if (folder / "model" / _MANIFEST).exists() else ""
    require((folder / _MANIFEST).exists(), f"{folder} is not a saved model: it has no {_MANIFEST}{hint}")
    with reading(folder / _MANIFEST) as path:
        manifest = json.loads(path.read_bytes())
        check_version(folder, manifest["format_version"], FORMAT_VERSION)
        try:
            config = Config.stored(manifest["config"])
        except InputError as error:
            raise InputError(f"{path} is damaged, or from a newer version: {error}") from None
    with reading(folder / _VOCABULARIES) as path:
        stored = json.loads(path.read_bytes())
        others = {language: Vocabulary(**words) for language, words in dict(stored["others"]).items()}
        return config, Vocabularies(Vocabulary(**stored["l1"]), Vocabulary(**stored["l2"]), others)


def check_version(path: Path, version: int, newest: int) -> None:
    require(
        version <= newest,
        f"{path} is from a newer version (format {version}; this one reads up to {newest}); upgrade pyro-embedalign",
    )


@torch.no_grad()
def read_weights(folder: Path, module: nn.Module) -> None:
    with reading(folder / _WEIGHTS) as path:
        stored, tensors = safetensors.torch.load_file(path), weights(module)
        if {name: t.shape for name, t in stored.items()} != {name: t.shape for name, t in tensors.items()}:
            raise ValueError("its tensors do not match the config and the vocabularies")
        for name, tensor in tensors.items():
            tensor.copy_(stored[name])


def weights(module: nn.Module) -> dict[str, torch.Tensor]:
    """The state of `module`, with a tensor that has several names under the first alone."""
    first: dict[int, tuple[str, Any]] = {}
    for name, tensor in module.state_dict(keep_vars=True).items():
        first.setdefault(id(tensor), (name, tensor.detach()))
    return dict(first.values())


def _write_types(folder: Path, types: WordTypes) -> None:
    np.savez(folder / _TYPES, words=np.frombuffer(json.dumps(types.words).encode(), np.uint8), vectors=types.vectors)


def _write_weights(folder: Path, module: nn.Module) -> None:
    # On a GPU an LSTM's tensors share one buffer, which safetensors refuses; copying to the CPU parts them.
    try:
        safetensors.torch.save_file({name: t.cpu() for name, t in weights(module).items()}, folder / _WEIGHTS)
    except SafetensorError as error:
        raise OSError(f"cannot save the weights: {error}") from None
    (folder / _WEIGHTS).chmod(folder.stat().st_mode & 0o666)  # safetensors ignores the umask


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """A scratch folder beside `folder`, so that a rename between them is atomic."""
    staging = folder.resolve().with_name(f".{folder.resolve().name}.{uuid.uuid4().hex[:8]}.partial")
    staging.mkdir(parents=True)
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, SafetensorError) as error:
        raise InputError(f"{path} is missing, truncated or damaged: {error}") from None
