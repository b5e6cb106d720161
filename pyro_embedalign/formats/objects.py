"""Pairs from nested objects: the records of JSON and Parquet, and the rows that Python callers pass."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from itertools import chain
from numbers import Real
from os import PathLike
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.fields import Column, Field, Fields, checked, choose, codes, id_column
from pyro_embedalign.formats.records import MAX_DEPTH, SAMPLE_RECORDS, Record, Records, one_line
from pyro_embedalign.text.bitext import Pair, Sentence

Keys = tuple[Any, ...]  # the way from a record to one of its values

TOO_LONG = object()  # in place of a record that was not read
_MISSING = object()
_SURROGATE = re.compile("[\ud800-\udfff]")  # half of an emoji, which JSON can hold and UTF-8 cannot


class Sides:
    """Where L1, L2 and the id are in each record, as learnt from the first few."""

    def __init__(self, sample: Iterable[Any], fields: Fields | None, name: str) -> None:
        records = [dict(_leaves(item, (), name)) for item in sample]
        found: dict[Keys, list[Any]] = {}
        for keys, value in chain.from_iterable(map(dict.items, records)):
            found.setdefault(keys, []).append(value)
        parents = {keys[:end] for keys in found for end in range(len(keys))}  # null in one record, an object in another
        ways = [keys for keys in found if keys not in parents]
        # An item of a record that is a list has no name.
        columns = [Column("" if list(map(type, keys)) == [int] else _dotted(keys), found[keys]) for keys in ways]
        x, y = choose(columns, fields, name)
        order = next((list(record) for record in records if ways[x] in record and ways[y] in record), ways)
        if fields is None and order.index(ways[x]) > order.index(ways[y]):  # the first record lacks L1
            x, y = y, x
        identifier = id_column(columns, (x, y))
        self.l1, self.l2, self.id = ways[x], ways[y], None if identifier is None else ways[identifier]
        self.languages = codes((columns[x].language, columns[y].language))

    def records(self, items: Iterable[tuple[int, Any]], place: str) -> Iterator[Record]:
        """`place` and an item's number say where it is."""
        for number, item in items:
            if item is TOO_LONG:
                yield Record(None, None)
                continue
            x, y = _value_at(item, self.l1), _value_at(item, self.l2)
            if x is _MISSING and y is _MISSING:  # one alone may be a null that its writer left out
                raise InputError(f"{place} {number}: it has neither {_dotted(self.l1)} nor {_dotted(self.l2)}")
            try:
                record = Record(sentence_of(x), sentence_of(y), _id_of(_value_at(item, self.id)) if self.id else None)
            except TypeError as error:
                raise InputError(f"{place} {number}: {error}") from None
            yield record


def read_objects(
    format: str, items: Iterator[tuple[int, Any]], fields: Fields | None, name: str, unit: str, sample_size: int
) -> Records:
    """Each of the `items` has the number of its `unit`, a line or a row."""
    first, sample = [], []
    for number, item in items:
        first.append((number, item))
        if isinstance(item, Mapping | list | tuple):
            sample.append(item)
        elif item is not TOO_LONG:
            raise InputError(f"{name}, {unit} {number}: expected an object with two sides, found {item!r:.40}")
        if len(sample) == sample_size:
            break
    require(bool(sample), f"{name} has no records" + " within the limit on a line's length" * bool(first))
    sides = Sides(sample, fields, name)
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
        with suppress(UnicodeDecodeError):
            return value.decode()
    return list(value) if isinstance(value, tuple) else value


