"""CSV and TSV, and columns between bars."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import IO

from pyro_embedalign.errors import require
from pyro_embedalign.formats import own_tables
from pyro_embedalign.formats.cells import Cells, Row
from pyro_embedalign.formats.fields import Column, choose, codes, id_column
from pyro_embedalign.formats.header import find_header, usual_width
from pyro_embedalign.formats.records import SAMPLE_RECORDS, Record, Records, one_line, rejected
from pyro_embedalign.formats.source import Source


class Table:
    """`rows` are those under any `header`, and `sample` is the first few that have text."""

    def __init__(self, source: Source) -> None:
        cells = Cells(source, "pairs" if source.given_format == "pairs" else source.format, _separators(source))
        rest = iter(cells)
        first = _first_rows(rest, cells)
        require(any(row.filled for row in first), f"{source.name} has no records")
        require(usual_width(first) > 1, f"{source.name} has no two columns")
        self.header = None if source.has_header is False else find_header(source, first, source.format)
        if self.header:
            first = first[first.index(self.header) + 1 :]
            if not any(row.filled for row in first):  # a pipe may have given only the header so far
                first = _first_rows(rest, cells)
            require(not all(row.is_blank for row in first), f"{source.name} has a header but no records")
        elif source.has_header is None and source.given_format != "pairs" and _may_be_a_title(first, source.format):
            advice = "delete it if it is a title, or give --no-header (header=False in Python)"
            raise source.error(first[0].line, f"this could be a title or a pair with an empty side; {advice}")
        self.rows, self.sample = chain(first, rest), [row for row in first if row.filled]
        self.names = (self.header and self.header.cells) or [""] * usual_width(self.sample)
        # In two columns between tabs, as between bars, output line k belongs to line k.
        is_chosen = self.header or source.fields or source.given_format in ("csv", "tsv")
        self.is_lines = cells.separator == "\t" and len(self.names) == 2 and not is_chosen


class Widths:
    """Refuses a row with a stray separator, which would shift its cells."""

    def __init__(self, source: Source, width: int, sample: Sequence[Row], least: int) -> None:
        self.source, self.width, self.least = source, width, least
        # Empty cells at the end are harmless, unless they may have been pushed there from the last column.
        self.may_trail = all(row.cells[-1].strip() for row in sample if row.cells and len(row.cells) == width)

    def check(self, line: int, cells: list[str]) -> None:
        is_trailing = self.may_trail and not "".join(cells[self.width :]).strip()
        if len(cells) < self.least or (len(cells) > self.width and not is_trailing):
            raise self.source.error(line, f"expected {self.width} columns, found {len(cells)}")


def read(source: Source) -> Records:
    table = Table(source)
    whole = [row.cells for row in table.sample if row.cells]
    columns = [Column(name.strip(), [row[k] for row in whole if k < len(row)]) for k, name in enumerate(table.names)]
    sides = (0, 1) if table.is_lines else choose(columns, source.fields, source.name)
    records = _records(source, table, sides, id_column(columns, sides))
    return Records(source.format, records, codes(columns[k].language for k in sides))


def write_kept(source: Source, kept: Iterable[bool], output: IO[bytes]) -> None:
    table = Table(source)
    rows = pairwise(chain(table.rows, [Row(sys.maxsize, None)]))
    lines = (range(row.line, following.line) for row, following in rows if table.is_lines or not row.is_blank)
    source.write_without(chain.from_iterable(rejected(lines, kept)), output)


def _separators(source: Source) -> Sequence[str]:
    if source.format == "pairs":
        return ["|||"]
    return "\t" if source.format == "tsv" and "\t" in source.start else ",;\t|"


def _may_be_a_title(rows: list[Row], format: str) -> bool:
    """Whether the first row has one cell of text, in a CSV or above a spreadsheet's empty row or a much fuller one."""
    if len(rows) < 2 or len(rows[0].filled) != 1 or len(rows[0].cells or ()) < 2:
        return False
    return format == "csv" or len(rows[1].filled) > 2 or (rows[1].is_blank and len(rows[1].cells or ()) > 1)


def _first_rows(rows: Iterator[Row], cells: Cells) -> list[Row]:
    """A pipe's writer may be waiting for our answer, so only its rows that have arrived, down to one of two cells."""
    first, count, has_columns = [], 0, False
    for row in rows:
        first.append(row)
        count += bool(row.filled)
        has_columns |= len(row.cells or ()) > 1 and not row.is_blank
        if count > SAMPLE_RECORDS or (cells.source.is_pipe and has_columns and row.line >= len(cells.start)):
            break
    return first


def _records(source: Source, table: Table, sides: tuple[int, int], identifier: int | None) -> Iterator[Record]:
    (x, y), width, is_ours = sides, len(table.names), own_tables.is_header(table.names)
    # Under a header, a row may leave out its last cells. With none, that cannot be told from a stray separator.
    widths = Widths(source, width, table.sample, max(sides) + 1 if table.header else width)
    for line, cells in table.rows:
        if cells is None:
            yield Record(None, None)
        elif not "".join(cells).strip():
            if table.is_lines:
                yield Record("", "")
        else:
            if len(cells) != width:
                widths.check(line, cells)
            if is_ours:
                cells = list(map(own_tables.unescaped, cells))
            label = cells[identifier] if identifier is not None and identifier < len(cells) else ""
            yield Record(one_line(cells[x]), one_line(cells[y]), label or None)
