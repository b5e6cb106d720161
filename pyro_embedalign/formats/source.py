"""A file whose start can be looked at before it is read, with what the user has said of it. It may be a pipe."""

import codecs
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.fields import Field, checked
from pyro_embedalign.text import lines
from pyro_embedalign.text.lines import CHUNK_BYTES, MAX_LINE_CHARACTERS, PathLike

_MAX_HEAD_BYTES = 4 * (MAX_LINE_CHARACTERS + 3)  # the longest line, in any encoding
_MARKS: dict[str, bytes | tuple[bytes, bytes]] = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": codecs.BOM_UTF8,
    "utf-16-le": b"<\0?\0",  # XML needs no mark
    "utf-16-be": b"\0<\0?",
}


class Source:
    """`head` is the bytes read so far, and `start` their text. The file can be read once, unless you `keep_copy`.

    From a pipe, only the first line is waited for: its writer may be waiting for our answer.
    """

    def __init__(
        self,
        path: PathLike,
        encoding: str | None = None,
        input_format: str | None = None,
        header: bool | None = None,
        fields: Sequence[Field] | None = None,
    ) -> None:
        self.path, self.name = path, lines.describe(path)
        self.given_encoding, self.given_format, self.has_header = encoding, input_format, header
        self.fields = checked(fields)
        self.format = input_format or ""  # `reader_of` settles it
        self.head, self.start, self.is_whole = b"", "", False
        self.copy: IO[bytes] | None = None
        self._declared: str | None = None
        self._unread = lines.read_chunks(path)
        self.is_pipe = lines.is_pipe(path)
        self._look_ahead(1 if self.is_pipe else 2 * CHUNK_BYTES)
        while "\n" not in self.start and self.look_further():
            pass
        if not self.head:
            raise InputError(f"{self.name} is empty")

    @property
    def encoding(self) -> str:
        """The one that the user gave, else that of a byte order mark, else the one that the file declares."""
        marked = next((encoding for encoding, marks in _MARKS.items() if self.head.startswith(marks)), None)
        return self.given_encoding or marked or self._declared or "utf-8-sig"

    @property
    def first_line(self) -> str:
        """The first that has text, without the space before it."""
        return self.start.lstrip().partition(self.newline)[0].removesuffix("\r")

    @property
    def newline(self) -> str:
        """CR, as on an old Mac, if that ends the first line and most others."""
        text = self.start.strip().replace("\r\n", "\n")
        return "\r" if "\r" in text.partition("\n")[0].rstrip() and text.count("\r") > text.count("\n") else "\n"

    def first_lines(self) -> list[str]:
        """The whole lines of `start`, with their endings."""
        end = self.newline
        *whole, unfinished = self.start.split(end)
        return [line + end for line in whole] + ([unfinished] if self.is_whole and unfinished else [])

    def declare(self, encoding: str) -> None:
        try:
            # A declaration of UTF-16 that could be read as ASCII is left from before a conversion.
            if self.given_encoding is None and b"<?".decode(encoding, "replace") == "<?":
                self._declared = encoding
        except (LookupError, UnicodeError):
            raise InputError(f"{self.name} declares the unknown encoding {encoding}; give --encoding") from None

    def look_for_text(self) -> None:
        """Waits for the first line that is not empty."""
        while "\n" not in self.start.lstrip() and self.look_further():
            pass

    def look_further(self) -> bool:
        """Adds to `head`, unless the file has ended or enough is held."""
        if self.is_whole or len(self.head) >= _MAX_HEAD_BYTES:
            return False
        self._look_ahead(len(self.head) + 1 if self.is_pipe else 2 * len(self.head))
        return True

    def _look_ahead(self, size: int) -> None:
        rest = self._rest()
        while len(self.head) < size and not self.is_whole:
            chunk = next(rest, b"")
            self.head, self.is_whole = self.head + chunk, not chunk
        try:
            self.start = self.head.decode(self.encoding, "replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise InputError(f"{self.encoding!r} is not a text encoding; try utf-8, latin-1 or utf-16") from None

    def keep_copy(self) -> None:
        """Goes on with a temporary copy, which several loops can read, even at once."""
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, copy.close)
        copy.writelines(self.chunks())
        self.copy, self.is_pipe = copy, False
        self._look_ahead(2 * CHUNK_BYTES)

    def _rest(self) -> Iterator[bytes]:
        return _chunks_from(self.copy, len(self.head)) if self.copy else self._unread

    def chunks(self) -> Iterator[bytes]:
        return chain([self.head], self._rest())

    def lines(self, keep_ends: bool = False) -> Iterator[str | None]:
        return lines.decode_lines(self.chunks(), self.name, self.encoding, newline=self.newline, keep_ends=keep_ends)

    def plain_lines(self, keep_ends: bool = False) -> Iterator[str | None]:
        """Plain text is UTF-8 unless the user says otherwise, and a lone CR never ends its lines."""
        return lines.decode_lines(self.chunks(), self.name, self.given_encoding or "utf-8-sig", keep_ends=keep_ends)

    def blocks(self) -> Iterator[str]:
        return lines.decode_blocks(self.chunks(), self.name, self.encoding)

    def encoder(self, output: IO[bytes]) -> codecs.IncrementalEncoder:
        """For text in this file's encoding. `output` gets a byte order mark if the file has one."""
        name = codecs.lookup(self.encoding).name.removesuffix("-sig")
        if name in ("utf-16", "utf-32"):
            name += "-le" if self.head.startswith(codecs.BOM_UTF16_LE) else "-be"
        if self.head.startswith(mark := "\ufeff".encode(name, "ignore")):
            output.write(mark)
        return codecs.getincrementalencoder(name)("xmlcharrefreplace")

    def write_like(self, texts: Iterable[str], output: IO[bytes]) -> None:
        output.writelines(map(self.encoder(output).encode, texts))

    def write_without(self, numbers: Iterable[int], output: IO[bytes]) -> None:
        """Copies every line but those with these ascending `numbers`, and those that are too long to read."""
        encoder, rejected = self.encoder(output), iter(numbers)
        next_rejected = next(rejected, None)
        for number, line in enumerate(self.lines(keep_ends=True), 1):
            if number == next_rejected:
                next_rejected = next(rejected, None)
            elif line:
                output.write(encoder.encode(line))

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")


def _chunks_from(file: IO[bytes], offset: int) -> Iterator[bytes]:
    while file.seek(offset) and (chunk := file.read(CHUNK_BYTES)):
        offset += len(chunk)
        yield chunk
