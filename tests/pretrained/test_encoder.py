import copy
import os
import pickle
import shutil
import threading

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from pyro_embedalign import InputError, load, train
from pyro_embedalign.pretrained.encoder import Encoder, frozen
from tests.tiny import PAIRS, as_guide

SMALL = ["dim=8", "trainer.epochs=2", "directions=forward"]


def test_a_token_is_the_mean_of_its_pieces_in_any_batch(encoder):
    ours = Encoder(str(encoder), 1).eval()
    inputs = ours.tokenizer("The cat", return_tensors="pt")
    from transformers import AutoModel

    states = AutoModel.from_pretrained(encoder)(**inputs, output_hidden_states=True).hidden_states[1][0]
    expected = torch.stack([states[1:4].mean(0), states[4:7].mean(0)])
    assert_close(ours([["a"] * 9, ["The", "cat"]])[1], expected)


@pytest.mark.parametrize("capability", ["AVX2", "AVX512"])
def test_states_with_no_gradient_are_those_of_torchs_own_layers(encoder, capability, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    ours, text = Encoder(str(encoder), 0).eval(), [["a"] * 9, ["The", "cat"]]
    with torch.no_grad(), torch.profiler.profile() as profile:
        fast = ours(text)
    used_onednn = any("mkldnn" in event.name for event in profile.events())
    assert used_onednn == (capability == "AVX512" and torch.backends.mkldnn.is_available())
    assert_close(fast, ours(text))


def test_a_long_sentence_is_read_in_windows_to_its_end(encoder):
    ours, sentence = Encoder(str(encoder), 0).eval(), list("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRS")
    (states,), (first, second, last) = ours([sentence]), ours([sentence[:20], sentence[10:30], sentence[-20:]])
    assert states.shape == (45, 8)
    assert_close(states[:10], first[:10])
    assert_close(states[10:20], (first[10:] + second[:10]) / 2)
    assert_close(states[40:], last[-5:])


def test_every_token_gets_a_state_and_none_is_special(encoder):
    ours = Encoder(str(encoder), 0).eval()
    assert ours([["\u200b", "\udc80", "x" * 10_000, "[SEP]"]])[0].isfinite().all(1).tolist() == [True] * 4
    assert ours.tokenizer.sep_token_id not in ours.pieces_of(["[SEP]"])[0]


def test_a_frozen_encoder_is_shared_and_sends_its_results_to_another_process(encoder):
    ours = frozen(str(encoder), 2, "cpu")
    (states,) = ours([["a", "b"]])
    assert frozen(str(encoder), 2, "cpu").loaded() is copy.deepcopy(ours).loaded() is ours.loaded()
    message = pickle.dumps(ours)
    del ours
    theirs = pickle.loads(message)
    assert np.array_equal(theirs([["a", "b"]])[0], states) and not theirs.shared.is_loaded


def test_the_l2_vectors_start_where_the_same_words_z_does(encoder):
    pairs = [(word, word) for word in ("cat", "dog", "house", "green", "a")]
    frozen_in_place = ["trainer.lr=1e-9", "trainer.row_lr=1e-9", "guide.similarity=0"]
    aligner = train(pairs, settings=[*SMALL, *as_guide(encoder), *frozen_in_place], progress=False)
    z = torch.tensor(np.concatenate([e.mean for e in aligner.embed(aligner.l1.words)]))
    assert torch.cosine_similarity(z, aligner.forward.l2.given_z.vectors.rows.weight).min() > 0.9


@pytest.mark.parametrize("tune", [0, 0.5])
def test_only_a_tuned_encoder_changes_and_is_saved(tune, encoder, tmp_path):
    train(PAIRS, settings=[*SMALL, *as_guide(encoder), f"guide.tune={tune}"], progress=False).save(tmp_path / "model")
    guide = load(tmp_path / "model").forward.encoder
    assert (guide.tuned is not None) == bool(tune)
    if tune:
        assert not np.allclose(guide.tuned([["a"]])[0].detach(), guide.frozen([["a"]])[0])


def test_the_guide_sees_case(encoder):
    aligner = train(PAIRS, settings=[*SMALL, *as_guide(encoder)], progress=False)
    assert not np.allclose(*(e.mean for e in aligner.embed(["a", "A"])))


@pytest.fixture
def emptied(encoder, tmp_path):
    """The encoder's folder without its weights, and those weights."""
    shutil.copytree(encoder, tmp_path / "copy", ignore=shutil.ignore_patterns("*.safetensors"))
    return tmp_path / "copy", load_file(encoder / "model.safetensors")


def test_weights_that_are_missing_or_damaged_are_refused(emptied):
    (folder, weights), name = emptied, "encoder.layer.1.output.dense.weight"
    path, others = folder / "model.safetensors", {key: value for key, value in weights.items() if key != name}
    for damage, cause in [
        (lambda: None, "model.safetensors"),
        (lambda: save_file(others, path), name),
        (lambda: save_file(others | {name: torch.zeros(1, 1)}, path), name),
        (lambda: path.write_bytes(path.read_bytes()[:-100]), ""),
    ]:
        damage()
        with pytest.raises(InputError, match=f"cannot load the encoder .*{cause}"):
            Encoder(str(folder), 0)


def test_pytorch_model_bin_is_loaded_and_needs_no_pooler(encoder, emptied):
    folder, weights = emptied
    torch.save({key: value for key, value in weights.items() if "pooler" not in key}, folder / "pytorch_model.bin")
    assert_close(Encoder(str(folder), 0)([["a", "cat"]]), Encoder(str(encoder), 0)([["a", "cat"]]))


def test_pytorch_model_bin_may_hold_nothing_but_tensors(emptied):
    folder, weights = emptied
    torch.save(weights | {"extra": InputError("an object")}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="more than tensors"):
        Encoder(str(folder), 0)


def test_a_folder_that_is_no_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load the encoder"):
        train(PAIRS, encoder=tmp_path, progress=False)


@pytest.mark.parametrize("kept", [[], ["tokenizer_config.json"]], ids=["no files", "no vocabulary"])
def test_a_folder_without_its_tokenizer_is_refused(kept, encoder, tmp_path):
    for name in ("config.json", "model.safetensors", *kept):
        shutil.copy(encoder / name, tmp_path)
    with pytest.raises(InputError, match="its tokenizer's files are missing or damaged"):
        train(PAIRS, encoder=tmp_path, progress=False)


@pytest.mark.parametrize("kind", ["xlm-roberta", "roberta", "camembert", "deberta-v2", "modernbert", "gemma", "xlm"])
def test_no_kind_of_encoder_gets_a_tokenizer_from_nothing(kind, tmp_path):
    from transformers import AutoConfig

    AutoConfig.for_model(kind).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="its tokenizer's files are missing or damaged"):
        Encoder(str(tmp_path), 0)


