"""A corpus's token ids, in memory while they are few and in a memory-mapped file once they are many."""

import io
import pickle
import tempfile
from array import array
from collections.abc import Iterable
from functools import cached_property
from typing import IO, Any

import numpy as np

MAX_IN_MEMORY = 1_000_000
_CHUNK_BYTES = 2**20


class TokenFile:
    """Filled with `extend` and `finish`, then read through `array`.

    The file has no name, so that even `kill -9` leaves nothing behind. TMPDIR chooses its disk.
    """

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self.file, self._buffer, self._written = file, array("i"), 0

    def extend(self, ids: Iterable[int]) -> int:
        """Returns how many ids there now are."""
        self._buffer.fromlist(list(ids))  # twice as fast as `extend`
        if len(self._buffer) > MAX_IN_MEMORY:
            self._flush()
        return self._written + len(self._buffer)

    def finish(self) -> None:
        if self.file:
            self._flush()

    @cached_property
    def array(self) -> np.ndarray:
        return np.asarray(np.memmap(self.file, np.int32, "r") if self.file else self._buffer)

    def _flush(self) -> None:
        self.file = self.file or tempfile.TemporaryFile()  # noqa: SIM115
        self.file.write(self._buffer)
        self.file.flush()
        self._written, self._buffer = self._written + len(self._buffer), array("i")


class Parcel:
    """`value`, pickled for another process. Its token files are streamed to files of that process's own.

    The two cannot share them: the files have no names, and on Windows a child inherits no descriptors.
    """

    def __init__(self, value: Any) -> None:
        files: list[TokenFile] = []

        class Pickler(pickle.Pickler):
            def persistent_id(self, obj: Any) -> int | None:
                if not (isinstance(obj, TokenFile) and obj.file):
                    return None
                if obj not in files:
                    files.append(obj)
                return files.index(obj)

        self.files, self.pickled = files, io.BytesIO()
        Pickler(self.pickled, protocol=5).dump(value)

    def send(self, pipe: IO[bytes]) -> None:
        pickle.dump([tokens.array.nbytes for tokens in self.files], pipe)
        for tokens in self.files:
            pipe.write(tokens.array.data)
        pipe.write(self.pickled.getbuffer())
        pipe.flush()

    @staticmethod
    def receive(pipe: IO[bytes]) -> Any:
        files = [_copied(pipe, size) for size in pickle.load(pipe)]

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, number: int) -> TokenFile:
                return files[number]

        return Unpickler(pipe).load()


def _copied(pipe: IO[bytes], size: int) -> TokenFile:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    for start in range(0, size, _CHUNK_BYTES):
        file.write(pipe.read(min(_CHUNK_BYTES, size - start)))
    file.flush()
    return TokenFile(file)
