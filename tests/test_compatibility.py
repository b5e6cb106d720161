"""The two promises: what users stored still opens, and what they wrote still runs."""

import inspect
import json
import shutil
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
from omegaconf import OmegaConf

import pyro_embedalign
from pyro_embedalign.cli import main, parser
from pyro_embedalign.config.settings import CONF
from tests.fixtures.make import SETTINGS

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = sorted(FIXTURES.glob("format*"))


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_stored_model_gives_its_links(folder, capsys):
    main(["align", "-i", str(folder / "text"), "--model", str(folder / "model")])
    assert capsys.readouterr().out == (folder / "links").read_text()


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_stored_checkpoint_resumes_to_its_links(folder, tmp_path, capsys):
    checkpoint = shutil.copy(folder / "checkpoint", tmp_path)
    settings = [f"--set={setting}" for setting in SETTINGS]
    main(["align", "-i", str(folder / "text"), "--checkpoint", checkpoint, "--resume", "--device=cpu", *settings])
    output, messages = capsys.readouterr()
    assert "from the beginning" not in messages
    assert output == (folder / "links").read_text()


def public_names():
    """A line for each name, argument, flag and config key. An argument that can be positional has its place."""

    def arguments(name, function):
        yield name
        for place, p in enumerate(inspect.signature(function).parameters.values()):
            yield f"{name}({p.name}{'' if p.kind is p.KEYWORD_ONLY else f' at {place}'})"

    def keys(values, prefix):
        for key, value in values.items():
            if key not in ("defaults", "hydra"):
                yield from keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [f"{prefix}{key}"]

    for name in pyro_embedalign.__all__:
        value = getattr(pyro_embedalign, name)
        yield from arguments(name, value) if inspect.isfunction(value) else [name]
        yield from (f"{name}.{field.name}" for field in (fields(value) if is_dataclass(value) else ()))
        for member, part in vars(value).items() if inspect.isclass(value) else ():
            if not member.startswith("_"):
                yield from arguments(f"{name}.{member}", part) if inspect.isfunction(part) else [f"{name}.{member}"]
    for command, flags in parser()._subparsers._group_actions[0].choices.items():
        for action in flags._actions:
            for flag in action.option_strings or [action.metavar]:
                yield from (f"embedalign {command} {flag} {choice}".strip() for choice in action.choices or [""])
    for path in CONF.rglob("*.yaml"):
        group, values = path.parent.relative_to(CONF).name, OmegaConf.to_container(OmegaConf.load(path))
        yield f"{group}={path.stem}"
        if group != "experiment":
            yield from keys(values, f"{group}=" * bool(group) + f"{path.stem}: ")
            yield from [f"class {values['_target_']}"] if "_target_" in values else []


def test_the_public_names_are_those_on_record():
    recorded, today = set(json.loads((FIXTURES / "public_names.json").read_text())), set(public_names())
    assert recorded - today == set(), "users' programs need these"
    assert today - recorded == set(), "add these to public_names.json, once you are sure of them"
