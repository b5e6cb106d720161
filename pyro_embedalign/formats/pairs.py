"""`L1 ||| L2` lines."""

from collections.abc import Iterable
from itertools import compress
from typing import IO

from pyro_embedalign.formats.records import Record, Records
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.bitext import split_joined


def read(source: Source) -> Records:
    return Records("pairs", (Record(x, y) for x, y in split_joined(source.plain_lines(), source.name)))


def write_kept(source: Source, kept: Iterable[bool], output: IO[bytes]) -> None:
    source.write_like(filter(None, compress(source.plain_lines(keep_ends=True), kept)), output)
