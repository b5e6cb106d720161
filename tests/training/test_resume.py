import os
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load as load_bytes
from safetensors.torch import load_file

from pyro_embedalign import InputError, load, train
from pyro_embedalign.config.compose import compose
from pyro_embedalign.errors import Stopped
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.links.files import Gold
from pyro_embedalign.links.scores import score
from pyro_embedalign.text import sample
from pyro_embedalign.training.step import Step
from tests.cli.test_align import parse

SAMPLE = sample.generate(300, 0)
PAIRS = [(pair.l1, pair.l2) for pair in SAMPLE]
SETTINGS = ["dim=16", "trainer.epochs=5", "trainer.sync_every=5", "trainer.checkpoint_seconds=0.01"]
SETTINGS += ["trainer.batch_size=16"]
FORWARD = ["dim=8", "trainer.epochs=2", "trainer.sync_every=4", "directions=forward"]
FORWARD += ["trainer.batch_size=16"]


def command(folder, *flags):
    (folder / "text").write_text("".join(f"{' '.join(x)} ||| {' '.join(y)}\n" for x, y in PAIRS))
    align = [sys.executable, "-m", "pyro_embedalign.cli", "align", "-q", "--device", "cpu", "--threads", "2"]
    return [*align, "-i", folder / "text", "--save", folder / "model", *(f"--set={s}" for s in SETTINGS), *flags]


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.01)


def same(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)


def signal_at_step(monkeypatch, count):
    steps, real = iter(range(10**6)), Step.__call__

    def step(*arguments):
        if next(steps) == count:
            os.kill(os.getpid(), signal.SIGTERM)
        return real(*arguments)

    monkeypatch.setattr(Step, "__call__", step)


@pytest.mark.slow
def test_a_run_that_is_killed_and_resumed_ends_with_the_same_weights(tmp_path):
    with subprocess.Popen(command(tmp_path), stdout=subprocess.DEVNULL) as process:
        wait_for(tmp_path / "model.checkpoint", process)
        while "reverse.done" not in load_bytes((tmp_path / "model.checkpoint").read_bytes()):  # it is still counting
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert 0 < load_file(tmp_path / "model.checkpoint")["reverse.done"] < 95
    resumed = subprocess.run(command(tmp_path, "--resume"), capture_output=True, text=True, check=True)
    whole = train(PAIRS, settings=[*SETTINGS, "threads=2"], device="cpu", progress=False)
    assert same(
        load(tmp_path / "model", "cpu").networks.directions.state_dict(), whole.networks.directions.state_dict()
    )
    assert resumed.stdout.splitlines() == list(map(str, whole.align(PAIRS))) and not resumed.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "text"]


def test_a_signal_writes_a_checkpoint_that_only_its_own_run_can_use(tmp_path, monkeypatch):
    path, options = tmp_path / "checkpoint", {"settings": FORWARD, "device": "cpu", "progress": False}
    signal_at_step(monkeypatch, 21)
    with pytest.raises(Stopped, match="stopped at step 23 of 38"):
        train(PAIRS, checkpoint=path, **options)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL

    for pairs, changes, message in [
        (PAIRS, {"resume": False}, "--resume"),
        (PAIRS[1:], {}, "other text"),
        (PAIRS, {"seed": 1}, r"other settings \(seed\)"),
    ]:
        with pytest.raises(InputError, match=message):
            train(pairs, checkpoint=path, **options, **{"resume": True} | changes)
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="truncated"):
        train(PAIRS, checkpoint=tmp_path / "cut", resume=True, **options)

    resumed = train(PAIRS, checkpoint=path, resume=True, **options)
    assert same(resumed.networks.directions.state_dict(), train(PAIRS, **options).networks.directions.state_dict())
    assert not path.exists()


def test_directions_that_train_in_turns_resume_to_the_same_weights(tmp_path, monkeypatch):
    options = {"settings": ["dim=8", "trainer.epochs=2", "trainer.sync_every=2"], "fast": True, "progress": False}
    whole = train(PAIRS[:60], device="cpu", **options)
    signal_at_step(monkeypatch, 3)
    with pytest.raises(Stopped, match="stopped at step 2 of 6"):
        train(PAIRS[:60], device="cpu", checkpoint=tmp_path / "checkpoint", **options)
    resumed = train(PAIRS[:60], device="cpu", checkpoint=tmp_path / "checkpoint", resume=True, **options)
    assert same(resumed.networks.directions.state_dict(), whole.networks.directions.state_dict())


@pytest.mark.slow
def test_an_experiment_resumes_with_its_curve_and_its_best_epoch(tmp_path, monkeypatch):
    settings = "guide=bow", "dim=8", "data.limit=200", "trainer.epochs=4", "trainer.sync_every=1", "device=cpu"
    signal_at_step(monkeypatch, 4)
    with pytest.raises(Stopped):
        run_experiment(compose(*settings), tmp_path / "stopped")
    resumed = run_experiment(compose(*settings, "resume=true"), tmp_path / "stopped")
    assert resumed == run_experiment(compose(*settings), tmp_path / "whole")
    assert len((tmp_path / "stopped" / "curve.jsonl").read_text().splitlines()) == 4


def test_training_on_from_a_model_adds_the_new_words_and_keeps_the_old():
    settings = ["dim=16", "trainer.epochs=4", "directions=forward", "words.buckets_per_word=16"]
    old = train(PAIRS, settings=settings, progress=False)
    new_pairs = [([*x, f"zorp{k % 150}"], [*y, f"blip{k % 150}"]) for k, (x, y) in enumerate(PAIRS)]
    sentence = [["the", "doctor", "unheard"]]

    still = ["trainer.epochs=1", "trainer.lr=1e-12", "trainer.row_lr=1e-12"]
    copied = train(new_pairs, init=old, settings=still, progress=False)
    assert len(copied.forward.encoder.vectors.pieces.weight) > len(old.forward.encoder.vectors.pieces.weight)
    assert copied.embed(sentence)[0].mean == pytest.approx(old.embed(sentence)[0].mean, abs=1e-5)

    new = train(new_pairs[:40] * 3, init=old, progress=False)
    assert set(new.l1.words) > set(old.l1.words) | {"zorp7"}
    gold = [Gold(pair.links, pair.links) for pair in SAMPLE[40:]]
    assert score(gold, new.align(PAIRS[40:]))["aer"] < 12
    with pytest.raises(InputError, match="must keep its sizes"):
        train(PAIRS, init=old, settings=["dim=8"])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")
def test_two_ranks_stop_when_one_dies_and_then_resume_to_good_links(tmp_path):
    def start(*flags):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
        arguments, pipes = command(tmp_path, *flags), {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = os.environ | meeting | {"GLOO_SOCKET_IFNAME": "lo"}
        return [subprocess.Popen(arguments, env=environment | {"RANK": rank}, text=True, **pipes) for rank in "01"]

    ranks = start()
    try:
        wait_for(tmp_path / "model.checkpoint", ranks[0])
        ranks[1].kill()
        messages = ranks[0].communicate(timeout=100)[1]
        assert ranks[0].returncode == 1 and "--resume" in messages and "Traceback" not in messages
        ranks[1].communicate()

        ranks = start("--resume")
        (links, _), (nothing, _) = (rank.communicate(timeout=200) for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0] and not nothing
    assert score([Gold(pair.links, pair.links) for pair in SAMPLE], parse(links.splitlines()))["aer"] < 10
