"""lexicon, project, show and symmetrize."""

import gzip
import json
from pathlib import Path

import pytest

TEXT = 'The cat ||| le chat\nthe dog ||| le chien\nthe =cat ||| la "chatte\n'
LINKS = "0-0 1-1\n0-0:0.9 1-1\n0-0 1-1\n"
CONLL = "The O\ncat B-X\n\nthe B-Y\ndog I-Y\n\nthe O\n=cat B-Z\n"
COMMANDS = [["lexicon"], ["show"], ["project", "conll"]]


def test_the_lexicon_has_counts_and_probabilities_both_ways(embedalign, files):
    files(text=TEXT, links=LINKS)
    status, lines, _ = embedalign("lexicon", "-i", "text", "--links", "links")
    assert status == 0 and lines[:3] == [
        "l1\tl2\tcount\tp_l2_given_l1\tp_l1_given_l2",
        "the\tle\t2\t0.6667\t1",
        "'=cat\tchatte\t1\t1\t1",
    ]
    for flags, count in [([], 5), (["--min-count", 2], 1), (["--min-probability", 0.5], 4), (["--keep-case"], 6)]:
        assert len(embedalign("lexicon", "-i", "text", "--links", "links", *flags)[1]) == 1 + count


def test_a_saved_model_gives_a_lexicon_that_serves_as_a_glossary(embedalign, files, model):
    status, lines, _ = embedalign("lexicon", "-i", model.parent / "text", "--model", model)
    assert status == 0 and any(line.startswith("car\tvoiture\t") for line in lines)
    files(glossary="\n".join(lines), text="car ||| voiture")
    assert embedalign("align", "-i", "text", "--model", model, "--glossary", "glossary")[:2] == (0, ["0-0"])


@pytest.mark.slow
def test_without_links_or_a_model_it_trains(embedalign, files):
    files(text="cat ||| chat\n" * 3)
    assert embedalign("lexicon", "-i", "text", "-q")[1][1:] == ["cat\tchat\t3\t1\t1"]


def test_tags_cross_and_the_rest_are_reported(embedalign, files):
    files(conll=CONLL, l2="le chat\nchien le\n\n", links="0-0 1-1\n0-1 1-0\n\n")
    status, lines, messages = embedalign("project", "conll", "-t", "l2", "--links", "links")
    assert (status, lines) == (0, ["le\tO", "chat\tB-X", "", "chien\tB-Y", "le\tI-Y", "", "-EMPTY-\tO", ""])
    assert "conll, line 7: Z '=cat' has no links" in messages and "1 of 3 spans" in messages
    embedalign("project", "conll", "-t", "l2", "--links", "links", "--unplaced", "report")
    assert json.loads(Path("report").read_text())["sentence"] == 3


def test_spans_in_raw_text_cross_with_a_saved_model(embedalign, files, model):
    record = {"id": 1, "text": "The doctor buys a red car.", "spans": [{"start": 18, "end": 25, "label": "THING"}]}
    files(**{"a.jsonl": json.dumps(record), "l2": "Le médecin achète une voiture rouge.\n"})
    (line,) = embedalign("project", "a.jsonl", "-t", "l2", "--model", model, "--tokenize")[1]
    (span,) = json.loads(line)["spans"]
    assert json.loads(line)["text"][span["start"] : span["end"]] == "voiture rouge"


@pytest.mark.parametrize(
    "text, cause",
    [
        ("a b ||| c\n", "3 sentences but text has 1 lines"),
        (TEXT.replace("the dog", "the big dog"), "line 2 has 3 L1 tokens"),
    ],
)
def test_labels_of_other_text_are_refused(text, cause, embedalign, files):
    files(conll=CONLL, text=text, links=LINKS)
    status, lines, messages = embedalign("project", "conll", "-i", "text", "--links", "links")
    assert (status, lines) == (2, []) and cause in messages


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(
    "links, cause",
    [
        ("0-0\n0-0\n", "links has 2 lines, but the text has 3"),
        (LINKS + "\n0-0\n", "links has 5 lines, but the text has 3"),
        ("0-0\n2-2\n\n", "links, line 2: link 2-2 is outside"),
        ("0-0\nx\n\n", "links, line 2: 'x' is not a link"),
        ("", "links is empty"),
    ],
)
def test_links_of_other_text_are_refused(command, links, cause, embedalign, files):
    files(conll=CONLL, text=TEXT, links=links)
    status, lines, messages = embedalign(*command, "-i", "text", "--links", "links")
    assert (status, lines) == (2, []) and cause in messages


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize(
    "change, suffix, flags",
    [
        (lambda text: ("\ufeff" + text.replace("\n", "\r\n").rstrip()).encode(), "", []),
        (lambda text: text.replace(" ||| ", "\t").replace(" ", "  ").encode(), "", []),
        (lambda text: gzip.compress(text.encode()), ", é#=.gz", []),
        (lambda text: text.encode("utf-16"), "", ["--encoding", "utf-16"]),
    ],
)
def test_every_command_reads_the_same_files_the_same(command, change, suffix, flags, embedalign, files):
    contents = {"conll": CONLL, "text": TEXT, "links": LINKS}
    files(**contents, **{f"other {name}{suffix}": change(text) for name, text in contents.items()})
    arguments = [*command, "-i", "text", "--links", "links"]
    expected = embedalign(*arguments)
    assert expected[0] == 0 and len(expected[1]) > 5
    assert embedalign(*(f"other {a}{suffix}" if a in contents else a for a in arguments), *flags) == expected


