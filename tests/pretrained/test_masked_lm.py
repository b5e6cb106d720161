import shutil

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertForMaskedLM

from pyro_embedalign import InputError, load
from pyro_embedalign.config.compose import compose
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.pretrained.changing import change_weights
from tests.tiny import PAIRS


@pytest.fixture(scope="module")
def masked_lm(encoder, tmp_path_factory):
    folder = shutil.copytree(encoder, tmp_path_factory.mktemp("masked") / "lm")
    torch.manual_seed(0)
    BertForMaskedLM(BertConfig.from_pretrained(encoder)).save_pretrained(folder)
    return folder


def trainer(name, *settings):
    small = "data=files", "dim=8", "trainer.epochs=2", "trainer.thinning=0.1", "device=cpu", f"guide.name={name}"
    return Trainer(compose("+experiment=embed_pretrained", *small, *settings), Bitext.from_pairs(PAIRS), False)


def test_half_of_z_is_the_encoders_and_survives_saving(masked_lm, tmp_path):
    aligner = trainer(masked_lm, "guide.weight=3").train()
    aligner.save(tmp_path / "model")
    (ours,), (loaded,) = aligner.embed(["a b c"]), load(tmp_path / "model", "cpu").embed(["a b c"])
    assert np.array_equal(ours.mean, loaded.mean) and ours.mean.shape == ours.scale.shape == (3, 8)
    taught, read = (np.linalg.norm(half, axis=1) for half in np.split(ours.mean, 2, 1))
    assert read == pytest.approx(3 * taught, rel=1e-4)
    assert aligner.word_types().vectors.shape == (5, 8)
    assert {word for word, _ in aligner.substitute("a b c", 1, temperature=100)} == {"a", "c", "d", "e"}
    assert aligner.rank("a b c", 1, ["d", "b"], measure="translations")[0] == ("b", pytest.approx(1, abs=1e-4))


def test_the_fit_is_that_of_the_masked_language_model(masked_lm):
    tokenizer, network = AutoTokenizer.from_pretrained(masked_lm), BertForMaskedLM.from_pretrained(masked_lm)

    def guess(text):
        log_probs = network(**tokenizer(text, return_tensors="pt")).logits[0, 3].log_softmax(-1)
        return log_probs[tokenizer.convert_tokens_to_ids(["d", "e"])]

    guide = trainer(masked_lm).aligner.forward.encoder
    found = guide.outside_fit(["ab", "c", "d"], 1, ["d", "e", "several"])
    torch.testing.assert_close(found[:2], (guess("ab c d") + 0.5 * guess("ab [MASK] d")).detach())
    assert found[2] < found[:2].min()
    assert guide.outside_fit(["abcdefgh" * 9] * 99, 50, ["d"]).isfinite().all()  # far past its 20 pieces


def test_an_encoder_with_no_head_leaves_the_fit_to_the_model(encoder, tmp_path):
    aligner = trainer(shutil.copytree(encoder, tmp_path / "plain")).train()
    assert aligner.forward.encoder.outside_fit(["a"], 0, ["b"]) is None and aligner.substitute("a b c", 1)


def test_words_that_leave_it_no_room_are_refused(masked_lm):
    with pytest.raises(InputError, match="needs words=subwords"):
        trainer(masked_lm, "words.share=1")


def test_substitutes_do_not_run_the_encoder_for_the_half_of_z_that_nothing_reads(masked_lm):
    aligner = trainer(masked_lm).train()
    assert aligner.substitute("c b a e", 1) and aligner.substitute("c b a e", 1, pivot=True)
    assert ("c", "b", "a", "e") not in aligner.forward.encoder.frozen.shared.cache
    aligner.embed(["c b a e"])
    assert ("c", "b", "a", "e") in aligner.forward.encoder.frozen.shared.cache


def test_substitutes_are_refused_if_the_encoder_has_changed(masked_lm, tmp_path):
    folder = shutil.copytree(masked_lm, tmp_path / "lm")
    trainer(folder).train().save(tmp_path / "model")
    change_weights(folder)
    aligner = load(tmp_path / "model", "cpu")
    for _ in range(2):
        with pytest.raises(InputError, match="has changed since the model was trained"):
            aligner.substitute("a b c", 1)
