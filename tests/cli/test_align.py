import io
import os
import re
import select
import signal
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from pyro_embedalign import InputError, load
from pyro_embedalign.cli import main
from pyro_embedalign.links.files import Gold
from pyro_embedalign.links.scores import score
from pyro_embedalign.links.symmetrize import METHODS, SYMMETRIZERS
from pyro_embedalign.storage import model_folder
from pyro_embedalign.text import sample
from tests.conftest import SETTINGS

COMMAND = [sys.executable, "-m", "pyro_embedalign.cli", "align"]
ONE_QUICK_DIRECTION = ("--set", "directions=forward", "--set", "trainer.epochs=2", "--fast")


def parse(lines):
    return [{(int(i), int(j)) for i, j in re.findall(r"(\d+)-(\d+)", line)} for line in lines]


@pytest.fixture(scope="module")
def trained(corpus, tmp_path_factory):
    """The folder, the output's lines and the messages of a run with fast_align's usual flags."""
    folder = tmp_path_factory.mktemp("trained") / "model, é #="  # a worker may leave this module and come back
    settings = "--set", "trainer.epochs=5"
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as messages:
        main(["align", "-i", str(corpus), "-d", "-o", "-v", "--save", str(folder), *settings])
    return SimpleNamespace(folder=folder, lines=output.getvalue().splitlines(), messages=messages.getvalue())


@pytest.fixture
def align(embedalign, trained, tmp_path):
    """Aligns text with the saved model."""

    def run(text, *flags):
        (tmp_path / "new").write_text(text)
        status, lines, messages = embedalign("align", "--model", trained.folder, "-i", tmp_path / "new", "-q", *flags)
        assert status == 0, messages
        return lines

    return run


def test_one_command_trains_and_prints_good_links(trained):
    gold = [Gold(pair.links, pair.links) for pair in sample.generate(300, 0)]
    assert score(gold, parse(trained.lines))["aer"] < 8
    assert "training: 100%" in trained.messages


def test_a_saved_model_gives_the_same_links_in_any_order(trained, corpus, align):
    lines, expected = corpus.read_text().splitlines(keepends=True), trained.lines
    assert align("".join(lines)) == expected
    assert align("".join(lines[::-3])) == expected[::-3]


@pytest.mark.parametrize("method", ["posterior", "grow-diag-final-and"])
def test_a_pair_gets_the_same_scores_alone(trained, method):
    aligner = load(trained.folder)
    pairs = [(p.l1 + [f"zorp{k}"], [f"zorpe{k}"] + p.l2) for k, p in enumerate(sample.generate(30, 5))]
    assert [aligner.align([pair], method=method)[0] for pair in pairs] == aligner.align(pairs, method=method)


def test_unseen_words_are_aligned_by_their_spelling(align):
    def aer(change):
        def respell(word):  # with no function words left, the text would be in another language
            return change(word) if len(word) > 4 else word

        pairs = sample.generate(100, 7)
        text = "".join(" ||| ".join(" ".join(map(respell, side)) for side in (p.l1, p.l2)) + "\n" for p in pairs)
        return score([Gold(p.links, p.links) for p in pairs], parse(align(text)))["aer"]

    assert aer(lambda word: f"{word}z") < aer(lambda word: f"{word[::-1]}z") - 15


def test_methods(align, corpus):
    text = corpus.read_text()
    links = {method: parse(align(text, "--method", method)) for method in METHODS}
    assert parse(align(text, "-r")) == links["reverse"] != links["forward"]
    for side, method in enumerate(["reverse", "forward"]):  # a direction links each word that it generates once
        assert all(len({link[side] for link in pair}) == len(pair) for pair in links[method])
    for method, symmetrize in SYMMETRIZERS.items():
        assert links[method] == list(map(symmetrize, links["forward"], links["reverse"]))


