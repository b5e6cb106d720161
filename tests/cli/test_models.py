"""The flags that choose links, which `align`, `lexicon`, `project` and `show` share."""

import pytest

from pyro_embedalign import from_encoder
from pyro_embedalign.cli import app
from pyro_embedalign.config import DEFAULT_ENCODER

CAR = "the red car ||| la voiture rouge\n"
DOG = "the red dog ||| le chien rouge\n"
COUNTS = "--counts-only", "-q"
COMMANDS = [["align"], ["lexicon"], ["show"], ["project", "conll"]]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_every_command_takes_them(command, embedalign, files):
    files(text="a b ||| x y\n", conll="a B-X\nb O\n", known="0-1 1-0\n", glossary="b\tx\n")
    flags = "--known-links", "known", "--glossary", "glossary", "--method", "posterior", "--threshold", 0.6
    status, lines, _ = embedalign(*command, "-i", "text", *flags, "--threads", 1, "--seed", 1, *COUNTS)
    if command == ["show"]:
        files(links="0-1 1-0\n")
        assert (status, lines) == (0, embedalign("show", "-i", "text", "--links", "links")[1])
    else:
        assert status == 0 and {"0-1 1-0", "a\ty\t1\t1\t1", "y\tB-X"} & set(lines)


def test_with_a_model_known_and_partial_links_change_their_own_pairs_alone(embedalign, files, model):
    files(text=DOG + CAR * 3, known="0-1\n", partial="\n1-1\n0!0\n")
    flags = "--model", model, "--known-links", "known", "--partial-links", "partial"
    known, required, forbidden, free = embedalign("align", "-i", "text", *flags)[1]
    assert (known, required, free) == ("0-1", "0-0 1-1 1-2 2-1", "0-0 1-2 2-1")
    assert "0-0" not in forbidden and forbidden.endswith("1-2 2-1")


def test_show_keeps_known_links_with_their_lines(embedalign, files, model):
    files(text=CAR + DOG, known="\n0-1\n")
    show = "show", "-i", "text", "--model", model, "--lines"
    assert embedalign(*show, "1-1", "--known-links", "known") == embedalign(*show, "1-1")
    assert embedalign(*show, "2-2", "--known-links", "known") != embedalign(*show, "2-2")


@pytest.mark.parametrize("gold", [["both"], ["pairs", "--known-links", "links"]], ids=["one file", "two"])
def test_known_text_teaches_and_is_not_printed(gold, embedalign, files):
    # Nothing else tells the crossed links from the straight ones, which the prior favours.
    files(text="a b ||| x y\n", both="a b\tx y\t0-1 1-0\n" * 5, pairs="a b ||| x y\n" * 5, links="0-1 1-0\n" * 5)
    assert embedalign("align", "-i", "text", "--known-text", *gold, *COUNTS)[:2] == (0, ["0-1 1-0"])


def test_an_encoder_needs_no_name():
    for flags in (["--encoder", "-i", "text"], ["-i", "text", "--encoder"]):
        assert app.parse_args(["align", *flags])[1].kwargs["model"].encoder_name == DEFAULT_ENCODER


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("align --encoder text", "it took the file text for an encoder's name"),
        ("project --encoder missing.conll -t text", "it took the file missing.conll"),
        ("align -i text --no-train", "--no-train needs --encoder"),
        ("align -i text --encoder e --no-train --save m --fast", "so it takes no --fast, --save"),
        ("show -i text --model m --known-text gold --seed 0", "so it takes no --known-text, --seed"),
        ("lexicon -i text --links l --model m --threshold 0", "so it takes no --model, --threshold"),
        ("align -i text --line-buffered", "needs --model or --no-train"),
        ("align -i text --model m --line-buffered --partial-links bad", "takes no --partial-links"),
        ("align -i - --known-text -", "two files cannot both be standard input"),
        ("lexicon -i text --counts-only --method union --threshold 0.3", "--threshold is for --method posterior"),
        ("align -i text --counts-only --partial-links bad", "bad, line 2: link 3-0 is outside"),
        ("align -i text --counts-only --known-text text", "text has no links: give them in a third column, or in --"),
        ("align -i text --known-text gold --known-links bad", "gold, line 1: expected one ||| between the sides"),
    ],
)
def test_mistakes_are_named(arguments, cause, embedalign, files):
    files(text=CAR * 2, gold="a ||| x ||| 0-0\n", bad="\n3-0\n")
    status, lines, messages = embedalign(*arguments.split())
    assert (status, lines) == (2, []) and cause in messages


def test_an_encoder_alone_links_a_file_or_a_stream_as_in_python(embedalign, files, encoder):
    pairs = [("the red car", "the red car"), ("a", ""), ("one two", "two one")]
    files(text="".join(f"{x} ||| {y}\n" for x, y in pairs), known="0-1\n")
    expected = list(map(str, from_encoder(encoder, "cpu").align(pairs)))
    flags = "-i", "text", "--encoder", encoder, "--no-train", "--device", "cpu"
    assert expected[0] and not expected[1]
    assert embedalign("align", *flags)[:2] == embedalign("align", *flags, "--line-buffered")[:2] == (0, expected)
    assert embedalign("align", *flags, "--known-links", "known")[1] == ["0-1", *expected[1:]]
    assert embedalign("lexicon", *flags)[0] == embedalign("show", *flags)[0] == 0
