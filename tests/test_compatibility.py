"""The two promises: what users stored still opens, and what they wrote still runs."""

import inspect
import json
import pkgutil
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
# What docs/python.md and docs/extending.md reach outside the package's own namespace.
DOCUMENTED = [
    "batch.Batch",
    "batch.Words",
    "distributions.links.LinkPosterior",
    "errors.InputError",
    "guides.Guide",
    "latents.Latent",
    "layers.Layer",
    "likelihoods.Likelihood",
    "model.AlignmentPrior",
    "model.EmbedAlign",
    "text.sample.generate",
    "vectors.Tables",
    "vectors.WordVectors",
]


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_stored_model_gives_its_links(folder, capsys):
    main(["align", "-i", str(folder / "text"), "--model", str(folder / "model")])
    assert capsys.readouterr().out == (folder / "links").read_text()


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize("repeated", [SETTINGS, []], ids=["with its flags", "without"])
@pytest.mark.slow
def test_a_stored_checkpoint_resumes_to_its_links(repeated, folder, tmp_path, capsys):
    checkpoint = shutil.copy(folder / "checkpoint", tmp_path)
    settings = [f"--set={setting}" for setting in repeated]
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
            if key not in ("defaults", "hydra", "implies"):
                yield from keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [f"{prefix}{key}"]

    named = {name: getattr(pyro_embedalign, name) for name in pyro_embedalign.__all__}
    named |= {name: pkgutil.resolve_name(f"pyro_embedalign.{name}") for name in DOCUMENTED}
    for name, value in named.items():
        yield from arguments(name, value) if inspect.isfunction(value) else [name]
        yield from (f"{name}.{field.name}" for field in (fields(value) if is_dataclass(value) else ()))
        ours = [cls for cls in getattr(value, "__mro__", ()) if cls.__module__.startswith("pyro_embedalign")]
        for member, part in (item for cls in ours for item in vars(cls).items()):
            if not member.startswith("_") or (member in ("__init__", "__call__") and name in DOCUMENTED):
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


def test_dir_shows_the_public_names():
    assert set(dir(pyro_embedalign)) == {*pyro_embedalign.__all__, "__version__"}


def test_an_aligner_has_the_attributes_that_the_docs_use(model):
    aligner = pyro_embedalign.load(model)
    assert aligner.model.__self__ is aligner.guide.__self__ is aligner.forward
    assert "car" in aligner.l1.words and "voiture" in aligner.l2.words and aligner.config.dim == 16
