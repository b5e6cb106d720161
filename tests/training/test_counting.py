import os
import signal
import socket
import subprocess
import sys

import pytest
from numpy.testing import assert_equal

from pyro_embedalign import InputError, load, train
from pyro_embedalign.counts.arrays import to_arrays
from pyro_embedalign.counts.sweeps import Sweeps
from pyro_embedalign.errors import Stopped
from pyro_embedalign.model import EmbedAlign
from tests.counts import cases
from tests.training.test_resume import signal_at_step

PAIRS = cases.PAIRS[:100]
COUNTS = {"counts_only": True, "progress": False}
FORWARD = {"settings": ["trainer.epochs=4", "directions=forward"], "device": "cpu", "progress": False}
DEFAULT = {"settings": ["trainer.epochs=4"], "device": "cpu", "progress": False}


def stop_at_round(count, path, **options):
    real = Sweeps.run

    def run(sweeps, *arguments):
        for _ in real(sweeps, *arguments):
            if sweeps.done == count:
                os.kill(os.getpid(), signal.SIGTERM)
            yield

    with pytest.MonkeyPatch.context() as monkeypatch, pytest.raises(Stopped, match=r"round \d+ of \d+ of counting"):
        monkeypatch.setattr(Sweeps, "run", run)
        train(PAIRS, checkpoint=path, **options)


def assert_same(first, second):
    assert_equal(to_arrays(first.counts), to_arrays(second.counts))
    assert first.align(PAIRS) == second.align(PAIRS)


@pytest.mark.parametrize(
    "options",
    [COUNTS, pytest.param(DEFAULT, marks=pytest.mark.slow)],
    ids=["counts only", "default"],
)
def test_a_run_that_is_stopped_while_counting_resumes_to_the_same_links(options, tmp_path, monkeypatch):
    path, whole, begun, real = tmp_path / "checkpoint", train(PAIRS, **options), [], Sweeps.run
    stop_at_round(3, path, **options)
    monkeypatch.setattr(Sweeps, "run", lambda sweeps, *rest: begun.append(sweeps.done) or real(sweeps, *rest))
    assert_same(train(PAIRS, checkpoint=path, resume=True, device="cpu", progress=False), whole)
    assert begun == [3] and not path.exists()


@pytest.mark.slow
def test_a_run_that_is_stopped_after_counting_resumes_with_its_counts(tmp_path, monkeypatch):
    signal_at_step(monkeypatch, 2)
    with pytest.raises(Stopped, match="at step"):
        train(PAIRS, checkpoint=tmp_path / "checkpoint", **FORWARD)
    assert_same(train(PAIRS, checkpoint=tmp_path / "checkpoint", resume=True, **FORWARD), train(PAIRS, **FORWARD))


@pytest.mark.slow
def test_a_run_that_began_from_a_model_resumes_only_from_that_model(tmp_path):
    path, old = tmp_path / "checkpoint", train(cases.PAIRS[50:150], **COUNTS)
    stop_at_round(3, path, init=old, **COUNTS)
    with pytest.raises(InputError, match="--init"):
        train(PAIRS, checkpoint=path, resume=True, **COUNTS)
    assert_same(train(PAIRS, checkpoint=path, resume=True, init=old, **COUNTS), train(PAIRS, init=old, **COUNTS))


@pytest.mark.parametrize("counts, is_taught", [("dirichlet", True), ("none", False)])
def test_the_neural_model_trains_on_hints_only_with_counts(counts, is_taught, monkeypatch):
    hinted, real = set(), EmbedAlign.model

    def model(self, batch):
        hinted.add(batch.l2.hints is not None and bool(batch.l2.hints.any()))
        return real(self, batch)

    monkeypatch.setattr(EmbedAlign, "model", model)
    settings = ["trainer.epochs=1", "directions=forward", "dim=8", f"counts={counts}"]
    train(PAIRS[:20], settings=settings, device="cpu", progress=False)
    assert hinted == {is_taught}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")
@pytest.mark.parametrize(
    "flags",
    [
        pytest.param(["--device=cpu", "--counts-only"], id="counts only"),
        pytest.param(["--device=cpu", "--set=trainer.epochs=2"], id="default"),
        pytest.param(["--device=cuda:0", "--set=trainer.epochs=2"], id="one GPU", marks=pytest.mark.gpu),
    ],
)
def test_two_ranks_under_torchrun_count_what_one_process_does(flags, tmp_path):
    (tmp_path / "text").write_text("".join(f"{' '.join(x)} ||| {' '.join(y)}\n" for x, y in PAIRS))
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        meeting = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *meeting]
    align = ["align", "-q", "-i", tmp_path / "text", "--save", tmp_path / "model", *flags]
    command, environment = [*torchrun, "-m", "pyro_embedalign.cli", *align], os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    saved = load(tmp_path / "model", "cpu")
    assert_equal(to_arrays(saved.counts), to_arrays(train(PAIRS, **COUNTS).counts))
    assert done.stdout.splitlines() == list(map(str, saved.align(PAIRS)))


def test_words_that_a_model_had_no_room_for_are_counted_from_nothing():
    small = train(PAIRS, settings=["max_vocabulary=20"], **COUNTS)
    grown = train(PAIRS, settings=["max_vocabulary=1000"], init=small, **COUNTS)
    assert all(array.min() >= 0 for name, array in to_arrays(grown.counts).items() if "stems" not in name)
    assert all(alignment.links for alignment in grown.align(PAIRS))


@pytest.mark.slow
def test_a_neural_run_cannot_resume_as_the_counts_alone(tmp_path):
    options = {"settings": ["trainer.epochs=1"], "device": "cpu", "progress": False}
    old = train(PAIRS, fast=True, **options)
    assert train(PAIRS, init=old, settings=["counts_only=true"], progress=False).config.counts_only
    stop_at_round(1, tmp_path / "checkpoint", init=old, **options)
    with pytest.raises(InputError, match=r"other settings \(counts_only\)"):
        train(PAIRS, init=old, checkpoint=tmp_path / "checkpoint", resume=True, counts_only=True, **options)
