"""Whether a table starts with a header, and under which titles."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.cells import Row
from pyro_embedalign.formats.fields import Column, Field, fold, fold_tag, is_number, matches, number_of
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.languages import language_code

_MOST_TITLES = 20
_ROLE = re.compile(
    r"source|target|src|tgt|trg|text|sent(ence)?|segment|translat(ion|ed)|orig(inal)?|lang(uage)?|msgid|msgstr"
    r"|input|output|ref(erence)?|terms?|word|phrase|col(umn)?|l[12]"
)
_WORD = re.compile(r"\b[lL][12]\b|[A-Z]?[a-z]+|[^\W\d_]+")  # of source_text, sourceText and Source (en)
_TAG = re.compile(r"([a-z]{2}|[A-Z]{2}|(?i:eng)|[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,4})+)")
_ALSO_WORDS = {"am", "an", "as", "be", "in", "is", "my", "or", "so", "to"}  # likelier as words than as codes
_NO_NUMBER = {"nan", "na", "n/a", "none", "null", "-"}


def find_header(source: Source, rows: Sequence[Row], kind: str) -> Row | None:
    """Among the first `rows`. It is an error if one could be either a header or a record.

    `kind` says how usual a first row of single words is as a record: not in a `csv`, only above others like it in a
    `tsv`, and always in a `glossary`.
    """
    filled = [row for row in rows if row.filled]
    top, width = filled[:_MOST_TITLES], usual_width(filled)
    titles = list(takewhile(lambda row: len(row.filled) < 2 or len(row.cells or ()) < width, top))
    first, *below = filled[len(titles) :] or filled
    if names := [wanted for wanted in source.fields or () if number_of(wanted) is None]:
        return next((row for row in top if _has_names(row, names)), first)
    if source.given_format == "pairs" and not source.has_header:
        return None
    if named := next(filter(_names_two_sides, [*titles, first]), None):
        return named
    if below and _names_two_sides(below[0]):  # the first row is a title that has a separator in it, or else a pair
        if source.has_header or below[0].line > first.line + 1:
            return below[0]
        raise unclear(source, below[0], kind)
    if source.has_header or _is_over_numbers(first, below):
        return first
    if _could_be_either(first, below, kind):
        raise unclear(source, first, kind)
    return None


def unclear(source: Source, row: Row, kind: str) -> InputError:
    advice = "a pair; give --header if it names the columns, or --no-header if it is a pair (header= in Python)"
    if kind == "glossary":
        advice = "an entry; name the columns l1 and l2, in its place or in a new row above it"
    return source.error(row.line, f"{', '.join(row.filled)!r:.80} could be a header or {advice}")


def usual_width(rows: Sequence[Row]) -> int:
    """The earliest of the most common, among rows of several cells."""
    widths = [len(row.cells) for row in rows if row.cells and len(row.cells) > 1 and not row.is_blank]
    return max(widths, key=widths.count, default=1)


def side_name(cell: str) -> str | None:
    """What a name such as `fr-CA`, `French` or `source_text` stands for. None for other text."""
    if not _is_short(cell := cell.strip()):
        return None
    if _TAG.fullmatch(cell):
        return fold_tag(cell) if language_code(cell) and cell not in _ALSO_WORDS else None
    words = [word.lower() for word in _WORD.findall(cell)]
    others = [word for word in words if not _ROLE.fullmatch(word)]
    if len(others) < len(words):
        is_name = all(len(word) == 1 or len(language_code(word) or "") == 2 for word in others)
        return fold(cell) if is_name else None
    is_code = cell.isascii() and (not words or len(words[0]) <= 3)
    code = None if is_code else language_code(cell)
    return code + "".join(words[1:]) if code and len(code) == 2 else None


def _names_two_sides(row: Row) -> bool:
    """`English` beside `anglais` is a pair. A code that may be a word, as most of three letters may, needs English."""
    names = set(map(side_name, row.filled)) - {None}
    if names & {"en", "eng"}:
        names |= {language_code(cell) for cell in row.filled if _is_short(cell) and not side_name(cell)} - {None}
    is_numbered = len(row.filled) > 1 and row.filled == [str(k) for k in range(len(row.filled))]  # by pandas
    return len(names) > 1 or is_numbered


def _has_names(row: Row, names: Sequence[Field]) -> bool:
    columns = [Column(cell.strip() if len(cell) < 200 else "") for cell in row.cells or ()]
    return len(columns) > 1 and all(matches(columns, name) for name in names)


def _is_over_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a name, or the empty cell of an index, tops a column of numbers beside the two sides."""
    cells = row.cells or []
    if len(cells) < 3 or not below or not all(map(_is_short, row.filled)):
        return False
    named = [k for k, cell in enumerate(cells) if (cell.strip() or k == 0) and fold(cell) not in _NO_NUMBER]
    return any(all(is_number("".join((other.cells or [])[k : k + 1])) for other in below) for k in named)


def _could_be_either(row: Row, below: Sequence[Row], kind: str) -> bool:
    cells = row.filled
    if len(set(cells)) < 2 or not all(map(_is_short, cells)):
        return False
    names = [name for cell in cells if len(cell) > 3 and (name := side_name(cell))]
    codes = {code for cell in cells if len(cell) == len(cells[0]) <= 3 and len(code := language_code(cell) or "") == 2}
    if len(names) == 1 or len(codes) > 1:
        return True
    is_words = not any(" " in cell for cell in cells)
    if kind == "csv":
        return is_words or any(_ROLE.fullmatch(word.lower()) for word in _WORD.findall(" ".join(cells)))
    is_over_sentences = len(below) >= 3 and all(" " in "".join(other.filled[:2]) for other in below)
    # Names are in one script, and are not asides such as (Applause).
    scripts = {unicodedata.name(cell[0], "").partition(" ")[0] for cell in cells if cell[0].isalpha()}
    return kind != "glossary" and is_words and is_over_sentences and len(scripts) < 2 and cells[0][0] != "("


def _is_short(cell: str) -> bool:
    """Whether it could name a column."""
    return len(cell) < 40 and len(cell.split()) <= 3 and not (is_number(cell) or re.search(r"[.!?…。！？।؟,\"]$", cell))
