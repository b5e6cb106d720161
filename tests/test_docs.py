import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest
import torch
from omegaconf import OmegaConf

from pyro_embedalign import build
from pyro_embedalign.cli import main
from pyro_embedalign.config.components import CONF
from pyro_embedalign.elbo import AnnealedELBO
from pyro_embedalign.text import sample
from tests.cli.conftest import COMMAND_NAMES, flags_of

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def shell(script, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def run_here(script, *flags):
    for line in filter(None, (shlex.split(line, comments=True) for line in script.splitlines())):
        (program, *arguments), output = (line[:-2], line[-1]) if line[-2] == ">" else (line, os.devnull)
        with open(output, "w", encoding="utf-8") as stream, redirect_stdout(stream):
            {"embedalign": main}[program]([*arguments, *(flags if arguments[0] != "pair" else ())])  # it only counts


@pytest.mark.slow
def test_the_recipes_do_their_jobs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = [("the red car", "la voiture rouge"), *((" ".join(p.l1), " ".join(p.l2)) for p in sample.generate(200, 0))]
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="fr"><seg>{}</seg></tuv></tu>'
    units = [unit.format(*pair) for pair in pairs]
    inputs = {
        "page.en": [x.replace(" red ", " <b>red</b> ") for x, _ in pairs],
        "page.fr": [y for _, y in pairs],
        "spans.en.jsonl": [json.dumps({"text": x, "label": [[0, 3, "X"]] * x.startswith("the")}) for x, _ in pairs],
        "memory.tmx": ['<tmx version="1.4"><header srclang="en"/><body>', *units, "</body></tmx>"],
        "terms.txt": ["red car"],
        "doc.en": [f"{x.capitalize()}." for x, _ in pairs],
        "doc.fr": [f"{y.capitalize()}." for _, y in pairs[:-5]],
        "pieces.en": ["▁" + x.replace(" ", " ▁") for x, _ in pairs],
        "pieces.fr": ["▁" + y.replace(" ", " ▁").replace("voiture", "voit ure") for _, y in pairs],
        "corpus.txt": [*map(" ||| ".join, pairs), "the red car ||| the red car"],
    }
    for name, lines in inputs.items():
        Path(name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    run_here("".join(blocks("docs/recipes.md", "sh")), "--counts-only")
    results = {
        "tagged.fr": "la voiture <b>rouge</b>\n",
        "spans.fr.jsonl": '"text": "la voiture rouge", "label": [[0, 2, "X"]]',
        "phrases.tsv": "\ncar\tvoiture\t",
        "usage.tsv": "\nred car\tvoiture rouge\t",
        "doc.tmx": "<seg>La voiture rouge.</seg>",
        "doc.terms.tsv": "\ncar\tvoiture\t",
        "pieces.links": "0-0 1-3 2-1 2-2\n",
        "lex.s2t": "\nvoiture car ",
        "rejected.tsv": "\n202\tcopied\t",
        "clean.txt": "the red car ||| la voiture rouge\n",
    }
    for name, part in results.items():
        assert part in Path(name).read_text(encoding="utf-8"), name


@pytest.mark.slow
def test_the_readmes_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = sample.generate(20, 0)
    for name, side in (("raw.en", "l1"), ("raw.fr", "l2")):
        lines = (" ".join(getattr(pair, side)) + "." for pair in pairs)
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
    (tmp_path / "corpus.txt").write_text("the red car ||| la voiture rouge\n")
    (tmp_path / "new.csv").write_text("en,fr\nThe red car.,La voiture rouge.\n")
    (tmp_path / "labels.conll").write_text("".join("".join(f"{word} B-X\n" for word in p.l1) + "\n" for p in pairs))
    run_here(blocks("README.md", "sh")[0])
    assert len((tmp_path / "raw.links").read_text().splitlines()) == 20
    assert json.loads((tmp_path / "new.jsonl").read_text())["links"]
    for name, part in (("lexicon.tsv", "\n.\t.\t"), ("labels.fr.conll", "\tB-X"), ("page.html", "Line 20")):
        assert part in (tmp_path / name).read_text()


@pytest.mark.slow
def test_a_prior_and_a_guide_can_come_from_outside(tmp_path):
    page = (ROOT / "docs" / "extending.md").read_text()
    for name, content in re.findall(r"in `(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert re.fullmatch(r"(\d-\d ?)*", shell(blocks("docs/extending.md", "sh")[0], tmp_path).splitlines()[-1])
    config = json.loads((tmp_path / "run" / "model" / "model.json").read_text())["config"]
    assert config["prior"] == {"_target_": "mine.EarlyWords", "slope": 0.05}
    assert config["guide"] == {"_target_": "mine.WordAndSentence"}


@pytest.mark.slow
def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks("docs/python.md", "python"))
    assert "assert" in code
    (tmp_path / "example.py").write_text(code)
    runpy.run_path("example.py", run_name="example")


@pytest.mark.slow
def test_the_tutorial_runs_and_draws_the_readmes_graph(capsys):
    found = runpy.run_path(str(ROOT / "examples" / "tutorial.py"))
    assert found["error_rate"](found["diagonal"]) < found["error_rate"](found["aligner"]) < 40
    assert torch.equal(found["best"].nodes["a"]["value"].flatten(), found["posterior"].best_path[0])
    output = capsys.readouterr().out
    assert "voiture - car" in output and "'automobile'" in output
    drawn = re.findall(r"<title>(\w)&#45;&gt;(\w)</title>", (ROOT / "docs" / "model.svg").read_text())
    assert sorted(drawn) == sorted(re.findall(r"(\w) -> (\w)", found["graph"].source)) != []


def test_the_docs_latent_is_the_mixture(tmp_path, monkeypatch):
    (tmp_path / "clusters.py").write_text(blocks("docs/extending.md", "python")[-1])
    monkeypatch.syspath_prepend(tmp_path)
    losses = []
    for latent in ("clusters.Clusters", "mixture"):
        aligner = build([("a b", "x")], settings=[f"latent={latent}"])
        torch.manual_seed(0)
        losses.append(AnnealedELBO().loss(aligner.model, aligner.guide, aligner.batch(["a b"], ["x"])))
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)


def test_every_flag_is_documented():
    names = "commands.md", "meaning.md", "terms.md", "filtering.md", "review.md", "senses.md", "pairing.md"
    page = "".join((ROOT / "docs" / name).read_text() for name in names)
    flags = {flag for command in COMMAND_NAMES for flag in flags_of(command)}
    assert {flag for flag in flags if not re.search(f"`{flag}[ `]", page)} == set()


def test_every_config_key_is_documented():
    def leaves(values):
        for key, value in values.items():
            yield from leaves(value) if isinstance(value, dict) and key != "hydra" else [key]

    page = (ROOT / "docs" / "configs.md").read_text()
    keys = {key for path in CONF.rglob("*.yaml") for key in leaves(OmegaConf.to_container(OmegaConf.load(path)))}
    assert {key for key in keys - {"defaults", "hydra"} if not re.search(f"[`.]{key}`", page)} == set()


def test_every_link_between_pages_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in (re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings), (
                page.name,
                anchor,
            )
