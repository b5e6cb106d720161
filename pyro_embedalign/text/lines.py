"""Reading a file as lines of text, and creating a text file. Either may be compressed."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, cast

from xopen import xopen

from pyro_embedalign.errors import InputError, require

PathLike = str | Path
MAX_LINE_CHARACTERS = 1_000_000
STANDARD_INPUT = "-"
ENCODING_OPTION = "--encoding (data.encoding in a config)"
CHUNK_BYTES = 1 << 16
COMPRESSIONS = {".gz": "gz", ".xz": "xz", ".bz2": "bz2", ".zst": "zst"}  # each suffix, and xopen's name for it

_COMPRESSION_LEVEL = 6  # the default of the gzip and xz commands; xopen's default for gzip is 1
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def describe(path: PathLike) -> str:
    """The name of a file in a message."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def is_pipe(path: PathLike) -> bool:
    """Whether a file can be read only once."""
    return path == STANDARD_INPUT or not Path(path).is_file() or Path(path).parent in (Path("/dev"), Path("/dev/fd"))


def read_lines(path: PathLike, encoding: str = "utf-8-sig", option: str = ENCODING_OPTION) -> Iterator[str | None]:
    """Yields each line without its ending, or None for one longer than `MAX_LINE_CHARACTERS`.

    Only LF and CRLF end a line. The file may be compressed, and "-" is standard input.
    """
    return decode_lines(read_chunks(path), describe(path), encoding, option)


def read_chunks(path: PathLike) -> Iterator[bytes]:
    """Yields a file's bytes as soon as they arrive. It is decompressed if its suffix or its first bytes say so."""
    is_standard = path == STANDARD_INPUT
    try:
        with (
            open(sys.stdin.fileno() if is_standard else path, "rb", closefd=not is_standard) as raw,
            xopen(raw, "rb", threads=0) as file,
        ):
            while chunk := cast(io.BufferedIOBase, file).read1(CHUNK_BYTES):
                yield chunk
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has its own error class, and xopen picks them by platform
        raise InputError(f"cannot read {describe(path)}: {getattr(error, 'strerror', None) or error}") from None


def decode_lines(
    chunks: Iterable[bytes],
    name: str,
    encoding: str,
    option: str = ENCODING_OPTION,
    *,
    newline: str = "\n",
    keep_ends: bool = False,
) -> Iterator[str | None]:
    """What `read_lines` yields, from the bytes of the file called `name`."""
    number = 0
    with _decoding(chunks, name, encoding, option, newline) as file:
        while line := file.readline(MAX_LINE_CHARACTERS + 2):
            number += 1
            # UTF-16 without a byte order mark can be valid UTF-8, but shows NULs at once.
            if (not line.isascii() and _UNDECODED_BYTE.search(line)) or (number <= 2 and line.count("\0") > 1):
                raise _not_text(f"{name}, line {number}", encoding, option)
            if number == 1:
                line = line.removeprefix("\ufeff")  # also under --encoding utf-8
            text = line.removesuffix("\n").removesuffix("\r")
            if len(text) <= MAX_LINE_CHARACTERS:
                yield line if keep_ends else text
                continue
            while line and not line.endswith(newline):
                line = file.readline(MAX_LINE_CHARACTERS)
            yield None
    if number == 0:
        raise InputError(f"{name} is empty")


def decode_blocks(chunks: Iterable[bytes], name: str, encoding: str) -> Iterator[str]:
    """Yields text in blocks of any length, for formats such as XML and JSON, where one line may be the whole file."""
    number, mark = 1, "\ufeff"
    with _decoding(chunks, name, encoding, ENCODING_OPTION, "\n") as file:
        while block := file.read(CHUNK_BYTES):
            if not block.isascii() and (byte := _UNDECODED_BYTE.search(block)):
                number += block.count("\n", 0, byte.start())
                raise _not_text(f"{name}, line {number}", encoding, ENCODING_OPTION)
            yield block.removeprefix(mark)
            number, mark = number + block.count("\n"), ""


@contextmanager
def _decoding(chunks: Iterable[bytes], name: str, encoding: str, option: str, newline: str) -> Iterator[TextIO]:
    try:
        # surrogateescape keeps a bad byte in its line, so that the error can say which line that is.
        yield io.TextIOWrapper(io.BufferedReader(_ChunkFile(chunks)), encoding, "surrogateescape", newline)
    except LookupError:
        raise InputError(f"{encoding!r} is not a text encoding; try utf-8, latin-1 or utf-16") from None
    except UnicodeError:
        raise _not_text(name, encoding, option) from None


def _not_text(place: str, encoding: str, option: str) -> InputError:
    return InputError(f"{place}: not {encoding.removesuffix('-sig')} text; name its encoding with {option}")


class _ChunkFile(io.RawIOBase):
    """A readable file over an iterable of chunks, such as a pipe's first bytes followed by the rest of it."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        return size


@contextmanager
def new_file(path: Path) -> Iterator[TextIO]:
    """Opens a file that must not exist yet, and removes it if writing it fails. Its suffix may compress it."""
    require(str(path) != STANDARD_INPUT, "this output needs the name of a file, not -")
    compression = COMPRESSIONS.get(path.suffix.lower())
    try:
        raw = path.open("xb")  # xopen has no mode that refuses an existing file
    except OSError as error:
        raise InputError(f"cannot create {path}: {error.strerror}") from None
    try:
        with raw, xopen(raw, "wt", _COMPRESSION_LEVEL, threads=0, format=compression, newline="\n") as file:
            yield file
    except BaseException:
        path.unlink()
        raise
