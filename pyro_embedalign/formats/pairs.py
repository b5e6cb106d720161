"""`L1 ||| L2` lines. With more columns, or with tabs between them, they are a table."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import IO

from pyro_embedalign.formats import table
from pyro_embedalign.formats.fields import Fields
from pyro_embedalign.formats.records import Record, Records
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.bitext import split_joined
from pyro_embedalign.text.lines import decode_lines


def read(source: Source, fields: Fields | None) -> Records:
    if fields:
        return table.read("pairs" if "|||" in source.first_line else "tsv", source, fields)
    is_plain = is_decoded_as_pairs(source) and "|||" not in source.start
    if is_plain and "\t" in source.first_line and (source.given_format is None or source.has_header):
        return table.read("tsv", source, None)
    return Records("pairs", (Record(x, y) for x, y in split_joined(_lines(source), source.name)))


def write_kept(source: Source, fields: Fields | None, kept: Sequence[bool], output: IO[bytes]) -> None:
    if fields:
        table.write_kept("pairs", source, fields, kept, output)
    else:
        source.write_like(filter(None, compress(_lines(source, keep_ends=True), kept)), output)


def is_decoded_as_pairs(source: Source) -> bool:
    """Pairs are UTF-8 unless the user names another encoding, even with a byte order mark."""
    return bool(source.given_encoding) or source.encoding == "utf-8-sig"


def _lines(source: Source, keep_ends: bool = False) -> Iterator[str | None]:
    return decode_lines(source.chunks(), source.name, source.given_encoding or "utf-8-sig", keep_ends=keep_ends)
