"""Readers for the files and Python objects that hold bitexts. Each yields record k as item k, and streams."""

from pyro_embedalign.text.formats.opening import FORMATS, FilePairs, open_records, read_pairs
from pyro_embedalign.text.formats.records import Record, Records
from pyro_embedalign.text.formats.rows import pairs_from

__all__ = ["FORMATS", "FilePairs", "Record", "Records", "open_records", "pairs_from", "read_pairs"]
