"""Records from nested objects, as JSON, Parquet and Python's rows hold them."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from numbers import Real
from typing import Any

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.bitext import Sentence
from pyro_embedalign.text.formats.fields import Column, Fields, choose, id_column, languages_of
from pyro_embedalign.text.formats.records import MAX_DEPTH, Record, Records, one_line

Keys = tuple[Any, ...]  # the way from a record to one of its values

TOO_LONG = object()  # in place of a record that was not read
_MISSING = object()
_SURROGATE = re.compile("[\ud800-\udfff]")  # half of an emoji, which JSON can hold and UTF-8 cannot


class Sides:
    """Where L1, L2 and the id are in each record, as learnt from the first few."""

    def __init__(self, sample: Iterable[Any], fields: Fields | None, name: str) -> None:
        found: dict[Keys, list[Any]] = {}
        for item in sample:
            for keys, value in _leaves(item, (), name):
                found.setdefault(keys, []).append(value)
        parents = {keys[:end] for keys in found for end in range(len(keys))}  # null in one record, an object in another
        ways = [keys for keys in found if keys not in parents]
        columns = [Column(_dotted(keys), found[keys]) for keys in ways]
        x, y = choose(columns, fields, name)
        identifier = id_column(columns, (x, y))
        self.l1, self.l2, self.id = ways[x], ways[y], None if identifier is None else ways[identifier]
        self.languages = languages_of(columns[x], columns[y])

    def records(self, items: Iterable[tuple[int, Any]], place: str) -> Iterator[Record]:
        """`place` and an item's number say where it is."""
        for number, item in items:
            if item is TOO_LONG:
                yield Record(None, None)
                continue
            x, y = _value_at(item, self.l1), _value_at(item, self.l2)
            if x is _MISSING and y is _MISSING:  # one alone may be a null that its writer left out
                raise InputError(f"{place} {number}: it has neither {_label(self.l1)} nor {_label(self.l2)}")
            try:
                record = Record(sentence_of(x), sentence_of(y), _id_of(_value_at(item, self.id)) if self.id else None)
            except TypeError as error:
                raise InputError(f"{place} {number}: {error}") from None
            yield record


def read_objects(
    format: str, items: Iterator[tuple[int, Any]], fields: Fields | None, name: str, unit: str, sample_size: int
) -> Records:
    """Each of the `items` has the number of its `unit`, a line or a row."""
    first = list(islice(items, sample_size))
    while first and all(item is TOO_LONG for _, item in first) and (more := list(islice(items, 1))):
        first += more
    if not first:
        raise InputError(f"{name} has no records")
    sample = [(number, item) for number, item in first if item is not TOO_LONG]
    if not sample:
        raise InputError(f"{name}: every record is past the limit on a line's length")
    for number, item in sample:
        if not isinstance(item, Mapping | list | tuple):
            raise InputError(f"{name}, {unit} {number}: expected an object with two sides, found {item!r:.40}")
    sides = Sides((item for _, item in sample), fields, name)
    return Records(format, sides.records(chain(first, items), f"{name}, {unit}"), sides.languages)


def sentence_of(value: Any) -> Sentence | None:
    """A cell as a side. Raises TypeError for one that holds no text."""
    if type(value) is not str:
        value = plain(value)
    if isinstance(value, str):
        return one_line(_encodable(value))
    if value is None or value is _MISSING:
        return ""
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return [one_line(_encodable(str(token))) or "" for token in value]
    if isinstance(value, Real):  # a sentence such as 2024, which a spreadsheet took for a number
        return str(value)
    raise TypeError(f"a side must be text or a list of tokens, not {value!r:.40}")


def plain(value: Any) -> Any:
    """Python's own type for a value from NumPy, pandas or Arrow, and None for any that marks a missing cell."""
    if hasattr(value, "tolist") and not hasattr(value, "keys"):
        value = value.tolist()
    if (isinstance(value, float) and math.isnan(value)) or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes):  # some writers of Parquet do not mark their strings
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value
    return list(value) if isinstance(value, tuple) else value


def _encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _id_of(value: Any) -> str | int | float | None:
    value = None if value is _MISSING else plain(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return _encodable(str(value))


def _leaves(value: Any, keys: Keys, name: str) -> Iterator[tuple[Keys, Any]]:
    if len(keys) > MAX_DEPTH:
        raise InputError(f"{name}: a record is nested more than {MAX_DEPTH} deep")
    value = plain(value)
    children: Iterable[tuple[Any, Any]]
    if isinstance(value, Mapping):
        children = value.items()
    elif isinstance(value, list) and (not keys or any(isinstance(item, Mapping) for item in value)):
        children = enumerate(value)
    else:
        yield keys, value
        return
    for key, child in children:
        yield from _leaves(child, (*keys, key), name)


def _value_at(item: Any, keys: Keys) -> Any:
    for depth, key in enumerate(keys):
        if depth and not isinstance(item, dict) and plain(item) is None:
            return None
        if isinstance(item, str):
            return _MISSING
        try:
            item = item[key]
        except (LookupError, TypeError):
            return _MISSING
    return item


def _dotted(keys: Keys) -> str:
    """Positions count from 1, and a column that has only a position has no name."""
    return "" if len(keys) == 1 and isinstance(keys[0], int) else _label(keys)


def _label(keys: Keys) -> str:
    return ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)
