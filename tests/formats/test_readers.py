import bz2
import csv
import gzip
import io
import lzma
import os
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from backports import zstd
from hypothesis import given, settings
from hypothesis import strategies as st

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats import FORMATS, open_records, read_pairs
from pyro_embedalign.text.bitext import read_joined
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS, new_file, read_lines

SAMPLES = {
    "pairs": ("a.txt", "a|||b\n"),
    "csv": ("a.csv", "en,fr\na,b\n"),
    "tsv": ("a.tsv", "1\ta\tb\n"),
    "jsonl": ("a.jsonl", '{"en": "a", "fr": "b"}\n'),
    "json": ("a.json", '[{"en": "a", "fr": "b"}]'),
    "tmx": ("A.TMX", '<tmx><tu><tuv lang="en"><seg>a</seg></tuv><tuv lang="fr"><seg>b</seg></tuv></tu></tmx>'),
    "xliff": ("a.xlf", "<xliff><trans-unit><source>a</source><target>b</target></trans-unit></xliff>"),
    "po": ("a.po", '#\tby Ann\nmsgid "a"\nmsgstr "b"\n'),
    "giza": ("a.A3.final", "# Sentence pair (1)\nb\nNULL ({ }) a ({ 1 })\n"),
}


@pytest.fixture
def pipe(monkeypatch):
    """The writing end of standard input."""
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield writer


@pytest.mark.parametrize("format", SAMPLES)
def test_the_name_chooses_and_the_option_overrides(opened, format):
    name, text = SAMPLES[format]
    modules = {".gz": gzip, ".xz": lzma, ".bz2": bz2, ".zst": zstd}
    packed = [opened(name + suffix, module.compress(text.encode())) for suffix, module in modules.items()]
    for records in (*packed, opened(name, text), opened("b.parquet", text, input_format=format)):
        assert (records.format, list(records)) == (format, [("a", "b", None)])


def test_every_format_has_a_sample():
    assert set(FORMATS) == {*SAMPLES, "parquet"}


def test_zst_is_written_and_its_damage_is_reported(tmp_path, read):
    with new_file(tmp_path / "out.zst") as file:
        file.write("é ||| b\n")
    packed = (tmp_path / "out.zst").read_bytes()
    assert zstd.decompress(packed).decode() == "é ||| b\n" and list(read_lines(tmp_path / "out.zst")) == ["é ||| b"]
    with pytest.raises(InputError, match="cannot read .*a.zst"):
        read("a.zst", packed[:-4])


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.tmx", "a.po", "a.parquet", "a.xlsx", "a"])
def test_pairs_are_pairs_whatever_their_name(write, name):
    texts = [
        "a, b ||| c, d\n\ne ||| f",
        'x\ty\n\n"a"\t"b"\n',
        '{"en": "a ||| b"}\n',
        "<tmx> ||| b\n",
        "%PDF- ||| b\n",
    ]
    for text in [*texts, "a" * (MAX_LINE_CHARACTERS + 1) + "\nb\tc\n"]:
        assert list(read_pairs(write(name, text))) == list(read_joined(write(name, text)))


PIECES = st.sampled_from(
    ["a", " ", "\t", "|||", ",", '"', "{", "[", "<tmx>", "#", "msgid ", "\r", "\n", "\n", "\ufeff"]
)


@settings(max_examples=60)
@given(pieces=st.lists(PIECES, max_size=8), name=st.sampled_from(["a", "a.tsv", "a.csv", "a.json", "a.tmx", "a.po"]))
def test_any_text_is_read_as_before_or_else_is_read_or_refused(write, pieces, name):
    path = write(name, "".join(pieces))
    try:
        before = list(read_joined(path))
    except InputError:
        before = None
    try:
        now = list(read_pairs(path))
    except InputError:
        now = None
    assert before is None or now == before or "|||" not in pieces  # between tabs, there may be a header or quoting


def test_a_first_line_that_could_be_a_pair_does_not_decide(read):
    assert read("a.jsonl", '{"en": "a ||| b", "fr": "c"}\n{"en": "d", "fr": "e"}\n') == [("a ||| b", "c"), ("d", "e")]
    assert read("a.tsv", 'a\tb\n"c\nd"\te\n') == [("a", "b"), ("c d", "e")]
    with pytest.raises(InputError, match=r"a.csv, line 2: expected one \|\|\|"):
        read("a.csv", "a, b ||| c\nd, e\n")


def test_fields_choose_among_bars(read):
    assert read("a.txt", '"a|||b|||0-0\n', 2, 1) == [("b", '"a')]


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, "x")
    return file.getvalue()


