"""What `filter` writes of tables, JSON and pairs, read back by other readers."""

import csv
import gzip
import io
import json
from itertools import compress, product

import pandas as pd
import pytest

from pyro_embedalign.formats.readers import reader_of
from pyro_embedalign.formats.source import Source

PAIRS = [("one é", "un 😀"), ("two cats", "deux chats"), ("three dogs", "trois chiens")]
FRAME = pd.DataFrame(
    {
        "id": ["007", "", "1.10"],
        "en": ['He said "go"', "two\r\nlines", " a, b; c\td"],
        "fr": ["é 😀", "=1+1", "lone\rreturn"],
        "note": ["NA", '"', "x|y"],
    }
)
CHOICES = list(product((True, False), repeat=3))
# The text before the records, and one record.
FILES = {
    "a.txt": ("", "{x}  |||{y}\r\n"),
    "a.tsv": ("\ufeff", '"{x}\t{y}" !\n'),
    "header.tsv": ("A title\n\nen\tfr\n", "{x}\t{y}\n"),
    "a.csv": ("sep=;\r\nA title\r\n;;\r\nid;en;fr\r\n", '1;"{x}\n""more""";{y}\r\n'),
    "mac.csv": ("en,fr\r", "{x},{y}\r"),
    "quoted.csv": ('"en", "fr"\n\n', '"{x}\r", "{y}"\n'),
    "a.jsonl": ("", '{{"en":"{x}",  "fr": "{y}", "n": 1.10}}\n'),
    "A3.final": ("", "# Sentence pair (1)\n{y}\nNULL ({{ }}) x ({{ 1 }})\n"),
}


@pytest.fixture
def copied(write):
    def copy(name, content, kept, fields=None):
        source, output = Source(write(name, content), None, fields=fields), io.BytesIO()
        source.keep_copy()
        assert len(list(reader_of(source).read(source))) == len(kept)
        reader_of(source).write_kept(source, kept, output)
        return output.getvalue()

    return copy


@pytest.mark.parametrize("name", FILES)
def test_any_choice_of_records_stays_under_the_titles_and_header(name, copied):
    def text_of(pairs):
        return FILES[name][0] + "".join(FILES[name][1].format(x=x, y=y) for x, y in pairs)

    for kept in CHOICES:
        assert copied(name, text_of(PAIRS), kept).decode() == text_of(compress(PAIRS, kept))


@pytest.mark.parametrize("name, separator", [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_pandas_reads_every_cell_of_the_kept_rows(name, separator, quoting, copied):
    text = FRAME.to_csv(sep=separator, index=False, quoting=quoting, lineterminator="\r\n").replace("note\r", "note")
    for kept in CHOICES:
        found = pd.read_csv(io.BytesIO(copied(name, text, kept)), sep=separator, dtype=str, keep_default_na=False)
        assert found.to_dict("records") == list(compress(FRAME.to_dict("records"), kept))


def test_columns_between_bars_and_empty_lines_between_tabs(copied):
    assert copied("a", 'a b|||"c|||0-0\nd|||e|||\n', [True, False], (2, 1)) == b'a b|||"c|||0-0\n'
    assert copied("a", "a\tb\n\nc\td\n", [False, False, True]) == b"c\td\n"


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"version": 1, "data": rows, "end": [1]}])
def test_a_json_document_keeps_its_other_members(wrap, copied):
    rows = [{**row, "more": {"n": [10**30, 0.1, None]}} for row in FRAME.to_dict("records")]
    for kept in CHOICES:
        found = copied("a.json", json.dumps(wrap(rows), indent=1), kept)
        assert json.loads(found) == wrap(list(compress(rows, kept)))


@pytest.mark.parametrize("orient", ["records", "split", "table"])
def test_pandas_reads_its_own_json(orient, copied):
    frame = pd.DataFrame(PAIRS, columns=["en", "fr"])
    found = copied("a.json", frame.to_json(orient=orient), [True, False, True])
    assert pd.read_json(io.BytesIO(found), orient=orient).to_dict("index") == (
        frame[::2].reset_index(drop=True) if orient == "records" else frame[::2]
    ).to_dict("index")


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "utf-8"])
def test_the_encoding_stays_and_the_compression_goes(encoding, copied):
    found = copied("a.csv.gz", gzip.compress("\ufeffen,fr\né,à\nç,ü\n".encode(encoding)), [False, True])
    assert found == "\ufeffen,fr\nç,ü\n".encode(encoding)


def test_parquet_keeps_its_other_columns_and_metadata(copied):
    import pyarrow
    import pyarrow.parquet

    table, file = pyarrow.Table.from_pylist([{"en": x, "fr": y, "n": len(x)} for x, y in PAIRS]), io.BytesIO()
    pyarrow.parquet.write_table(table.replace_schema_metadata({"a": "b"}), file)
    found = pyarrow.parquet.ParquetFile(io.BytesIO(copied("a.parquet", file.getvalue(), [True, False, True]))).read()
    assert found.to_pylist() == table.to_pylist()[::2] and found.schema.metadata == {b"a": b"b"}
