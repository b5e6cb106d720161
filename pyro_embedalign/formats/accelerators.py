"""Finds the mark of a keyboard shortcut in a software string and its translation, as in `_File` and `Fi&chier`."""

import re
from typing import NamedTuple

from pyro_embedalign.formats.records import Record, one_line
from pyro_embedalign.text.tokenizers import WithAccelerator

MARKS = "_&"  # GTK's, and that of Qt and Windows

_MAX_CHARACTERS = 200  # a longer text is not a label
_WORD = re.compile(
    r"""[(\[«“„"'¿¡]*(?:\w+['’-])*(?P<before>[^\W\d_]*)(?P<mark>[_&~])(?P<after>[^\W_][^\s_&=;@<>\\]*)"""
)
_LETTERS = re.compile(r"[^\W_]+")
_FILE_NAME = re.compile(r"\w[./]\w")


class _Candidate(NamedTuple):
    """A mark, which takes the characters from `start` to `end`."""

    start: int
    end: int
    is_clear: bool


def marked_record(l1: str, l2: str, identifier: str | None = None, marks: str = MARKS) -> Record:
    """The texts are unchanged. A mark that may be part of a name counts only if the other side has a clear one."""
    x, y = one_line(l1), one_line(l2)
    if not (x and y and any(mark in x or mark in y for mark in marks)):
        return Record(x, y, identifier)
    in_x, in_y = _candidate(x, y, marks), _candidate(y, x, marks)
    if (in_x and in_x.is_clear) or (in_y and in_y.is_clear):
        x = WithAccelerator.at(x, in_x.start, in_x.end) if in_x else x
        y = WithAccelerator.at(y, in_y.start, in_y.end) if in_y else y
    return Record(x, y, identifier)


def _candidate(text: str, other: str, marks: str) -> _Candidate | None:
    """A label has one accelerator at most."""
    if len(text) > _MAX_CHARACTERS:
        return None
    if appended := re.search(rf"[(（][{marks}][A-Za-z0-9][)）]", text):  # ファイル(&F)
        return _Candidate(*appended.span(), True)
    found = []
    for stretch in re.finditer(r"\S+", text):
        parts = _WORD.fullmatch(text, *stretch.span())
        if not parts or parts["mark"] not in marks or _FILE_NAME.search(parts["after"]):
            continue
        before, mark, after = parts["before"], parts["mark"], _LETTERS.findall(parts["after"])[0]
        if before and (after[0].isupper() or after[0].isdigit()):  # R&D, MAX_SIZE, file_1
            continue
        shorter_part = min(len(before), len(after))
        is_label = (before.istitle() and shorter_part <= 3) or (text[0].isupper() and shorter_part == 1)
        if before + mark + after in re.findall(r"[\w&~]+", other):  # a name that was copied, unless it is a whole label
            is_whole_label = is_label and _LETTERS.findall(text) == [before, after]
            if not is_whole_label and (before or after.islower()):  # snake_case, _exit
                continue
        is_clear = mark != "_" or not before or is_label
        found.append(_Candidate(*parts.span("mark"), is_clear))
    return found[0] if len(found) == 1 else None
