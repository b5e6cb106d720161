"""A stored config may name a class from outside, but opening it must not run that class's module."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pyro_embedalign import InputError, load
from pyro_embedalign.api import training_config
from pyro_embedalign.config.compose import Overrides
from pyro_embedalign.storage.checkpoint import Checkpoint
from tests.cli.conftest import COMMAND_NAMES, flags_of
from tests.conftest import FIXTURES

PRIOR = "from pyro_embedalign.priors import HMMPrior\nclass Prior(HMMPrior): pass\n"
LAZY = "def __getattr__(name):\n    from theirs_lazy.priors import Prior\n    return Prior\n"
MODULES = {
    "theirs.py": PRIOR,
    "theirs_package/__init__.py": PRIOR,
    "theirs_package/priors.py": PRIOR,
    "theirs_package/Prior.py": "",
    "theirs_lazy/__init__.py": LAZY,
    "theirs_lazy/priors.py": PRIOR,
}


def imported():
    return {name for name in sys.modules if name.startswith("theirs")}


@pytest.fixture(autouse=True)
def modules(tmp_path, monkeypatch):
    for name, code in MODULES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)
    (tmp_path / "text").write_text("the car ||| la voiture\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield
    for name in imported():
        del sys.modules[name]


def model_naming(target):
    """It keeps its `_option_`, which the target overrules."""
    manifest = shutil.copytree(FIXTURES / "de76d30" / "default" / "model", Path("model")) / "model.json"
    values = json.loads(manifest.read_text())
    values["config"]["prior"]["_target_"] = target
    manifest.write_text(json.dumps(values))
    return "model"


@pytest.mark.parametrize(
    "target, already, cause",
    [
        ("theirs.Prior", None, "--import theirs,"),
        ("theirs:Prior", None, "--import theirs,"),
        ("theirs", None, "is not a class"),
        ("theirs_package.priors.Prior", None, "--import theirs_package.priors,"),
        ("theirs_package.priors.Prior", "theirs_package", "--import theirs_package.priors,"),
        ("theirs_package.priors", "theirs_package", "is not a class"),
        ("theirs_lazy.Prior", "theirs_lazy", "is not a class"),
        ("pyro_embedalign.cli.__main__.Prior", None, "would run its code"),
        (["theirs.Prior"], None, "is not a class"),
    ],
)
def test_a_model_imports_nothing(target, already, cause):
    if already:
        importlib.import_module(already)
    before = imported()
    with pytest.raises(InputError, match=cause):
        load(model_naming(target))
    assert imported() == before


def test_a_lazily_loaded_module_is_not_woken():
    Path("theirs_asleep.py").write_text("raise AssertionError('it ran')")
    spec = importlib.util.spec_from_file_location("theirs_asleep", "theirs_asleep.py")
    spec.loader = importlib.util.LazyLoader(spec.loader)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with pytest.raises(InputError, match="is not a class"):
        load(model_naming("theirs_asleep.Prior"))


def test_an_imported_class_is_found_and_no_module_of_its_name_is_tried():
    package = importlib.import_module("theirs_package")
    assert type(load(model_naming("theirs_package.Prior")).forward.l2.prior) is package.Prior
    assert imported() == {"theirs_package"}


@pytest.mark.parametrize(
    "line",
    [
        "align -i text --model model",
        "align -i text --init model --counts-only",
        "lexicon -i text --model model",
        "substitute --model model --position 0 car",
    ],
)
def test_a_command_imports_what_it_is_told_to(line, embedalign):
    model_naming("theirs.Prior")
    status, _, messages = embedalign(*line.split())
    assert status == 2 and "--import theirs" in messages and not imported()
    assert embedalign(*line.split(), "--import", "theirs", "--import", "json")[0] == 0


def test_evaluate_imports_what_it_is_told_to(embedalign):
    run = "evaluate", "nothing", "--model", model_naming("theirs.Prior")
    assert "--import theirs" in embedalign(*run)[2]
    assert "nothing" in embedalign(*run, "--import", "theirs")[2]


def test_every_command_that_takes_a_model_takes_the_flag():
    assert all(("--model" in flags) == ("--import" in flags) for flags in map(flags_of, COMMAND_NAMES))


@pytest.mark.parametrize("module, cause", [("theirs_missing", "PYTHONPATH"), ("./theirs.py", "a module's name")])
def test_a_module_that_cannot_be_imported_is_named(module, cause, embedalign):
    status, _, messages = embedalign("align", "-i", "text", "--import", module)
    assert status == 2 and module in messages and cause in messages


def test_a_model_to_start_from_may_name_the_class_that_the_user_does(embedalign):
    run = "align", "-i", "text", "--init", model_naming("theirs.Prior"), "--counts-only"
    assert embedalign(*run, "--set", "prior._target_=theirs.Prior")[0] == 0


def test_a_checkpoint_may_name_the_class_that_the_user_does():
    named, path = Overrides.from_flags(["prior=theirs.Prior", "trainer.thinning=null"]), Path("checkpoint")
    Checkpoint(path, named.new_config(), "", 1).write({"forward.done": np.zeros(1)})
    with pytest.raises(InputError, match="--import theirs"):
        training_config(Overrides.from_flags(), None, path, resume=True)
    assert not imported()
    assert training_config(named, None, path, resume=True).prior["_target_"] == "theirs.Prior"


@pytest.mark.slow
def test_an_experiment_resumes_with_the_class_that_it_names():
    stored = Overrides.from_flags(["prior=theirs.Prior", "trainer.thinning=null"]).new_config()
    Path("run").mkdir()
    Checkpoint(Path("run/checkpoint"), stored, "", 1).write({"forward.done": np.zeros(1)})
    Path("run/metrics.json").touch()  # ends the run just after its checkpoint is read
    command = [sys.executable, "-m", "pyro_embedalign.run", "resume=true", "hydra.run.dir=run"]
    assert "importing theirs would run" in subprocess.run(command, capture_output=True, text=True).stderr
    named = subprocess.run([*command, "prior._target_=theirs.Prior"], capture_output=True, text=True)
    assert "a finished run already exists" in named.stderr


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core trains in one process")
@pytest.mark.slow
def test_the_second_process_finds_the_class(embedalign):
    Path("theirs.py").write_text(PRIOR + "import os\nopen(f'{os.getpid()}.pid', 'w').close()\n")
    run = "align", "-i", "text", "--init", model_naming("theirs.Prior"), "--import", "theirs", "--device", "cpu"
    assert embedalign(*run, "--threads", 2, "--set", "trainer.processes=2", "--set", "trainer.epochs=1")[0] == 0
    assert len(list(Path().glob("*.pid"))) == 2
