"""CSV and TSV, and columns between bars."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import own_tables
from pyro_embedalign.formats.cells import Cells, Row
from pyro_embedalign.formats.fields import Column, Fields, choose, id_column, languages_of, number_of
from pyro_embedalign.formats.header import UnclearHeader, find_header, usual_width
from pyro_embedalign.formats.records import SAMPLE_RECORDS, Record, Records, one_line
from pyro_embedalign.formats.source import Source

_CHOOSE = "give --header if it names the columns, or --no-header if it is a pair (header= in Python)"


class Table:
    """`titles` are the rows down to any `header`, and `rows` the rest, whose first few are the `sample`."""

    def __init__(self, source: Source, fields: Fields | None, format: str) -> None:
        self.source = source
        self.cells = Cells(source, "pairs" if source.given_format == "pairs" else format, _separators(source, format))
        rest = iter(self.cells)
        first = _first_rows(rest, self.cells)
        require(any(row.filled for row in first), f"{source.name} has no records")
        require(usual_width(first) > 1, f"{source.name} has no two columns")
        names = [wanted for wanted in fields or () if number_of(wanted) is None]
        self.header = self._find_header(first, names, format)
        while self.header and not any(row.filled for row in first if row.line > self.header.line):
            # A pipe may have given only the header so far.
            following = next((row for row in rest if not row.is_blank), None)
            if following is None:
                raise InputError(f"{source.name} has a header but no records")
            first.append(following)
        self.titles = [row for row in first if self.header and row.line <= self.header.line]
        self.rows = chain(first[len(self.titles) :], rest)
        self.sample = [row for row in first[len(self.titles) :] if row.filled]
        self.width = len(self.header.cells or ()) if self.header else usual_width(self.sample)
        # In two columns between tabs, as between bars, output line k belongs to line k.
        is_chosen = self.header or fields or source.given_format in ("csv", "tsv")
        self.is_lines = self.cells.separator == "\t" and self.width == 2 and not is_chosen

    def _find_header(self, rows: list[Row], names: Sequence[str | int], format: str) -> Row | None:
        is_given = self.source.has_header
        if is_given is False or (is_given is None and self.source.given_format == "pairs" and not names):
            return None
        try:
            header = find_header(rows, names, format, bool(is_given))
        except UnclearHeader as error:
            cause = f"{', '.join(error.row.filled)!r:.80} could be a header or a pair"
            raise self.source.error(error.row.line, f"{cause}; {_CHOOSE}") from None
        if not header and _may_be_a_title(rows, format):
            advice = "delete it if it is a title, or give --no-header (header=False in Python)"
            raise self.source.error(rows[0].line, f"this could be a title or a pair with an empty side; {advice}")
        return header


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


def read(format: str, source: Source, fields: Fields | None) -> Records:
    table = Table(source, fields, format)
    names = table.header.cells or [] if table.header else [""] * table.width
    whole = [row.cells for row in table.sample if row.cells]
    columns = [Column(name.strip(), [cells[k] for cells in whole if k < len(cells)]) for k, name in enumerate(names)]
    sides = (0, 1) if table.is_lines else choose(columns, fields, source.name)
    records = _records(table, sides, id_column(columns, sides), own_tables.is_header(names))
    return Records(format, records, languages_of(columns[sides[0]], columns[sides[1]]))


def write_kept(format: str, source: Source, fields: Fields | None, kept: Sequence[bool], output: IO[bytes]) -> None:
    table, verdicts = Table(source, fields, format), iter(kept)
    rows = (row for row in table.rows if (row.is_blank and not table.is_lines) or next(verdicts))
    table.cells.write((row.cells or [] for row in chain(table.titles, rows)), output)


def _separators(source: Source, format: str) -> Sequence[str]:
    if format == "pairs":
        return ["|||"]
    return "\t" if format == "tsv" and "\t" in source.start else ",;\t|"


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


def _records(table: Table, sides: tuple[int, int], identifier: int | None, is_ours: bool) -> Iterator[Record]:
    (x, y), width = sides, table.width
    # Under a header, a row may leave out its last cells. With none, that cannot be told from a stray separator.
    widths = Widths(table.source, width, table.sample, max(sides) + 1 if table.header else width)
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
