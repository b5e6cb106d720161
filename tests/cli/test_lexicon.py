"""Phrases, terms and the tables of other programs. The plain lexicon is in test_link_source.py."""

import random
from itertools import combinations
from pathlib import Path

import pytest

from pyro_embedalign.tools.terms import linked_spans


@pytest.fixture
def lexicon(embedalign, files):
    def run(text, links, *flags, name="text"):
        files(**{name: text, "links": links})
        status, lines, run.messages = embedalign("lexicon", "-i", name, "--links", "links", *flags)
        assert status == 0, run.messages
        return [line.split("\t") for line in lines]

    return run


def test_the_linked_spans_are_those_of_the_definition():
    choose = random.Random(0)
    for _ in range(100):
        links = {(choose.randrange(6), choose.randrange(5)) for _ in range(choose.randrange(7))}
        wanted = []
        for start, end in combinations(range(7), 2):
            inside = {(i, j) for i, j in links if start <= i < end}
            if {start, end - 1} <= {i for i, _ in inside}:
                low, high = min(j for _, j in inside), max(j for _, j in inside) + 1
                if inside == {(i, j) for i, j in links if low <= j < high} and max(end - start, high - low) <= 3:
                    wanted.append((slice(start, end), slice(low, high)))
        assert list(linked_spans(links, 6, 5, 3)) == wanted


def test_a_term_comes_before_a_more_frequent_fragment(lexicon):
    text = "".join(f"x{k} of the y{k} . ||| u{k} de la v{k} .\n" for k in range(20))
    text += "of the Supreme Court . ||| de la Cour suprême .\n" * 3
    links = "0-0 1-1 2-2 3-3 4-4\n" * 20 + "0-0 1-1 2-3 3-2 4-4\n" * 3
    header, *rows = lexicon(text, links, "--phrases", 2)
    assert header[-1] == "score" and rows[0][:5] == ["supreme court", "cour suprême", "3", "1", "1"]
    assert ["of the", "de la", "23"] in [row[:3] for row in rows[-45:]]
    assert all(len(row[0].split()) <= 2 and "." not in row[0] for row in rows)
    assert lexicon(text, links, "--phrases", 2, "--keep-case", "--min-count", 3)[1][0] == "Supreme Court"


def test_a_term_has_each_translation_with_a_count_and_an_example(lexicon, files):
    files(terms="Hard disk\nhard  DISK\nturn off\nyeti\n=x\n")
    text = "hard disk ||| disque\n" + "a Hard disk ||| un Disque dur\n" * 2
    text += "hard disk ||| rien\nturn off it ||| schalte es aus\nturn off ||| mettre hors tension\n"
    rows = lexicon(text, "1-0\n" + "0-0 1-2 2-1\n" * 2 + "\n0-0 1-2 2-1\n0-0 1-2\n", "--terms", "terms")
    assert rows[0] == ["l1", "l2", "count", "p_l2_given_l1", "line", "l1_example", "l2_example"]
    assert rows[1] == ["Hard disk", "disque dur", "2", "0.5", "2", "a Hard disk", "un Disque dur"]
    assert [row[:3] + row[4:5] for row in rows[2:]] == [
        ["Hard disk", "disque", "1", "1"],
        ["Hard disk", "", "1", "4"],
        ["turn off", "schalte … aus", "1", "5"],
        ["turn off", "mettre hors tension", "1", "6"],
        ["yeti", "", "0", ""],
        ["'=x", "", "0", ""],
    ]
    assert "2 of 4 terms are not in L1" in lexicon.messages


def test_a_term_matches_however_it_was_cut(lexicon, files):
    files(terms="e-mail\n")
    rows = lexicon("e - mail ||| 电子 邮件\nE-mail ||| 电子邮件\n", "0-0 2-1\n0-0\n", "--terms", "terms")
    assert [row[:3] for row in rows[1:]] == [["e-mail", "电子邮件", "2"]]


def test_marian_and_moses_get_the_word_then_the_given_one_with_case_and_null(lexicon):
    text, links = "The cat ||| chat\nThe cat ||| Le chat là\nalone ||| \n", "1-0\n0-0 1-1\n\n"
    f2e = ["là NULL 1.0000000", "Le The 0.5000000", "NULL The 0.5000000", "chat cat 1.0000000"]
    assert lexicon(text, links, "--format", "marian") == [[row] for row in f2e]
    assert lexicon(text, links, "--format", "marian", "--min-count", 2) == [f2e[-1:]]
    assert lexicon(text, links, "--format", "moses", "--output-prefix", "lex") == []
    assert Path("lex.f2e").read_text().splitlines() == f2e
    assert Path("lex.e2f").read_text().splitlines() == [f"{x} {y} 1.0000000" for y, x, _ in map(str.split, f2e)]


def test_what_those_tables_cannot_hold_gets_a_warning(lexicon):
    text = '{"en": ["a b", "NULL"], "fr": ["c", "nul"]}\n'
    assert lexicon(text, "0-0 1-1\n", "--format", "marian", name="a.jsonl") == []
    assert "2 row(s) are left out" in lexicon.messages


def test_the_word_null_is_not_counted_as_no_link(lexicon):
    rows = lexicon("NULL ||| nul de\nzero ||| nul\nzero ||| NULL\n", "0-0\n0-0\n0-0\n", "--format", "marian")
    assert rows == [["de NULL 1.0000000"], ["nul zero 0.5000000"]]
    assert "the word NULL" in lexicon.messages


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--phrases 0", "at least 1"),
        ("--phrases 2 --terms text", "choose one"),
        ("--terms text --min-count 2", "takes no --min-count"),
        ("--terms - --links -", "standard input"),
        ("--format marian --phrases 2", "a table of words"),
        ("--format moses", "--output-prefix"),
        ("--format moses --output-prefix new --min-count 2", "has every pair"),
        ("--format moses --output-prefix old", "cannot create old.e2f"),
        ("--output-prefix new", "is for --format moses"),
    ],
)
def test_flags_that_do_not_fit_are_refused(flags, cause, embedalign, files):
    files(**{"text": "a ||| b\n", "links": "0-0\n", "old.e2f": "mine"})
    status, _, messages = embedalign("lexicon", "-i", "text", "--links", "links", *flags.split())
    assert status == 2 and cause in messages and len(list(Path().iterdir())) == 3
