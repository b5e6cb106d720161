"""A bitext with a file for each side: lines that translate each other, or two PO catalogues with the same keys."""

import csv
import json
import re
from collections.abc import Iterator

from pyro_embedalign.errors import require
from pyro_embedalign.formats import po
from pyro_embedalign.formats.readers import binary_kind, by_content, by_name, foreign_kind
from pyro_embedalign.formats.records import Record, Records
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.bitext import Pair, without_range, zip_lines
from pyro_embedalign.text.lines import PathLike

_KEYED_STRINGS = re.compile(r"\.(properties|strings|ftl|ya?ml|toml|ini|arb|sgm)(\.(gz|xz|bz2|zst))?$", re.IGNORECASE)
_ADVICE = "A side needs one sentence a line. Give a file with both sides as -i, or two PO catalogues as -s and -t"


def open_two_files(l1: PathLike, l2: PathLike, encoding: str | None) -> Records:
    x, y = Source(l1, encoding), Source(l2, encoding)
    if by_content(x) == by_content(y) == "po":
        return po.join(x, y)
    return Records("pairs", (Record(*pair) for pair in line_pairs(x, y)))


def line_pairs(l1: Source, l2: Source, has_tags: bool = False) -> Iterator[Pair]:
    return zip_lines(lines_of(l1, has_tags), lines_of(l2, has_tags), (l1.name, l2.name))


def lines_of(source: Source, has_tags: bool = False) -> Iterator[str | None]:
    """One side. A file's own syntax would be taken for words, unless it is a web page or the like that `has_tags`."""
    kind = binary_kind(source) or _structured_kind(source) or (not has_tags and foreign_kind(source))
    advice = "Give it as -i, or to project with no -t" if kind == "XLIFF" else _ADVICE
    require(not kind, f"{source.name} looks like {kind}. {advice}")
    return (line and without_range(line) for line in source.plain_lines())


def _structured_kind(source: Source) -> str | None:
    """The name alone does not decide, since `train.po` may be Polish, and a table may have one plain column."""
    named, evident = by_name(source), by_content(source)
    if evident and (evident != "json" or _is_json(source.first_line)):
        return evident.upper()
    if named in ("json", "jsonl") and source.first_line.startswith(("{", "[", '"')):
        return "JSON"
    if named in ("csv", "tsv"):
        lines = [line[:5_000] for line in "".join(source.first_lines()[:20]).splitlines() if line.strip()]
        for delimiter in "\t" if named == "tsv" else ",;\t":
            widths = {len(row) for row in csv.reader(lines, delimiter=delimiter)}
            if (len(widths) == 1 and widths != {1}) or (named == "csv" and any(x[0] == x[-1] == '"' for x in lines)):
                return named.upper()
    return "strings with keys" if _KEYED_STRINGS.search(str(source.path)) else None


def _is_json(line: str) -> bool:
    """A sentence may start as JSON does, but is not JSON to its end."""
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return line.strip() in ("{", "[", "[{")
    return True
