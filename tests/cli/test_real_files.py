"""Text and links as people have them, through the commands. The readers and the tokeniser have their own tests."""

import csv
import json
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

import pyro_embedalign
from pyro_embedalign import InputError, load, read_links, read_pairs

TMX = """<tmx version="1.4"><header srclang="en"/><body>
<tu tuid="a"><tuv xml:lang="en"><seg>The red car.</seg></tuv><tuv xml:lang="fr-CA"><seg>L’auto rouge.</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Hi, {{ name }}!</seg></tuv><tuv xml:lang="fr-CA"><seg>{{ name }}, salut !</seg></tuv></tu>
</body></tmx>"""
GIZA = """# Sentence pair (1) source length 3 target length 3 alignment score : 1e-05
la voiture rouge
NULL ({ }) the ({ 1 }) red ({ 3 }) car ({ 2 })
# Sentence pair (2) source length 2 target length 3 alignment score : 0.01
il est parti
NULL ({ 1 }) ({ ({ }) left ({ 2 3 })
"""
YES = "Yes, the red car ||| Oui, la voiture rouge\n"
BPE = "--join-pieces", "bpe"


def records(embedalign, *flags):
    status, lines, messages = embedalign("align", "-q", "--output-format", "jsonl", *flags)
    assert status == 0, messages
    return list(map(json.loads, lines))


def entries(lines):
    return {tuple(line.split("\t")[:2]) for line in lines[1:]}


def test_a_tmx_file_is_raw_and_its_model_records_that(files, embedalign):
    files(**{"memory.tmx": TMX, "plain": "a ||| b\n"})
    first, second = records(embedalign, "-i", "memory.tmx", "--counts-only", "--save", "model")
    assert set(first) == {"id", "l1", "l2", "l1_offsets", "l2_offsets", "links", "scores", "sentence_score"}
    assert (first["id"], first["l2"]) == ("a", ["L’", "auto", "rouge", "."]) and "id" not in second
    assert first["l2_offsets"] == [[0, 2], [2, 6], [7, 12], [12, 13]] and len(first["scores"]) == len(first["links"])
    assert [2, 0] in second["links"]
    assert load("model").config.data.languages == ["en", "fr"]
    assert records(embedalign, "-i", "memory.tmx", "--model", "model", "--line-buffered") == [first, second]
    assert embedalign("align", "-i", "plain", "--model", "model", "-q")[::2] == (0, "")
    status, _, messages = embedalign("align", "-i", "plain", "--model", "model", "--tokenize")
    assert status == 2 and "trained with --raw" in messages
    in_python = load("model").align(read_pairs("memory.tmx"))
    assert [list(map(list, found.links)) for found in in_python] == [first["links"], second["links"]]


def test_there_is_a_record_for_every_line_and_it_reads_back_as_links(files, embedalign, model):
    files(text="the  car ||| la voiture\n\nx |||\n" + "a " * 2001 + "||| b\n", empty="|||\n")
    found = records(embedalign, "-i", "text", "--model", model)
    assert [record["l1_offsets"] for record in found] == [[[0, 3], [5, 8]], [], [[0, 1]], []]
    assert found[0]["l2_offsets"] == [[0, 2], [3, 10]]
    files(links="".join(json.dumps(record) + "\n" for record in found))
    assert [sorted(gold.sure) for gold in read_links("links")] == [[(0, 0), (1, 1)], [], [], []]
    assert records(embedalign, "-i", "empty")[0]["links"] == []


@pytest.mark.parametrize(
    "token", ["Zoltán", "1,984", "https://example.org/a?b=1", "ann@example.org", "<b>", "%s", "%1$s", "{ $count }"]
)
@pytest.mark.parametrize("method", ["posterior", "intersect"])
def test_a_copy_is_linked_wherever_it_stands(token, method, model):
    pair = f"{token} the doctor buys a red car", f"le médecin achète une voiture rouge {token}"
    (found,) = load(model).align([pair], raw=True, method=method)
    assert [link for link in found if link[0] == 0 or link[1] == 6] == [(0, 6)]


def test_a_plain_word_or_a_name_that_one_side_repeats_is_not_forced(model):
    aligner = load(model)
    for pair in [("car the doctor buys", "le médecin achète car"), ("Ann sees the car", "Ann voit la voiture Ann")]:
        assert aligner.align([pair], raw=True) == aligner.align([pair])


