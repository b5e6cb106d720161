import io
import json
from itertools import compress, product

import pytest

from pyro_embedalign.formats.copying import Original
from pyro_embedalign.formats.readers import read_source

PAIRS = [("one é", "un 😀"), ("two", "deux"), ("three", "trois")]
# The text before the records, one record, and the text after them.
FILES = {
    "a.txt": ("", "{x}  |||{y}\r\n", ""),
    "a.tsv": ("\ufeff", "{x}\t{y}\n", ""),
    "a.csv": ("A title\n\nid;en;fr\n", '1;"{x}\r\n""more""";{y}\r\n', ";;\n"),
    "mac.csv": ("en,fr\r", "{x},{y}\r", ""),
    "a.jsonl": ("\n", '{{"en":"{x}",  "fr": "{y}", "n": 1.0}}\n', ""),
    "A3.final": ("", "# Sentence pair (1)\n{y}\nNULL ({{ }}) x ({{ 1 }})\n", ""),
}


@pytest.fixture
def copied(write):
    def copy(name, content, kept):
        original, output = Original(write(name, content), None), io.BytesIO()
        records = read_source(original, None, None)
        assert len(list(records)) == len(kept)
        original.copy(records.format, kept, output)
        return output.getvalue()

    return copy


def text_of(parts, pairs):
    before, record, after = parts
    return before + "".join(record.format(x=x, y=y) for x, y in pairs) + after


@pytest.mark.parametrize("name", FILES)
def test_any_choice_of_records_is_cut_out_and_nothing_else_changes(name, copied):
    for kept in product((True, False), repeat=3):
        assert copied(name, text_of(FILES[name], PAIRS), kept).decode() == text_of(FILES[name], compress(PAIRS, kept))


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"version": 1, "data": rows, "end": [1]}])
def test_a_json_array_keeps_its_commas_right(wrap, copied):
    rows = [{"en": x, "fr": y} for x, y in PAIRS]
    for kept in product((True, False), repeat=3):
        found = copied("a.json", json.dumps(wrap(rows), indent=1, ensure_ascii=False), kept)
        assert json.loads(found) == wrap(list(compress(rows, kept)))


def test_places_hold_past_the_first_blocks(copied):
    pairs = [(f"é{k} " * 40, "😀") for k in range(900)]
    kept, rows = [k % 3 > 0 for k in range(900)], [{"en": x, "fr": y} for x, y in pairs]
    assert json.loads(copied("a.json", json.dumps(rows, ensure_ascii=False), kept)) == list(compress(rows, kept))


def test_parquet_keeps_its_other_columns_and_metadata(copied):
    import pyarrow
    import pyarrow.parquet

    table, file = pyarrow.Table.from_pylist([{"en": x, "fr": y, "n": len(x)} for x, y in PAIRS]), io.BytesIO()
    pyarrow.parquet.write_table(table.replace_schema_metadata({"a": "b"}), file)
    found = pyarrow.parquet.ParquetFile(io.BytesIO(copied("a.parquet", file.getvalue(), [True, False, True]))).read()
    assert found.to_pylist() == table.to_pylist()[::2] and found.schema.metadata == {b"a": b"b"}