def test_show_draws_the_lines_that_are_asked_for_and_overwrites_nothing(embedalign, files):
    files(text=TEXT, links=LINKS, gold="1-1 2p2\n1-1\n")
    flags = "show", "-i", "text", "--links", "links", "--lines", "2-9", "--gold", "gold"
    assert "--one-based" in embedalign(*flags)[2]
    assert embedalign(*flags, "--one-based", "-o", "page")[0] == 0
    page = Path("page").read_text()
    assert "Line 1" not in page and "Line 3" in page and page.count('class="link sure" style="--p:0.90"') == 1
    assert embedalign(*flags, "--one-based", "-o", "page")[0] == 2 and Path("page").read_text() == page


def test_symmetrize_gives_what_align_does(embedalign, files, model, corpus):
    def links(method):
        return embedalign("align", "-i", corpus, "--model", model, "--method", method)[1]

    files(forward="\n".join([*links("forward"), ""]), reverse="\n".join([*links("reverse"), ""]))
    assert embedalign("symmetrize", "forward", "reverse")[1] == links("grow-diag-final-and")
    assert embedalign("symmetrize", "forward", "reverse", "-c", "intersect")[1] == links("intersect") != links("union")


def test_symmetrize_flips_and_refuses_files_of_two_lengths(embedalign, files):
    files(forward="0-1 2-2\n\n", reverse="1-0\n\n", short="1-0\n")
    assert embedalign("symmetrize", "forward", "reverse", "--flip", "--method", "intersect")[1] == ["0-1", ""]
    status, lines, messages = embedalign("symmetrize", "forward", "short")
    assert (status, lines) == (2, []) and "forward has 2 lines but short has 1" in messages


def test_our_links_go_with_text_in_another_encoding(embedalign, files):
    files(text=TEXT.encode("utf-16"), links=LINKS)
    flags = "lexicon", "-i", "text", "--links", "links", "--encoding", "utf-16"
    assert "--link-encoding" in embedalign(*flags)[2]
    assert len(embedalign(*flags, "--link-encoding", "utf-8")[1]) == 6


def test_compressed_tokens_can_be_read_back(embedalign, files):
    files(text=TEXT, links=LINKS)
    first = embedalign("lexicon", "-i", "text", "--links", "links", "--write-tokens", "tokens.gz")
    assert first[0] == 0 and embedalign("lexicon", "-i", "tokens.gz", "--links", "links") == first


def test_a_pair_past_the_limit_gets_one_warning_and_spoils_no_gold(embedalign, files, model):
    files(text=f"a ||| b\n{'a ' * 2001}||| b\nc ||| d\n", gold="1 1 1 S\n2 9 1 S\n", links="0-0\n\n\n")
    status, _, messages = embedalign("show", "-i", "text", "--model", model, "--gold", "gold", "--lines", "2-3")
    assert status == 0 and messages.count("warning") == 1 and "line 2" in messages
    assert embedalign("score", "gold", "links", "-i", "text", "--last")[1][1] == "precision\t100.00"


@pytest.mark.parametrize("text, links", [(TEXT, LINKS + "\n \n"), (TEXT + "\n", LINKS)])
def test_empty_lines_at_the_end_of_one_file_change_nothing(text, links, embedalign, files):
    files(text=text, links=links)
    assert len(embedalign("lexicon", "-i", "text", "--links", "links")[1]) == 6


def test_quotation_marks_that_no_spreadsheet_wrote_are_text(embedalign, files):
    files(text='a\tb\n"a"\t"b"\n"c"\td\n', links="0-0\n" * 3)
    status, lines, messages = embedalign("filter", "-i", "text", "--links", "links", "--min-score", 0)
    assert (status, lines) == (0, ["a\tb", '"a"\t"b"', '"c"\td']) and "quotation" not in messages
