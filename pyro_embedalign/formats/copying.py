"""A file again, less some of its records. They are cut out of its own text, so all else stays as it was written."""

import codecs
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby, islice
from typing import IO, TextIO

from pyro_embedalign.formats import parquet, po, tmx, xliff
from pyro_embedalign.formats.fields import Fields
from pyro_embedalign.formats.records import Place
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import CHUNK_BYTES, PathLike
from pyro_embedalign.text.spool import Spool

_WRITERS = {"tmx": tmx.write_kept, "xliff": xliff.write_kept, "po": po.write_kept}
_MARK = "\ufeff"


class Original(Source):
    """A source that keeps its bytes on disk, since it may be a pipe, and the places of its records."""

    def __init__(self, path: PathLike, encoding: str | None) -> None:
        self._bytes, self._places = tempfile.TemporaryFile(), Spool[Place]()  # noqa: SIM115
        weakref.finalize(self, self._bytes.close)
        super().__init__(path, encoding)

    def note(self, place: Place) -> None:
        self._places.append(place)

    def _read(self) -> Iterator[bytes]:
        for chunk in super()._read():
            self._bytes.write(chunk)
            yield chunk

    def again(self) -> Source:
        """The same file from its start, once it has been read to its end."""
        self._bytes.seek(0)
        return _Replay(self.path, self.given_encoding, self._bytes)

    def copy(self, format: str, kept: Sequence[bool], output: IO[bytes], fields: Fields | None = None) -> None:
        """Once all the records are read. The copy has the file's encoding, and is not compressed."""
        for _ in self.chunks():  # Parquet's reader opens the file for itself
            pass
        self._bytes.seek(0)
        if format in _WRITERS:
            _WRITERS[format](self.again(), fields, kept, output)
            return
        if format == "parquet":
            parquet.copy_rows(self._bytes, kept, output)
            return
        places = iter(self._places) if len(self._places) else (Place(k, k + 1) for k in count())
        encoding = self.exact_encoding
        newline = self.newline if len(self._places) else "\n"
        with open(
            self._bytes.fileno(), encoding=encoding, errors="surrogateescape", newline=newline, closefd=False
        ) as file:
            file.seek(0)
            pieces = _without(_Cursor(file, format), _cuts(zip(places, kept, strict=False)))
            output.writelines(codecs.iterencode(pieces, encoding, "surrogateescape"))


class _Replay(Source):
    def __init__(self, path: PathLike, encoding: str | None, file: IO[bytes]) -> None:
        self._file = file
        super().__init__(path, encoding)

    def _read(self) -> Iterator[bytes]:
        return iter(lambda: self._file.read(CHUNK_BYTES), b"")


class _Cursor:
    """Reads a text up to a position, in the unit that its format's places have."""

    def __init__(self, file: TextIO, format: str) -> None:
        self.file, self.at = file, 0
        self.has_lines = format != "json"

    def marks(self) -> str:
        """The readers count from after any byte order marks."""
        start = self.file.read(2)
        self.file.seek(0)
        return self.file.read(len(start) - len(start.lstrip(_MARK)))

    def up_to(self, position: int) -> Iterator[str]:
        if self.has_lines:
            yield from islice(self.file, position - self.at)
            self.at = position
        while self.at < position:
            left = position - self.at
            text = self.file.read(min(CHUNK_BYTES, left))
            self.at += len(text)
            if not text:
                return
            yield text

    def skip_to(self, position: int) -> None:
        for _ in self.up_to(position):
            pass

    def rest(self) -> Iterator[str]:
        while text := self.file.read(CHUNK_BYTES):
            yield text


def _cuts(records: Iterable[tuple[Place, bool]]) -> Iterator[tuple[int, int]]:
    """The stretches to leave out, given each record's place and whether it is kept."""
    follows_one = False  # whether its array has a record so far, for a comma to come after
    for holder, group in groupby(records, lambda record: record[0].holder or record[0]):
        parts = list(group)
        if len(parts) == parts[0][0].parts and not any(is_kept for _, is_kept in parts):
            parts = [(holder, False)]
        for place, is_kept in parts:
            follows_one &= place.gap is not None
            if not is_kept:
                yield place.start if place.gap is None else place.gap, place.end
            elif place.gap is not None and not follows_one:
                yield place.gap, place.start
            follows_one |= is_kept


def _without(cursor: _Cursor, cuts: Iterable[tuple[int, int]]) -> Iterator[str]:
    yield cursor.marks()
    for start, end in cuts:
        yield from cursor.up_to(start)
        cursor.skip_to(end)
    yield from cursor.rest()
