"""Parquet, a batch of rows at a time."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any

from pyro_embedalign.errors import InputError, first_line
from pyro_embedalign.formats.fields import Fields
from pyro_embedalign.formats.objects import Sides
from pyro_embedalign.formats.records import SAMPLE_RECORDS, Records
from pyro_embedalign.formats.source import Source

MAGIC = b"PAR1"
_BATCH_ROWS = 1_000


def read(source: Source, fields: Fields | None) -> Records:
    steps = _sides_then_rows(source, fields)
    sides = next(steps)
    return Records("parquet", sides.records(enumerate(steps, 1), f"{source.name}, row"), sides.languages)


def write_kept(source: Source, fields: Fields | None, kept: Sequence[bool], output: IO[bytes]) -> None:
    """With every column, and the schema's metadata."""
    import pyarrow
    import pyarrow.parquet

    table, done = pyarrow.parquet.ParquetFile(source.copy or source.path), 0
    with tempfile.TemporaryFile() as copy:  # Arrow would turn a closed pipe into an error of its own
        with pyarrow.parquet.ParquetWriter(copy, table.schema_arrow) as writer:
            for batch in table.iter_batches(use_threads=False):
                writer.write_batch(batch.filter(pyarrow.array(kept[done : done + batch.num_rows], pyarrow.bool_())))
                done += batch.num_rows
        copy.seek(0)
        shutil.copyfileobj(copy, output)


def _sides_then_rows(source: Source, fields: Fields | None) -> Iterator[Any]:
    """One generator for both, so that the file is closed even if its rows are never asked for."""
    import pyarrow
    import pyarrow.parquet

    try:
        with ExitStack() as stack:
            # Without these, Arrow reads whole row groups ahead.
            file = pyarrow.parquet.ParquetFile(_seekable(source, stack), buffer_size=1 << 20, pre_buffer=False)
            if not file.metadata.num_rows:
                raise InputError(f"{source.name} has no records")
            sample = next(_batches(file, SAMPLE_RECORDS, None))
            sides = Sides(sample, fields, source.name)
            yield sides
            needed = list({keys[0] for keys in (sides.l1, sides.l2, sides.id) if keys})
            for batch in _batches(file, _BATCH_ROWS, needed):
                yield from batch
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {source.name} as Parquet: {first_line(error)}") from None


def _batches(file: Any, size: int, columns: list[str] | None) -> Iterator[list[dict[str, Any]]]:
    for batch in file.iter_batches(size, columns=columns, use_threads=False):
        if batch.num_rows:
            yield batch.to_pylist(maps_as_pydicts="lossy")


def _seekable(source: Source, stack: ExitStack) -> Any:
    """The index of a Parquet file is at its end, so a pipe or a compressed file is first copied."""
    if source.copy:
        return source.copy
    if not source.is_pipe:
        file = stack.enter_context(open(source.path, "rb"))  # noqa: SIM115
        if file.read(len(MAGIC)) == MAGIC:
            return file
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    copy.writelines(source.chunks())
    return copy
