"""A bitext with a file for each side: lines that translate each other, or two PO catalogues with the same keys."""

import csv
import json
import re
from collections.abc import Iterator

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import po
from pyro_embedalign.formats.readers import binary_kind, by_content, by_name, foreign_kind
from pyro_embedalign.formats.records import Record, Records
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.bitext import without_range, zip_lines
from pyro_embedalign.text.lines import PathLike, decode_lines

_KINDS = {"tmx": "TMX", "xliff": "XLIFF", "po": "PO", "parquet": "Parquet", "giza": "GIZA++'s A3.final"}
_KEYED_STRINGS = re.compile(r"\.(properties|strings|ftl|ya?ml|toml|ini|arb|sgm)(\.(gz|xz|bz2|zst))?$", re.IGNORECASE)


def open_two_files(l1: PathLike, l2: PathLike, encoding: str | None) -> Records:
    x, y = Source(l1, encoding), Source(l2, encoding)
    if by_content(x) == by_content(y) == "po":
        return po.join(x, y)
    pairs = zip_lines(plain_lines(x), plain_lines(y), (x.name, y.name))
    return Records("pairs", (Record(*pair) for pair in pairs))


def plain_lines(source: Source) -> Iterator[str | None]:
    """The sentences of one side. A file with a syntax of its own is refused, since that would be taken for words."""
    lines = tagged_lines(source)
    if kind := foreign_kind(source):
        raise InputError(f"{source.name} looks like {kind}. A side needs one sentence a line")
    return lines


def tagged_lines(source: Source) -> Iterator[str | None]:
    """The same for a side that may be a web page or subtitles, whose tags are wanted."""
    if kind := binary_kind(source):
        raise InputError(f"{source.name} looks like {kind}. A side needs one sentence a line")
    if kind := _bitext_kind(source):
        advice = {"PO": "give it as -i, or two catalogues as -s and -t", "XLIFF": "give it as -i, or alone to project"}
        how = advice.get(kind, "give a file with both sides as -i")
        raise InputError(f"{source.name} looks like {kind}, and not one sentence a line; {how}")
    is_keyed = _KEYED_STRINGS.search(str(source.path))
    require(not is_keyed, f"{source.name} looks like strings with keys; give one sentence a line, or two PO files")
    lines = decode_lines(source.chunks(), source.name, source.given_encoding or "utf-8-sig")
    return (line and without_range(line) for line in lines)


def _bitext_kind(source: Source) -> str | None:
    """The name alone does not decide, since `train.po` may be Polish, and a table may have one plain column."""
    named, evident = by_name(source), by_content(source)
    if evident in _KINDS:
        return _KINDS[evident]
    lines = [line for line in source.start.splitlines()[:20] if line.strip()]
    is_named_json = named in ("json", "jsonl") and source.first_line.startswith(("{", "[", '"'))
    if is_named_json or (evident and _is_json(lines[0])):
        return "JSON"
    if named in ("csv", "tsv"):
        for delimiter in "\t" if named == "tsv" else ",;\t":
            widths = [len(row) for row in csv.reader((line[:5_000] for line in lines), delimiter=delimiter)]
            has_columns = (
                len(set(widths[:-1] if len(widths) > 2 else widths)) == 1 and widths[0] > 1
            )  # the last may be cut
            if has_columns or (named == "csv" and any(line[0] == line[-1] == '"' for line in lines)):
                return named.upper()
    return None


def _is_json(line: str) -> bool:
    """A sentence may start as JSON does, but is not JSON to its end."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return line.strip() in ("{", "[", "[{")
    return True
