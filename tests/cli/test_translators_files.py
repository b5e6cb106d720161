"""What `filter` and `project` write as TMX, XLIFF and PO, read back by translate-toolkit and msgfmt."""

import gzip
import shutil
import subprocess
from pathlib import Path

import pytest
from lxml import etree
from translate.storage import po, tmx, xliff, xliff2

from pyro_embedalign.cli import main
from pyro_embedalign.formats.xml_units import BATCH_UNITS

VERSION_1 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:sdl="urn:sdl" version="1.2">\
<file original="a" datatype="html" source-language="en" target-language="de"><body>{}</body></file></xliff>\n"""
VERSION_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">\
<file id="f">{}</file></xliff>\n"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsysbinary):
    """Runs a command on a file and its links, and returns what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(command, name, content, links):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        Path("links").write_text("".join(f"{line}\n" for line in links))
        main([*command.split(), name, "--links", "links", "--links-count", "tokens"])
        return capsysbinary.readouterr().out

    return run


@pytest.fixture
def filtered(run):
    """A pair is rejected by giving it no links."""
    return lambda name, content, kept: run("filter --min-score 0.1 -i", name, content, ["0-0" * one for one in kept])


def pairs(store):
    return [(str(unit.source), str(unit.target or "")) for unit in store.units if unit.source]


def marks(*texts):
    return [f'<mrk mtype="seg" mid="{k}">{text}</mrk>'.replace("></mrk>", "/>") for k, text in enumerate(texts, 1)]


@pytest.mark.parametrize(
    "mark, encoding, newline", [("", "utf-8", "\n"), ("\ufeff", "utf-16-be", "\r\n"), ("", "iso-8859-1", "\n")]
)
def test_a_memory_keeps_all_but_its_rejected_units(filtered, mark, encoding, newline):
    def memory(numbers):
        unit = """<tu tuid="{0}"><prop type="x">é</prop><tuv xml:lang="en"><seg>tea<ph>&lt;br/&gt;</ph></seg></tuv>
        <tuv xml:lang="de"><seg><![CDATA[Tee]]></seg></tuv></tu>\n"""
        start = (
            f'{mark}<?xml version="1.0" encoding="{encoding.removesuffix("-be")}"?>\n<!DOCTYPE tmx SYSTEM "a.dtd">\n'
        )
        units = "".join(map(unit.format, numbers))
        text = f'{start}<tmx version="1.4"><header srclang="en"/><body><!-- é -->\n{units}</body></tmx>\n'
        return text.replace("\n", newline).encode(encoding)

    count = 5 if mark or encoding != "utf-8" else 2 * BATCH_UNITS + 700
    output = filtered("a.tmx.gz", gzip.compress(memory(range(count))), [k % 3 == 1 for k in range(count)])
    assert output == memory(range(1, count, 3))
    assert [unit.getid() for unit in tmx.tmxfile.parsestring(output).units] == list(map(str, range(1, count, 3)))


def test_a_control_character_is_written_as_a_space(filtered):
    text = '<tmx><body><tu><tuv xml:lang="en"><seg>hot&#xB;tea</seg></tuv><tuv xml:lang="de"><seg>Tee</seg></tuv></tu>'
    assert pairs(tmx.tmxfile.parsestring(filtered("a.tmx", text + "</body></tmx>", [True]))) == [("hot tea", "Tee")]


def test_xliff_1_loses_a_sentence_or_a_whole_unit(filtered):
    def document(second, status, other):
        sources, targets = " ".join(marks("Sit", "Go", "Run")), " ".join(marks("Sitz", second, ""))
        return VERSION_1.format(
            f'<trans-unit id="1"><source>Sit Go Run</source><seg-source>{sources}</seg-source>'
            f'<target>{targets}</target><sdl:seg-defs><sdl:seg id="2"{status}/></sdl:seg-defs></trans-unit>{other}'
            '<trans-unit id="3" translate="no"><source>ls</source><target>ls</target></trans-unit>'
        )

    other = '<trans-unit id="2"><source>Eat</source><target>Blau</target></trans-unit>'
    output = filtered("a.sdlxliff", document("Rot", ' conf="Translated"', other), [True, False, False])
    assert output.decode() == document("", "", "")
    assert [target.strip() for _, target in pairs(xliff.xlifffile.parsestring(output))] == ["Sitz", "ls"]