@pytest.mark.parametrize("text", ["", "{}"])
def test_a_damaged_tokenizer_is_refused(text, emptied):
    (emptied[0] / "tokenizer.json").write_text(text)
    with pytest.raises(InputError, match="its tokenizer's files are missing or damaged"):
        Encoder(str(emptied[0]), 0)


def test_the_hub_is_not_asked_to_convert_bin_weights(encoder, emptied, monkeypatch):
    from transformers import AutoModel, modeling_utils

    folder, weights = emptied
    torch.save(weights, folder / "pytorch_model.bin")
    find_weights, asked = modeling_utils._get_resolved_checkpoint_files, []

    def find_on_the_hub(pretrained_model_name_or_path, **options):
        return find_weights("someone/tiny", **options)

    def download(name, file, **options):
        return str(folder / file) if (folder / file).exists() else None

    def requests():
        for thread in threading.enumerate():
            if "conversion" in thread.name:
                thread.join()
        return asked

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    expected = Encoder(str(encoder), 0)([["a", "cat"]])
    monkeypatch.setattr(modeling_utils, "_get_resolved_checkpoint_files", find_on_the_hub)
    monkeypatch.setattr(modeling_utils, "is_offline_mode", lambda: False)
    monkeypatch.setattr(modeling_utils, "cached_file", download)
    monkeypatch.setattr(modeling_utils, "has_file", lambda name, file, **options: (folder / file).exists())
    monkeypatch.setattr(modeling_utils, "auto_conversion", lambda name, **options: asked.append(name))

    assert_close(Encoder(str(folder), 0)([["a", "cat"]]), expected)
    assert requests() == []
    assert "DISABLE_SAFETENSORS_CONVERSION" not in os.environ
    AutoModel.from_pretrained(folder)  # the mock does see the request that transformers makes by itself
    assert requests() == ["someone/tiny"]
