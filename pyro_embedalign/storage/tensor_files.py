"""Named arrays in a safetensors file that carries their checksum. It needs no torch."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from pyro_embedalign.errors import InputError, as_device_error


def write(path: Path, arrays: Mapping[str, np.ndarray], metadata: Mapping[str, str] | None = None) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode())
        digest.update(arrays[name].data)
    try:
        safetensors.numpy.save_file(arrays, path, {**(metadata or {}), "sha256": digest.hexdigest()})
    except SafetensorError as error:
        raise OSError(f"cannot write {path.name}: {error}") from None
    # safetensors ignores the umask. On Windows a folder that says it is read-only can still be written in.
    path.chmod(path.parent.stat().st_mode & 0o666 | 0o600)


def read(path: Path, needs_checksum: bool = True) -> Iterator[tuple[str, np.ndarray]]:
    """One array at a time, so that a model is not in memory twice. Damage is found after the last."""
    digest = hashlib.sha256()
    with reading(path), safe_open(path, "np") as file:
        for name in sorted(file.keys()):
            array = file.get_tensor(name)
            digest.update(name.encode())
            digest.update(array.data)
            yield name, array
        expected = (file.metadata() or {}).get("sha256")
        if (expected or needs_checksum) and expected != digest.hexdigest():
            raise ValueError("its contents do not match its checksum")


def names(path: Path) -> list[str]:
    with reading(path), safe_open(path, "np") as file:
        return list(file.keys())


def metadata(path: Path) -> dict[str, str]:
    with reading(path), safe_open(path, "np") as file:
        return file.metadata() or {}


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile, SafetensorError) as error:
        if as_device_error(error):  # no memory to map it
            raise
        raise InputError(f"{path} is missing, truncated or damaged: {error}") from None
