import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pyro_embedalign.errors import InputError


def saved(columns):
    pq.write_table(pa.table(columns), file := io.BytesIO(), row_group_size=700)
    return file.getvalue()


def test_nested_columns_over_several_row_groups(opened):
    rows = [{"en": f"a {k}", "ro": None if k == 1 else f"b {k}"} for k in range(1_500)]
    content = saved({"id": list(range(1_500)), "translation": rows})
    for name, data in (("a.parquet", content), ("a.parquet.gz", gzip.compress(content)), ("a", content)):
        records = opened(name, data)
        assert records.languages == ("en", "ro")
        assert list(records) == [(row["en"], row["ro"] or "", k) for k, row in enumerate(rows)]


def test_other_types_of_column(read):
    by_language = pa.array([[("de", "Katze")]], pa.map_(pa.string(), pa.string()))
    content = saved({"words": [["a", "cat"]], "bytes": ["é".encode()], "map": by_language, "a.b": ["dotted"]})
    assert read("a.parquet", content, "words", "bytes") == [(["a", "cat"], "é")]
    assert read("a.parquet", content, "de", "a.b") == [("Katze", "dotted")]
    with pytest.raises(InputError, match="1 words, 2 bytes, 3 map.de, 4 a.b"):
        read("a.parquet", content)


def test_damaged_and_empty_files(read):
    with pytest.raises(InputError, match="cannot read .*a.parquet as Parquet"):
        read("a.parquet", saved({"en": ["a"], "fr": ["b"]})[:-20])
    with pytest.raises(InputError, match="a.parquet has no records"):
        read("a.parquet", saved({"en": pa.array([], pa.string())}))