def _encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _id_of(value: Any) -> str | int | float | None:
    value = None if value is _MISSING else plain(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return _encodable(str(value))


def _leaves(value: Any, keys: Keys, name: str) -> Iterator[tuple[Keys, Any]]:
    require(len(keys) <= MAX_DEPTH, f"{name}: a record is nested more than {MAX_DEPTH} deep")
    value = plain(value)
    is_tokens = isinstance(value, list) and keys and not any(isinstance(item, Mapping) for item in value)
    if is_tokens or not isinstance(value, Mapping | list):
        yield keys, value
        return
    for key, child in value.items() if isinstance(value, Mapping) else enumerate(value):
        yield from _leaves(child, (*keys, key), name)


def _value_at(item: Any, keys: Keys) -> Any:
    for key in keys:
        try:
            item = _MISSING if isinstance(item, str) else item[key]
        except (LookupError, TypeError):
            return None if plain(item) is None else _MISSING
    return item


def _dotted(keys: Keys) -> str:
    """Positions count from 1."""
    return ".".join(str(key + 1 if isinstance(key, int) else key) for key in keys)


def pairs_from(rows: Any, fields: Sequence[Field] | None = None) -> Iterator[Pair]:
    """Plain pairs pass through. Rows with names are read by `fields`, unless just two of them hold text."""
    if isinstance(rows, str | bytes | PathLike):
        raise InputError("expected pairs or rows, not a string or a path; read a file with read_pairs(path)")
    sample_size = SAMPLE_RECORDS if isinstance(rows, Sized) else 1  # a generator may be waiting for our answer
    rows = _rows_of(rows)
    for first in rows:
        numbered = enumerate(chain([first], rows), 1)
        if fields is None and not _has_names(first):
            yield from (_plain_pair(row, number) for number, row in numbered)
        else:
            items = ((number, _as_object(row)) for number, row in numbered)
            records = read_objects("rows", items, checked(fields), "the input", "row", sample_size)
            yield from ((record.l1, record.l2) for record in records)


def _rows_of(table: Any) -> Iterator[Any]:
    """Data frames are known by their methods, so that none of their libraries is imported."""
    if hasattr(table, "itertuples"):  # pandas
        names = list(table.columns)
        return (dict(zip(names, row, strict=True)) for row in table.itertuples(index=False, name=None))
    if hasattr(table, "iter_rows"):  # Polars
        return table.iter_rows(named=True)
    if hasattr(table, "to_batches"):  # Arrow
        return (row for batch in table.to_batches(1_000) for row in batch.to_pylist())
    if names := getattr(getattr(table, "dtype", None), "names", []):  # NumPy's records
        return (dict(zip(names, row, strict=True)) for row in table)
    if isinstance(table, Mapping):
        return _rows_of_columns(table)
    if not isinstance(table, Iterable) and not hasattr(table, "__getitem__"):
        raise InputError(f"expected pairs or rows, not {type(table).__name__}")
    return iter(table)


def _rows_of_columns(columns: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
    """A slice of a `Dataset`, like a batch of its `map`, is a dict of lists."""
    if any(hasattr(column, "column_names") for column in columns.values()):
        raise InputError(f"choose one split of the dataset: {', '.join(map(str, columns))}")
    lists = list(columns.values())
    if not all(isinstance(one, Sized) and not isinstance(one, str | Mapping) for one in lists):
        raise InputError("expected pairs or rows, not one dict; put it in a list")
    if len(set(map(len, lists))) > 1:
        raise InputError(f"the columns differ in length: {', '.join(f'{k} has {len(v)}' for k, v in columns.items())}")
    return (dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True))


def _has_names(row: Any) -> bool:
    is_wide_named_tuple = hasattr(row, "_fields") and len(row) != 2 and not isinstance(row, Record)
    return hasattr(row, "keys") or is_wide_named_tuple


def _as_object(row: Any) -> Any:
    if hasattr(row, "_asdict"):
        return row._asdict()
    return dict(row) if hasattr(row, "keys") and not isinstance(row, Mapping) else plain(row)


def _plain_pair(row: Any, number: int) -> Pair:
    if isinstance(row, Record) or (type(row) is tuple and len(row) == 2 and type(row[0]) is type(row[1]) is str):
        return row[:2]
    if isinstance(row, str | bytes) or hasattr(row, "keys") or not isinstance(row, Sized) or len(row) != 2:
        raise InputError(f"pair {number} is not an (L1 sentence, L2 sentence) pair")
    is_from_frame = hasattr(row, "_fields") or hasattr(row, "dtype")  # where None is an empty cell
    x, y = ("" if side is None and is_from_frame else _plain_side(side, number) for side in row)  # type: ignore[attr-defined]
    return x, y


def _plain_side(side: Any, number: int) -> Sentence | None:
    if side is None or type(side) is str:
        return side
    if isinstance(side, Sequence) and not isinstance(side, str | bytes) and all(type(token) is str for token in side):
        return side
    value = plain(side)
    if value is None or isinstance(value, str):
        return str(value or "")
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        return list(map(str, value))
    raise InputError(f"pair {number}: a side must be text or a list of tokens, not {type(side).__name__}")
