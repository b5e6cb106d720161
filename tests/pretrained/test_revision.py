"""A model whose encoder has changed since it was saved."""

import copy
import json
import pickle
import shutil

import pytest

from pyro_embedalign import InputError, load, train
from pyro_embedalign.pretrained import encoder
from pyro_embedalign.text import sample
from pyro_embedalign.training.trainer import Trainer
from tests.pretrained.changing import change_weights
from tests.tiny import as_guide

PAIRS = [(pair.l1, pair.l2) for pair in sample.generate(30, 0)]
SMALL = ["trainer.processes=1", "trainer.epochs=1", "dim=8"]
CHANGED = "has changed since the model was trained .* put back the encoder .* or train a new model"


@pytest.fixture
def folder(bilingual, tmp_path):
    return shutil.copytree(bilingual, tmp_path / "encoder")


@pytest.fixture(params=["evidence", "guide"])
def new_model(request, folder):
    if request.param == "guide":
        return lambda: train(PAIRS, settings=[*SMALL, *as_guide(folder)], progress=False)
    return lambda: train(PAIRS, settings=SMALL, encoder=folder, progress=False)


def links(aligner):
    return list(map(str, aligner.align(PAIRS)))


def test_every_use_is_an_error_until_the_encoder_is_put_back(new_model, folder, bilingual, tmp_path):
    trained = new_model()
    trained.save(tmp_path / "model")
    before, pickled = links(trained), pickle.dumps(trained)
    change_weights(folder)
    stale = load(tmp_path / "model")
    for aligner in (stale, stale, copy.deepcopy(stale), load(tmp_path / "model"), pickle.loads(pickled)):
        with pytest.raises(InputError, match=CHANGED):
            links(aligner)

    (folder / "model.safetensors").unlink()
    shutil.copy(bilingual / "model.safetensors", folder)
    assert links(load(tmp_path / "model")) == before


def test_a_new_model_works_beside_a_stale_one_and_does_not_excuse_it(new_model, folder, tmp_path):
    new_model().save(tmp_path / "stale")
    change_weights(folder)
    stale, fresh = load(tmp_path / "stale"), new_model()
    before = links(fresh)
    assert stale.frozen_encoder.shared is fresh.frozen_encoder.shared
    with pytest.raises(InputError, match=CHANGED):
        links(stale)
    assert links(fresh) == before


def test_a_stale_model_is_not_trained_further(new_model, folder, tmp_path):
    new_model().save(tmp_path / "model")
    change_weights(folder)
    with pytest.raises(InputError, match=CHANGED):
        train(PAIRS, init=load(tmp_path / "model"), progress=False)


def test_a_model_trains_further_with_other_layers_of_its_encoder(folder):
    first = train(PAIRS, settings=SMALL, encoder=folder, progress=False)
    further = train(PAIRS, init=first, settings=["similarity.layers=[1]"], progress=False)
    assert further.config.revision == further.frozen_encoder.loaded().revision != first.config.revision


def test_another_tokenizer_is_a_change(new_model, folder, tmp_path):
    new_model().save(tmp_path / "model")
    path = folder / "tokenizer.json"
    stored = json.loads(path.read_text(encoding="utf-8"))
    ids = stored["model"]["vocab"]
    first, second = list(ids)[-2:]
    ids[first], ids[second] = ids[second], ids[first]
    path.write_text(json.dumps(stored), encoding="utf-8")
    encoder._SHARED.clear()
    with pytest.raises(InputError, match=CHANGED):
        links(load(tmp_path / "model"))


def test_an_older_revision_of_the_weights_alone_still_fits(folder):
    revision = encoder.frozen(str(folder), 0, "cpu").loaded().revision
    encoder.frozen(str(folder), 0, "cpu", revision.partition("-")[0]).require_unchanged()


def test_a_run_is_not_resumed_with_another_encoder(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "remove_checkpoint", lambda self: None)
    options = {"settings": SMALL, "encoder": folder, "checkpoint": tmp_path / "checkpoint", "progress": False}
    assert links(train(PAIRS, **options)) == links(train(PAIRS, resume=True, **options))
    change_weights(folder)
    with pytest.raises(InputError, match=CHANGED):
        train(PAIRS, resume=True, **options)