def test_scores_and_threshold(align, corpus):
    scored = [
        dict(link.split(":") for link in line.split())
        for line in align(corpus.read_text(), "--scores", "--threshold", "0.1")
    ]
    assert all(0.1 <= float(p) <= 1 for pair in scored for p in pair.values())
    strict = align(corpus.read_text(), "--threshold", "0.7005")
    assert strict == [" ".join(link for link, p in pair.items() if float(p) > 0.7005) for pair in scored]
    assert sum(map(len, parse(strict))) < sum(map(len, scored))


def test_every_line_gets_its_line(align):
    long = " ||| ".join(" ".join(word for pair in sample.generate(130, 7) for word in pair[side]) for side in (0, 1))
    m, n = (len(side.split()) for side in long.split("|||"))
    lines = align(f"\nthe car |||\n{'a ' * 2001}||| un\n{long}\nthe {'x' * 10_000} ||| la {'x' * 10_000}\n")
    assert lines[:3] == ["", "", ""] and lines[4] == "0-0 1-1"
    assert m > 841 and any(i > m - 10 and j > n - 10 for i, j in parse(lines)[3])


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("a ||| x\n", marks=pytest.mark.slow),
        pytest.param("a b c ||| x y\n" * 10, marks=pytest.mark.slow),
        "NULL <unk> nan ||| <pad> <script>\n|||\n",
        "|||\n",
    ],
)
@pytest.mark.slow
def test_tiny_corpora(embedalign, tmp_path, text):
    (tmp_path / "tiny").write_text(text)
    status, lines, _ = embedalign("align", "-i", tmp_path / "tiny", "--threshold", "0.01")
    assert status == 0
    for line, links in zip(text.splitlines(), parse(lines), strict=True):
        m, n = (len(side.split()) for side in line.split("|||"))
        assert bool(links) == bool(m) and all(i < m and j < n for i, j in links)


def test_links_are_printed_even_if_saving_fails(embedalign, corpus, tmp_path, monkeypatch):
    def full_disk(*arguments):
        raise InputError("no room")

    monkeypatch.setattr(model_folder, "write", full_disk)
    status, lines, messages = embedalign("align", "-i", corpus, "--save", tmp_path / "model", *ONE_QUICK_DIRECTION)
    assert (status, len(lines)) == (2, 300) and "no room" in messages


