"""What users stored with a release opens whole, gives the links that it gave, and trains on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from pyro_embedalign import load, read_links, score, train
from pyro_embedalign.cli import main
from pyro_embedalign.links.files import Gold
from pyro_embedalign.storage.checkpoint import stored_config
from pyro_embedalign.storage.migrations import FORMAT_VERSION
from pyro_embedalign.text.bitext import Bitext, read_joined
from pyro_embedalign.training.loop import Loop
from tests.conftest import FIXTURES, SETTINGS

PAIRS = list(read_joined(FIXTURES / "text.txt"))
KINDS = sorted(path.parent for path in FIXTURES.glob("*/*/links"))  # from make.py
EARLIEST = [FIXTURES / "format1", FIXTURES / "format2"]


def name(folder):
    return folder.relative_to(FIXTURES).as_posix()


def scored_links(path):
    items = [[item.split(":") for item in line.split()] for line in path.read_text().splitlines()]
    return [{tuple(map(int, link.split("-"))): float(score) for link, score in line} for line in items]


def assert_as_stored(aligner, path, pairs=PAIRS):
    for found, stored in zip(aligner.align(pairs), scored_links(path), strict=True):
        assert found.scores == pytest.approx(stored, abs=2e-3)


def test_there_is_a_model_of_each_format():
    versions = {json.loads((folder / "model" / "model.json").read_text())["format_version"] for folder in KINDS}
    assert versions == set(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("folder", KINDS, ids=name)
def test_a_model_gives_its_links_and_embeddings_and_is_saved_again_whole(folder, tmp_path, monkeypatch):
    load(folder / "model", "cpu").save(tmp_path / "model")
    for path in (folder / "model").glob("*.safetensors"):
        np.testing.assert_equal(load_file(tmp_path / "model" / path.name), load_file(path))
    for aligner in load(folder / "model", "cpu"), load(tmp_path / "model", "cpu"):
        assert_as_stored(aligner, folder / "links")
        if (folder / "links.de").exists():
            with monkeypatch.context() as patch:  # these links were stored for the French text, which it refuses
                patch.setattr("pyro_embedalign.decoding.decoder.require_same_languages", lambda *_: None)
                assert_as_stored(aligner.into("de"), folder / "links.de")
        if (folder / "links.reversed").exists():
            assert_as_stored(aligner.into("de"), folder / "links.reversed", [(x, y[::-1]) for x, y in PAIRS])
        if (folder / "car.npz").exists():
            (embedding,) = aligner.embed(["the doctor buys a car"])
            with np.load(folder / "car.npz") as stored:
                np.testing.assert_allclose(
                    [embedding.mean, embedding.scale], [stored["mean"], stored["scale"]], atol=1e-5
                )


@pytest.mark.parametrize("folder", EARLIEST, ids=name)
def test_the_command_prints_a_stored_models_links(folder, capsys):
    main(["align", "-i", str(folder / "text"), "--model", str(folder / "model")])
    assert capsys.readouterr().out == (folder / "links").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("folder", [folder for folder in KINDS if (folder / "checkpoint").exists()], ids=name)
def test_a_checkpoint_opens_with_all_its_state_and_trains_to_the_end(folder, tmp_path, monkeypatch):
    path, restored, advance = Path(shutil.copy(folder / "checkpoint", tmp_path)), {}, Loop.advance

    def note_first_state(loop):
        for key, tensor in loop.state().items():
            restored.setdefault(f"{'reverse' if loop.flip else 'forward'}.{key}", tensor.numpy().copy())
        return advance(loop)

    monkeypatch.setattr(Loop, "advance", note_first_state)
    known = {"known_links": read_links(FIXTURES / "known.links"), "glossary": [("car", "voiture")]}
    hints = known if folder.name == "corrector" else {}
    options = {"settings": ["threads=1"], "device": "cpu", "progress": False}  # one thread, and so one process
    aligner = train(PAIRS, checkpoint=path, resume=True, **hints, **options)

    stored = {key: array for key, array in load_file(folder / "checkpoint").items() if not key.startswith("counts.")}
    np.testing.assert_equal(restored, stored)
    as_released = [Gold(frozenset(links), frozenset(links)) for links in scored_links(folder / "links")]
    assert score(as_released, aligner.align(PAIRS))["aer"] < (5 if aligner.counts else 40)  # the corrector is new


@pytest.mark.slow
@pytest.mark.parametrize("folder", EARLIEST, ids=name)
@pytest.mark.parametrize("repeated", [SETTINGS, []], ids=["with its flags", "without"])
def test_the_command_resumes_a_stored_checkpoint(repeated, folder, tmp_path, capsys):
    checkpoint = shutil.copy(folder / "checkpoint", tmp_path)
    settings = [f"--set={setting}" for setting in repeated]
    main(["align", "-i", str(folder / "text"), "--checkpoint", checkpoint, "--resume", "--device=cpu", *settings])
    output, messages = capsys.readouterr()
    (tmp_path / "links").write_text(output)
    assert "from the beginning" not in messages
    assert score(read_links(folder / "links"), [gold.sure for gold in read_links(tmp_path / "links")])["aer"] < 10


@pytest.mark.parametrize("kind, members", [("bd5cdfd/ensemble", 3), ("de76d30/no_counts", 2)])
def test_a_recipe_that_is_gone_keeps_its_sizes_under_the_nearest_one(kind, members):
    config = stored_config(FIXTURES / kind / "checkpoint")
    assert (config.members, config.counts, config.dim) == (members, {}, 8)
    assert config.experiment == "align" and "warmup" not in config.prior


def words(aligner):
    bitext = aligner.encode(Bitext.from_pairs([("L’ami r\xaded", "Irmak İyi")]))
    return [side.words[word] for side in (bitext.l1, bitext.l2) for word in side.ids(0)]


def test_format_1_keeps_its_words_and_so_does_a_model_that_starts_from_it(model, tmp_path):
    released = load(model, "cpu")
    settings = ["trainer.epochs=1", "trainer.processes=1"]
    train([("L’ami", "Irmak")], init=released, settings=settings, progress=False).save(tmp_path / "further")
    assert words(released) == words(load(tmp_path / "further", "cpu")) == ["l’ami", "r\xaded", "irmak", "i\u0307yi"]


@pytest.mark.parametrize("languages, river", [(True, "irmak"), (("en", "tr-TR"), "ırmak")])
def test_a_new_model_records_its_tokenizer_and_normalization(tmp_path, languages, river):
    train([("L’ami", "Irmak")], raw=languages, counts_only=True, progress=False).save(tmp_path / "model")
    saved = load(tmp_path / "model")
    assert (saved.config.data.raw, saved.config.data.tokenize) == (True, False)
    assert words(saved) == ["l'ami", "red", river, "iyi"]