@pytest.mark.parametrize(
    "name, content, kind",
    [
        ("a.xlsx", zipped("xl/workbook.xml"), "a spreadsheet"),
        ("a.csv", zipped("xl/workbook.xml"), "a spreadsheet"),
        ("a.zip", zipped("a.tmx"), "a ZIP archive"),
        ("a.pdf", b"%PDF-1.7\t\n\xff", "a PDF"),
        ("a.mo", b"\xde\x12\x04\x95\0\0\0\0", "a compiled gettext"),
        ("a.bin", b"\x01\0\0\0\0\xff", "binary data"),
        ("a.tmx", "<!DOCTYPE html>\n<html></html>", "a web page"),
        ("a.ts", '<?xml version="1.0"?>\n<TS version="2.1"></TS>', "XML with the root <TS>"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi\n", "subtitles"),
        ("a.conllu", "# text = a\n1\ta" + "\t_" * 8 + "\n\n", "CoNLL-U"),
        ("a.txt", "en,fr\na,b\n", "CSV, which needs --input-format csv"),
        ("a.txt", "Hello, you.\n", "text in one language"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_other_kinds_are_named(read, name, content, kind):
    with pytest.raises(InputError, match=f"{name}.* looks like {kind}.*e read .*TMX, XLIFF, PO"):
        read(name, content)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_plain_pairs_in_another_encoding_need_the_option(read, encoding):
    assert read("a.txt", "é|||b\n".encode(encoding), encoding=encoding) == [("é", "b")]
    with pytest.raises(InputError, match="not utf-8 text.*--encoding"):
        read("a.txt", "é|||b\n".encode(encoding))


def test_bad_arguments(read, tmp_path):
    with pytest.raises(InputError, match="unknown input format 'xls'; choose from pairs"):
        read("a", "a|||b", input_format="xls")
    with pytest.raises(InputError, match="'hex' is not a text encoding"):
        read("a", "a|||b", encoding="hex")
    with pytest.raises(InputError, match="cannot read .*nothing.tmx"):
        read_pairs(tmp_path / "nothing.tmx")


@pytest.mark.parametrize("format", [name for name in SAMPLES if name != "csv"])
def test_standard_input_is_known_by_its_content(pipe, format):
    pipe.write(gzip.compress(SAMPLES[format][1].encode()))
    pipe.close()
    pairs = read_pairs("-")
    assert list(pairs) == [("a", "b")]
    with pytest.raises(InputError, match="standard input can be read only once"):
        list(pairs)


@pytest.mark.parametrize(
    "options, first, second, pair",
    [
        ({}, "a|||b\n", "c|||d\n", ("a", "b")),
        ({}, "\n", "c|||d\n", ("", "")),
        ({}, "<!a\tb\n", "c\td\n", ("<!a", "b")),
        ({}, '{"en": "a", "fr": "b"}\n', '{"en": "c", "fr": "d"}\n', ("a", "b")),
        ({"fields": (1, 2)}, '"a\tb\tx\n', "c\td\tx\n", ('"a', "b")),
        ({"input_format": "csv"}, 'en,fr\n"a",b\n', "c,d\n", ("a", "b")),
    ],
)
def test_a_pipes_record_is_given_before_the_next_is_written(pipe, options, first, second, pair):
    def pairs():
        yield from read_pairs("-", **options)

    reader = pairs()
    with ThreadPoolExecutor(1) as pool, pipe:  # closing the pipe frees a reader that waits
        for text, expected in ((first, pair), (second, ("c", "d"))):
            pipe.write(text.encode())
            assert pool.submit(next, reader).result(timeout=60) == expected


def test_a_files_pairs_can_be_read_twice(write):
    pairs = read_pairs(write(*SAMPLES["tmx"]), ("fr", "en"))
    assert list(pairs) == list(pairs) == [("b", "a")] and pairs.is_raw and pairs.languages == ("fr", "en")


@pytest.mark.parametrize(
    "name, fields",
    [
        ("omegat.en-ca.tmx", None),
        ("inline-utf16.en-fr.tmx", None),
        ("validators.fr.xlf", None),
        ("angular.de-en.xlf", None),
        ("adduser.fr.po", None),
        ("shadow.de.po", None),
        ("nusax.csv", ("english", "indonesian")),
        ("nusax.csv", (5, 2)),
        ("tatoeba.en-hi.tsv", (1, 2)),
        ("wmt16.en-ro.jsonl", None),
        ("giza.en-de.A3.final", None),
    ],
)
def test_real_files_have_their_number_of_records(data_root, name, fields):
    with open(data_root / "formats" / "SOURCES.tsv", encoding="utf-8") as file:
        counts = {row["file"]: int(row["records"]) for row in csv.DictReader(file, delimiter="\t")}
    records = list(open_records(data_root / "formats" / name, fields=fields))
    assert len(records) == counts[name] and all(record.l1 and record.l2 for record in records)
