"""The one place where a file becomes lines of text."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pyro_embedalign.errors import InputError, require

PathLike = str | Path
MAX_LINE_CHARACTERS = 1_000_000
STANDARD_INPUT = "-"

_OPENERS: dict[str, Callable[..., TextIO]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}  # type: ignore[dict-item]
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def describe(path: PathLike) -> str:
    """The name of a file in a message."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_lines(
    path: PathLike, encoding: str = "utf-8-sig", option: str = "--encoding (data.encoding in a config)"
) -> Iterator[str | None]:
    """Yields each line without its ending, or None for one longer than `MAX_LINE_CHARACTERS`.

    Only LF and CRLF end a line. `path` may end in .gz, .xz or .bz2, or be "-" for standard input.
    """
    name, number = describe(path), 0
    advice = f"name its encoding with {option}"
    try:
        with _open(path, encoding) as file:
            while line := file.readline(MAX_LINE_CHARACTERS + 2):
                number += 1
                # UTF-16 without a byte order mark can be valid UTF-8, but shows NULs at once.
                if (not line.isascii() and _UNDECODED_BYTE.search(line)) or (number <= 2 and line.count("\0") > 1):
                    raise InputError(f"{name}, line {number}: not {encoding.removesuffix('-sig')} text; {advice}")
                text = line.removesuffix("\n").removesuffix("\r")
                if number == 1:
                    text = text.removeprefix("\ufeff")  # also under --encoding utf-8
                if len(text) <= MAX_LINE_CHARACTERS:
                    yield text
                    continue
                while line and not line.endswith("\n"):
                    line = file.readline(MAX_LINE_CHARACTERS)
                yield None
    except LookupError:
        raise InputError(f"{encoding!r} is not a text encoding; try utf-8, latin-1 or utf-16") from None
    except UnicodeError:
        raise InputError(f"{name}: not {encoding} text; {advice}") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
    if number == 0:
        raise InputError(f"{name} is empty")


def _open(path: PathLike, encoding: str) -> TextIO:
    # surrogateescape keeps a bad byte in its line, so that the error can say which line that is.
    if path == STANDARD_INPUT:
        return open(sys.stdin.fileno(), encoding=encoding, errors="surrogateescape", newline="\n", closefd=False)
    opener = _OPENERS.get(Path(path).suffix.lower(), open)
    return opener(path, "rt", encoding=encoding, errors="surrogateescape", newline="\n")


@contextmanager
def new_file(path: Path) -> Iterator[TextIO]:
    """Opens a file that must not exist yet, and removes it if writing it fails. Its suffix may compress it."""
    require(str(path) != STANDARD_INPUT, "this output needs the name of a file, not -")
    try:
        file = _OPENERS.get(path.suffix.lower(), open)(path, "xt", encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"cannot create {path}: {error.strerror}") from None
    try:
        with file:
            yield file
    except BaseException:
        path.unlink()
        raise
