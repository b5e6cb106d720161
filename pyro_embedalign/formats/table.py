"""CSV and TSV, and columns between bars."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats import own_tables
from pyro_embedalign.formats.cells import BadRow
from pyro_embedalign.formats.fields import Column, Fields, choose, id_column, languages_of, matches, number_of
from pyro_embedalign.formats.layout import Layout, find_layout, looks_like_a_header
from pyro_embedalign.formats.records import Place, Record, Records, one_line
from pyro_embedalign.formats.source import Source

log = logging.getLogger(__name__)


def _read(format: str, source: Source, fields: Fields | None) -> Records:
    layout = find_layout(source.first_lines(), format, fields)
    while not _is_enough(layout) and source.look_further():
        layout = find_layout(source.first_lines(), format, fields)
    if "\ufffd" in source.start or "\0" in source.start:
        source.check_encoding()  # so that a header which was not decoded is not blamed on `fields`
    if layout is None:
        raise InputError(f"{source.name} {'has no two columns' if source.start.strip() else 'is empty'}")
    if not _is_enough(layout):
        next(_records(source, layout, (0, 1), None, may_be_wider=False), None)  # raises if the first row is bad
        raise InputError(f"{source.name} has a header but no records")
    is_bare_pairs = fields is None and not layout.has_header and layout.dialect.width == 2
    if is_bare_pairs and layout.titles and layout.titles[-1] + 1 == layout.first_line:  # a pair that lacks its tab
        raise source.error(layout.titles[-1], "expected 2 columns, found 1")
    columns = layout.columns
    sides = choose(columns, fields, source.name)
    _warn_of_guesses(layout, columns, fields, source.name)
    records = _records(source, layout, sides, id_column(columns, sides), may_be_wider=bool(fields) and format == "tsv")
    return Records(format, records, languages_of(columns[sides[0]], columns[sides[1]]))


read_csv, read_tsv, read_barred = partial(_read, "csv"), partial(_read, "tsv"), partial(_read, "pairs")


def _is_enough(layout: Layout | None) -> bool:
    return layout is not None and len(layout.rows) > layout.has_header


def _warn_of_guesses(layout: Layout, columns: list[Column], fields: Fields | None, name: str) -> None:
    if layout.titles and not layout.has_header:
        log.warning("%s, line %d: taken for a title, and left out", name, layout.titles[-1])
    is_named = any(number_of(wanted) is None and matches(columns, wanted) for wanted in fields or ())
    if layout.has_header and not is_named and not looks_like_a_header(layout.rows[0]):
        advice = "if it is a pair, give --input-format tsv"
        log.warning("%s, line %d: taken for the header; %s", name, layout.first_line, advice)


def _records(
    source: Source, layout: Layout, sides: tuple[int, int], identifier: int | None, may_be_wider: bool
) -> Iterator[Record]:
    dialect, width, (x, y) = layout.dialect, layout.dialect.width, sides
    if source.is_pipe and dialect.is_spreadsheet is None:  # a warning is not worth waiting for later lines
        dialect = replace(dialect, is_spreadsheet=False)
    rows = dialect.rows(islice(enumerate(source.lines(keep_ends=True), 1), layout.first_line - 1, None))
    has_warned = False
    is_ours = layout.has_header and own_tables.is_header(layout.rows[0])
    try:
        for line, cells, may_go_on, line_count in islice(rows, layout.has_header, None):
            if may_go_on and not has_warned:
                advice = "if it starts a cell of several lines, give --input-format csv"
                log.warning("%s, line %d: a quotation mark is kept as text; %s", source.name, line, advice)
                has_warned = True
            if cells is not None and not any(map(str.strip, cells)):
                continue
            source.note(Place(line - 1, line - 1 + line_count))
            if cells is None:
                yield Record(None, None)
                continue
            is_too_wide = any(map(str.strip, cells[width:])) and (layout.has_header or not may_be_wider)
            if is_too_wide or len(cells) <= max(sides):
                raise source.error(line, f"expected {width} columns, found {len(cells)}")
            if is_ours:
                cells = list(map(own_tables.unescaped, cells))
            label = cells[identifier] if identifier is not None and identifier < len(cells) else ""
            yield Record(one_line(cells[x]), one_line(cells[y]), label or None)
    except BadRow as error:
        raise source.error(error.line, error.cause) from None
