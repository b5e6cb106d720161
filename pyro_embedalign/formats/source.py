"""A file that is opened once, and whose start can be looked at before it is read. It may be a pipe."""

import codecs
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.lines import (
    CHUNK_BYTES,
    MAX_LINE_CHARACTERS,
    PathLike,
    decode_blocks,
    decode_lines,
    describe,
    is_pipe,
    read_chunks,
)

_MAX_HEAD_BYTES = 4 * (MAX_LINE_CHARACTERS + 3)  # the longest line, in any encoding
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (b"<\0?\0", "utf-16-le"),  # XML needs no mark
    (b"\0<\0?", "utf-16-be"),
)


class Source:
    """`head` is the bytes read so far, and `start` their text.

    From a pipe, only the first line is waited for: its writer may be waiting for our answer. Any `copy` is read in
    place of `path`.
    """

    def __init__(
        self,
        path: PathLike,
        encoding: str | None,
        format: str | None = None,
        header: bool | None = None,
        copy: IO[bytes] | None = None,
    ) -> None:
        self.path, self.name, self.copy = path, describe(path), copy
        self.given_encoding, self.given_format, self.has_header = encoding, format, header  # as the user gave them
        self.head, self.start, self.is_whole = b"", "", False
        self._declared: str | None = None
        if copy:
            copy.seek(0)
        self._rest = iter(partial(copy.read, CHUNK_BYTES), b"") if copy else read_chunks(path)
        self._look_ahead(1)
        self.is_pipe = not copy and is_pipe(path)
        if not self.is_pipe:
            self._look_ahead(2 * CHUNK_BYTES)
        while "\n" not in self.start and self.look_further():
            pass
        if not self.head:
            raise InputError(f"{self.name} is empty")

    @property
    def encoding(self) -> str:
        """The one that the user gave, else that of a byte order mark, else the one that the file declares."""
        marked = next((encoding for mark, encoding in _MARKS if self.head.startswith(mark)), None)
        return self.given_encoding or marked or self._declared or "utf-8-sig"

    @property
    def exact_encoding(self) -> str:
        """One that reads a byte order mark as text, so that a copy has it only if the file has."""
        name = codecs.lookup(self.encoding).name
        if name in ("utf-16", "utf-32"):
            return name + ("-le" if self.head.startswith(codecs.BOM_UTF16_LE) else "-be")
        return name.removesuffix("-sig")

    @property
    def byte_order_mark(self) -> str:
        return "\ufeff" if self.head[:4].decode(self.exact_encoding, "ignore").startswith("\ufeff") else ""

    @property
    def first_line(self) -> str:
        """The first that has text, without the space before it."""
        return self.start.lstrip().partition(self.newline)[0].removesuffix("\r")

    @property
    def newline(self) -> str:
        """CR, as on an old Mac, if that ends the first line and most others."""
        text = self.start.strip().replace("\r\n", "\n")
        return "\r" if "\r" in text.partition("\n")[0].rstrip() and text.count("\r") > text.count("\n") else "\n"

    def look_for_text(self) -> None:
        """Waits for the first line that is not empty."""
        while "\n" not in self.start.lstrip() and self.look_further():
            pass

    def declare(self, encoding: str) -> None:
        try:
            is_wide = b"<?".decode(encoding, "replace") != "<?"
        except (LookupError, UnicodeError):
            if self.given_encoding:
                return
            raise InputError(f"{self.name} declares the unknown encoding {encoding}; give --encoding") from None
        if not is_wide:  # a declaration of UTF-16 that could be read as ASCII is left from before a conversion
            self._declared = encoding

    def look_further(self) -> bool:
        """Adds to `head`, unless the file has ended or enough is held."""
        if self.is_whole or len(self.head) >= _MAX_HEAD_BYTES:
            return False
        self._look_ahead(len(self.head) + 1 if self.is_pipe else 2 * len(self.head))
        return True

    def _look_ahead(self, size: int) -> None:
        while len(self.head) < size and not self.is_whole:
            chunk = next(self._rest, b"")
            self.head, self.is_whole = self.head + chunk, not chunk
        try:
            self.start = self.head.decode(self.encoding, "replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise InputError(f"{self.encoding!r} is not a text encoding; try utf-8, latin-1 or utf-16") from None

    def first_lines(self) -> list[str]:
        """The whole lines of `start`, with their endings."""
        end = self.newline
        *whole, unfinished = self.start.split(end)
        return [line + end for line in whole] + ([unfinished] if self.is_whole and unfinished else [])

    def chunks(self) -> Iterator[bytes]:
        return chain([self.head], self._rest)

    def lines(self, keep_ends: bool = False) -> Iterator[str | None]:
        return decode_lines(self.chunks(), self.name, self.encoding, newline=self.newline, keep_ends=keep_ends)

    def blocks(self) -> Iterator[str]:
        return decode_blocks(self.chunks(), self.name, self.encoding)

    def write_like(self, texts: Iterable[str], output: IO[bytes]) -> None:
        """In this file's encoding, with its byte order mark if it has one."""
        output.writelines(codecs.iterencode(chain([self.byte_order_mark], texts), self.exact_encoding))

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")


class Original(Source):
    """A source that is first copied, so that even a pipe can be read `again` once this reading is over."""

    def __init__(
        self, path: PathLike, encoding: str | None, format: str | None = None, header: bool | None = None
    ) -> None:
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, copy.close)
        copy.writelines(read_chunks(path))
        super().__init__(path, encoding, format, header, copy)

    def again(self) -> Source:
        return Source(self.path, self.given_encoding, self.given_format, self.has_header, self.copy)
