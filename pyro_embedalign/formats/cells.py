"""A table's rows, read by `csv`. We choose its separator, and whether its quotation marks are quoting."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, starmap
from typing import NamedTuple

from pyro_embedalign.formats.records import MAX_RECORD_CHARACTERS, SAMPLE_RECORDS
from pyro_embedalign.formats.source import Source

_DECLARED = re.compile(r'"?sep=(.)"?\s*')  # Excel's first line
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n])"((?:[^"]|"")*+)"(?![^\t\r\n])')
_STRAY_MARK = re.compile(r'(?<![^\t\r\n])"')
_LINES_AHEAD = 1_000  # read to learn a TSV's quoting, from its first quotation mark on
_LONG_LINE = "\ud800"  # stands for one in `csv`, since decoded text has no surrogates

Lines = Iterator[tuple[int, str | None]]  # numbered, and with their endings


class Row(NamedTuple):
    """`cells` is None for a line that is too long to read."""

    line: int
    cells: list[str] | None

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells or () if cell.strip()]

    @property
    def is_blank(self) -> bool:
        return self.cells is not None and not "".join(self.cells).strip()


class Cells:
    """The rows of a file, to be read once. `format` is `csv`, `tsv`, or `pairs` for a table that is never quoted."""

    def __init__(self, source: Source, format: str, separators: Sequence[str]) -> None:
        self.source, self.format = source, format
        self.start = source.first_lines()
        self.declared = _DECLARED.fullmatch(self.start[0]) if self.start else None
        separators = [self.declared[1]] if self.declared else separators
        choices = [(mark, is_spaced) for mark in separators for is_spaced in (False, True)[: 1 + (mark in ",;")]]
        self.separator, self.is_spaced = choices[0] if len(choices) == 1 else max(choices, key=self._merit)

    def __iter__(self) -> Iterator[Row]:
        first = 2 if self.declared else 1
        lines = islice(enumerate(self.source.lines(keep_ends=True), 1), first - 1, None)
        if self.format == "pairs":
            return starmap(self._literal, lines)
        return self._between_tabs(lines) if self.separator == "\t" else self._quoted(lines, first)

    def _merit(self, choice: tuple[str, bool]) -> tuple[float, float]:
        """The share of rows with the usual width. Between equals, a mark that a space follows is punctuation."""
        separator, is_spaced = choice
        rows: list[list[str]] = []
        with suppress(csv.Error):
            reader = csv.reader(map(_without_lone_cr, self.start), delimiter=separator, skipinitialspace=is_spaced)
            rows.extend(islice(filter(any, reader), SAMPLE_RECORDS))
        # Whether one space follows each separator. Several are a cell's own indent.
        later = [cell[0] == " " and not cell.startswith("  ") for row in rows for cell in row[1:] if cell]
        if not later:
            return 0, 0
        usual = max(Counter(len(row) for row in rows if len(row) > 1).values())
        spaced = 0.9 if is_spaced else sum(later) / len(later)
        return usual / len(rows), -spaced

    def _literal(self, number: int, line: str | None) -> Row:
        return Row(number, None if line is None else line.rstrip("\r\n").split(self.separator))

    def _quoted(self, lines: Lines, first_line: int) -> Iterator[Row]:
        texts = (_LONG_LINE if line is None else _without_lone_cr(line) for _, line in lines)
        reader = csv.reader(texts, delimiter=self.separator, skipinitialspace=self.is_spaced, strict=True)
        while True:
            line = first_line + reader.line_num
            limit = csv.field_size_limit(MAX_RECORD_CHARACTERS)  # it is the whole process's, so it is put back
            try:
                cells = next(reader, None)
            except csv.Error as error:
                cause = "inside a quoted cell must be doubled" if "expected after" in str(error) else "is never closed"
                advice = "; if the marks are text, give --input-format pairs" if self.separator == "\t" else ""
                raise self.source.error(line, f"a quotation mark {cause}{advice}") from None
            finally:
                csv.field_size_limit(limit)
            if cells is None:
                return
            yield Row(line, None if _LONG_LINE in "".join(cells) else cells)

    def _between_tabs(self, lines: Lines) -> Iterator[Row]:
        """Most TSV has no quoting, and sentences that start with a quotation mark. A spreadsheet's has quoting."""
        plain = ""  # the last row with no quotation mark
        for number, line in lines:
            if line is None or '"' not in line:
                plain = line if line and "\t" in line and line.strip() else plain
                yield self._literal(number, line)
                continue
            ahead = self._look_ahead(number, line, lines, plain)
            is_quoted = _is_quoted([plain, *(text or "\n" for _, text in ahead)], self.format == "csv")
            if is_quoted is None:
                advice = "if it starts a cell of several lines, give --input-format csv; if it is text, pairs"
                raise self.source.error(number, f"a quotation mark could be quoting or text; {advice}")
            rest = chain(ahead, lines)
            yield from self._quoted(rest, number) if is_quoted else starmap(self._literal, rest)

    def _look_ahead(self, number: int, line: str, lines: Lines, plain: str) -> list[tuple[int, str | None]]:
        """From this line to the end of a row. A pipe is waited for only if the line cannot be a whole row."""
        count, longest = _LINES_AHEAD, 2 * _LINES_AHEAD
        if self.source.is_pipe:
            count = min(count, len(self.start) - number)
            is_whole = line.count("\t") == plain.count("\t") if plain else "\t" in line
            longest = count if is_whole else longest
        ahead: list[tuple[int, str | None]] = [(number, line)]
        marks = line.count('"')
        while len(ahead) <= (longest if marks % 2 else count) and (following := next(lines, None)):
            ahead.append(following)
            marks += (following[1] or "").count('"')
        return ahead


def _without_lone_cr(line: str) -> str:
    """`csv` would take a lone CR for the end of a row."""
    text = line.rstrip("\r\n")
    return text.replace("\r", " ") + line[len(text) :] if "\r" in text else line


def _is_quoted(lines: list[str], is_expected: bool) -> bool | None:
    """Whether a spreadsheet wrote these lines of a TSV. None if both readings give a table."""
    text = "".join(lines)
    quoted, bare = _QUOTED_CELL.findall(text), _QUOTED_CELL.sub("", text)
    if _STRAY_MARK.search(bare):
        return False
    if is_expected or any('""' in cell for cell in quoted) or not re.search(r"[^\W\d]", bare):
        return True
    if '"' in bare:
        return False
    if any(re.search(r"[\t\r\n]", cell) for cell in quoted):
        plain = next((line for line in lines if "\t" in line and '"' not in line), None)
        widths = {line.count("\t") for line in lines if '"' in line or line == plain}
        return True if len(widths) > 1 else None
    # Excel also quotes every cell that has its list separator.
    return any(mark not in bare and all(mark in cell and cell[0] != " " for cell in quoted) for mark in ",;")