def test_a_stream_with_odd_spaces_gets_one_warning_and_raw_text_none(files, embedalign, model):
    files(text="Yes, 10\xa0000 cars, please! ||| Oui, 10\xa0000 voitures, merci!\n" * 3)
    run = "align", "-i", "text", "--model", model, "-q"
    assert embedalign(*run, "--line-buffered")[2].count("warning") == 1
    assert not embedalign(*run, "--raw")[2]


def test_written_tokens_read_back_as_the_same_number(files, embedalign, model):
    sides = [["a|||b", "||||", "{{ x }}", "", "c\nd"], ["|||", "y"]]
    files(**{"text.jsonl": json.dumps({"en": sides[0], "fr": sides[1]}) + "\n"})
    assert embedalign("align", "-i", "text.jsonl", "--model", model, "--write-tokens", "tokens")[0] == 0
    (again,), (first,) = (records(embedalign, "-i", name, "--model", model) for name in ("tokens", "text.jsonl"))
    assert [len(again[side]) for side in ("l1", "l2")] == [len(first[side]) for side in ("l1", "l2")]
    assert len(first["l1"]) >= 4


@pytest.mark.parametrize("cut", ["--tokenize", "--raw"])
def test_links_made_on_spaces_are_moved_or_refused(cut, files, embedalign):
    files(text=YES, spaces="0-0 1-1 2-3 3-2\n", ours="0-0 4-3\n")
    run = "lexicon", "-i", "text", cut, "--links"
    _, lines, messages = embedalign(*run, "spaces", "--links-count", "spaces")
    assert entries(lines) == {("yes", "oui"), (",", ","), ("the", "la"), ("red", "rouge"), ("car", "voiture")}
    assert not messages
    status, lines, messages = embedalign(*run, "spaces")
    assert (status, lines) == (2, []) and "--links-count spaces" in messages
    assert not embedalign(*run, "ours")[2] and not embedalign(*run, "spaces", "--links-count", "tokens")[2]
    assert "link 4-3 is outside sentences of 4 and 4" in embedalign(*run, "ours", "--links-count", "spaces")[2]


@pytest.mark.parametrize(
    ("scheme", "text", "links"),
    [
        ("sentencepiece", "▁un tie ▁ 2 ▁knots ||| ▁dé faire ▁2 ▁nœuds", "0-0 1-1 2-2 4-3"),
        ("bpe", "un@@ tie 2 knots ||| dé@@ faire 2 nœu@@ ds", "1-0 2-2 3-4"),
        ("wordpiece", "un ##tie 2 knots ||| dé ##faire 2 nœu ##ds", "1-1 2-2 3-4"),
    ],
)
def test_links_made_on_pieces_are_folded_to_words(scheme, text, links, files, embedalign):
    files(text=text + "\n", links=links + "\n")
    run = "lexicon", "-i", "text", "--join-pieces", scheme, "--links", "links"
    assert entries(embedalign(*run, "--links-count", "pieces")[1]) == {
        ("untie", "défaire"),
        ("2", "2"),
        ("knots", "nœuds"),
    }
    assert embedalign(*run) == embedalign(*run, "--links-count", "pieces")  # they do not fit the words


def test_labels_follow_links_that_were_made_on_spaces(files, embedalign):
    record = {"text": "Yes, the red car", "spans": [{"start": 9, "end": 12, "label": "X"}]}
    files(**{"labels.jsonl": json.dumps(record), "l2": "Oui, la voiture rouge\n", "links": "0-0 1-1 2-3 3-2\n"})
    files(conll="Yes O\n, O\nthe O\nred B-X\ncar O\n", text=YES)
    flags = "--raw", "--links", "links", "--links-count", "spaces"
    (line,) = embedalign("project", "labels.jsonl", "-t", "l2", *flags)[1]
    assert [(span["start"], span["end"]) for span in json.loads(line)["spans"]] == [(16, 21)]
    assert "rouge\tB-X" in embedalign("project", "conll", "-i", "text", *flags)[1]


