import csv
import gzip
import subprocess
import sys
from pathlib import Path

import pytest

GOOD = "the red car . ||| la voiture rouge .\n" * 3
TEXT = GOOD + "=1+1 cats\there ||| =1+1 cats here\n\nthe red car . ||| il fait beau .\n"
LINKS = "0-0 1-2 2-1 3-3\n" * 3 + "0-0 1-1 2-2\n\n3-3\n"
RUN = "filter", "-i", "text", "--links", "links"


def test_the_rejected_pairs_have_their_lines_and_reasons(embedalign, files):
    files(text=TEXT, links=LINKS)
    status, lines, messages = embedalign(*RUN, "--rejected", "out.gz")
    assert (status, lines) == (0, GOOD.splitlines())
    assert "kept 3 of 6 pairs, at --min-score 0.75; rejected: 1 copied, 1 empty, 1 misaligned" in messages
    assert gzip.decompress(Path("out.gz").read_bytes()).decode().splitlines() == [
        "line\treason\tscore\tl1\tl2",
        "4\tcopied\t1.0000\t=1+1 cats here\t=1+1 cats here",
        "5\tempty\t0.0000\t\t",
        "6\tmisaligned\t0.2500\tthe red car .\til fait beau .",
    ]
    assert len(embedalign(*RUN, "--min-score", "0.2", "--rejected", "sheet", "--spreadsheet")[1]) == 4
    assert list(csv.reader(Path("sheet").read_text().splitlines(), "excel-tab"))[1][3] == "'=1+1 cats\there"


def test_two_files_give_two_files(embedalign, files):
    files(l1="a ||| b\nsame\n", l2="c ||| d\nsame\n", links="0-0 1-1 2-2\n0-0\n")
    assert embedalign("filter", "-s", "l1", "-t", "l2", "--links", "links", "--kept", "x", "y")[:2] == (0, [])
    assert (Path("x").read_text(), Path("y").read_text()) == ("a ||| b\n", "c ||| d\n")


def test_a_pair_past_the_limit_is_not_called_empty(embedalign, files):
    files(text="a " * 2001 + "||| b\n" + " " * 3000 + "||| \n", links="\n\n")
    status, lines, messages = embedalign(*RUN)
    assert (status, lines) == (0, []) and "rejected: 1 empty, 1 too long" in messages


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-i text --rejected links", "cannot create links"),
        ("-i text --min-score nan", "between 0 and 1"),
        ("-i text --spreadsheet", "is for --rejected"),
        ("-i text --kept x y", "is for -s and -t"),
        ("-s text -t text", "--kept L1 L2"),
        ("-s text -t text --kept x text", "cannot create text"),
        ("-i links --rejected x", "links, line 1"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(flags, cause, embedalign, files):
    files(text=TEXT, links=LINKS)
    status, lines, messages = embedalign("filter", *flags.split(), "--links", "links")
    assert (status, lines) == (2, []) and cause in messages
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"text": TEXT, "links": LINKS}


@pytest.mark.slow
def test_it_trains_on_a_pipe_and_finds_the_noise(corpus):
    good = corpus.read_text().splitlines()
    (x, _), (_, y) = (line.split(" ||| ") for line in sorted(good, key=len)[-2:])
    noise = [f"{x} ||| {x}", f"{x} ||| {' '.join(y.split()[:3])}"]
    command = [sys.executable, "-m", "pyro_embedalign.cli", "filter", "-i", "-", "--counts-only", "-q"]
    done = subprocess.run(command, input="\n".join(good + noise), capture_output=True, encoding="utf-8", check=True)
    kept = done.stdout.splitlines()
    assert set(kept) <= set(good) and len(kept) > 0.95 * len(good)
