"""Tells a file's format, by its name and its first bytes, and chooses its reader. A new format is added here."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import giza, json_records, pairs, parquet, po, table, tmx, xliff
from pyro_embedalign.formats.fields import Field
from pyro_embedalign.formats.records import Records
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.bitext import Pair, separator_of
from pyro_embedalign.text.lines import COMPRESSIONS, MAX_LINE_CHARACTERS, PathLike, describe, is_pipe

# Each module has `read`, and `write_kept`, which writes a file without the records that are not kept.
FORMATS = {
    "pairs": (pairs, ""),
    "csv": (table, ".csv"),
    "tsv": (table, ".tsv .tab"),
    "jsonl": (json_records, ".jsonl .ndjson"),
    "json": (json_records, ".json"),
    "parquet": (parquet, ".parquet .pq"),
    "tmx": (tmx, ".tmx"),
    "xliff": (xliff, ".xlf .xlf2 .xliff .sdlxliff .mqxliff .mxliff"),
    "po": (po, ".po .pot"),
    "giza": (giza, ""),
}
_SUFFIXES = {suffix: name for name, (_, suffixes) in FORMATS.items() for suffix in suffixes.split()}
_WE_READ = "We read `L1 ||| L2` lines, CSV, TSV, JSON Lines, JSON, Parquet, TMX, XLIFF, PO and GIZA++ A3.final"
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
    suffix = name.with_suffix("").suffix if name.suffix in COMPRESSIONS else name.suffix
    return _SUFFIXES.get(suffix) or ("giza" if "a3.final" in name.name else None)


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
    root, is_xml = _root(source), source.first_line.startswith(("<?xml", "<!"))
    if root and (root.lower() == "html" or is_xml or str(source.path).lower().endswith(".xml")):
        return "a web page" if root.lower() == "html" else f"XML with the root <{root}>"
    return next((kind for start, kind in _TEXT.items() if re.match(start, source.start.lstrip())), None)


def _root(source: Source) -> str | None:
    while not (found := _ROOT.match(source.start)):
        if not (source.start.lstrip().startswith(("<?xml", "<!")) and source.look_further()):
            return None
    return found[1]


def open_records(path: PathLike, **options: Any) -> Records:
    """Reads only as much as says what the sides are. The `options` are those of `read_pairs`."""
    source = Source(path, **options)
    return reader_of(source).read(source)


class FilePairs:
    """The pairs of a file, which is read again for each loop. `is_raw` and `languages` are those of `Records`."""

    def __init__(self, path: PathLike, **options: Any) -> None:
        records = open_records(path, **options)
        self._path, self._options, self._unread = path, options, [records]
        self.format, self.is_raw, self.languages = records.format, records.is_raw, records.languages

    def __iter__(self) -> Iterator[Pair]:
        if not self._unread and is_pipe(self._path):
            raise InputError(f"{describe(self._path)} can be read only once; keep its pairs in a list")
        for record in self._unread.pop() if self._unread else open_records(self._path, **self._options):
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
    return FilePairs(path, fields=fields, input_format=input_format, encoding=encoding, header=header)


def reader_of(source: Source) -> ModuleType:
    """Sets the source's `format`. Pairs with more columns, or with a tab between the sides, are read as a table."""
    source.format = _format_of(source)
    require(source.format in FORMATS, f"unknown input format {source.format!r}; choose from {', '.join(FORMATS)}")
    if source.format != "pairs":
        return FORMATS[source.format][0]
    has_tabs = "\t" in source.first_line and "|||" not in source.start and _is_plain(source)
    if not (source.fields or (has_tabs and (source.has_header or not source.given_format))):
        return pairs
    source.format = "pairs" if "|||" in source.first_line else "tsv"
    return table


def _format_of(source: Source) -> str:
    """A file whose first lines are all pairs is read as pairs, whatever its name."""
    if not source.fields and source.given_format in (None, "pairs") and _has_only_pairs(source):
        return "pairs"
    source.look_for_text()
    _refuse(source, binary_kind(source))
    if source.given_format:
        return source.given_format
    named, evident = by_name(source), by_content(source)
    if evident and not (evident == "json" and named in ("jsonl", "csv", "tsv")):  # a cell may start as JSON does
        return evident
    _refuse(source, foreign_kind(source))
    lines = [line for line in source.first_lines() if line.strip()]
    if named in ("csv", "tsv") and "|||" in source.first_line:
        return "pairs" if 2 * sum("|||" in line for line in lines) >= len(lines) else named
    return named or _unnamed_format(source, lines)


def _has_only_pairs(source: Source) -> bool:
    arrived = source.start.split("\n")[: None if source.is_whole else -1]
    lines = [line for line in arrived if line.strip(" \t\r") and len(line) <= MAX_LINE_CHARACTERS]
    if not lines:
        return not source.start.strip()
    return _is_plain(source) and all(line.count(separator_of(lines[0])) == 1 for line in lines)


def _is_plain(source: Source) -> bool:
    """Whether `plain_lines` can decode it."""
    return bool(source.given_encoding) or source.encoding == "utf-8-sig"


def _unnamed_format(source: Source, lines: list[str]) -> str:
    """It is `pairs` also where that reader will say what is wrong."""
    line = source.first_line
    if "|||" in line or len(line) > MAX_LINE_CHARACTERS or not line.strip():
        return "pairs"
    if source.fields or line.count("\t") > 1:
        return "tsv" if "\t" in source.start else "csv"
    if "|||" in source.start or not _is_plain(source):
        return "pairs"
    if "\t" in line or 2 * source.start.count("\t") > len(lines):
        return "tsv"
    _refuse(source, "binary data" if b"\0\0\0\0" in source.head else None)  # UTF-16 and UTF-32 have fewer in a row
    list(islice(source.lines(), len(lines)))  # a wrong encoding is the likelier cause
    number = source.start[: source.start.index(line)].count("\n") + 1
    is_table = any(all(re.search(rf"{mark}\S", one) for one in lines[:20]) for mark in ",;")
    kind = "CSV, which needs --input-format csv" if is_table else "text in one language"
    raise source.error(number, f"expected one ||| between the sides, found 0. It looks like {kind}. {_WE_READ}")


def _refuse(source: Source, kind: str | None) -> None:
    require(not kind, f"{source.name} looks like {kind}. {_WE_READ}")
