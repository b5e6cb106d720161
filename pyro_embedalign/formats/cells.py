"""From the lines of a table to rows of cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from pyro_embedalign.formats.fields import is_number
from pyro_embedalign.formats.records import MAX_RECORD_CHARACTERS
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

_ENCLOSED = re.compile(r'"((?:[^"]|"")*+)"')
_OPENED = re.compile(r'"(?:[^"]|"")*+')
_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t\r\n]*+)'
_SPREADSHEET = re.compile(rf"(?:{_CELL}[\t\r\n])*+(?:{_CELL}|{_OPENED.pattern})")  # it may end inside a cell
_ALL_QUOTED = re.compile(rf'(?=")(?:(?:{_ENCLOSED.pattern})?[\t\r\n])++(?:{_OPENED.pattern}"?)?')
_MOST_LINES_IN_A_ROW = 1_000  # of a TSV, where a quotation mark that is never closed is text

Lines = Iterable[tuple[int, str | None]]  # numbered, and with their endings


class Row(NamedTuple):
    """`cells` is None for a line too long to read. A row `may_go_on` if a quoted cell could join it to the next."""

    line: int
    cells: list[str] | None
    may_go_on: bool = False
    line_count: int = 1


class BadRow(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


class _Lookahead:
    """Lines that can be looked at before they are taken."""

    def __init__(self, lines: Lines) -> None:
        self._lines = iter(lines)
        self._seen: deque[tuple[int, str | None]] = deque()

    def __iter__(self) -> Iterator[tuple[int, str | None]]:
        for item in self._lines:
            yield item
            while self._seen:
                yield self._seen.popleft()

    def following(self) -> Iterator[str]:
        for k in range(_MOST_LINES_IN_A_ROW):
            if k == len(self._seen):
                self._seen.extend(islice(self._lines, 1))
            if k == len(self._seen):
                return
            yield _readable(self._seen[k][1])

    def skip(self, count: int) -> None:
        for _ in range(count):
            self._seen.popleft()


@dataclass(frozen=True)
class Dialect:
    """With tabs, a cell in quotation marks loses them only if it holds one of `quoted_for`, or that is empty."""

    separator: str
    width: int = 0
    quoted_for: str = '"'
    is_spaced: bool = False  # after each separator
    is_spreadsheet: bool | None = False  # with tabs: whether all quotation marks are quoting, or None if unclear

    def rows(self, lines: Lines) -> Iterator[Row]:
        return self._tab_rows(_Lookahead(lines)) if self.separator == "\t" else self._quoted_rows(iter(lines))

    def _quoted_rows(self, lines: Iterator[tuple[int, str | None]]) -> Iterator[Row]:
        for number, line in lines:
            if line is None:
                yield Row(number, None)
            elif self.separator == "|||" or ('"' not in line and not self.is_spaced):
                yield Row(number, line.rstrip("\r\n").split(self.separator))
            else:
                try:
                    cells, line_count = self._parse(chain([line], (_readable(later) for _, later in lines)))
                except csv.Error as error:
                    is_open = "end of data" in str(error) or "limit" in str(error)
                    cause = "a quotation mark is never closed" if is_open else "a quotation mark inside a quoted cell"
                    raise BadRow(number, cause if is_open else f"{cause} must be doubled") from None
                yield Row(number, cells, line_count=line_count)

    def _tab_rows(self, lines: _Lookahead) -> Iterator[Row]:
        """Most TSV has no quoting, and sentences that start with a quotation mark. A spreadsheet's has quoting."""
        for number, line in lines:
            cells = None if line is None else line.rstrip("\r\n").split("\t")
            if not (line and cells and '"' in line):
                yield Row(number, cells)
                continue
            should_join = self.is_spreadsheet or self._has_a_wrong_width(cells, lines)
            is_unclear = self.is_spreadsheet is None
            joined, line_count = self._joined(line, cells, lines) if should_join or is_unclear else ([], 0)
            if joined and should_join:
                lines.skip(line_count - 1)
                yield Row(number, joined, line_count=line_count)
            else:
                yield Row(number, list(map(self._unquoted, cells)), may_go_on=bool(joined))

    def _joined(self, line: str, cells: list[str], lines: _Lookahead) -> tuple[list[str], int]:
        """The row and its number of lines, if quoted tabs or line breaks give one of the right width."""
        if any(map(_OPENED.fullmatch, cells)):
            with suppress(csv.Error):
                joined, line_count = self._parse(chain([line], lines.following()))
                if not self.width or len(joined) == self.width:
                    return joined, line_count
        return [], 0

    def _has_a_wrong_width(self, cells: list[str], lines: _Lookahead) -> bool:
        """Whether this line, or the next after a last cell that is left open, cannot be a row by itself."""
        if len(cells) != self.width:
            return True
        with suppress(csv.Error):
            return bool(_OPENED.fullmatch(cells[-1])) and next(lines.following(), "").count("\t") + 1 != self.width
        return False

    def _unquoted(self, cell: str) -> str:
        inside = _ENCLOSED.fullmatch(cell)
        if inside and (
            not self.quoted_for or not inside[1] or any(mark in inside[1] for mark in self.quoted_for + "\r\n")
        ):
            return inside[1].replace('""', '"')
        return cell

    def _parse(self, lines: Iterator[str]) -> tuple[list[str], int]:
        """One row, and how many lines it took."""
        # csv would take a lone CR for the end of a row.
        whole = (line.rstrip("\r\n").replace("\r", " ") + line[len(line.rstrip("\r\n")) :] for line in lines)
        reader = csv.reader(whole, delimiter=self.separator, skipinitialspace=self.is_spaced, strict=True)
        previous = csv.field_size_limit(MAX_RECORD_CHARACTERS)  # the limit is the whole process's, so it is put back
        try:
            return next(reader), reader.line_num
        finally:
            csv.field_size_limit(previous)


def tab_quoting(lines: Sequence[str]) -> str:
    """What made the writer of these lines quote a cell, as `Dialect.quoted_for`."""
    rows = [line.rstrip("\r\n").split("\t") for line in lines if "\t" in line]
    cells = [cell for row in rows[1:] or rows for cell in row if cell.strip() and not is_number(cell)]
    bare = [cell for cell in cells if not (cell.startswith('"') or cell.endswith('"'))]
    if (cells and not bare) or _ALL_QUOTED.fullmatch("".join(lines)):
        return ""
    return '"' if any("," in cell or '"' in cell for cell in bare) else '",'  # Excel also quotes for a comma


def is_spreadsheet(lines: Sequence[str]) -> bool | None:
    """None if these lines are as a spreadsheet writes them, but a writer that never quotes could have written them."""
    if not _SPREADSHEET.fullmatch("".join(lines)):
        return False
    enclosed = (_ENCLOSED.fullmatch(cell) for line in lines for cell in line.rstrip("\r\n").split("\t"))
    doubles_marks = any(cell and '""' in cell[1] for cell in enclosed)
    return True if doubles_marks or _ALL_QUOTED.fullmatch("".join(lines)) else None


def _readable(line: str | None) -> str:
    if line is None:
        raise csv.Error(f"a line is past the limit of {MAX_LINE_CHARACTERS:,} characters")
    return line