def test_xliff_2_stays_valid(filtered):
    def document(closing, ordered, plain, state, whole):
        return VERSION_2.format(
            f"""<unit id="1"><segment><source><sc id="1"/>Sit</source><target><sc id="1"/>Sitz</target></segment>
            <segment><source>Go<ec startRef="1"/></source><target>{closing}<ec startRef="1"/></target></segment></unit>
            <unit id="2"><segment><source>Eat</source><target order="2"{ordered}</segment>
            <segment><source>Run<ph id="1" subFlows="3"/></source><target order="1">Lauf</target></segment></unit>
            <unit id="3"><segment state="{state}"><source>Hop</source>{plain}</segment></unit>{whole}"""
        )

    whole = '<unit id="4"><segment><source>Nap</source><target>Grau</target></segment></unit>'
    before = document("Rot", ">Blau</target>", "<target>Gelb</target>", "final", whole)
    output = filtered("a.xlf", before, [True, False, False, True, False, False])
    assert output.decode() == document("", "/>", "", "initial", "")
    assert [target for _, target in pairs(xliff2.Xliff2File.parsestring(output)) if target.isalpha()] == [
        "Sitz",
        "Lauf",
    ]
    assert filtered("a.xlf", VERSION_2.format(whole * 2), [False, False]).decode() == VERSION_2.format(
        whole.replace("<target>Grau</target>", "")
    )


HEADER = r"""# By Ann
msgid ""
msgstr ""
"Project-Id-Version: a\nPO-Revision-Date: 2020-01-01 00:00+0000\nLast-Translator: Ann\nLanguage-Team: none\n"
"Language: de\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: nplurals=2; plural=n != 1;\n"

"""
ENTRIES = [
    '#. A note\n#: a*b.c:1\n#, c-format\nmsgid "%d door"\nmsgid_plural "%d doors"\n'
    'msgstr[0] "%d Tür"\nmsgstr[1] "%d Türen"\n\n',
    '# Doubtful\nmsgctxt "verb"\nmsgid "_Open"\nmsgstr ""\n"_Blau"\n\n',
    '#, fuzzy\n#| msgid "Shut"\nmsgid "Close"\nmsgstr "Zu"\n\n',
    'msgid "Go"\nmsgstr "Los"\n\n',
    '#~| msgid "Older"\n#~ msgid "Old"\n#~ msgstr "Alt"\n',
]


def test_a_catalogue_keeps_all_but_its_rejected_entries(filtered):
    output = filtered("a.po", HEADER + "".join(ENTRIES), [True, False, True])
    assert output.decode() == HEADER + "".join(ENTRIES[:1] + ENTRIES[2:])
    assert [target for _, target in pairs(po.pofile.parsestring(output))] == ["%d Tür", "Zu", "Los", "Alt"]
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "--check", "-o", "a.mo", "-"], input=output, check=True)


def test_a_long_catalogue_is_cut_between_its_entries(filtered):
    entries = [
        f'#: a.c:{k}\nmsgid "Go{k}"\nmsgid_plural "s"\nmsgstr[0] "Los"\n\nmsgstr[1] ""\n"x"\n' for k in range(700)
    ]
    assert filtered("a.po", "".join(entries), [k % 2 for k in range(700)]).decode() == "".join(entries[1::2])


def test_a_domain_and_the_encoding_stay(filtered):
    start, rejected = HEADER.replace("UTF-8", "ISO-8859-1"), 'msgid "Go"\nmsgstr "Rot"\n'
    end = 'domain "b"\nmsgid "Go"\nmsgstr "Lös"\n'
    assert filtered("a.po", (start + rejected + end).encode("latin-1"), [False, True]).decode("latin-1") == start + end


def test_two_catalogues_are_kept_as_catalogues(run):
    Path("en.po").write_text('msgid "a.go"\nmsgstr "Go"\n\nmsgid "a.sit"\nmsgstr "Sit"\n')
    german = HEADER + 'msgid "a.sit"\nmsgstr "Rot"\n\nmsgid "a.go"\nmsgstr "Fahr zügig"\n'
    run("filter --min-score 0.1 --kept 1.po 2.po -s en.po -t", "de.po", german, ["0-0", ""])
    assert pairs(po.pofile.parsefile("1.po")) == [("a.go", "Go")]
    assert pairs(po.pofile.parsefile("2.po")) == [("a.go", "Fahr zügig")]


FIRST, NEXT = 'canReorder="firstNo"', 'canReorder="no"'


