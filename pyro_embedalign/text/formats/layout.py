"""How a table was saved: its separator, and where its header and its records start."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from pyro_embedalign.text.formats.cells import BadRow, Dialect, tab_quoting
from pyro_embedalign.text.formats.fields import Column, Fields, is_number, matches, number_of
from pyro_embedalign.text.formats.records import SAMPLE_RECORDS

_MOST_TITLE_ROWS = 20
_SEPARATORS = {"csv": (",", ";", "\t", "|"), "tsv": ("\t", ";", ",", "|"), "pairs": ("|||",)}
_DECLARED = re.compile(r'"?sep=(.)"?\s*')  # Excel's first line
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


def _merit(layout: Layout, names: Sequence[str | int]) -> tuple[bool, float, float]:
    """Between separators that fit as well, the one in prose is that which a space follows."""
    later = [cell for row in layout.rows for cell in row[1:]]
    spaced = sum(cell.startswith(" ") for cell in later) / len(later) if not layout.dialect.is_spaced else 0.5
    return _has_names(layout.rows[0], names), round(layout.regularity, 1), -round(spaced, 1)


def _layout(lines: Sequence[str], separator: str, format: str, names: Sequence[str | int]) -> Layout | None:
    dialect = Dialect(separator)
    if separator == "\t":
        widths = [line.count("\t") + 1 for line in lines if "\t" in line and line.strip()]
        is_quoted = any(line.count('"') % 2 for line in lines) and len(set(widths)) > 1  # so lines are not rows
        dialect = Dialect(separator, 0 if is_quoted else _most_common(widths), tab_quoting(lines))
    rows = _first_rows(lines, dialect)
    width = _most_common([len(cells) for _, cells in rows if len(cells) > 1])
    if not width:
        return None
    start = _start(rows, width, format == "csv", names, lines)
    line, top = rows[start]
    if len(top) < 2:
        return None
    has_header = bool(names) or (format == "csv" and not _is_a_record(top))
    if has_header and separator in ",;" and re.search(f"{separator} +[^ ]", lines[line - 1]):
        spaced = replace(dialect, is_spaced=True)
        if all(cell.startswith(" ") for cell in top[1:]) and len(respaced := _first_rows(lines, spaced)) > start:
            dialect, rows = spaced, respaced
    dialect = replace(dialect, width=len(top) if has_header else width)
    body = [cells for _, cells in rows[start:]]
    return Layout(dialect, line, body, has_header, [number for number, _ in rows[:start]])


def _first_rows(lines: Sequence[str], dialect: Dialect) -> list[tuple[int, list[str]]]:
    rows = []
    with suppress(BadRow):  # the lines may end inside a cell; a real fault is reported when it is reached
        filled = (row for row in dialect.rows(enumerate(lines, 1)) if "".join(row.cells or ()).strip())
        for row in islice(filled, SAMPLE_RECORDS):
            rows.append((row.line, row.cells or []))
    return rows


def _start(
    rows: list[tuple[int, list[str]]], width: int, is_csv: bool, names: Sequence[str | int], lines: Sequence[str]
) -> int:
    """The index of the first row that is not a title."""
    top = [cells for _, cells in rows[:_MOST_TITLE_ROWS]]
    if names and (named := next((k for k, cells in enumerate(top) if _has_names(cells, names)), None)) is not None:
        return named
    if is_csv or names:
        most = max(map(_filled, top))
        # A header names all of its columns, except perhaps an index.
        full = (k for k, cells in enumerate(top) if len(cells) >= width and _filled(cells) >= max(2, most - 1))
        start = next(full, 0)
        is_title = all(_filled(cells) < 2 or len(cells) < width for cells in top[:start])
        return start if is_title else next(k for k, cells in enumerate(top) if _filled(cells) >= 2)
    # Without a header, a row of one cell may be a record with an empty side, unless it is set apart or has no tab.
    lone = list(takewhile(lambda cells: _filled(cells) == 1, top[:-1]))
    for count in range(len(lone), 0, -1):
        if len(lone[count - 1]) == 1 or not re.search(r"\w", lines[rows[count][0] - 2]):
            return count
    return 0


def _has_names(cells: list[str], names: Sequence[str | int]) -> bool:
    if not names or len(cells) < 2:
        return False
    columns = [Column(cell.strip() if len(cell) < 200 else "") for cell in cells]
    return all(matches(columns, name) for name in names)


def _is_a_record(cells: list[str]) -> bool:
    """Whether a CSV's first row is too much like a pair to be its header."""
    is_numbered = [cell.strip() for cell in cells if cell.strip()] in (
        [*map(str, range(len(cells) - k))] for k in (0, 1)
    )
    has_number = any(map(is_number, cells)) and not is_numbered  # pandas numbers the columns that have no names
    return has_number or sum(bool(_SENTENCE.search(cell[:300])) for cell in cells) >= 2


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _most_common(widths: list[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=counts.__getitem__, default=0)
