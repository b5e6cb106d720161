import gzip
import io
import json
from itertools import compress, product

import pytest

from pyro_embedalign.formats.copying import Original
from pyro_embedalign.formats.readers import read_source

PAIRS = [("one é", "un 😀"), ("two", "deux"), ("three", "trois")]
TMX = '\n  <tu>\n<tuv xml:lang="en"><seg>{x}<ph>b</ph></seg></tuv><tuv xml:lang="fr"><seg>{y}</seg></tuv></tu >'
SEGMENT = "\n <segment><source>{x}</source><target>{y}</target></segment>"
XLIFF2 = '<xliff srcLang="en" trgLang="fr"><file>'
# The text before the records, one record, and the text after them.
FILES = {
    "a.txt": ("", "{x}  |||{y}\r\n", ""),
    "a.tsv": ("\ufeff", "{x}\t{y}\n", ""),
    "a.csv": ("A title\n\nid;en;fr\n", '1;"{x}\r\n""more""";{y}\r\n', ";;\n"),
    "mac.csv": ("en,fr\r", "{x},{y}\r", ""),
    "a.jsonl": ("\n", '{{"en":"{x}",  "fr": "{y}", "n": 1.0}}\n', ""),
    "a.po": ('msgid ""\nmsgstr "Language: fr\\n"\n', '\n#: a.c:1\nmsgid "{x}"\nmsgstr ""\n"{y}"\n', '\n#~ msgid "a"\n'),
    "a.tmx": ('\ufeff\n<?xml version="1.0"?><tmx><!-- é --><body>', TMX, "\n</body></tmx>"),
    "1.xlf": (
        '<xliff><file source-language="en" target-language="fr"><trans-unit><source>new</source></trans-unit>',
        "\n<trans-unit><source>{x}</source><target>{y}</target><note>é</note></trans-unit>",
        "</file></xliff>",
    ),
    "2.xlf": (XLIFF2, f"<unit>{SEGMENT}</unit>", "</file></xliff>"),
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
    found = copied("a.tmx", text_of(FILES["a.tmx"], pairs), kept)
    assert found.decode() == text_of(FILES["a.tmx"], compress(pairs, kept))
    assert json.loads(copied("a.json", json.dumps(rows, ensure_ascii=False), kept)) == list(compress(rows, kept))


def test_an_xliff_unit_goes_with_its_last_segment(copied):
    parts = f"{XLIFF2}<unit>", SEGMENT, "</unit></file></xliff>"
    assert copied("a.xlf", text_of(parts, PAIRS), [False, True, False]).decode() == text_of(parts, PAIRS[1:2])
    assert copied("a.xlf", text_of(parts, PAIRS), [False] * 3).decode() == f"{XLIFF2}</file></xliff>"


@pytest.mark.parametrize(("mark", "encoding"), [("\ufeff", "utf-16-be"), ("\ufeff", "utf-16-le"), ("", "latin-1")])
def test_the_encoding_stays_and_the_compression_goes(mark, encoding, copied):
    parts, pairs = (f'{mark}<?xml version="1.0" encoding="{encoding}"?><tmx>', TMX, "</tmx>"), [("é", "à"), ("ç", "ü")]
    found = copied("a.tmx.gz", gzip.compress(text_of(parts, pairs).encode(encoding)), [False, True])
    assert found == text_of(parts, pairs[1:]).encode(encoding)


def test_parquet_keeps_its_other_columns_and_metadata(copied):
    import pyarrow
    import pyarrow.parquet

    table, file = pyarrow.Table.from_pylist([{"en": x, "fr": y, "n": len(x)} for x, y in PAIRS]), io.BytesIO()
    pyarrow.parquet.write_table(table.replace_schema_metadata({"a": "b"}), file)
    found = pyarrow.parquet.ParquetFile(io.BytesIO(copied("a.parquet", file.getvalue(), [True, False, True]))).read()
    assert found.to_pylist() == table.to_pylist()[::2] and found.schema.metadata == {b"a": b"b"}
