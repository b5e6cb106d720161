import gzip
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.tasks import load_task
from pyro_embedalign.text import sample

GOOD = "the red car . ||| la voiture rouge .\n" * 3
TEXT = GOOD + "=1+1 cats\there ||| =1+1 cats here\n\nthe red car . ||| il fait beau .\n"
LINKS = "0-0 1-2 2-1 3-3\n" * 3 + "0-0 1-1 2-2\n\n3-3\n"
RUN = "filter", "-i", "text", "--links", "links"


def test_the_rejected_pairs_have_their_lines_and_reasons(embedalign, files):
    files(text=TEXT, links=LINKS)
    status, lines, messages = embedalign(*RUN, "--rejected", "out.gz")
    assert (status, lines) == (0, GOOD.splitlines())
    assert "kept 3 of 6 pairs, at --min-score 0.55; rejected: 1 copied, 1 empty, 1 misaligned" in messages
    assert gzip.decompress(Path("out.gz").read_bytes()).decode().splitlines() == [
        "line\treason\tscore\tl1\tl2",
        "4\tcopied\t1.0000\t'=1+1 cats here\t'=1+1 cats here",
        "5\tempty\t0.0000\t\t",
        "6\tmisaligned\t0.2500\tthe red car .\til fait beau .",
    ]
    assert len(embedalign(*RUN, "--min-score", "0.2")[1]) == 4


def test_two_files_give_two_files(embedalign, files):
    files(l1="a ||| b\nthe same\n", l2="c ||| d\nthe same\n", links="0-0 1-1 2-2\n0-0\n")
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


SAME_IN_BOTH = ["OK", "No .", "2019", "Madrid"]


@pytest.fixture(params=["sample", *(pytest.param(name, marks=pytest.mark.slow) for name in ("xlwa/es", "xlwa/ru"))])
def clean(request):
    if request.param == "sample":
        return [(" ".join(pair.l1), " ".join(pair.l2)) for pair in sample.generate(600, 0)]
    request.getfixturevalue("data_root")
    return load_task(request.param, "test").pairs


@pytest.fixture
def rejected(embedalign, files):
    """Filters pairs, or a file, with the default settings. Returns the reasons, under each pair's number from 0."""

    def run(text):
        if not isinstance(text, Path):
            files(text="".join(f"{x} ||| {y}\n" for x, y in text))
            text = "text"
        status, _, run.messages = embedalign("filter", "-i", text, "--rejected", "rejected")
        assert status == 0, run.messages
        rows = [line.split("\t") for line in Path("rejected").read_text().split("\n")[1:-1]]
        return {int(row[0]) - 1: row[1] for row in rows}

    return run


@pytest.mark.parametrize("right", [0, 270])
def test_lines_that_have_slipped_go_and_the_message_says_where(right, clean, rejected):
    l1, l2 = zip(*clean, strict=True)
    gone = rejected(zip(l1, [*l2[:right], l2[-1], *l2[right:-1]], strict=True))
    lost, wrong = sum(k < right for k in gone), len(clean) - right
    assert lost <= 0.1 * right and len(gone) - lost >= 0.95 * wrong
    ((first, last),) = re.findall(r"lines (\d+) to (\d+) have slipped: L2 is 1 line\(s\) too late", rejected.messages)
    assert (int(first), int(last)) == pytest.approx((right + 1, len(clean)), abs=5)


def test_a_few_mismatched_pairs_go_and_take_few_good_ones_with_them(clean, rejected):
    chosen = random.Random(0).sample(clean, 2 * 41)
    gone = rejected(clean + [(x, y) for (x, _), (_, y) in zip(chosen[:41], chosen[41:], strict=True)])
    lost = sum(k < len(clean) for k in gone)
    assert lost <= 20 and len(gone) - lost >= 0.9 * 41
    assert "slipped" not in rejected.messages


def test_a_name_or_a_number_may_be_on_both_sides_but_a_sentence_may_not(clean, rejected):
    gone = rejected(clean + [(side, side) for side in (*SAME_IN_BOTH, *clean[0])])
    assert [gone.get(len(clean) + k) for k in range(6)] == [None] * 4 + ["copied"] * 2
    assert sum(k < len(clean) for k in gone) <= 0.03 * len(clean)


@pytest.mark.parametrize("name", ["gold/jaen.src-tgt", "formats/shadow.de.po", "formats/adduser.fr.po"])
def test_a_clean_corpus_loses_little(name, rejected, data_root):
    gone = rejected(data_root / name)
    assert len(gone) <= 0.03 * int(re.search(r"kept \d+ of (\d+) pairs", rejected.messages)[1])


@pytest.mark.parametrize("name, least", [("xlwa/es", 0.9), ("xlwa/ru", 0.3)])
def test_half_a_translation_may_go_even_if_it_has_a_full_stop(name, least, rejected, data_root):
    pairs = load_task(name, "test").pairs
    for k in (halved := range(0, len(pairs), 30)):
        x, y = pairs[k][0], pairs[k][1].split()
        pairs[k] = x, " ".join([*y[: len(y) // 2], "."])
    gone = set(rejected(pairs))
    assert len(gone & set(halved)) >= least * len(halved) and len(gone - set(halved)) <= 0.03 * len(pairs)
