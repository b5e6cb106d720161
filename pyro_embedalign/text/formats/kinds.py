"""What kind of file this is, by its name and by its first bytes."""

import re
from pathlib import Path

from pyro_embedalign.text.formats import giza, parquet
from pyro_embedalign.text.formats.source import Source
from pyro_embedalign.text.lines import COMPRESSIONS

_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".tmx": "tmx",
    ".xlf": "xliff",
    ".xlf2": "xliff",
    ".xliff": "xliff",
    ".sdlxliff": "xliff",
    ".mqxliff": "xliff",
    ".mxliff": "xliff",
    ".po": "po",
    ".pot": "po",
}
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
_PO = re.compile(r'(?:\s|#[^\r\n]*)*+msg(id|ctxt)\s*"')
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
