"""The tables with a header that we write. A spreadsheet must take each cell for text, and our readers undo that."""

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

_BREAK = re.compile("[\t\r\n]")  # only a whole sentence can hold one, or a token from a list
# A spreadsheet would drop a first quotation mark, and then run what follows.
_FORMULA = re.compile(r"""'*\s*["=+\-@＝＋－＠]""")


def write_table(file: TextIO, rows: Iterable[Sequence[str]]) -> None:
    """As TSV with no quoting. The first row is the header, which has the columns `l1` and `l2`."""
    file.writelines("\t".join(escaped(_BREAK.sub(" ", cell)) for cell in row) + "\n" for row in rows)


def is_header(cells: Sequence[str]) -> bool:
    return "l1" in cells and "l2" in cells


def escaped(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
