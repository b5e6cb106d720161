"""The two promises: what users stored still opens, and what they wrote still runs."""

import shutil
from pathlib import Path

import pytest

import pyro_embedalign
from pyro_embedalign.cli import main
from tests.conftest import SETTINGS

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = sorted(FIXTURES.glob("format*"))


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


def test_an_aligner_has_the_attributes_that_the_docs_use(model):
    aligner = pyro_embedalign.load(model)
    assert aligner.model.__self__ is aligner.guide.__self__ is aligner.forward
    assert "car" in aligner.l1.words and "voiture" in aligner.l2.words and aligner.config.dim == 16
