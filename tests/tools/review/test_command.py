"""`embedalign review`, with each kind of model."""

import json
from pathlib import Path
from urllib.request import urlopen

import pytest

from pyro_embedalign import load
from pyro_embedalign.links.files import format_links
from pyro_embedalign.text import sample

SAMPLE = sample.generate(200, 0)
LINES = [f"{' '.join(pair.l1)} ||| {' '.join(pair.l2)}" for pair in SAMPLE]
FLAGS = "-i", "text", "--gold", "gold"
BRIEF = "--set=trainer.epochs=1", "--set=trainer.processes=1"


@pytest.fixture(autouse=True)
def inputs(files):
    files(text="".join(f"{line}\n" for line in LINES), known="\n0-1\n")


def correct(client, pairs):
    for k in pairs:
        assert client.put(f"/api/pairs/{k}", json={"sure": sorted(SAMPLE[k].links)}).status_code == 200


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--known-links", "./gold"], "drop --known-links"),
        (["--port", "65536"], "--port"),
        (["--gold", "text"], "line 1"),
    ],
)
def test_a_mistake_is_told_before_any_training(embedalign, flags, cause):
    status, lines, messages = embedalign("review", *FLAGS, "--counts-only", *flags)
    assert (status, lines) == (2, []) and cause in messages and "counting" not in messages
    assert Path("text").read_text().splitlines() == LINES


def test_other_commands_read_the_file_as_it_is(run_review, embedalign, model):
    run_review(lambda background, client: correct(client, [1, 3]), *FLAGS, "--model", model)
    _, lines, _ = embedalign("align", "-i", "text", "--model", model, "--known-links", "gold")
    Path("links").write_text("".join(f"{line}\n" for line in lines))
    assert embedalign("score", "gold", "links", "--skip-empty")[1][0] == "aer\t0.00"
    assert embedalign("show", "-i", "text", "--links", "links", "--gold", "gold", "-o", "page.html")[0] == 0


@pytest.mark.slow
def test_it_starts_from_the_counts_and_goes_on_with_the_neural_model(run_review):
    def visit(background, client):
        correct(client, range(2, 12))
        assert not background.review.aligner.networks and client.get("/api/status").json["training"]
        background.start()
        lines = client.get("/links").text.splitlines()
        assert background.review.aligner.networks
        assert client.post("/api/model", json={"folder": "model"}).status_code == 200
        return lines, client.get("/api/status").json

    lines, status = run_review(visit, *FLAGS, *BRIEF, "--known-links", "known")
    assert (status["training"], status["problem"], status["done"], status["learned"]) == (False, None, 10, 11)
    assert lines[1:3] == ["0-1", format_links(SAMPLE[2].links)]
    assert list(map(str, load("model").align([(pair.l1, pair.l2) for pair in SAMPLE[12:]]))) == lines[12:]


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags, trains, saves",
    [
        (["--model={model}"], False, True),
        (["--counts-only", "--raw"], False, True),
        (["--set=counts=none", *BRIEF], False, True),
        (["--encoder={bilingual}", *BRIEF], True, True),
        (["--encoder={bilingual}", "--no-train"], False, False),
    ],
    ids=["model", "raw", "no counts", "encoder", "encoder alone"],
)
def test_each_kind_of_model_learns_and_gives_its_links(run_review, flags, trains, saves, model, bilingual):
    def visit(background, client):
        assert background.is_training == trains
        correct(client, range(10))
        background.start()
        assert client.post("/api/next", json={"order": "worst"}).json["pair"]["l1"]
        lines = client.get("/links").text.splitlines()
        assert len(lines) == len(LINES) and lines[0] == format_links(SAMPLE[0].links) and any(lines[10:])
        assert client.post("/api/model", json={"folder": "model"}).status_code == (200 if saves else 400)
        return client.get("/api/status").json

    status = run_review(visit, *FLAGS, *(flag.format(model=model, bilingual=bilingual) for flag in flags))
    assert (status["problem"], status["learned"], Path("model").exists()) == (None, 10, saves)


@pytest.mark.slow
def test_a_signal_ends_it_well_in_the_middle_of_training(start_server):
    server = start_server(LINES, "--set=trainer.epochs=100000")
    with urlopen(server.address.replace("/?", "/api/status?")) as response:
        assert json.load(response)["training"]
    server.process.terminate()  # as Ctrl-C, which a test run in the background would ignore
    assert server.process.wait(60) == 0
