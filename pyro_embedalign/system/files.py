"""Writing a file or a folder atomically, so that a crash leaves either the old copy or the whole new one."""

import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyro_embedalign.system.signals import deferred_signals


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields an unused scratch path beside `path`, with the same suffix. Create a file or a folder of files there.

    When the block ends, what was written is synced to disk and then renamed to `path`. A file replaces a file, and a
    folder replaces an empty folder; anything else in the way raises `OSError`. A symbolic link is not followed, so
    resolve `path` to write through one. On any error the scratch is removed and `path` is left as it was.

    Missing parent folders are created. A stop signal takes effect only after the rename.
    """
    path = path.absolute()
    scratch = path.with_name(_scratch_prefix(path) + secrets.token_hex(4) + path.suffix)
    with deferred_signals():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            _sync(scratch)
            _replace(scratch, path)
        except BaseException:
            _remove(scratch)
            raise
        _sync_folder(path.parent)  # a rename is on disk only once its folder is


def remove_scratch(path: Path) -> None:
    """Removes what a killed process left of its `atomic_write` to `path`. No other may be writing there now."""
    for scratch in path.absolute().parent.glob(f"{_scratch_prefix(path)}*"):
        _remove(scratch)


def _scratch_prefix(path: Path) -> str:
    """With a hash of the name, which may itself be as long as a name can be."""
    return f".partial-{zlib.crc32(os.fsencode(path.name)):08x}-"


def _sync(path: Path) -> None:
    """Syncs a file, or a folder with everything in it."""
    if path.is_dir():
        for child in path.iterdir():
            _sync(child)
        _sync_folder(path)
    else:
        # Windows syncs only a file that is open for writing. Other systems also sync a read-only one.
        _fsync(path, os.O_RDWR if os.access(path, os.W_OK) else os.O_RDONLY)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot sync a folder
        _fsync(folder, os.O_RDONLY)


def _fsync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _replace(scratch: Path, path: Path) -> None:
    try:
        scratch.replace(path)
    except PermissionError:
        if not (scratch.is_dir() and path.is_dir()):
            raise
        path.rmdir()  # Windows does not rename onto a folder, even an empty one. This fails unless it is empty.
        try:
            scratch.replace(path)
        except OSError:
            path.mkdir(exist_ok=True)
            raise


def _remove(scratch: Path) -> None:
    if scratch.is_dir():
        shutil.rmtree(scratch, ignore_errors=True)
    else:
        with suppress(OSError):
            scratch.unlink()
