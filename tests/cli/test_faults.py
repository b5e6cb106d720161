"""A command that is signalled, or whose checkpoint cannot be written."""

import errno
import os
import signal
from pathlib import Path

import pytest

from pyro_embedalign.counts.sweeps import Sweeps
from pyro_embedalign.decoding.decoder import Decoder
from pyro_embedalign.storage import model_folder, tensor_files
from pyro_embedalign.storage.checkpoint import Checkpoint
from pyro_embedalign.text.sentences import SentencesBuilder
from pyro_embedalign.training.step import Step
from tests.test_isolation import PAIRS, TINY

TEXT = "".join(f"{' '.join(x)} ||| {' '.join(y)}\n" for x, y in PAIRS)
COUNTS = "align", "-q", "-i", "text", "--counts-only", "--set=counts.sweeps=1"
NEURAL = "align", "-q", "-i", "text", "--device=cpu", *(f"--set={setting}" for setting in TINY)
SAVE, KEEP = ("--save", "model"), ("--checkpoint", "model.checkpoint")
PLACES = {
    "reading": (SentencesBuilder, "finish"),
    "counting": (Sweeps, "_round"),
    "saving": (model_folder, "to_stored"),
    "decoding": (Decoder, "map"),
}
HANG_UP = getattr(signal, "SIGHUP", signal.SIGTERM)


@pytest.fixture(autouse=True)
def text(files):
    """The signals have their default action, even under nohup."""
    files(text=TEXT)
    before = signal.signal(HANG_UP, signal.SIG_DFL)
    yield
    signal.signal(HANG_UP, before)


def signalled(embedalign, place, number, *arguments):
    owner, name = PLACES[place]
    real = getattr(owner, name)

    def signal_once(*args):
        patch.undo()
        assert callable(signal.getsignal(number)), "it would end the process on the spot"
        signal.raise_signal(number)
        return real(*args)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, signal_once)
        return embedalign(*arguments)


@pytest.mark.parametrize(
    "command, place, number, left",
    [
        pytest.param((*COUNTS, *SAVE), "reading", signal.SIGTERM, [], marks=pytest.mark.slow),
        pytest.param((*COUNTS, *SAVE), "counting", HANG_UP, ["model.checkpoint"], marks=pytest.mark.slow),
        ((*COUNTS, *SAVE), "saving", HANG_UP, ["model", "model.checkpoint"]),
        pytest.param((*COUNTS, *KEEP), "decoding", signal.SIGTERM, ["model.checkpoint"], marks=pytest.mark.slow),
        pytest.param((*NEURAL, *SAVE), "decoding", HANG_UP, ["model", "model.checkpoint"], marks=pytest.mark.slow),
        pytest.param((*NEURAL, *KEEP), "decoding", signal.SIGTERM, ["model.checkpoint"], marks=pytest.mark.slow),
    ],
)
def test_a_signal_leaves_no_half_file_and_resuming_finishes(command, place, number, left, embedalign, monkeypatch):
    expected, scores = embedalign(*command[:-2])[1], ("--sentence-scores", "scores")
    status, lines, messages = signalled(embedalign, place, number, *command, *scores)
    assert (status, lines) == (128 + number, []) and messages.splitlines()[-1].startswith("error: stopped")
    assert sorted(os.listdir()) == [*left, "text"]

    if place in ("saving", "decoding"):
        monkeypatch.delattr(Sweeps, "_round")
        monkeypatch.delattr(Step, "__call__")
    assert embedalign(*command, *scores, "--resume")[:2] == (0, expected)
    assert set(os.listdir()) - {"model"} == {"scores", "text"}


@pytest.mark.slow
def test_resuming_does_not_take_another_runs_model_for_its_own(embedalign, files):
    files(other="a b ||| c d\n")
    embedalign(*COUNTS, "-i", "other", *SAVE)
    signalled(embedalign, "decoding", signal.SIGTERM, *COUNTS, *KEEP)
    status, _, messages = embedalign(*COUNTS, *SAVE, "--resume")
    assert status == 2 and "another run" in messages and Path("model.checkpoint").exists()


@pytest.mark.parametrize("path", ["checkpoint", "text/checkpoint"], ids=["a full disk", "no such folder"])
def test_a_checkpoint_that_cannot_be_written_is_one_warning(path, embedalign, monkeypatch):
    def full_disk(path, *args):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tensor_files, "write", full_disk)
    status, lines, messages = embedalign(*COUNTS, "--checkpoint", path, "--set=trainer.checkpoint_seconds=1e-9")
    assert (status, len(lines), os.listdir()) == (0, len(PAIRS), ["text"])
    assert messages.count(f"warning: the checkpoint {Path(path)} cannot be written") == 1


def test_a_stopped_run_with_no_checkpoint_does_not_promise_to_resume(embedalign):
    status, _, messages = signalled(embedalign, "counting", signal.SIGTERM, *COUNTS, "--checkpoint", "text/checkpoint")
    assert status == 143 and messages.endswith("the checkpoint could not be written\n")


def test_a_signal_during_the_last_checkpoint_is_not_lost(embedalign, monkeypatch):
    monkeypatch.setitem(PLACES, "the checkpoint", (Checkpoint, "write"))
    assert signalled(embedalign, "the checkpoint", signal.SIGTERM, *COUNTS, *KEEP)[:2] == (143, [])
    assert Path("model.checkpoint").exists()
