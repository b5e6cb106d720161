"""Parquet, through Arrow, a batch of rows at a time. Arrow is slow to import, so that waits until it is needed."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

from pyro_embedalign.errors import InputError, first_line, require
from pyro_embedalign.formats.objects import Sides
from pyro_embedalign.formats.records import SAMPLE_RECORDS, Records
from pyro_embedalign.formats.source import Source

MAGIC = b"PAR1"


def read(source: Source) -> Records:
    if not source.copy and (source.is_pipe or _is_compressed(source)):  # its index is at its end
        source.keep_copy()
    sample = list(islice(_rows(source, SAMPLE_RECORDS), SAMPLE_RECORDS))
    require(bool(sample), f"{source.name} has no records")
    sides = Sides(sample, source.fields, source.name)
    rows = _rows(source, 1_000, list({keys[0] for keys in (sides.l1, sides.l2, sides.id) if keys}))
    return Records("parquet", sides.records(enumerate(rows, 1), f"{source.name}, row"), sides.languages)


def write_kept(source: Source, kept: Sequence[bool], output: IO[bytes]) -> None:
    """With every column, and the schema's metadata."""
    import pyarrow.parquet

    table, done = pyarrow.parquet.ParquetFile(source.copy), 0
    with tempfile.TemporaryFile() as copy:  # Arrow would turn a closed pipe into an error of its own
        with pyarrow.parquet.ParquetWriter(copy, table.schema_arrow) as writer:
            for batch in table.iter_batches(use_threads=False):
                writer.write_batch(batch.filter(pyarrow.array(kept[done : done + batch.num_rows], pyarrow.bool_())))
                done += batch.num_rows
        copy.seek(0)
        shutil.copyfileobj(copy, output)


def _is_compressed(source: Source) -> bool:
    with open(source.path, "rb") as file:
        return file.read(len(MAGIC)) != MAGIC


def _rows(source: Source, batch_size: int, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    try:
        file = source.copy or pyarrow.OSFile(os.fsencode(source.path))
        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)  # not whole row groups ahead
        for batch in table.iter_batches(batch_size, columns=columns, use_threads=False):
            yield from batch.to_pylist(maps_as_pydicts="lossy")
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"cannot read {source.name} as Parquet: {first_line(error)}") from None
