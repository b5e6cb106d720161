"""Pairs from what Python callers pass: pairs, dict rows, a `datasets.Dataset` or a data frame."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain
from os import PathLike
from typing import Any

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.bitext import Pair, Sentence
from pyro_embedalign.text.formats.fields import Field, Fields, checked
from pyro_embedalign.text.formats.objects import plain, read_objects
from pyro_embedalign.text.formats.records import SAMPLE_RECORDS, Record


def pairs_from(rows: Any, fields: Sequence[Field] | None = None) -> Iterator[Pair]:
    """Plain pairs pass through. Rows with names are read by `fields`, unless just two of them hold text."""
    if isinstance(rows, str | bytes | PathLike):
        raise InputError("expected pairs or rows, not a string or a path; read a file with read_pairs(path)")
    sample_size = SAMPLE_RECORDS if isinstance(rows, Sized) else 1  # a generator may be waiting for our answer
    return _pairs(_rows_of(rows), checked(fields), sample_size)


def _pairs(rows: Iterator[Any], fields: Fields | None, sample_size: int) -> Iterator[Pair]:
    for first in rows:
        numbered = enumerate(chain([first], rows), 1)
        if fields is None and not _has_names(first):
            for number, row in numbered:
                is_plain = type(row) is tuple and len(row) == 2 and type(row[0]) is type(row[1]) is str
                yield row if is_plain else _plain_pair(row, number)
        else:
            items = ((number, _as_object(row)) for number, row in numbered)
            for record in read_objects("rows", items, fields, "the input", "row", sample_size):
                yield record.l1, record.l2


def _rows_of(table: Any) -> Iterator[Any]:
    """Data frames are known by their methods, so that none of their libraries is imported."""
    if hasattr(table, "itertuples"):  # pandas
        columns = list(table.columns)
        values = table.itertuples(index=False, name=None)
        return (dict(zip(columns, row, strict=True)) for row in values)
    if hasattr(table, "iter_rows"):  # Polars
        return table.iter_rows(named=True)
    if hasattr(table, "to_batches"):  # Arrow
        return (row for batch in table.to_batches(1_000) for row in batch.to_pylist())
    if names := getattr(getattr(table, "dtype", None), "names", None):  # NumPy's records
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
    if isinstance(row, Record):
        return row.l1, row.l2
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
