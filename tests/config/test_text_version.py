"""A model records how it cuts text and normalises words, and one of format 1 keeps the release's ways."""

import shutil
from pathlib import Path

import pytest

from pyro_embedalign import load, train
from pyro_embedalign.api import Training
from pyro_embedalign.config.resuming import resumed_config
from pyro_embedalign.config.settings import aligner_config, compose, given_by_overrides
from pyro_embedalign.storage.checkpoint import stored_config
from pyro_embedalign.text.bitext import Bitext, read_joined
from pyro_embedalign.training.trainer import Trainer

RELEASED = Path(__file__).parents[1] / "fixtures" / "format1"
PAIRS = [("L’ami r\xaded", "Irmak İyi")]


def is_the_releases(config):
    l1, l2 = config.data.tokenizers(["ko-KR", "fr-CA"])
    return (l1("나는"), l2("l'ami")) == (["나", "는"], ["l", "'", "ami"])


def words(model):
    bitext = model.vocabularies.encode(Bitext.from_pairs(PAIRS))
    return [side.words[word] for side in (bitext.l1, bitext.l2) for word in side.ids(0)]


RELEASES_WORDS = ["l’ami", "r\xaded", "irmak", "i\u0307yi"]


def test_format_1_keeps_its_tokens_and_words(model):
    released = load(model, "cpu")
    assert is_the_releases(released.config) and not is_the_releases(aligner_config())
    assert words(released) == RELEASES_WORDS


@pytest.mark.slow
def test_so_does_a_model_that_starts_from_it(model, tmp_path):
    train(PAIRS, init=load(model, "cpu"), settings=["trainer.epochs=1"], progress=False).save(tmp_path / "further")
    further = load(tmp_path / "further", "cpu")
    assert is_the_releases(further.config) and words(further) == RELEASES_WORDS
    assert "l’ami" in further.l1.ids and "l'ami" not in further.l1.ids


def test_so_does_a_resumed_run(tmp_path):
    path = Path(shutil.copy(RELEASED / "checkpoint", tmp_path))
    config = Training(checkpoint=path, resume=True, device="cpu").config
    trainer = Trainer(config, Bitext.from_pairs(read_joined(RELEASED / "text")), False, path)
    assert is_the_releases(config) and words(trainer) == RELEASES_WORDS
    assert is_the_releases(resumed_config(path, stored_config(path), given_by_overrides([], compose())))


@pytest.mark.slow
@pytest.mark.parametrize("languages, river", [(None, "irmak"), (["en", "tr-TR"], "ırmak")])
def test_a_new_model_records_its_tokenizer_and_normalization(tmp_path, languages, river):
    training = Training(counts_only=True, progress=False)
    training.config = training.config.tokenizing(languages, raw=True)
    training.run(Bitext.from_pairs(PAIRS)).save(tmp_path / "model")
    saved = load(tmp_path / "model")
    assert (saved.config.data.raw, saved.config.data.tokenize) == (True, False)
    assert words(saved) == ["l'ami", "red", river, "iyi"]
