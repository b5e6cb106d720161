import json
import shutil

import pytest
import safetensors.numpy
import torch

from pyro_embedalign import InputError, load
from pyro_embedalign.config import components
from pyro_embedalign.config.compose import compose
from pyro_embedalign.priors import HMMPrior
from pyro_embedalign.storage import model_folder
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.conftest import FIXTURES


@pytest.fixture
def folder(sample_run, tmp_path):
    return shutil.copytree(sample_run / "model", tmp_path / "model")


def edit_manifest(folder, edit):
    manifest = json.loads((folder / "model.json").read_text())
    edit(manifest)
    (folder / "model.json").write_text(json.dumps(manifest))


def test_a_model_comes_back_whole(tmp_path):
    words = ["NULL", "<unk>", "<pad>", "nan", "<script>", "a\u2028b", "10\u00a0000", '"', "${x}"]
    config = compose("dim=4", "device=cpu")
    config.data.l1 = "${oc.env:HOME}"
    saved = Trainer(config, Bitext.from_pairs([(words, words[::-1])])).aligner
    saved.save(tmp_path / "é, #1=a")
    loaded = load(tmp_path / "é, #1=a")
    assert (loaded.config, loaded.l1, loaded.l2) == (saved.config, saved.l1, saved.l2)
    assert loaded.l1.words == [word.lower() for word in words]
    assert all(map(torch.equal, saved.networks.directions.parameters(), loaded.networks.directions.cpu().parameters()))


def test_saving_never_overwrites(paper_model, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for target in (tmp_path, tmp_path / "notes"):
        with pytest.raises(InputError, match="already exists"):
            paper_model.save(target)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_failed_save_leaves_the_earlier_model_and_no_litter(paper_model, folder, monkeypatch):
    def full_disk(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(safetensors.numpy, "save_file", full_disk)
    with pytest.raises(OSError):
        model_folder.replace_weights(folder, paper_model.networks.to_arrays())
    with pytest.raises(OSError):
        paper_model.save(folder.parent / "other")
    assert [path.name for path in folder.parent.iterdir()] == ["model"]
    assert load(folder).l1 == paper_model.l1


@pytest.mark.parametrize("name", ["model.json", "vocabularies.json", "weights.safetensors"])
def test_a_truncated_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-50])
    with pytest.raises(InputError, match=f"{name} is missing, truncated or damaged"):
        load(folder)


def test_a_newer_format_is_refused(folder):
    edit_manifest(folder, lambda manifest: manifest.update(format_version=99))
    with pytest.raises(InputError, match="newer version"):
        load(folder)


def test_a_saved_config_can_name_only_components(folder):
    edit_manifest(folder, lambda manifest: manifest["config"].update(prior={"_target_": "builtins.print"}))
    with pytest.raises(InputError, match="builtins.print is not a"):
        load(folder)


def test_a_run_folder_points_to_its_model(sample_run):
    with pytest.raises(InputError, match="did you mean .*model"):
        load(sample_run)


def test_zeros_written_over_the_weights_are_noticed(folder):
    with open(folder / "weights.safetensors", "r+b") as file:
        file.seek(-4000, 2)
        file.write(bytes(512))
    with pytest.raises(InputError, match="weights.safetensors is .*damaged.*checksum"):
        load(folder)


class Moved(HMMPrior):
    pass


def test_an_older_model_opens_with_a_users_subclass_of_the_hmm(tmp_path):
    def name_the_subclass(manifest):
        del manifest["config"]["prior"]["_option_"]
        manifest["config"]["prior"]["_target_"] = f"{__name__}.Moved"

    folder = shutil.copytree(FIXTURES / "format2" / "model", tmp_path / "model")
    edit_manifest(folder, name_the_subclass)
    assert type(load(folder).forward.l2.prior) is Moved


@pytest.mark.parametrize("release", ["format1", "format2"])
def test_a_built_in_class_can_move(release, folder, monkeypatch):
    assert "pyro_embedalign" not in (folder / "model.json").read_text()
    monkeypatch.setitem(components.targets("prior"), "hmm", f"{__name__}.Moved")
    assert type(load(FIXTURES / release / "model").forward.l2.prior) is Moved
