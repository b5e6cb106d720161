import gzip
import json

import pytest
import torch

from pyro_embedalign import load
from pyro_embedalign.config.compose import compose
from pyro_embedalign.corpora.loading import load_corpus
from pyro_embedalign.errors import InputError, TrainingDiverged
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.guides import BowGuide
from pyro_embedalign.links.files import read_links
from pyro_embedalign.links.scores import score
from pyro_embedalign.system.devices import using_threads
from pyro_embedalign.training.optimizers import Optimizer

QUICK = ("guide=bow", "dim=8", "data.limit=200", "device=cpu")


def curve(folder):
    return [json.loads(line) for line in (folder / "curve.jsonl").read_text().splitlines()]


def test_the_run_folder(sample_run):
    metrics = json.loads((sample_run / "metrics.json").read_text())
    assert metrics["test"]["aer"] < 15 and metrics["test"]["l1_accuracy"] > 95
    assert 5 < metrics["test"]["l2_accuracy"] < 40
    found = [pair.sure for pair in read_links(sample_run / "test.links")]
    assert score(load_corpus(compose().data).gold["test"].links, found)["aer"] == metrics["test"]["aer"]
    assert (sample_run / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert [record["epoch"] for record in curve(sample_run)] == [1, 2, 3, 4]


def test_the_limit_on_threads_holds_after_training_too(tmp_path, monkeypatch):
    counts = set()
    monkeypatch.setattr(BowGuide, "encode", lambda self, inputs, mask: counts.add(torch.get_num_threads()) or inputs)
    with using_threads(2):
        run_experiment(compose(*QUICK, "trainer.epochs=1", "threads=1"), tmp_path)
    assert counts == {1}


def spoil_from_step(monkeypatch, first, value):
    """Makes the optimiser ruin the L2 outputs."""
    steps, real_step = iter(range(1, 1000)), Optimizer.__call__

    def step(self, params):
        real_step(self, params)
        if next(steps) >= first:
            torch.nn.init.constant_(self.module.l2.given_z.vectors.rows.weight, value)

    monkeypatch.setattr(Optimizer, "__call__", step)


def test_the_epoch_with_the_best_dev_aer_is_kept(tmp_path, monkeypatch):
    spoil_from_step(monkeypatch, 7, 0.0)
    metrics = run_experiment(compose(*QUICK, "trainer.epochs=4", "trainer.lr=0.1"), tmp_path)
    aers = [record["dev_aer"] for record in curve(tmp_path)]
    assert metrics["dev"]["aer"] == aers[metrics["best_epoch"] - 1] == min(aers) < aers[-1]


@pytest.mark.parametrize("step", [5, 6], ids=["inside an epoch", "at the end of one"])
def test_nan_stops_the_run_and_keeps_the_last_good_model(tmp_path, monkeypatch, step):
    spoil_from_step(monkeypatch, step, float("nan"))
    with pytest.raises(TrainingDiverged, match="in epoch 3.*the model of epoch [12] is in"):
        run_experiment(compose(*QUICK, "trainer.epochs=3"), tmp_path)
    assert all(p.isfinite().all() for p in load(tmp_path / "model").networks.directions.parameters())


def test_a_finished_run_is_not_overwritten(sample_run):
    with pytest.raises(InputError, match="already exists"):
        run_experiment(compose(*QUICK), sample_run)


@pytest.mark.parametrize("tokenize, words", [("false", {"hello", "world"}), ("true", {"hello", ",", "world", "!"})])
def test_users_own_files(tmp_path, tokenize, words):
    (tmp_path / "a.en.gz").write_bytes(gzip.compress(b"Hello, World!\n"))
    (tmp_path / "a.fr").write_text("Bonjour le monde\n")
    files = (f"data.l1={tmp_path}/a.en.gz", f"data.l2={tmp_path}/a.fr", f"data.tokenize={tokenize}")
    metrics = run_experiment(compose(*QUICK, "data=files", *files, "trainer.epochs=2"), tmp_path / "run")
    assert metrics["best_epoch"] == 2
    assert set(load(tmp_path / "run" / "model").l1.words) == words
