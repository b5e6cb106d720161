import subprocess
import sys

import pytest

from pyro_embedalign import load, train
from pyro_embedalign.links.files import Gold
from pyro_embedalign.links.scores import score
from pyro_embedalign.links.symmetrize import METHODS, SYMMETRIZERS, symmetrize
from tests.cli.test_align import parse
from tests.counts.cases import PAIRS, SAMPLE

GOLD = [Gold(pair.links, pair.links) for pair in SAMPLE]
WITHOUT_TORCH = """
import shlex, sys
from pyro_embedalign.cli import main

for command in sys.argv[1:]:
    main(["align", "-q", *shlex.split(command)])
    assert "torch" not in sys.modules, command
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counts") / "model"
    train(PAIRS, counts_only=True, progress=False).save(folder)
    return folder


@pytest.fixture
def align(embedalign):
    def run(*flags):
        status, lines, messages = embedalign("align", "-q", *flags)
        assert status == 0, messages
        return lines

    return run


@pytest.mark.slow
def test_torch_is_never_imported(files):
    files(text="the dog ||| le chien\nthe cat ||| le chat\n", glossary="dog\tchien\n", known="0-0 1-1\n\n")
    commands = [
        "-i text --counts-only",
        "-i text --counts-only --save model --glossary glossary --known-links known",
        "-i text --counts-only --init model --method grow-diag-final-and --sentence-scores scores",
        "-i text --counts-only --tokenize",
        "-i text --init model",
        "-i text --model model",
        "-i text --model model --line-buffered",
    ]
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["0-0 1-1"] * 2 * len(commands)


@pytest.mark.slow
def test_torch_is_not_imported_for_the_counts_of_a_default_model(files):
    files(text="the dog ||| le chien\n")
    train(PAIRS, settings=["trainer.epochs=1"], device="cpu", progress=False).save("model")
    commands = ["-i text --counts-only --model model", "-i text --counts-only --init model"]
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *commands], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["0-0 1-1"] * 2 and done.returncode == 0, done.stderr


def test_the_command_its_saved_model_and_python_give_the_same_links(align, corpus, saved, tmp_path):
    lines = align("-i", corpus, "--counts-only", "--save", tmp_path / "model")
    assert score(GOLD, parse(lines))["aer"] < 8
    assert align("-i", corpus, "--model", tmp_path / "model") == lines
    assert list(map(str, load(saved).align(PAIRS))) == lines
    assert not (tmp_path / "model.checkpoint").exists() and not (tmp_path / "model" / "weights.safetensors").exists()


def test_every_method_gives_good_links_and_joins_the_two_directions_as_it_says(align, corpus, saved):
    found = {method: parse(align("-i", corpus, "--model", saved, "--method", method)) for method in METHODS}
    assert max(score(GOLD, links)["aer"] for links in found.values()) < 10
    assert found["forward"] != found["reverse"]
    directions = list(zip(found["forward"], found["reverse"], strict=True))
    for method in SYMMETRIZERS:
        assert found[method] == [set(symmetrize(*both, method)) for both in directions]


def test_a_run_started_from_a_model_knows_its_words(align, saved, files):
    files(text="red dog ||| chien rouge\n")
    assert align("-i", "text", "--counts-only") == ["0-0 1-1"]
    assert align("-i", "text", "--counts-only", "--init", saved, "--save", "more") == ["0-1 1-0"]
    assert align("-i", "text", "--model", "more") == ["0-1 1-0"]


@pytest.mark.parametrize("trains", [True, False], ids=["training", "saved"])
def test_a_glossary_and_known_links_overrule_the_order_of_words(align, saved, files, trains):
    files(text="zorp wug ||| blip quax\n", glossary="zorp\tquax\nwug\tblip\n", known="0-1 1-0\n")
    flags = ["-i", "text", *(["--counts-only"] if trains else ["--model", saved])]
    assert set(align(*flags)[0].split()) <= {"0-0", "1-1"}
    assert align(*flags, "--glossary", "glossary") == align(*flags, "--known-links", "known") == ["0-1 1-0"]


def test_known_links_teach_the_other_pairs(align, files):
    text = "".join(f"zorp wug x{k} ||| blip quax y{k}\n" for k in range(21))
    files(text=text, known="0-1 1-0 2-2\n" * 20 + "\n")
    assert align("-i", "text", "--counts-only")[-1].startswith("0-0 1-1")
    assert align("-i", "text", "--counts-only", "--known-links", "known")[-1].startswith("0-1 1-0")


def test_a_copy_of_a_known_pair_gets_its_links(align, files):
    files(text="zorp wug ||| blip quax\n" * 21, known="0-1 1-0\n" * 20 + "\n")
    assert align("-i", "text", "--counts-only")[-1] == "0-0 1-1"
    assert align("-i", "text", "--counts-only", "--known-links", "known")[-1] == "0-1 1-0"


def test_every_line_gets_a_line(align, files):
    files(text="\ndog ||| chien\n ||| chat\n" + "a " * 2001 + "||| b\n", blank="\n\n")
    assert align("-i", "text", "--counts-only") == ["", "0-0", "", ""]
    assert align("-i", "blank", "--counts-only") == ["", ""]


def test_embed_says_why_it_cannot(embedalign, saved, files, tmp_path):
    files(text="the dog\n")
    status, _, messages = embedalign("embed", "--model", saved, "-i", "text", "-o", "out.npz")
    assert status != 0 and "--counts-only" in messages and "no word vectors" in messages
    assert not (tmp_path / "out.npz").exists()


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--fast"], "takes no --fast"),
        (["--encoder", "bert"], "--encoder"),
        (["--set", "counts=none"], "counts"),
        (["--set", "counts.sweeps=0"], "counts.sweeps must be a positive whole number"),
        (["--set", "counts.null_probability=1"], "counts.null_probability must be between 0 and 1"),
    ],
)
def test_what_does_not_suit_the_counts_is_refused(embedalign, corpus, flags, message):
    status, lines, messages = embedalign("align", "-i", corpus, "--counts-only", *flags)
    assert status != 0 and not lines and message in messages
