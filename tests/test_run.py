import json
import os
import subprocess
import sys

import pytest
import torch

from pyro_embedalign.config.compose import CONF
from pyro_embedalign.run import main


def run(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(CONF.parent), "EMBEDALIGN_DATA": str(folder), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "pyro_embedalign.run", "+experiment=enfr", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_a_multirun_over_seeds(tmp_path):
    sweep = "seed=1,2", "latent=standard,student"
    result = run(tmp_path, "data=sample", "data.limit=200", "trainer.epochs=1", *sweep, "--multirun")
    assert result.returncode == 0, result.stderr
    assert sorted(json.loads(path.read_text())["seed"] for path in tmp_path.glob("runs/*/*/metrics.json")) == [
        1,
        1,
        2,
        2,
    ]
    assert result.stdout.count("test (synthetic): aer") == 4
    (table,) = tmp_path.glob("runs/*/summary.md")
    assert table.read_text(encoding="utf-8") in result.stdout and table.with_suffix(".png").exists()
    assert "| latent=student (synthetic) | 2 | " in result.stdout and "test.log_likelihood" in result.stdout
    assert "training: 100%" in result.stderr


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["data=files", "data.l1=two", "data.l2=absent"], ["absent", "No such file"]),
        (["data=files", "data.l1=two", "data.l2=three"], ["two has 2 lines", "three has 3"]),
        (["data=files", "data.l1=two", "data.l2=latin"], ["latin, line 2", "data.encoding"]),
        (["data=sample", "data.l1=two"], ["data=files"]),
        (["guide=lstm"], ["'lstm'", "birnn, bow"]),
        (["data=sample", "evaluation.tasks=[lst]"], ["lst", "EMBEDALIGN_DATA"]),
        (["trainer.epoch=3"], ["unknown option 'trainer.epoch'"]),
        (["trainer.epochs=many"], ["trainer.epochs", "many"]),
        (["data.l1=a#b"], ["a#b", "quote"]),
        ([f"device=cuda:{torch.cuda.device_count()}"], ["GPU"]),
        ([], ["EMBEDALIGN_DATA", "data=files", "data=sample"]),
    ],
)
@pytest.mark.slow
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capfd, arguments, words):
    for name, content in {"two": b"a\nb\n", "three": b"a\nb\nc\n", "latin": b"a\n\xe9\n"}.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EMBEDALIGN_DATA", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["run", "+experiment=enfr", *arguments])
    with pytest.raises(SystemExit) as stop:
        main()
    output, messages = capfd.readouterr()
    assert (stop.value.code, output) == (2, "")
    (line,) = messages.splitlines()
    assert all(word in line for word in words), line
