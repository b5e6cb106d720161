import re
import runpy
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from pyro_embedalign.cli import parser
from pyro_embedalign.settings import CONF

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["python.md", "model.md"])
def test_a_pages_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))
    assert "assert" in code
    (tmp_path / "example.py").write_text(code)
    runpy.run_path("example.py", run_name="example")


def test_every_flag_is_documented():
    page = (ROOT / "docs" / "commands.md").read_text()
    commands = parser()._subparsers._group_actions[0].choices.values()
    flags = {flag for command in commands for flag in command._option_string_actions} - {"-h", "--help"}
    assert {flag for flag in flags if not re.search(f"`{flag}[ `]", page)} == set()


def test_every_config_key_is_documented():
    def leaves(values):
        for key, value in values.items():
            yield from leaves(value) if isinstance(value, dict) and key != "hydra" else [key]

    page = (ROOT / "docs" / "configs.md").read_text()
    keys = {key for path in CONF.rglob("*.yaml") for key in leaves(OmegaConf.to_container(OmegaConf.load(path)))}
    assert {key for key in keys - {"defaults", "hydra"} if not re.search(f"[`.]{key}`", page)} == set()