@pytest.mark.parametrize(
    "source, target, links, expected",
    [
        (
            f'<pc id="1" {FIRST}>drink</pc> <pc id="2" {NEXT}>tea</pc> <pc id="3">now</pc>',
            "jetzt Tee trinken",
            "0-2 1-1 2-0",
            f'<pc id="3">jetzt</pc> <pc id="1" {FIRST}>Tee</pc> <pc id="2" {NEXT}>trinken</pc>',
        ),
        (
            f'<pc id="1" {FIRST}>we</pc> <pc id="2" {NEXT}>drink</pc> <pc id="3">tea</pc>',
            "wir Tee trinken",
            "0-0 1-2 2-1",
            f'<pc id="1" {FIRST}>wir</pc> <pc id="2" {NEXT}>Tee</pc> <pc id="3">trinken</pc>',
        ),
        (
            'drink <pc id="1">tea</pc>',
            '<mrk id="m" type="comment" value="?">Tee trinken</mrk><cp hex="0007"/>',
            "0-1 1-0",
            '<mrk id="m" type="comment" value="?"><pc id="1">Tee</pc> trinken</mrk><cp hex="0007"/>',
        ),
        (
            '<pc id="1">hot tea</pc> now',
            'heißer <mrk id="m" type="term">Tee jetzt</mrk>',
            "0-0 1-1 2-2",
            '<pc id="1">heißer <sm id="m" type="term"/>Tee</pc> jetzt<em startRef="m"/>',
        ),
        (
            '<sc id="1"/>hot <sc id="2"/>tea<ec startRef="1"/> now<ec startRef="2"/>',
            "heißer Tee jetzt",
            "0-0 1-1 2-2",
            '<sc id="1"/>heißer <sc id="2"/>Tee<ec startRef="1"/> jetzt<ec startRef="2"/>',
        ),
        (
            '<sc id="1"/>hot <pc id="2">tea<ec startRef="1"/> now</pc>',
            "heißer Tee jetzt",
            "0-0 1-1 2-2",
            '<sc id="1"/>heißer <pc id="2">Tee<ec startRef="1"/> jetzt</pc>',
        ),
    ],
    ids=["order", "nothing between", "comment", "crossed comment", "overlap", "overlap with an element"],
)
def test_project_follows_xliff_2(run, source, target, links, expected):
    document = VERSION_2.format(f'<unit id="1"><segment><source>{source}</source><target>$</target></segment></unit>')
    output = run("project", "a.xlf", document.replace("$", target), [links])
    assert output.decode() == document.replace("$", expected)
    assert len(xliff2.Xliff2File.parsestring(output).units) == 1


def test_project_copies_the_codes_outside_the_sentences(run):
    sit, go, hop = marks("Sit", "Go", "Hop")
    sitz, geh, empty = marks("Sitz", "Geh", "")
    source = f'<x id="1"/><g id="2"><g id="3">{sit}</g> {go}</g><x id="4"/> {hop}'
    document = VERSION_1.format(
        f'<trans-unit id="1"><source>Sit</source><seg-source>{source}</seg-source><target>$</target></trans-unit>'
    )
    output = run("project", "a.xlf", document.replace("$", f"{sitz} {geh} {empty}"), ["0-0"] * 2)
    assert output.decode() == document.replace(
        "$", f'<x id="1"/><g id="2"><g id="3">{sitz}</g> {geh}</g><x id="4"/> {empty}'
    )
    assert pairs(xliff.xlifffile.parsestring(output))[0][1].strip() == "Sitz Geh"
    assert run("project", "a.xlf", output, ["0-0"] * 2) == output


def test_project_reads_the_pairs_that_align_does(run):
    deleted, note = '<mrk mtype="x-sdl-deleted">{}</mrk>'.format, '<mrk mtype="x-sdl-comment">{}</mrk>'.format
    document = VERSION_1.format(
        '<trans-unit id="1" translate="no"><source><g id="1">ls</g></source><target>ls</target></trans-unit>'
        f'<trans-unit id="2"><source>{deleted("a ")}<g id="1">hot t_ea</g> now</source><target>$</target></trans-unit>'
    )
    output = run(
        "project", "a.xlf", document.replace("$", f"{deleted('ein ')}heißer {note('Tee jetzt')}"), ["0-0 1-1 2-2"]
    )
    target = etree.fromstring(output).findall(".//{*}target")[1]
    assert "".join(target.find("{*}g").itertext()).removeprefix("ein ") == "heißer Tee"
    assert [mark.text for mark in target.iter("{*}mrk")] == ["ein ", "Tee", " jetzt"]
