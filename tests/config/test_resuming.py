import shutil
import sys
from pathlib import Path

import pytest

from pyro_embedalign import InputError, run
from pyro_embedalign.api import training_config
from pyro_embedalign.config.compose import Overrides, compose
from pyro_embedalign.errors import Stopped
from pyro_embedalign.storage.checkpoint import stored_config
from pyro_embedalign.training.checkpointer import Checkpointer

RELEASED = Path(__file__).parents[1] / "fixtures" / "format1" / "checkpoint"


def resumed(**flags):
    return training_config(Overrides.from_flags(**flags), None, RELEASED, resume=True)


@pytest.mark.parametrize("settings", [[], ["dim=16"], ["prior=hmm", "trainer=sparse", "trainer.kl={ramp: 0.33}"]])
def test_the_stored_config_is_used_and_not_the_defaults(settings):
    config, stored = resumed(settings=settings, seed=0), stored_config(RELEASED)
    assert config.dim == 16 != Overrides.from_flags().new_config().dim
    assert (config.trainer, config.prior, config.likelihood) == (stored.trainer, stored.prior, stored.likelihood)


@pytest.mark.parametrize(
    "flags, named",
    [
        ({"settings": ["dim=17"]}, "dim"),
        ({"settings": ["prior=uniform"]}, "prior"),
        ({"settings": ["collocation=history"]}, "collocation"),
        ({"settings": ["trainer=paper"]}, "trainer.max_length"),
        ({"settings": ["trainer.kl.ramp=0.5"]}, "trainer.kl.ramp"),
        ({"seed": 1}, "seed"),
        ({"fast": True}, "it did not use fast"),
    ],
)
def test_a_flag_that_differs_is_named(flags, named):
    with pytest.raises(InputError, match=rf"other settings \({named}\)"):
        resumed(**flags)


def test_an_experiment_that_is_not_named_again_keeps_its_corpus():
    stored = compose("+experiment=enfr", "data.limit=7")
    resumed = Overrides.from_hydra(["resume=true"], compose("resume=true")).resumed_config(RELEASED, stored)
    assert resumed.data == stored.data != compose().data


def test_what_training_does_not_read_may_change():
    config = resumed(settings=["decode.threshold=0.3", "threads=1", "trainer.checkpoint_seconds=7"])
    assert (config.decode.threshold, config.threads, config.trainer.checkpoint_seconds) == (0.3, 1, 7)


@pytest.mark.slow
def test_an_experiment_resumes_with_its_stored_config(tmp_path, monkeypatch, capfd):
    def start(*overrides):
        monkeypatch.setattr(sys, "argv", ["run", "data.limit=100", f"hydra.run.dir={tmp_path}/run", *overrides])
        run.main()

    def stop_after_saving(self, *arguments):
        save(self, *arguments)
        raise Stopped("stopped", 15)

    save = Checkpointer.write
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Checkpointer, "write", stop_after_saving)
        start("guide=bow", "dim=4", "trainer.epochs=2")
    shutil.copy(tmp_path / "run" / "checkpoint", tmp_path / "kept")
    with pytest.raises(SystemExit):
        start("resume=true", "dim=5")
    assert "other settings (dim)" in capfd.readouterr().err
    start("resume=true", "guide=bow")
    assert len((tmp_path / "run" / "curve.jsonl").read_text().splitlines()) == 2

    (tmp_path / "run" / "metrics.json").unlink()
    damaged = (tmp_path / "kept").read_bytes()[:-64] + bytes(range(64))
    (tmp_path / "run" / "checkpoint").write_bytes(damaged)
    with pytest.raises(SystemExit):
        start("resume=true")
    assert "checksum" in capfd.readouterr().err
