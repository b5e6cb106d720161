"""Readers for the files and Python objects that hold bitexts. Each yields record k as item k, and streams."""

from pyro_embedalign.formats.objects import pairs_from
from pyro_embedalign.formats.readers import FORMATS, FilePairs, open_records, read_pairs
from pyro_embedalign.formats.records import Record, Records

__all__ = ["FORMATS", "FilePairs", "Record", "Records", "open_records", "pairs_from", "read_pairs"]
