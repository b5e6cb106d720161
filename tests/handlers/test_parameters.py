import json

import numpy as np
import pyro
import pytest
import safetensors.torch
import torch

from pyro_embedalign import InputError, load, train
from pyro_embedalign.text import sample
from tests.conftest import FIXTURES

PAIRS = [(pair.l1, pair.l2) for pair in sample.generate(40, 0)]
OUTSIDE = "tests.handlers.outside"
SETTINGS = ["dim=4", "threads=2", "trainer.epochs=3", f"prior={OUTSIDE}.Sloped", "prior.start=2.0"]
SETTINGS += [f"guide={OUTSIDE}.Shifted", f"latent={OUTSIDE}.Centred"]


@pytest.fixture(scope="module")
def trained():
    pyro.clear_param_store()
    return train(PAIRS, settings=SETTINGS, progress=False)


def test_each_direction_trains_its_own(trained):
    forward, reverse = (direction.params for direction in trained.networks.directions)
    assert set(forward.constraints) == {"prior.slope", "shift", "centre"}
    slopes = [params.value("prior.slope").item() for params in (forward, reverse)]
    assert len({2.0, *slopes}) == 3 and slopes == pytest.approx([2, 2], abs=0.2)
    assert forward.value("centre").all() and reverse.value("centre").all()


def test_they_are_saved_and_every_use_reads_them(trained, tmp_path):
    trained.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.align(PAIRS * 6) == trained.align(PAIRS * 6)
    assert np.array_equal(loaded.embed_sentences(["the car"]), trained.embed_sentences(["the car"]))
    assert np.array_equal(loaded.word_types().vectors, trained.word_types().vectors)
    assert loaded.substitute("the car", 1) == trained.substitute("the car", 1)
    assert loaded.rank("the car", 1, ["doctor"]) == trained.rank("the car", 1, ["doctor"])
    assert not pyro.get_param_store()  # training and substitutes used a store of their own


def test_a_model_of_format_1_keeps_the_initial_values_that_it_had(trained, tmp_path):
    trained.save(folder := tmp_path / "model")
    tensors = safetensors.torch.load_file(folder / "weights.safetensors")
    kept = {name: tensor.clone() for name, tensor in tensors.items() if ".params." not in name}
    safetensors.torch.save_file(kept, folder / "weights.safetensors")
    manifest = json.loads((folder / "model.json").read_text())
    config = json.loads((FIXTURES / "format1/model/model.json").read_text())["config"]
    config |= {key: manifest["config"][key] for key in ("words", "prior", "guide", "latent", "dim")} | {"ensemble": 1}
    (folder / "model.json").write_text(json.dumps({"format_version": 1, "config": config}))
    torch.testing.assert_close(load(folder, "cpu").forward.params.value("prior.slope"), torch.tensor(2.0))


def test_one_that_could_not_be_trained_is_refused():
    with pytest.raises(InputError, match="by_length.*must be called for every batch"):
        train(PAIRS, settings=["dim=4", "directions=forward", f"prior={OUTSIDE}.Fickle"], progress=False)


@pytest.mark.parametrize(
    "settings, message",
    [
        (["prior=uniform", "prior.begin=1.0", f"prior._target_={OUTSIDE}.Sloped"], "unexpected keyword .*'begin'"),
        ([f"prior={OUTSIDE}.Sloped", "prior.start=soon"], "prior.start must be of type float"),
        (["prior=uniform", "prior.start=1"], "unknown option 'prior.start'"),
    ],
)
def test_the_arguments_of_an_outside_class_are_checked(settings, message):
    with pytest.raises(InputError, match=message):
        train(PAIRS, settings=settings, progress=False)
