"""Every command with `--device` works on the simulated GPU, and on a real one if there is one."""

from pathlib import Path

import numpy as np
import pytest

from tests.cli.conftest import COMMAND_NAMES, flags_of
from tests.tools.review.conftest import run_review  # noqa: F401

PAIRS = "the doctor buys a red car ||| le médecin achète une voiture rouge\nthe yeti ||| le yéti\n"
SENTENCE = "the doctor buys a red car"
WITH_A_MODEL = [
    ["align", "-i", "pairs"],
    ["align", "-i", "pairs", "--method", "grow-diag-final-and", "--glossary", "glossary"],
    ["lexicon", "-i", "pairs"],
    ["filter", "-i", "pairs"],
    ["project", "labels.conll", "-t", "l2"],
    ["show", "-i", "pairs", "-o", "{device}.html"],
    ["senses", "-i", "l1", "car"],
    ["embed", "-i", "l1", "-o", "{device}.npz"],
    ["embed", "-i", "l1", "-o", "{device}.txt", "--types"],
    ["substitute", "--position", "5", SENTENCE, "--samples", "4"],
    ["substitute", "--position", "5", SENTENCE, "--samples", "4", "--pivot"],
    *(
        ["substitute", "--position", "5", SENTENCE, "--candidates", "buys automobile", "--measure", measure]
        for measure in ("cos", "kl", "translations")
    ),
    ["evaluate", "--data-root", ".", "analogy", "lst", "lst-sampled"],
]


@pytest.fixture(autouse=True)
def inputs(files):
    for folder in ("analogy", "lst"):
        Path(folder).mkdir()
    files(pairs=PAIRS, l1=f"{SENTENCE}\n", l2="le médecin\n", glossary="yeti\tyéti\n", known="0-0\n\n")
    files(
        **{
            "labels.conll": "the O\ndoctor B-PER\n",
            "analogy/questions-words.txt": ": a\ncar automobile red big\n",
            "lst/lst.gold.candidates": "car.n::red;automobile\n",
            "lst/lst_test.gold": "car.n 1 :: automobile 3;\n",
            "lst/lst_test.preprocessed": f"car.n\t1\t5\t{SENTENCE}\n",
        }
    )


def test_no_command_is_left_out():
    with_device = {command for command in COMMAND_NAMES if "--device" in flags_of(command)}
    assert with_device == {arguments[0] for arguments in WITH_A_MODEL} | {"review", "pair"}  # which have tests below


def words_and_numbers(lines):
    words = " ".join(lines).split()
    numbers = [word for word in words if word.lstrip("-").replace(".", "").isdigit()]
    return [word for word in words if word not in numbers], list(map(float, numbers))


@pytest.mark.parametrize("arguments", WITH_A_MODEL, ids=lambda arguments: f"{arguments[0]} {arguments[-1]}")
def test_a_saved_model_gives_what_it_does_on_the_cpu(arguments, embedalign, model, kind_of_gpu, request):
    def run(device):
        flags = [argument.format(device=device) for argument in arguments]
        status, lines, messages = embedalign(*flags, "--model", model, "--device", device)
        assert status == 0, messages
        for path in Path().glob(f"{device}.*"):
            lines += map(str, np.load(path)["mean"].flat) if path.suffix == ".npz" else path.read_text().splitlines()
        return words_and_numbers(lines)

    words, numbers = run("cpu")
    request.getfixturevalue("gpu")
    assert (words or numbers) and run("cuda") == (words, pytest.approx(numbers, abs=1e-3))


@pytest.mark.slow
def test_an_encoder_pairs_as_it_does_on_the_cpu(embedalign, encoder, kind_of_gpu, request):
    run = "pair", "-s", "l1", "-t", "l2", "--encoder", encoder, "--device"
    on_cpu = embedalign(*run, "cpu")[:2]
    request.getfixturevalue("gpu")
    assert on_cpu == embedalign(*run, "cuda")[:2] == (0, [f"{SENTENCE} ||| le médecin"])


def test_a_review_gives_what_it_does_on_the_cpu(run_review, model, kind_of_gpu, request):  # noqa: F811
    def visit(background, client):
        assert client.put("/api/pairs/1", json={"sure": [[0, 1]]}).status_code == 200
        links = client.get("/links").text
        return (
            background.review.aligner.networks.device.type,
            links,
            client.post("/api/next", json={}).json["pair"]["sure"],
        )

    def run(device):
        return run_review(visit, "-i", "pairs", "--gold", device, "--model", model, "--device", device)

    _, links, suggested = run("cpu")
    request.getfixturevalue("gpu")
    assert suggested and run("cuda") == ("cuda", links, suggested)


@pytest.mark.slow
def test_align_trains_on_from_a_model_with_hints(embedalign, gpu, model):
    flags = "--glossary", "glossary", "--known-links", "known", "--set=trainer.epochs=4", "--save", "new"
    status, lines, messages = embedalign("align", "-i", "pairs", "--init", model, "--device", "cuda", *flags)
    assert status == 0 and len(lines) == 2 and "slower" not in messages
    assert any(graph.replays > 1 for graph in gpu.graphs) and Path("new").is_dir()
