"""Opening the files that commands write, and writing a TSV that holds the user's text."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TextIO

from pyro_embedalign.text.lines import new_file

_TAB_OR_NEWLINE = re.compile("[\t\n]")  # only a token from a list can hold one, or a whole sentence
_FORMULA_STARTS = ("=", "+", "-", "@", "'", "\r", "\t")


def new_file_or_none(path: str | None) -> AbstractContextManager[TextIO | None]:
    return new_file(Path(path)) if path else nullcontext()


def new_file_or_stdout(path: str | None) -> AbstractContextManager[TextIO]:
    return nullcontext(sys.stdout) if path is None or path == "-" else new_file(Path(path))


def write_table(file: TextIO, rows: Iterable[Sequence[str]], spreadsheet: bool) -> None:
    """No cell is quoted, unless it is for a spreadsheet."""
    if spreadsheet:
        csv.writer(file, "excel-tab").writerows(map(_escape_formula, row) for row in rows)
    else:
        file.writelines("\t".join(_TAB_OR_NEWLINE.sub(" ", cell) for cell in row) + "\n" for row in rows)


def _escape_formula(cell: str) -> str:
    return f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