def test_our_json_lines_are_refused_on_other_tokens(files, embedalign):
    record = {"l1": ["Yes,", "the", "red", "car"], "l2": ["Oui,", "la", "voiture", "rouge"], "links": [[2, 3]]}
    files(text=YES, links=json.dumps(record))
    status, _, messages = embedalign("lexicon", "-i", "text", "--links", "links", "--raw", "--links-count", "tokens")
    assert status == 2 and "count 4 and 4 tokens, but the text has 5 and 5" in messages
    lines = embedalign("lexicon", "-i", "text", "--links", "links", "--raw", "--links-count", "spaces")[1]
    assert entries(lines) == {("red", "rouge")}
    assert embedalign("lexicon", "-i", "text", "--links", "links", "--raw") == (0, lines, "")


@pytest.mark.parametrize(
    "text, links, flags, expected",
    [
        (YES * 20, "2-3 3-2\n" * 20, ["--raw"], {("red", "rouge"), ("car", "voiture")}),
        (YES * 19, "2-3 3-2\n" * 19, ["--raw"], None),
        (YES * 20, "2-2\n" * 20, ["--raw"], None),
        (YES * 21, "2-3 3-2\n" * 20 + "4-3\n", ["--raw"], {("the", "voiture"), ("red", "la"), ("car", "voiture")}),
        ("red car. ||| voiture rouge.\n", "0-1 1-0\n", ["--tokenize"], {("red", "rouge"), ("car", "voiture")}),
        ("re@@ d car ||| au@@ to rouge\n" * 20, "1-0 0-1\n" * 20, BPE, {("red", "rouge"), ("car", "auto")}),
        ("re@@ d car ||| au@@ to rouge\n", "1-0 0-1\n", BPE, None),
    ],
    ids=["many end there", "too few", "none ends there", "one is beyond", "same words", "many words", "few words"],
)
def test_links_get_the_counting_that_they_show(text, links, flags, expected, files, embedalign):
    files(text=text, links=links)
    status, lines, messages = embedalign("lexicon", "-i", "text", "--links", "links", *flags)
    if expected:
        assert (status, entries(lines), messages) == (0, expected, "")
    else:
        assert (status, lines) == (2, []) and "--links-count" in messages


def test_links_from_a_pipe_get_their_counting(files):
    files(text=YES * 20)
    command = sys.executable, "-m", "pyro_embedalign.cli", "lexicon", "-i", "text", "--raw", "--links", "-"
    lines = subprocess.check_output(command, input="2-3 3-2\n" * 20, text=True).splitlines()
    assert entries(lines) == {("red", "rouge"), ("car", "voiture")}


def test_known_links_that_count_spaces_are_refused(files, embedalign, model):
    files(text=YES, spaces="0-0 1-1 2-3 3-2\n", ours="0-0 1-1 2-2 3-4 4-3\n")
    run = "align", "-i", "text", "--raw", "--model", model, "--known-links"
    assert embedalign(*run, "ours")[:2] == (0, ["0-0 1-1 2-2 3-4 4-3"])
    status, _, messages = embedalign(*run, "spaces")
    assert status == 2 and "spaces, line 1: tokenising cuts this pair" in messages
    with pytest.raises(InputError, match="known_links, line 1: tokenising cuts this pair"):
        load(model).align(read_pairs("text"), raw=True, known_links=["0-0 1-1 2-3 3-2"])


def test_score_reads_its_text_as_align_does(files, embedalign):
    files(**{"text.tsv": "Yes, the car\tnote\tOui, la voiture\n", "memory.tmx": TMX, "one": "3-3\n", "two": "3-3\n\n"})
    assert embedalign("score", "one", "one", "-i", "text.tsv", "--fields", 1, 3)[0] == 2
    assert embedalign("score", "one", "one", "-i", "text.tsv", "--fields", 1, 3, "--raw")[0] == 0
    assert embedalign("score", "two", "two", "-i", "memory.tmx")[0] == 0


def test_a_span_on_tokyo_lands_on_its_word(files, embedalign):
    files(labels="I O\nlike O\nTokyo B-LOC\n", l2="私は東京が好きです\n", links="0-0 2-2\n")
    assert "東京\tB-LOC" in embedalign("project", "labels", "-t", "l2", "--raw", "--links", "links")[1]