def test_tokenize_writes_the_tokens_that_the_links_index(align, tmp_path):
    flags = "--tokenize", "--languages", "en", "fr", "--write-tokens", tmp_path / "tokens"
    lines = align("The red car, & l'eau. ||| La voiture rouge, & l'eau.\n", *flags)
    assert (tmp_path / "tokens").read_text() == "The red car , & l 'eau . ||| La voiture rouge , & l' eau .\n"
    assert parse(lines)[0] >= {(0, 0), (1, 2), (2, 1)}


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "give either -i"),
        (["-i", "good", "-s", "good"], "give either -i"),
        (["-i", "absent"], "cannot read absent"),
        (["-i", "bad"], "bad, line 2"),
        (["-i", "bad", "--write-tokens", "tokens"], "bad, line 2"),
        (["-s", "good", "-t", "bad"], "good has 1 lines but bad has 2"),
        (["-i", "good", "--encoding", "klingon"], "not a text encoding"),
        (["-i", "good", "--method", "best"], 'Invalid value "best" for --method'),
        (["-i", "good", "--threshold", "2"], "between 0 and 1"),
        (["-i", "good", "--threshold", "0.3", "-r"], "--threshold is for"),
        (["-i", "good", "--save", "."], "already exists"),
        (["-i", "good", "--write-tokens", "good"], "cannot create good"),
        (["-i", "good", "--model", "."], "not a saved model"),
        (["-i", "good", "--model", ".", "--seed", "1"], "does not train"),
        (["-i", "good", "--line-buffered"], "needs --model"),
        (["-i", "good", "--resume"], "--resume needs"),
        (["-i", "good", "--checkpoint", "bad"], "bad exists"),
        (["-i", "good", "--checkpoint", "bad", "--resume"], "damaged"),
        (["-i", "good", "--init", "."], "not a saved model"),
        (["-i", "good", "--threads", "0"], "threads must be positive"),
        (["-i", "good", "--device", "cuda:99"], "GPU"),
        (["-i", "good", "--set", "epochs"], "not KEY=VALUE"),
        (["-i", "good", "--set", "trainer.epoch=2"], "unknown option 'trainer.epoch'"),
        (["-i", "good", "--set", "trainer.epochs=é,#"], "trainer.epochs"),
        (["-i", "good", "--set", "trainer.epochs=0"], "must be positive"),
        (["-i", "good", "--set", "prior=crf"], "no option 'crf'"),
        (["-i", "good", "--set", "prior.null_probability=soon"], "prior.null_probability must be of type float"),
        (["-i", "good", "--set", "words.ngram=2.5"], "words.ngram must be of type int"),
        (["-i", "good", "--set", "guide=null"], "config group"),
        (["-i", "good", "--set", "directions=forward", "-r"], "needs a model trained with directions=both"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(embedalign, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    files = {"good": "a ||| b\n", "bad": "a ||| b\nc\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    status, lines, messages = embedalign("align", *arguments)
    assert (status, lines) == (2, [])
    assert message in messages and messages.count("\n") == 1
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


@pytest.mark.slow
def test_pipes_in_and_a_closed_pipe_out(trained, corpus):
    script = 'for k in $(seq 30); do cat "$1"; done | "${@:3}" -q -i - --model "$2" | head -1'
    result = subprocess.run(
        ["bash", "-c", script, "-", corpus, trained.folder, *COMMAND], capture_output=True, text=True
    )
    assert (result.stdout.splitlines(), result.stderr) == (trained.lines[:1], "")


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_process_substitution_in_and_a_full_disk_out(trained):
    script = '"${@:2}" -q -s <(echo the car) -t <(echo la voiture) --model "$1" > /dev/full'
    result = subprocess.run(["bash", "-c", script, "-", trained.folder, *COMMAND], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "error: [Errno 28] No space left on device\n")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("victim, status, message", [("first", 130, "interrupted"), ("second", 1, "reverse direction")])
def test_stopping_either_process_stops_both_without_a_traceback(corpus, victim, status, message):
    command = [*COMMAND, "-i", corpus, "--set", "trainer.epochs=1000", "--set", "trainer.processes=2"]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background shell has it ignored
    env = os.environ | {"OMP_NUM_THREADS": "2"}  # with one thread there is no second process
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env, preexec_fn=hear_ctrl_c) as first:
        try:
            while first.poll() is None and "training" not in os.read(first.stderr.fileno(), 1000).decode():
                time.sleep(0.1)
            second = int(Path(f"/proc/{first.pid}/task/{first.pid}/children").read_text().split()[-1])
            os.kill(*((first.pid, signal.SIGINT) if victim == "first" else (second, signal.SIGKILL)))
            messages = first.communicate(timeout=120)[1]
        finally:
            first.kill()
    assert first.returncode == status and message in messages and "Traceback" not in messages
    assert not Path(f"/proc/{second}").exists()


@pytest.mark.slow
def test_line_buffered_answers_each_line_before_the_next_is_sent(trained, corpus):
    command = [*COMMAND, "--model", trained.folder, "-i", "-", "--line-buffered"]
    lines, expected = corpus.read_text().splitlines()[:2] + [""], trained.lines[:2] + [""]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line, links in zip(lines, expected, strict=True):
            print(line, file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline() == links + "\n"
    assert process.returncode == 0


@pytest.mark.slow
def test_resuming_takes_over_the_files_of_the_run_that_stopped(embedalign, files, model):
    files(checkpoint=(model.parent / "checkpoint").read_bytes(), tokens="kept", scores="")
    flags = "--checkpoint=checkpoint", "--resume", "--write-tokens=tokens", "--sentence-scores=scores", "--device=cpu"
    assert embedalign("align", "-i", model.parent / "text", *flags, *(f"--set={s}" for s in SETTINGS))[0] == 0
    assert Path("tokens").read_text() == "kept" and len(Path("scores").read_text().split()) == 200
