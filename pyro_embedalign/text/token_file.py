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


def dump_for_child(value: Any) -> bytes:
    """Pickles `value` without copying its token files. The child must inherit their descriptors."""
    buffer = io.BytesIO()

    class Pickler(pickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if not (isinstance(obj, TokenFile) and obj.file):
                return NotImplemented
            return _inherit, (obj.file.fileno(),)

    Pickler(buffer, protocol=5).dump(value)
    return buffer.getvalue()


def _inherit(descriptor: int) -> TokenFile:
    return TokenFile(open(descriptor, "rb"))  # noqa: SIM115
