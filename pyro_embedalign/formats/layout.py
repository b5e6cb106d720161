"""How a table was saved: its separator, and where its header and its records start."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from pyro_embedalign.formats.cells import BadRow, Dialect, is_spreadsheet, tab_quoting
from pyro_embedalign.formats.fields import Column, Field, Fields, is_number, matches, number_of
from pyro_embedalign.formats.records import SAMPLE_RECORDS

_MOST_TITLE_ROWS = 20
_SEPARATORS = {"csv": (",", ";", "\t", "|"), "tsv": ("\t", ";", ",", "|"), "pairs": ("|||",)}
_DECLARED = re.compile(r'"?sep=(.)"?\s*')  # Excel's first line
_USUAL_NAME = re.compile(
    r"(source|target|src|tgt|trg|text|sent|trans|orig|lang|msg|input|output)\S*( \S+)?|l?[012]", re.I
)
_SENTENCE = re.compile(r"[.!?…。！？।؟][\"'”»]?\s*$|(\S+\s+){5}\S")


@dataclass(frozen=True)
class Layout:
    """`rows` are the first rows with text, from the header on. `titles` are the lines with text above them."""

    dialect: Dialect
    first_line: int
    rows: list[list[str]]
    has_header: bool
    titles: list[int]

    @property
    def columns(self) -> list[Column]:
        body = self.rows[self.has_header :]
        names = self.rows[0] if self.has_header else [""] * self.dialect.width
        return [Column(name.strip(), [row[k] for row in body if k < len(row)]) for k, name in enumerate(names)]

    @property
    def regularity(self) -> float:
        return sum(len(row) == self.dialect.width for row in self.rows) / (len(self.rows) + len(self.titles))


def find_layout(lines: Sequence[str], format: str, fields: Fields | None) -> Layout | None:
    """The best reading of the first `lines`, or None if no separator gives two columns."""
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    if declared:
        lines = ["\n", *lines[1:]]
    names = [wanted for wanted in fields or () if number_of(wanted) is None]
    layouts = []
    for separator in (declared[1],) if declared else _SEPARATORS[format]:
        if layout := _layout(lines, separator, format, names):
            layouts.append(layout)
    if format == "tsv" and layouts and layouts[0].dialect.separator == "\t":
        return layouts[0]
    return max(layouts, key=lambda layout: _merit(layout, names), default=None)


def _merit(layout: Layout, names: Sequence[Field]) -> tuple[bool, float, float]:
    """Between separators that fit as well, the one in prose is that which a space follows."""
    later = [cell for row in layout.rows for cell in row[1:]]
    spaced = sum(cell.startswith(" ") for cell in later) / len(later) if not layout.dialect.is_spaced else 0.5
    return _has_names(layout.rows[0], names), layout.regularity, -round(spaced, 1)


def _layout(lines: Sequence[str], separator: str, format: str, names: Sequence[Field]) -> Layout | None:
    dialect = _tab_dialect(lines, format) if separator == "\t" else Dialect(separator)
    rows = _first_rows(lines, dialect)
    width = _most_common([len(cells) for _, cells in rows if len(cells) > 1])
    if not width:
        return None
    start = _header_index(rows, width, names) if names or format == "csv" else _first_record_index(rows)
    line, top = rows[start]
    if len(top) < 2:
        return None
    has_header = bool(names) or (format == "csv" and not _is_a_record(top))
    if has_header and separator in (",", ";") and all(cell.startswith(" ") for cell in top[1:]):
        spaced = replace(dialect, is_spaced=True)
        if len(spaced_rows := _first_rows(lines, spaced)) > start:
            dialect, rows = spaced, spaced_rows
    dialect = replace(dialect, width=len(top) if has_header else width)
    body = [cells for _, cells in rows[start:]]
    return Layout(dialect, line, body, has_header, [number for number, _ in rows[:start]])


def _tab_dialect(lines: Sequence[str], format: str) -> Dialect:
    """The width is that of the lines which leave no quotation open, since each of those is surely a whole row."""
    with_tabs = [line for line in lines if "\t" in line and line.strip()]
    whole = [line for line in with_tabs if all(cell.count('"') % 2 == 0 for cell in line.split("\t"))]
    width, quotes = _most_common([line.count("\t") + 1 for line in whole]), is_spreadsheet(lines)
    if quotes is None and format == "csv":
        quotes = True
    return Dialect("\t", width, tab_quoting(lines), is_spreadsheet=quotes)


def _first_rows(lines: Sequence[str], dialect: Dialect) -> list[tuple[int, list[str]]]:
    rows = []
    with suppress(BadRow):  # the lines may end inside a cell; a real fault is reported when it is reached
        filled = (row for row in dialect.rows(enumerate(lines, 1)) if "".join(row.cells or ()).strip())
        for row in islice(filled, SAMPLE_RECORDS):
            rows.append((row.line, row.cells or []))
    return rows


def _header_index(rows: list[tuple[int, list[str]]], width: int, names: Sequence[Field]) -> int:
    """The first row that is not a title."""
    top = [cells for _, cells in rows[:_MOST_TITLE_ROWS]]
    if (named := next((k for k, cells in enumerate(top) if _has_names(cells, names)), None)) is not None:
        return named
    full = [k for k, cells in enumerate(top) if len(cells) >= width and _filled(cells) >= 2]
    if not full:
        return next((k for k, cells in enumerate(top) if len(cells) > 1), 0)
    start = full[0]
    if start and looks_like_a_header(top[start - 1]) and not looks_like_a_header(top[start]):
        return start - 1  # the records are too wide for their header, and reading them says so
    # A title with a comma in it can be as wide as the table.
    is_prose = any(cell.startswith(" ") for cell in top[start][1:]) or _filled(top[start]) < width - 1
    if is_prose and len(full) > 1 and looks_like_a_header(top[full[1]]) and not looks_like_a_header(top[start]):
        return full[1]
    return start


def _first_record_index(rows: list[tuple[int, list[str]]]) -> int:
    """With no header, a row with one cell of text may be a record with an empty side, so a title must stand out."""
    lone = list(takewhile(lambda row: _filled(row[1]) == 1, rows[:-1][:_MOST_TITLE_ROWS]))
    if all(_filled(cells) > 2 for _, cells in rows[len(lone) :]):
        return len(lone)
    for count in range(len(lone), 0, -1):
        line, cells = lone[count - 1]
        if len(cells) == 1 or rows[count][0] > line + 1:
            return count
    return 0


def looks_like_a_header(cells: Sequence[str]) -> bool:
    """Whether two cells name a language or a side."""
    short = [cell.strip() for cell in cells if len(cell) < 40]
    return sum(bool(_USUAL_NAME.fullmatch(cell) or Column(cell).language) for cell in short) >= 2


def _has_names(cells: list[str], names: Sequence[Field]) -> bool:
    if not names or len(cells) < 2:
        return False
    columns = [Column(cell.strip() if len(cell) < 200 else "") for cell in cells]
    return all(matches(columns, name) for name in names)


def _is_a_record(cells: list[str]) -> bool:
    """Whether a CSV's first row is too much like a pair to be its header."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    is_numbered = filled == [str(k) for k in range(len(filled))]
    has_number = any(map(is_number, cells)) and not is_numbered  # pandas numbers the columns that have no names
    return has_number or sum(bool(_SENTENCE.search(cell[:300])) for cell in cells) >= 2


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _most_common(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=counts.__getitem__, default=0)
