"""A file again, less some of its records. It is read a second time, and written by its format's own library."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from pyro_embedalign.formats import giza, json_records, pairs, parquet, po, table, tmx, xliff
from pyro_embedalign.formats.fields import Fields
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import COMPRESSIONS, PathLike, describe, read_chunks

# Under `Records.format`. Each takes the source, the fields, whether each record is kept, and a binary file.
WRITERS: dict[str, Callable[[Source, Fields | None, Sequence[bool], IO[bytes]], None]] = {
    "pairs": pairs.write_kept,
    "csv": table.write_kept_csv,
    "tsv": table.write_kept_tsv,
    "jsonl": json_records.write_kept_lines,
    "json": json_records.write_kept,
    "parquet": parquet.write_kept,
    "tmx": tmx.write_kept,
    "xliff": xliff.write_kept,
    "po": po.write_kept,
    "giza": giza.write_kept,
}


class Original(Source):
    """A source that can be read `again`, though it be a pipe. Its copy on disk has the same name, for its format."""

    def __init__(
        self, path: PathLike, encoding: str | None, format: str | None = None, header: bool | None = None
    ) -> None:
        chunks, name = read_chunks(path), Path(path)
        first = next(chunks, b"")  # a path that is no file is reported as such
        folder = tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        copy = Path(folder, name.stem if name.suffix.lower() in COMPRESSIONS else name.name)
        with copy.open("wb") as file:
            file.write(first)
            file.writelines(chunks)
        super().__init__(copy, encoding, format, header, describe(path))

    def again(self) -> Source:
        return Source(self.path, self.given_encoding, self.given_format, self.has_header, self.name)