def test_giza_and_scored_links_are_read_wherever_links_are(files, embedalign):
    files(**{"x.A3.final": GIZA, "scored": "0-0:0.9 1-2:1e-05 2-1:1\n1-1:.5 1-2:0.25\n"})
    expected = ["0-0 1-2 2-1", "1-1 1-2"]
    assert embedalign("symmetrize", "x.A3.final", "scored", "-c", "intersect")[1] == expected
    for files_in_turn in (["x.A3.final", "scored"], ["scored", "x.A3.final"]):
        assert embedalign("score", *files_in_turn, "-i", "x.A3.final")[1][0] == "aer\t0.00"
    assert ("left", "parti") in entries(embedalign("lexicon", "-i", "x.A3.final", "--links", "x.A3.final")[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GIZA.replace("({ 2 3 })", "({ 2 4 })"), "line 6: a link is outside"),
        (GIZA.replace("({ 2 3 })", "({ 2"), "line 6: expected words with their links"),
        (GIZA.rpartition("NULL")[0], "expected words with their links"),
        (GIZA + "0-0\n", "line 7: expected GIZA"),
        ('{"links": [[0, 0]]}\n{"links": 3}\n', 'line 2: expected an object with "links"'),
        ('{"links": [[0.0, 1.0]]}\n{"links": [[0.5, 1]]}\n', 'line 2: expected an object with "links"'),
        ('{"links": [[0, 0]], "scores": [null]}\n', 'line 1: "scores" must have a number'),
        ('[{"links": [[0, 0]]}]\n', "looks like a JSON array"),
    ],
)
def test_a_broken_file_of_links_is_refused_at_its_line(text, message, tmp_path):
    (tmp_path / "links").write_text(text)
    with pytest.raises(InputError, match=message):
        read_links(tmp_path / "links")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("align -i text --raw --tokenize", "one of --raw and --tokenize"),
        ("align -i text --raw --join-pieces bpe", "takes no --raw"),
        ("align -s text -t text --fields a b", "are for -i"),
        ("lexicon -i text --links-count spaces", "is for --links"),
        ("lexicon -i text --links text --links-count pieces", "needs --join-pieces"),
    ],
)
def test_flags_that_do_not_go_together(flags, message, files, embedalign):
    files(text=YES)
    status, _, messages = embedalign(*flags.split())
    assert status == 2 and message in messages


def test_rows_with_names_are_read_by_their_fields(model):
    rows = [{"id": "7", "translation": {"en": "The red car.", "fr": "La voiture rouge."}, "note": "x"}]
    options = {"fields": ("translation.en", "translation.fr"), "raw": True}
    (found,) = load(model).align(rows, **options)
    assert found.l2 == ["La", "voiture", "rouge", "."] and (1, 2) in found.links and found.l1_offsets[2] == (8, 11)
    assert pyro_embedalign.align(rows, counts_only=True, progress=False, **options)[0].l2 == found.l2
    assert "voiture" in pyro_embedalign.train(rows, counts_only=True, progress=False, **options).l2.words
    with pytest.raises(InputError, match="one of raw and tokenize"):
        load(model).align(rows, tokenize=True, **options)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["score links links", "project labels -t l2 --links links"])
def test_links_are_not_held(command, files, monkeypatch):
    from pyro_embedalign.cli import main

    def peak(count):
        files(labels="the O\ncar B-X\n\n" * count, l2="la voiture\n" * count, links="0-0 1-1\n" * count)
        with open("output", "w") as output:
            monkeypatch.setattr("sys.stdout", output)
            tracemalloc.start()
            main(command.split())
            found = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return found

    peak(10)
    assert (peak(12_000) - peak(4_000)) / 8_000 < 200  # bytes for a line, where holding it takes over 500


def test_each_real_bitext_gives_a_line_for_each_record(data_root, embedalign, tmp_path):
    folder = data_root / "formats"
    with open(folder / "SOURCES.tsv", encoding="utf-8") as file:
        counts = {row["file"]: int(row["records"]) for row in csv.DictReader(file, delimiter="\t", quoting=3)}
    fields = {"nusax.csv": ["--fields", "english", "indonesian"], "tatoeba.en-hi.tsv": ["--fields", "1", "2"]}
    bitexts = [name for name in counts if Path(name).suffix in (".tmx", ".xlf", ".po", ".csv", ".tsv", ".final")]
    assert len(bitexts) == 9
    for name in [*bitexts, "wmt16.en-ro.jsonl"]:
        path = shutil.copy(folder / name, tmp_path)
        status, lines, messages = embedalign("align", "-i", path, "--counts-only", *fields.get(name, []))
        assert (status, len(lines)) == (0, counts[name]), (name, messages)
