"""`embed`, `substitute`, `senses` and `evaluate`."""

import json
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

from pyro_embedalign.cli import embeddings
from pyro_embedalign.config.compose import compose
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.text import sample

SENTENCE = "the doctor buys a red car"


@pytest.fixture
def run(embedalign, sample_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda command, *arguments: embedalign(command, "--model", sample_run / "model", *arguments)


def test_embed_gives_every_line_its_rows(run, paper_model, tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "_CHUNK", 2)
    (tmp_path / "text").write_bytes(f"\ufeff{SENTENCE}\r\n\r\n{'a ' * 2001}\r\nthe  <unk>".encode())
    status, _, messages = run("embed", "-i", "text", "-o", "out.npz")
    assert status == 0 and "line 3" in messages
    with np.load("out.npz") as arrays:
        assert arrays["offsets"].tolist() == [0, 6, 6, 6, 8]
        for part in ("mean", "scale"):
            expected = np.vstack([getattr(e, part) for e in paper_model.embed([SENTENCE, "the <unk>"])])
            np.testing.assert_allclose(arrays[part], expected, atol=1e-5)


def test_types_are_means_over_contexts_and_load_in_gensim(run, paper_model, tmp_path):
    (tmp_path / "text").write_text("the car\nThe 10\u00a0000 car\n")
    assert run("embed", "-i", "text", "-o", "given", "--types")[0] == run("embed", "-o", "kept", "--types")[0] == 0
    given, kept = map(KeyedVectors.load_word2vec_format, ("given", "kept"))
    assert given.index_to_key == ["the", "car", "10\u00a0000"]
    for vectors, text in (
        (given, ["the car", "the 10\u00a0000 car"]),
        (kept, [p.l1 for p in sample.generate(2000, 0)]),
    ):
        cars = [e.mean[k] for e in paper_model.embed(text) for k, token in enumerate(e.tokens) if token == "car"]
        np.testing.assert_allclose(vectors["car"], np.mean(cars, 0), atol=1e-4)


def test_substitute_samples_ranks_and_reads_files(run, tmp_path):
    sampled = run("substitute", "--position", 5, SENTENCE, "--pivot", "--top", 2)[1]
    shares = [float(line.split("\t")[1]) for line in sampled]
    assert sampled[0].startswith("automobile\t") and shares == sorted(shares, reverse=True)
    ranked = run("substitute", "--position", 5, SENTENCE, "--candidates", "buys automobile")[1]
    assert [line.split("\t")[0] for line in ranked] == ["automobile", "buys"]
    (tmp_path / "text").write_text(f"\n5\t{SENTENCE}\n")
    assert run("substitute", "-i", "text", "--pivot", "--top", 2)[1] == [f"2\t{line}" for line in sampled]


def test_evaluate_combines_a_model_with_skipgram(run, tmp_path):
    run_experiment(compose("+experiment=skipgram", "data=sample", "data.limit=300", "threads=1"), tmp_path / "sg")
    (tmp_path / "analogy").mkdir()
    (tmp_path / "analogy/questions-words.txt").write_text(": a\ncar automobile red big\nyeti a the car\n")
    arguments = "evaluate", "--model", "sg/model", "--data-root", ".", "analogy"
    results = json.loads(run(*arguments, "--json")[1][0])["analogy"]["semantic"]
    assert (results["questions"], results["left_out"]) == (1, 1)
    assert "analogy\tsemantic\tquestions\t1" in run(*arguments)[1]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["embed", "-i", "bad", "-o", "good"], "already exists"),
        (["embed", "-i", "bad", "-o", "new"], "bad, line 2"),
        (["embed", "-i", "good", "-o", "no/new"], "cannot create"),
        (["substitute", "the car"], "give either"),
        (["substitute", "--position", 2, "the car"], "position 2 is outside"),
        (["substitute", "--position", 0, "the car", "--temperature", "nan"], "must be positive"),
        (["substitute", "--position", 0, "the car", "--candidates", "a", "--seed", 0], "take no --seed"),
        (["substitute", "-i", "good"], "good, line 1: expected a position"),
        (["evaluate", "glue"], "no task 'glue'"),
        (["evaluate", "--model", "good", "lst"], "nor word2vec text"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, tmp_path, arguments, message):
    files = {"good": b"the car\n", "bad": b"a\n\xe9\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    status, lines, messages = run(*arguments)
    assert (status, lines) == (2, []) and message in messages and messages.count("\n") == 1
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_odd_tokens_get_a_warning(embedalign, files, model):
    files(text="10\u00a0000 cars\n")
    assert "U+00A0" in embedalign("embed", "--model", model, "-i", "text", "-o", "text.npz")[2]
    assert "U+00A0" in embedalign("substitute", "--model", model, "--position", 1, "10\u00a0000 cars")[2]


def test_embed_cuts_raw_text_and_writes_what_can_be_read_again(embedalign, model, files):
    files(text="Doctors, {{ limit }} 喜欢音乐。\n")
    flags = "--model", model, "-i", "text", "--types", "--write-tokens", "tokens"
    assert embedalign("embed", "--raw", *flags, "-o", "vectors") == (0, [], "")
    assert Path("tokens").read_text("utf-8") == "Doctors , {{\xa0limit\xa0}} 喜欢 音乐 。\n"
    header, *rows = Path("vectors").read_text("utf-8").splitlines()
    assert {len(row.split(" ")) for row in rows} == {1 + int(header.split()[1])}


def test_substitute_counts_raw_tokens(embedalign, model):
    command = "substitute", "--model", model, "--candidates", "car", "--position"
    assert embedalign(*command, 2, "--raw", "Yes, doctors.") == embedalign(*command, 2, "Yes , doctors .")
    assert embedalign(*command, 1, "the doctor.") == embedalign(*command, 1, "the doctor")
    assert "add --raw" in embedalign(*command, 0, "我昨天买了一辆红色的汽车。")[2]
    assert embedalign(*command, 1, "--raw", "--tokenize", "Yes, doctors.")[0] == 2


@pytest.fixture
def senses(embedalign, model, files):
    files(text="The red CAR.\n\nno such word\nun café, a car\n".encode("latin-1"))
    return lambda *arguments: embedalign("senses", "--model", model, "-i", "text", "--encoding", "latin-1", *arguments)


def test_the_page_has_each_line_with_the_word_and_is_never_overwritten(senses):
    assert senses("car", "--raw", "--senses", 2, "-o", "page.html")[:2] == (0, [])
    page = Path("page.html").read_text(encoding="utf-8")
    assert "The red <mark>CAR</mark> . <small>line 1<" in page and "café , a <mark>car</mark>  <small>line 4<" in page
    status, _, messages = senses("car", "-o", "page.html")
    assert status == 2 and "exists" in messages and Path("page.html").read_text(encoding="utf-8") == page


def test_a_word_that_does_not_occur_leaves_no_file(senses):
    status, _, messages = senses("ca", "-o", "page.html")
    assert status == 2 and "'ca' is not a token of the text" in messages and not Path("page.html").exists()


@pytest.mark.slow
def test_a_browser_runs_nothing_of_the_text_and_follows_the_colour_scheme(senses, files, chromium):
    files(text="a <script> alert(1) </script> </title></svg><img> b\n")
    html, papers = "\n".join(senses("<script>")[1]), set()
    for scheme in ("light", "dark"):
        page = chromium.new_page(color_scheme=scheme, viewport={"width": 360, "height": 640})
        page.set_content(html)
        assert (page.title(), page.inner_text("mark")) == ("Senses of <script>", "<script>")
        assert page.locator("script, img").count() == 0 and page.locator("ellipse").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        papers.add(page.evaluate("getComputedStyle(document.querySelector('rect')).fill"))
    assert len(papers) == 2
