"""Writing a TSV that holds the user's text."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

SPREADSHEET_HELP = "put ' before text that a spreadsheet would take for a formula"
_BREAK = re.compile("[\t\n]")  # only a token from a list can hold one, or a whole sentence


def write_table(file: TextIO, rows: Iterable[Sequence[str]], spreadsheet: bool) -> None:
    """No cell is quoted, unless it is for a spreadsheet."""
    if spreadsheet:
        csv.writer(file, "excel-tab").writerows(map(_as_text, row) for row in rows)
    else:
        file.writelines("\t".join(_BREAK.sub(" ", cell) for cell in row) + "\n" for row in rows)


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip(" ").startswith(("=", "+", "-", "@", "'", "\r", "\t")) else cell
