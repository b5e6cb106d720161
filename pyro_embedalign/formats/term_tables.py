"""A glossary, and a list of terms: tables whose rows are all as short as a header."""

import re
from collections.abc import Iterator

from pyro_embedalign.errors import require
from pyro_embedalign.formats import own_tables, readers
from pyro_embedalign.formats.cells import Cells, Row
from pyro_embedalign.formats.fields import Column, fold
from pyro_embedalign.formats.header import find_header, side_name, unclear, usual_width
from pyro_embedalign.formats.records import SAMPLE_RECORDS
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.table import Widths
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS, PathLike

_OF_TERMS = re.compile(r"\b(terms?|glossary|terminology)\b", re.IGNORECASE)
_NO_ENTRY = "expected an L1 word, a tab and an L2 word, or two cells in a file named .csv"


def read_glossary(path: PathLike, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """The two columns that a header names as sides, or else the first two, of a TSV or of a file named .csv."""
    source = Source(path, encoding)
    header, rows = _read(source, "A glossary is read from a table's first two columns", "tsv")
    x, y = _side_columns(header)[:2]
    width = len(header) or usual_width(rows[:SAMPLE_RECORDS])
    widths = Widths(source, width, rows[:SAMPLE_RECORDS], 0 if header else width)
    for line, cells in rows:
        if not cells or len(cells) <= max(x, y) or not (cells[x].strip() and cells[y].strip()):
            raise source.error(line, _NO_ENTRY)
        widths.check(line, cells)
        yield _text(cells[x], header), _text(cells[y], header)


def read_terms(path: PathLike, encoding: str | None = None) -> list[str]:
    """Terms, one to a line, or L1's column of a table such as a glossary."""
    source = Source(path, encoding)
    advice = "Terms are read one a line, or from a table's first column"
    require(not (kind := readers.by_content(source)), f"{source.name} looks like {kind}. {advice}")
    header, rows = _read(source, advice, "csv")
    x = _side_columns(header)[0]
    terms = [_text(cell, header) for row in rows for cell in (row.cells or [])[x : x + 1] if cell.strip()]
    require(bool(terms), f"{source.name} has no terms in its first column")
    return terms


def _read(source: Source, advice: str, format: str) -> tuple[list[str], list[Row]]:
    """Any header's cells, and the rows with text. Only a CSV has other separators, since a term may hold a comma."""
    require(not (kind := readers.binary_kind(source)), f"{source.name} looks like {kind}. {advice}")
    is_csv = readers.by_name(source) == "csv"
    rows = [row for row in Cells(source, "csv" if is_csv else format, ",;\t|" if is_csv else "\t") if not row.is_blank]
    for row in rows:
        if row.cells is None:
            raise source.error(row.line, f"over {MAX_LINE_CHARACTERS:,} characters")
    while rows and rows[0].filled[0].startswith("# "):
        del rows[0]
    header = _find_header(source, rows[:SAMPLE_RECORDS])
    if header:
        return header.cells or [], rows[rows.index(header) + 1 :]
    return [], rows[1:] if _has_title(rows) else rows


def _has_title(rows: list[Row]) -> bool:
    """One cell, with an empty row under it. Above one column, it must also say that it is a list of terms."""
    if len(rows) < 2 or len(rows[0].filled) > 1 or rows[1].line == rows[0].line + 1:
        return False
    return all(len(row.filled) > 1 for row in rows[1:SAMPLE_RECORDS]) or bool(_OF_TERMS.search(rows[0].filled[0]))


def _find_header(source: Source, rows: list[Row]) -> Row | None:
    if any(len(row.filled) > 1 for row in rows):
        return find_header(source, rows, "glossary")
    # In one column, a header is the first row, or follows a title and an empty row.
    for row in rows[: 2 if rows[1:] and rows[1].line > rows[0].line + 1 else 1]:
        name = side_name(row.filled[0])
        if name and (_OF_TERMS.search(name) or re.fullmatch(r"l1|en([-_].*)?", fold(row.filled[0]))):
            return row
        if name and row is rows[0] and len(row.filled[0]) > 2:
            raise unclear(source, row, "glossary")
    return None


def _side_columns(header: list[str]) -> list[int]:
    """L1's column, L2's, and perhaps more."""
    names = list(map(fold, header))
    for sides in (("l1", "l2"), ("source", "target")):
        if set(sides) <= set(names):
            return list(map(names.index, sides))
    unlabelled = [k for k, name in enumerate(names) if not Column(name).is_named_as_id]
    named = [k for k in unlabelled if side_name(header[k])]
    return next((found for found in (named, unlabelled) if len(found) > 1), [0, 1])


def _text(cell: str, header: list[str]) -> str:
    is_ours = own_tables.is_header(header)
    return " ".join((own_tables.unescaped(cell) if is_ours else cell).splitlines()).strip()
