"""Tells a file's format, by its name and its first bytes, and chooses its reader. A new format is added here."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats import giza, json_records, pairs, parquet, po, table, tmx, xliff
from pyro_embedalign.formats.fields import Field, Fields, checked
from pyro_embedalign.formats.records import Records
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.bitext import Pair, separator_of
from pyro_embedalign.text.lines import COMPRESSIONS, MAX_LINE_CHARACTERS, PathLike, describe, is_pipe


class Format(NamedTuple):
    """`write_kept` reads the file again, and writes it without the records that are not kept."""

    read: Callable[[Source, Fields | None], Records]
    write_kept: Callable[[Source, Fields | None, Sequence[bool], IO[bytes]], None]
    suffixes: str = ""


FORMATS = {
    "pairs": Format(pairs.read, pairs.write_kept),
    "csv": Format(partial(table.read, "csv"), partial(table.write_kept, "csv"), ".csv"),
    "tsv": Format(partial(table.read, "tsv"), partial(table.write_kept, "tsv"), ".tsv .tab"),
    "jsonl": Format(partial(json_records.read, "jsonl"), json_records.write_kept_lines, ".jsonl .ndjson"),
    "json": Format(partial(json_records.read, "json"), json_records.write_kept, ".json"),
    "parquet": Format(parquet.read, parquet.write_kept, ".parquet .pq"),
    "tmx": Format(tmx.read, tmx.write_kept, ".tmx"),
    "xliff": Format(xliff.read, xliff.write_kept, ".xlf .xlf2 .xliff .sdlxliff .mqxliff .mxliff"),
    "po": Format(po.read, po.write_kept, ".po .pot"),
    "giza": Format(giza.read, giza.write_kept),
}
_SUFFIXES = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes.split()}
_WE_READ = "we read `L1 ||| L2` lines, CSV, TSV, JSON Lines, JSON, Parquet, TMX, XLIFF, PO and GIZA++ A3.final"
_BINARY = {
    rb"PK\x03\x04.*(xl/|spreadsheet)": "a spreadsheet; save it as CSV",
    rb"PK\x03\x04.*(word/|opendocument\.text)": "a word processor's document",
    rb"PK\x03\x04": "a ZIP archive; unpack it",
    rb"\xd0\xcf\x11\xe0": "an old Excel or Word file; save a spreadsheet as CSV",
    rb"%PDF-": "a PDF",
    rb"\xde\x12\x04\x95|\x95\x04\x12\xde": "a compiled gettext catalogue; turn it into PO with msgunfmt",
    rb"SQLite format 3\0": "an SQLite database; export it as TMX or CSV",
    rb"ARROW1\0|\xff\xff\xff\xff": "an Arrow file; save it as Parquet",
    rb".{257}ustar[\0 ]": "a tar archive; unpack it",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive; unpack it",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
}
_TEXT = {
    r"\{\\rtf": "an RTF document",
    r"WEBVTT|\d+\r?\n\d\d:\d\d:\d\d[,.]\d+ -->": "subtitles in one language",
    r"(#.*\n)*1(-\d+)?(\t[^\t\n]*){9}\r?\n(\d+\t|\r?\n|$)": "CoNLL-U, which holds one language",
    r"version https://git-lfs": "a Git LFS pointer; fetch the file with git lfs pull",
}
# Comments, the declaration and a DOCTYPE come before the root.
_PROLOGUE = r"(?:\s|<!--.*?-->|<\?.*?\?>|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+"
_ROOT = re.compile(rf"{_PROLOGUE}<(?:[\w.-]+:)?([\w.-]+)[\s>/]", re.DOTALL | re.IGNORECASE)
_PO = re.compile(r'(?:\s|#[^\r\n]*)*+(domain\s*"[^"\n]*"(?:\s|#[^\r\n]*)*+)?msg(id|ctxt)\s*"')
_JSON = re.compile(r'(\[\s*)*(\{\s*("|$)|\[\s*("[^\n]*",|$))')


def by_name(source: Source) -> str | None:
    name = Path(str(source.path).lower())
    if name.suffix in COMPRESSIONS:
        name = name.with_suffix("")
    return _SUFFIXES.get(name.suffix) or ("giza" if "a3.final" in name.name else None)


def by_content(source: Source) -> str | None:
    """One of the formats whose start cannot be mistaken."""
    start = source.start.lstrip()
    if source.head.startswith(parquet.MAGIC) and b"\0" in source.head:
        return "parquet"
    if (root := _root(source)) in ("tmx", "xliff"):
        return root
    if giza.COMMENT.match(start):
        return "giza"
    return "po" if _PO.match(start) else "json" if _JSON.match(start) else None


def binary_kind(source: Source) -> str | None:
    return next((kind for magic, kind in _BINARY.items() if re.match(magic, source.head, re.S)), None)


def foreign_kind(source: Source) -> str | None:
    """What a file that we do not read looks like."""
    if root := _root(source):
        if root.lower() == "html":
            return "a web page"
        if source.start.lstrip().startswith(("<?xml", "<!")) or str(source.path).lower().endswith(".xml"):
            return f"XML with the root <{root}>"
    return next((kind for start, kind in _TEXT.items() if re.match(start, source.start.lstrip())), None)


def _root(source: Source) -> str | None:
    while not (found := _ROOT.match(source.start)):
        if not (source.start.lstrip().startswith(("<?xml", "<!")) and source.look_further()):
            return None
    return found[1]


def open_records(
    path: PathLike,
    *,
    fields: Sequence[Field] | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> Records:
    """Opens a bitext of any of the `FORMATS`, and reads only as much as says what its sides are."""
    sides = checked(fields)
    if input_format is not None and input_format not in FORMATS:
        raise InputError(f"unknown input format {input_format!r}; choose from {', '.join(FORMATS)}")
    return read_source(Source(path, encoding, input_format, header), sides)


def read_source(source: Source, sides: Fields | None) -> Records:
    input_format = source.given_format
    if sides is None and (input_format == "pairs" or (input_format is None and _is_pairs(source))):
        return pairs.read(source, None)
    source.look_for_text()
    _refuse(source, binary_kind(source))
    return FORMATS[input_format or _format_of(source, sides)].read(source, sides)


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
    header: bool | None = None,
) -> FilePairs:
    """The (L1, L2) pairs of a bitext in any format that `embedalign -i` reads. They stream, and can be read twice.

    `fields` picks the two sides by column name, 1-based number, dotted key or language. `header` says whether a
    table's first row names its columns, where the row does not show it.
    """
    open_file = partial(open_records, path, fields=fields, input_format=input_format, encoding=encoding, header=header)
    return FilePairs(path, open_file)


def _is_pairs(source: Source) -> bool:
    """A file whose first lines are all pairs is read as pairs, whatever its name."""
    arrived = source.start.split("\n")[: None if source.is_whole else -1]
    lines = [line for line in arrived if line.strip(" \t\r") and len(line) <= MAX_LINE_CHARACTERS]
    if not lines:
        return not source.start.strip()
    return pairs.is_decoded_as_pairs(source) and all(line.count(separator_of(lines[0])) == 1 for line in lines)


def _format_of(source: Source, fields: Fields | None) -> str:
    named, evident = by_name(source), by_content(source)
    if named in ("csv", "tsv") and evident in (None, "json"):  # a cell may start as JSON does
        _refuse(source, foreign_kind(source))
        return "pairs" if _is_barred(source) else named
    if evident:
        return "jsonl" if (evident, named) == ("json", "jsonl") else evident
    _refuse(source, foreign_kind(source))
    return named or _unnamed_format(source, fields)


def _unnamed_format(source: Source, fields: Fields | None) -> str:
    line = source.first_line
    if "|||" in line or len(line) > MAX_LINE_CHARACTERS or not line.strip():
        return "pairs"
    if fields:
        return "tsv" if "\t" in source.start else "csv"
    if line.count("\t") > 1:
        return "tsv"
    if "|||" in source.start or not pairs.is_decoded_as_pairs(source):
        return "pairs"  # whose reader says what is wrong
    if "\t" in line or 2 * source.start.count("\t") > len(source.first_lines()):
        return "tsv"
    if b"\0\0\0\0" in source.head:  # UTF-16 and UTF-32 have fewer in a row
        _refuse(source, "binary data")
    list(islice(source.lines(), len(source.first_lines())))  # a wrong encoding is the likelier cause
    number = source.start[: source.start.index(line)].count("\n") + 1
    lines = [one for one in source.first_lines()[:20] if one.strip()]
    is_table = any(all(re.search(rf"{mark}\S", one) for one in lines) for mark in ",;")
    kind = "CSV, which needs --input-format csv" if is_table else "text in one language"
    raise source.error(number, f"expected one ||| between the sides, found 0. It looks like {kind}; {_WE_READ}")


def _is_barred(source: Source) -> bool:
    lines = [line for line in source.first_lines() if line.strip()]
    return "|||" in source.first_line and 2 * sum("|||" in line for line in lines) >= len(lines)


def _refuse(source: Source, kind: str | None) -> None:
    if kind:
        raise InputError(f"{source.name} looks like {kind}. {_WE_READ[0].upper()}{_WE_READ[1:]}")
