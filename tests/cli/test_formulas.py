"""No cell of our tables is a formula to a spreadsheet, and our readers get the text back."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyro_embedalign import read_pairs
from pyro_embedalign.formats.own_tables import escaped, unescaped
from pyro_embedalign.formats.term_tables import read_glossary, read_terms

PAIRS = [("=a1", "=b1"), ("+1", "+2"), ("-", "--"), ("@", "@@"), ('"', '""'), ("'=", "''+"), ("'", "word")]
TEXT = "".join(f"{x} ||| {y}\n" for x, y in PAIRS)


def formulas(lines):
    rows = list(csv.reader(lines, "excel-tab"))
    assert len(rows) == len(lines) > 1  # a quotation mark would join rows
    return [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.fixture
def lexicon(embedalign, files):
    files(text=TEXT, links="0-0\n" * len(PAIRS))
    return lambda *flags: embedalign("lexicon", "-i", "text", "--links", "links", *flags)[1]


@given(st.text("'\"=+-@＝ a", max_size=5))
def test_escaping_can_be_undone(cell):
    assert unescaped(escaped(cell)) == cell and not escaped(cell).lstrip().startswith(tuple('"=+-@＝'))


def test_a_lexicon_reads_back_as_a_glossary_as_terms_and_as_pairs(lexicon, files):
    lines = lexicon()
    assert not formulas(lines)
    files(**{"lexicon.tsv": "\n".join(lines)})
    assert sorted(read_glossary("lexicon.tsv")) == sorted(PAIRS)
    assert sorted(read_terms("lexicon.tsv")) == sorted(x for x, _ in PAIRS)
    assert sorted(map(tuple, read_pairs("lexicon.tsv", fields=("l1", "l2")))) == sorted(PAIRS)


@pytest.mark.parametrize("flags", ["--phrases 2", "--terms terms"])
def test_phrases_and_terms_are_text_too(flags, lexicon, files):
    files(text="=a1 b ||| =c d\n", links="0-0 1-1\n", terms="=a1 b\n")
    lines = lexicon(*flags.split())
    assert not formulas(lines) and any(line.startswith("'=a1 b\t'=c d\t") for line in lines)


def test_rejected_pairs_read_back_as_they_were(embedalign, files, tmp_path):
    pairs = [("- Yes , sir", "=1+1 oui"), ('" Go , " he said', "@ann va"), ("'=kept", "+33 1 23")]
    files(text="".join(f"{x} ||| {y}\n" for x, y in pairs), links="0-0\n" * 3)
    assert embedalign("filter", "-i", "text", "--links", "links", "--min-score", 1, "--rejected", "out.tsv")[0] == 0
    assert not formulas((tmp_path / "out.tsv").read_text().splitlines())
    assert list(map(tuple, read_pairs("out.tsv", fields=("l1", "l2")))) == pairs


def test_formats_for_programs_stay_verbatim(lexicon, embedalign):
    assert sorted(lexicon("--format", "marian")) == sorted(f"{y} {x} 1.0000000" for x, y in PAIRS)
    assert embedalign("filter", "-i", "text", "--links", "links", "--min-score", 0)[1] == TEXT.splitlines()


def test_another_programs_table_keeps_its_apostrophes(files):
    files(**{"theirs.tsv": "'=a\t'-b\n"})
    assert list(read_glossary("theirs.tsv")) == [("'=a", "'-b")] and read_terms("theirs.tsv") == ["'=a"]
