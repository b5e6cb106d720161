"""Chooses the reader for a file."""

import re
from collections.abc import Callable, Iterator, Sequence

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.bitext import Pair, separator_of, split_joined
from pyro_embedalign.text.formats import giza, json_records, kinds, parquet, po, table, tmx, xliff
from pyro_embedalign.text.formats.fields import Field, Fields, checked
from pyro_embedalign.text.formats.records import Record, Records
from pyro_embedalign.text.formats.source import Source
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS, PathLike, decode_lines, describe, is_pipe, read_lines


def _read_pairs(source: Source, fields: Fields | None) -> Records:
    if fields:
        return (table.read_barred if "|||" in source.first_line else table.read_tsv)(source, fields)
    lines = decode_lines(source.chunks(), source.name, source.given_encoding or "utf-8-sig")
    return Records("pairs", (Record(x, y) for x, y in split_joined(lines, source.name)))


_READERS: dict[str, Callable[[Source, Fields | None], Records]] = {
    "pairs": _read_pairs,
    "csv": table.read_csv,
    "tsv": table.read_tsv,
    "jsonl": json_records.read_lines,
    "json": json_records.read,
    "parquet": parquet.read,
    "tmx": tmx.read,
    "xliff": xliff.read,
    "po": po.read,
    "giza": giza.read,
}
FORMATS = tuple(_READERS)
_WE_READ = "we read `L1 ||| L2` lines, CSV, TSV, JSON Lines, JSON, Parquet, TMX, XLIFF, PO and GIZA++ A3.final"


def open_records(
    path: PathLike,
    *,
    fields: Sequence[Field] | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
) -> Records:
    """Opens a bitext of any of the `FORMATS`, and reads only as much as says what its sides are."""
    sides = checked(fields)
    if input_format is not None and input_format not in FORMATS:
        raise InputError(f"unknown input format {input_format!r}; choose from {', '.join(FORMATS)}")
    source = Source(path, encoding)
    if input_format and input_format != "pairs":
        _refuse(source, kinds.binary_kind(source))
    return _READERS[input_format or _format_of(source, sides)](source, sides)


class FilePairs:
    """The pairs of a file, which is read again for each loop. `is_raw` and `languages` are those of `Records`."""

    def __init__(self, path: PathLike, open_file: Callable[[], Records]) -> None:
        self._path, self._open = path, open_file
        records = open_file()
        self._unread: Records | None = records
        self.format, self.is_raw, self.languages = records.format, records.is_raw, records.languages

    def __iter__(self) -> Iterator[Pair]:
        records, self._unread = self._unread, None
        if records is None and is_pipe(self._path):
            raise InputError(f"{describe(self._path)} can be read only once; keep its pairs in a list")
        for record in records or self._open():
            yield record.l1, record.l2


def read_pairs(
    path: PathLike,
    fields: Sequence[Field] | None = None,
    *,
    input_format: str | None = None,
    encoding: str | None = None,
) -> FilePairs:
    """The (L1, L2) pairs of a bitext in any format that `embedalign -i` reads. They stream, and can be read twice.

    `fields` picks the two sides by column name, 1-based number, dotted key or language.
    """
    return FilePairs(path, lambda: open_records(path, fields=fields, input_format=input_format, encoding=encoding))


def _format_of(source: Source, fields: Fields | None) -> str:
    first = _first_pair(source)
    named = kinds.by_name(source)
    if first is not None and fields is None and source.is_pipe:
        return "pairs"  # nothing more can be known without waiting
    evident = kinds.by_content(source)
    if first is not None and fields is None and (not (named or evident) or _is_all_pairs(source)):
        return "pairs"
    _refuse(source, kinds.binary_kind(source))
    if named in ("csv", "tsv") and evident in (None, "json"):  # a cell may start as JSON does
        _refuse(source, kinds.foreign_kind(source))
        return "pairs" if _is_barred(source) else named
    if evident:
        return "jsonl" if (evident, named) == ("json", "jsonl") else evident
    _refuse(source, kinds.foreign_kind(source))
    return named or _unnamed_format(source, fields)


def _unnamed_format(source: Source, fields: Fields | None) -> str:
    line = source.first_line
    if "|||" in line or len(line) > MAX_LINE_CHARACTERS or not line.strip():
        return "pairs"
    if fields:
        return "tsv" if "\t" in source.start else "csv"
    if line.count("\t") > 1:
        return "tsv"
    if "\t" in line or "|||" in source.start or source.encoding != (source.given_encoding or "utf-8-sig"):
        return "pairs"  # whose reader says what is wrong
    if source.head.count(b"\0") > 1 and re.search(rb"\0\0\0\0", source.head):
        _refuse(source, "binary data")
    source.check_encoding()
    number = source.start[: source.start.index(line)].count("\n") + 1
    lines = [one for one in source.first_lines()[:20] if one.strip()]
    is_table = any(all(re.search(rf"{mark}\S", one) for one in lines) for mark in ",;")
    kind = "CSV, which needs --input-format csv" if is_table else "text in one language"
    raise source.error(number, f"expected one ||| between the sides, found 0. It looks like {kind}; {_WE_READ}")


def _first_pair(source: Source) -> str | None:
    """The first line with text, if it is a pair."""
    try:
        for line in decode_lines([source.head], source.name, source.given_encoding or "utf-8-sig"):
            if line and line.strip(" \t"):
                return line if line.count(separator_of(line)) == 1 else None
    except InputError:
        return None
    return None


def _is_all_pairs(source: Source) -> bool:
    """Reads the whole file, since one that is pairs to its end is read as pairs whatever its name."""
    try:
        for _ in split_joined(read_lines(source.path, source.given_encoding or "utf-8-sig"), source.name, quiet=True):
            pass
    except InputError:
        return False
    return True


def _is_barred(source: Source) -> bool:
    lines = [line for line in source.first_lines() if line.strip()]
    return "|||" in source.first_line and 2 * sum("|||" in line for line in lines) >= len(lines)


def _refuse(source: Source, kind: str | None) -> None:
    if kind:
        raise InputError(f"{source.name} looks like {kind}. {_WE_READ[0].upper()}{_WE_READ[1:]}")
