"""Which two columns are the sides: those that `fields` names, or else the only two with text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.languages import language_code

Field = str | int
Fields = tuple[Field, Field]

OPTION = "--fields (fields= in Python)"
_ID = re.compile(r"|_?id|idx|index|key|uu?id|guid|tuid|unnamed: 0|__index_level_0__|.*[ _.]id")
_NOTE = re.compile(r"(note|comment|remark|context|description|domain|status|licen[cs]e|url|date|author)s?")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d(e[-+]?\d+)?\s*")
_ROLES = {"src", "tgt", "trg", "ref", "hyp", "doc", "key", "raw", "txt", "out", "old", "new"}  # also ISO 639-3 codes
_REGION = re.compile(r"-([a-z]{2})$")
_TAG = re.compile(r"O|[BIESLU](-.+)?")
_COLUMN_OF_ROLE = {"source": 1, "msgid": 1, "target": 2, "msgstr": 2}
_MOST_LISTED = 30


@dataclass(frozen=True)
class Column:
    """`name` is empty if there is no header. `values` are those of the first records."""

    name: str
    values: list[Any] = field(default_factory=list)

    @property
    def last_key(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def language(self) -> str | None:
        key = self.last_key.strip()
        return language_code(key) if key and fold_tag(key).partition("-")[0] not in _ROLES else None

    @property
    def texts(self) -> list[str]:
        return [value for value in self.values if isinstance(value, str) and value.strip()]

    @property
    def may_be_a_side(self) -> bool:
        filled = [value for value in self.values if not isinstance(value, str | list | None) or value]
        return any(map(_is_text, filled)) if filled else bool(self.name.strip())

    @property
    def is_named_as_id(self) -> bool:
        """`id` is also the code of Indonesian, so a column of sentences is no id."""
        return bool(_ID.fullmatch(fold(self.name))) and not any(" " in text.strip() for text in self.texts)


def checked(fields: Sequence[Field] | None) -> Fields | None:
    if fields is None:
        return None
    is_pair = isinstance(fields, Sequence) and not isinstance(fields, str) and len(fields) == 2
    if not is_pair or not all(isinstance(one, str | Integral) for one in fields):
        raise InputError(f"fields must be two names or numbers, for L1 and L2, not {fields!r}")
    return fields[0], fields[1]


def number_of(wanted: Field) -> int | None:
    return int(wanted) if re.fullmatch("[0-9]{1,9}", str(wanted)) else None


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def fold_tag(tag: str) -> str:
    return fold(tag).replace("_", "-")


def choose(columns: Sequence[Column], fields: Fields | None, place: str) -> tuple[int, int]:
    """The indices of L1's column and L2's. `place` starts an error's message."""
    if fields is None:
        candidates = _candidates(columns)
        if len(candidates) == 2:
            return candidates[0], candidates[1]
        raise InputError(f"{place}: choose the two sides with {OPTION}; it has {listing(columns)}")
    x, y = (matches(columns, wanted) for wanted in fields)
    for wanted, found in zip(fields, (x, y), strict=True):
        problem = "fits several fields" if found else "is not a field"
        require(len(found) == 1, f"{place}: {wanted!r} {problem}; it has {listing(columns)}")
    require(x != y, f"{place}: {fields[0]!r} and {fields[1]!r} are the same field; it has {listing(columns)}")
    return x[0], y[0]


def matches(columns: Sequence[Column], wanted: Field) -> list[int]:
    """The columns that `wanted` names in the most exact way in which it names any."""
    if (number := number_of(wanted)) is not None and 1 <= number <= len(columns):
        return [number - 1]
    tests: list[Callable[[Column], bool]] = [
        lambda column: column.name == str(wanted),
        lambda column: fold(column.name) == fold(str(wanted)),
        lambda column: fold_tag(column.last_key) == fold_tag(str(wanted)),
        lambda column: _holds_language(column, str(wanted)),
    ]
    found = ([k for k, column in enumerate(columns) if column.name and fits(column)] for fits in tests)
    return next(filter(None, found), [])


def _holds_language(column: Column, wanted: str) -> bool:
    """Not `en_score` or a record's `id`, and not pt-PT where pt-BR is wanted."""
    if not (code := Column(wanted).language) or column.language != code:
        return False
    regions = {found[1] for tag in (wanted, column.last_key) if (found := _REGION.search(fold_tag(tag)))}
    return column.may_be_a_side and not (column.is_named_as_id and _has_digits(column)) and len(regions) < 2


def _candidates(columns: Sequence[Column]) -> list[int]:
    possible = [k for k, column in enumerate(columns) if column.may_be_a_side]
    has_names = any(column.name for column in columns)
    sides = [k for k in possible if not (has_names and columns[k].is_named_as_id)]
    if len(sides) < len(possible) == 2 and all(columns[k].language and not _has_digits(columns[k]) for k in possible):
        return possible  # single words of Indonesian
    without_notes = [k for k in sides if not _NOTE.fullmatch(fold(columns[k].name))]
    return without_notes if len(without_notes) == 2 else sides


def id_column(columns: Sequence[Column], sides: tuple[int, int]) -> int | None:
    names = {fold(column.name): k for k, column in enumerate(columns) if k not in sides}
    found = next((names[name] for name in ("id", "_id") if name in names), None)
    if found is None or columns[found].is_named_as_id:
        return found
    return None if sum(bool(column.language) for column in columns) > 2 else found  # it is Indonesian


def listing(columns: Sequence[Column]) -> str:
    """Each column's number, and its name or else the start of its first cell."""
    items = []
    for number, column in enumerate(columns[:_MOST_LISTED], 1):
        example = next(iter(column.texts), "")
        items.append(f"{number} {column.name.strip() or repr(example[:25] + '...' * (len(example) > 25))}")
    more = f" and {len(columns) - _MOST_LISTED} more" if len(columns) > _MOST_LISTED else ""
    return ", ".join(items) + more or "no fields"


def is_number(text: str) -> bool:
    return len(text) < 50 and bool(_NUMBER.fullmatch(text))


def is_sentences(items: list[Any]) -> bool:
    return 2 * sum(isinstance(item, str) and " " in item for item in items) > len(items)


def _is_text(value: Any) -> bool:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return not is_sentences(value) and not all(map(_TAG.fullmatch, value))
    return isinstance(value, str) and not is_number(value)


def _has_digits(column: Column) -> bool:
    return any(re.search(r"\d", str(value)) for value in column.values)


def is_reversed(tags: tuple[str, str], fields: Fields | None, name: str) -> bool:
    """Whether `fields` put the target first. `tags` are the two languages, each empty if the file does not say."""
    if fields is None:
        return False
    x, y = (_COLUMN_OF_ROLE.get(fold(str(wanted)), wanted) for wanted in fields)
    return choose([Column(tags[0] or "source"), Column(tags[1] or "target")], (x, y), name) == (1, 0)


def codes(tags: Iterable[str | None]) -> tuple[str, str] | None:
    """The base codes of two languages, if both are known."""
    x, y = (tag and language_code(tag) for tag in tags)
    return (x, y) if x and y else None
