import contextlib
import json
from pathlib import Path

import pytest

from pyro_embedalign.cli import main
from pyro_embedalign.text import sample

XLIFF_1 = """<?xml version='1.0' encoding='{encoding}'?>\r
<!-- café --><xliff version="1.2"><file source-language="en" target-language="fr"><body>\r
<trans-unit id="a"><source>the <g id="1">red</g> car</source>\r
  <target state="final">la  voiture {0}rouge{1}</target>\r
  <alt-trans><source>a <x id="1"/></source><target>un</target></alt-trans></trans-unit>\r
<trans-unit id="b"><source><g id="1">tea</g> &amp;</source><target>{2}</target></trans-unit>\r
<trans-unit id="c"><source><g id="1">new</g></source><target/></trans-unit>\r
<trans-unit id="d"><source><g id="1">a</g><x id="2"/></source><target><g id="1">un</g></target></trans-unit>\r
<trans-unit id="e"><source>No.</source><seg-source><mrk mtype="seg" mid="1"><g id="1">No.</g></mrk></seg-source>\r
  <target><mrk mtype="seg" mid="1">{0}Non.{1}</mrk></target></trans-unit>\r
</body></file></xliff>\r
"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="fr"><file id="f">
<unit id="u"><segment><source><pc id="1">red</pc><!-- mine --> car<ph id="2"/></source>
<target>voiture<!-- note -->
{}rouge{}</target></segment></unit></file></xliff>
"""


@pytest.fixture
def project(tmp_path, capsysbinary):
    """Writes the files, runs the command, and returns its status, output and messages."""

    def run(arguments, files):
        for name, content in files.items():
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        status = 0
        try:
            main(["project", *arguments.split()])
        except SystemExit as stop:
            status = stop.code
        output, messages = capsysbinary.readouterr()
        return status, output, messages.decode()

    with contextlib.chdir(tmp_path):
        yield run


def report():
    return [json.loads(line) for line in Path("doubts").read_text().splitlines()]


LINES = {
    "l1": "the <b>red</b> car\n\n<i>one</i> two\nno tags\n<x/>\n",
    "l2": "la voiture rouge\n\nun deux\na < b\n\n",
    "links": "0-0 1-2:0.8 2-1\n\n1-1\n\n\n",
}
MARKUP = "l1 --format markup -t l2 --links links"


def test_every_line_comes_out_and_doubtful_tags_are_listed(project):
    status, output, messages = project(f"{MARKUP} --unplaced doubts", LINES)
    assert (status, output) == (0, b"la voiture <b>rouge</b>\n\n<i>un</i> deux\na &lt; b\n<x/>\n")
    assert report() == [
        {"line": 3, "tag": "<i>", "text": "one", "translation": "un", "projection_score": 0, "cause": "has no links"}
    ]
    assert "1 of 3 tags are doubtful" in messages


def test_min_score_lists_more_and_drops_none(project):
    _, output, messages = project(f"{MARKUP} --min-score 0.9", LINES)
    assert b"<b>rouge</b>" in output
    assert "l1, line 1: <b> 'red' has weak" in messages


def test_a_line_with_only_some_of_the_tags_is_reported(project):
    _, output, messages = project(
        f"{MARKUP} --links-count tokens", {"l1": "a<x/> b<y/>\n", "l2": "a<x/> b\n", "links": "0-0\n"}
    )
    assert output.count(b"<x/>") == output.count(b"&lt;x/>") == 1
    assert "<x/> was also in the translation" in messages


@pytest.mark.parametrize("links", ["0-0 2-1", "0-0 3-1"])
def test_links_may_count_a_reading_or_not(project, links):
    files = {"l1": "<ruby>猫<rt>ネコ</rt></ruby>が<b>寝る</b>\n", "l2": "Cats sleep\n", "links": links}
    assert project(MARKUP, files)[1].decode() == "<ruby>Cats<rt>ネコ</rt></ruby> <b>sleep</b>\n"


def test_a_line_break_in_xliff_is_not_inside_a_phrase(project):
    unit = '<trans-unit id="a"><source>green tea<x id="1" ctype="lb"/> is</source><target>thé vert est</target>'
    files = {"in.xlf": f"<xliff><file><body>{unit}</trans-unit></body></file></xliff>", "links": "0-1 1-0 2-2"}
    assert 'thé vert<x id="1" ctype="lb"/> est' in project("in.xlf --links links", files)[1].decode()


def test_subtitles_escape_nothing(project):
    files = {"l1": "{\\an8}hello\nlove\n", "l2": "salut\n<3\n", "links": "0-0\n\n"}
    assert project(MARKUP, files)[1] == b"{\\an8}salut\n<3\n"


def test_marks_of_another_kind_are_not_lost_in_silence(project):
    files = {"l1": "<b>tea</b>\n[i]milk[/i]\n", "l2": "thé\nlait\n", "links": "0-0\n\n"}
    assert "line 2 seems to have BBCode" in project(MARKUP, files)[2]


@pytest.mark.parametrize("arguments", ["l1.md", "l1.md --format markdown"])
def test_markdown(project, arguments):
    files = {
        "l1.md": "# A *green* tea\n\n```\nx = a*b*c\n```\n**Run** `ls`\n",
        "l2": "Un thé vert\n\n```\nx = a*b*c\n```\nLancez `ls`\n",
        "links": "0-0 1-2 2-1\n\n\n\n\n\n",
    }
    _, output, messages = project(f"{arguments} -t l2 --links links", files)
    assert output.decode() == "# Un thé *vert*\n\n```\nx = a*b*c\n```\nLancez `ls`\n"
    assert "line 6: ** is not put in" in messages


def test_links_may_count_spaces(project):
    files = {"l1": "Yes, <b>red</b> car\n", "l2": "Oui, auto rouge\n", "links": "0-0 1-2 2-1\n"}
    assert project(f"{MARKUP} --links-count spaces", files)[1] == b"Oui, auto <b>rouge</b>\n"


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8", ""), ("utf-8", "\ufeff"), ("iso-8859-1", ""), ("utf-16-be", "\ufeff")]
)
def test_xliff_gains_its_tags_and_nothing_else_changes(project, encoding, mark):
    def document(*tags):
        return (mark + XLIFF_1.format(*tags, encoding=encoding.removesuffix("-be"))).encode(encoding)

    files = {"in.xlf": document("", "", "<![CDATA[& thé<]]>"), "links": "0-0 1-2 2-1\n0-1 1-0\n\n\n"}
    status, output, _ = project("in.xlf --links links --unplaced doubts", files)
    assert (status, output) == (0, document('<g id="1">', "</g>", '&amp; <g id="1">thé</g>&lt;'))
    assert [(doubt["line"], doubt["id"], doubt["tag"]) for doubt in report()] == [(8, "d", '<x id="2"/>')]
    assert project("in.xlf --links links", {"in.xlf": output})[1] == output


def test_xliff_2(project):
    output = project("in.xlf --links links", {"in.xlf": XLIFF_2.format("", ""), "links": "0-1 1-0\n"})[1]
    assert output.decode() == XLIFF_2.format('<pc id="1">', '</pc><ph id="2"/>')


@pytest.mark.parametrize(
    ("arguments", "files", "message"),
    [
        (MARKUP, {"l2": "un\n"}, "l1 has 5 lines but l2 has 1"),
        (MARKUP, {"links": "9-0\n\n\n\n\n"}, "links, line 1: link 9-0 is outside"),
        (MARKUP, {"l1": "<b>" * 200 + "</b>" * 200, "l2": "x"}, "l1, line 1: tags are nested"),
        (MARKUP, {"l1": "word <x/>" * 5000, "l2": "x"}, "l1, line 1: 5,000 tags are too many"),
        (MARKUP, {"l1": XLIFF_2}, "l1 looks like XLIFF"),
        (MARKUP, {"l2": 'msgid "a"\nmsgstr "b"\n'}, "l2 looks like PO"),
        (MARKUP, {"l1": "plain", "l2": "x"}, "l1 has no tags"),
        (MARKUP, {"l1": "a **b**", "l2": "x"}, "line 1 seems to have Markdown (use --format markdown)"),
        (MARKUP, {"l1": "a &lt;b&gt;c&lt;/b&gt;", "l2": "x"}, "escaped HTML"),
        (MARKUP, {"l1": "a \\emph{b}", "l2": "x"}, "LaTeX"),
        ("l1 --format markdown --links links", {}, "needs -t"),
        ("l1 --format markup --links links", {}, "needs -t"),
        ("in.xlf --links links", {"in.xlf": XLIFF_2[:150]}, "in.xlf, line 2: bad XML"),
        ("in.xlf --links links", {"in.xlf": "<xliff/>"}, "no unit with a target"),
        ("in.xlf --links links", {"in.xlf": '<!DOCTYPE x [<!ENTITY e SYSTEM "l1">]><xliff/>'}, "never fetched"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(project, arguments, files, message):
    status, output, messages = project(f"{arguments} --unplaced doubts", LINES | files)
    assert status and not output and not Path("doubts").exists()
    assert message in messages


def test_a_report_is_not_overwritten(project):
    assert "cannot create doubts" in project(f"{MARKUP} --unplaced doubts", LINES | {"doubts": "mine"})[2]
    assert Path("doubts").read_text() == "mine"


@pytest.mark.slow
def test_it_learns_its_links_from_the_text(project):
    pairs = list(sample.generate(300, 0))
    l1 = "".join(f"<b>{pair.l1[0]}</b> {' '.join(pair.l1[1:])}\n" for pair in pairs)
    l2 = "".join(" ".join(pair.l2) + "\n" for pair in pairs)
    status, output, _ = project("l1 --format markup -t l2 --counts-only -q", {"l1": l1, "l2": l2})
    assert status == 0
    assert output.decode().replace("<b>", "").replace("</b>", "") == l2
    assert output.count(b"<b>") == len(pairs)
