"""The corrector, on synthetic pairs whose gold has a convention that no aligner would guess."""

import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from pyro_embedalign import InputError, load, score, train
from pyro_embedalign.corrector.model import shipped
from pyro_embedalign.counts.arrays import to_arrays
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.links.files import Gold
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.correcting import learn_known_links

STORED = Path(__file__).parent.parent / "fixtures" / "corrected"
SAMPLE = sample.generate(200, 0)
PAIRS = [(pair.l1, pair.l2) for pair in SAMPLE]
# "the" is also linked to the word after its translation.
LINKS = [pair.links | {(i, j + 1) for i, j in pair.links if pair.l1[i] == "the"} for pair in SAMPLE]
SMALL = ["corrector.folds=2"]


def trained(known, settings=(), pairs=PAIRS, **options):
    options = {"counts_only": True, "progress": False} | options
    return train(pairs, known_links=known, settings=[*SMALL * ("corrector=none" not in settings), *settings], **options)


def aer(aligner):
    return score([Gold(links, links) for links in LINKS[100:]], aligner.align(PAIRS[100:]))["aer"]


@pytest.fixture(scope="module")
def plain():
    return trained(None)


@pytest.fixture(scope="module")
def corrected():
    return trained(LINKS[:32])


def test_it_learns_a_convention_from_32_pairs(corrected, plain):
    assert aer(plain) > 5 and aer(corrected) < aer(plain) / 3


@pytest.mark.slow
def test_it_says_what_it_expects_and_that_is_about_what_it_gets(plain, caplog):
    caplog.set_level("INFO", "pyro_embedalign")
    aligner = trained(LINKS[:32])
    found = re.search(
        r"on 32 known pairs: (\S+) if the corrector learns them and (\S+) if not, so it does", caplog.text
    )
    assert list(map(float, found.groups())) == pytest.approx([aer(aligner), aer(plain)], abs=4)


def test_it_stands_aside_where_it_does_not_help(plain, caplog):
    caplog.set_level("INFO", "pyro_embedalign")
    aligner = trained([alignment.links for alignment in plain.align(PAIRS[:16])])
    assert "0.0 if not, so it stays as it was" in caplog.text and aligner.corrector is shipped()


def test_links_on_the_wrong_lines_stop_training_and_teach_a_review_nothing(caplog):
    rng = random.Random(0)
    pairs = [(x, rng.sample(y, len(y))) for x, y in PAIRS]  # in order, any pair's links would nearly fit any other
    wrong = [[(i, j) for i, j in LINKS[k + 1] if i < len(x) and j < len(y)] for k, (x, y) in enumerate(pairs[:50])]
    with pytest.raises(InputError, match="no better than chance.* check that the links are on the right lines"):
        trained(wrong, pairs=pairs)
    plain, text = trained(None, pairs=pairs), UserHints(wrong).added_to(Bitext.from_pairs(pairs))
    assert learn_known_links(plain, text).align(pairs) == plain.align(pairs)
    assert "the corrector stands aside" in caplog.text


def test_right_links_are_not_refused_where_all_pairs_have_the_same():
    rng = random.Random(0)
    words = [rng.sample(range(30), 6) for _ in range(200)]
    pairs = [([f"a{k}" for k in some], [f"b{k}" for k in some]) for some in words]
    assert trained(["0-0 0-1 1-1 2-2 3-3 4-4 5-5"] * 16, pairs=pairs).corrector.pairs == 16


@pytest.mark.parametrize("copies", [1, 10])
def test_a_few_distinct_pairs_only_steer_training(copies):
    pairs, known = PAIRS[:5] * copies + PAIRS[5:], LINKS[:5] * copies
    aligner, without = trained(known, pairs=pairs), trained(known, ["corrector=none"], pairs=pairs)
    assert aligner.corrector is shipped()
    np.testing.assert_equal(to_arrays(aligner.counts), to_arrays(without.counts))


def test_the_counts_learn_the_links_that_were_kept_from_training(corrected):
    arrays = to_arrays(corrected.counts)
    assert min(arrays[name].min() for name in ("table.counts", "l1.linked", "l2.landing", "l2.jumps")) >= 0
    bitext = corrected.vocabularies.encode(Bitext.from_pairs(PAIRS[:32]))
    own = corrected.counts.memory.recall(bitext, np.arange(32))
    assert set(zip(own.pair, own.i, own.j, strict=True)) == {(k, *link) for k in range(32) for link in LINKS[k]}
    words = sum(len(x) for x, _ in PAIRS)
    assert arrays["l1.totals"][0] == 1023 * words


def test_a_saved_model_applies_it_to_a_pair_in_any_company(corrected, tmp_path):
    corrected.save(tmp_path / "model")
    pairs = [*PAIRS[100:110], ("the yeti", "le yéti"), ("", "x"), ([""], ["\udc80"])]
    loaded = load(tmp_path / "model")
    assert [loaded.align([pair])[0] for pair in pairs] == corrected.align(pairs)
    assert loaded.align(PAIRS[:1], known_links=[[(0, 1)]])[0].links == [(0, 1)]


def test_training_on_keeps_it(corrected):
    assert aer(train(PAIRS[:3], init=corrected, progress=False)) < 4


def test_training_on_keeps_it_unless_a_new_one_is_better(corrected, plain, caplog):
    caplog.set_level("INFO", "pyro_embedalign")
    further = train(PAIRS[40:60], init=corrected, known_links=LINKS[40:48], progress=False)
    assert further.corrector is corrected.corrector and "stays as it was" in caplog.text


@pytest.mark.slow
def test_a_model_of_format_1_can_be_given_one(model):
    settings = ["corrector=conv", "corrector.folds=2"]
    assert aer(train(PAIRS[:40], init=load(model), known_links=LINKS[:32], settings=settings, progress=False)) < 4


def test_possible_links_alone_and_a_tiny_text_train_none():
    assert not trained([Gold(frozenset(), links) for links in LINKS[:32]]).corrector.pairs
    assert not trained(LINKS[:32], pairs=PAIRS[:32]).corrector.pairs


def test_the_stored_model_gives_its_links():
    found = load(STORED / "model").align(PAIRS[100:])
    assert "".join(f"{alignment}\n" for alignment in found) == (STORED / "links").read_text()


def test_the_stored_model_keeps_its_corrector_when_it_is_saved_again_or_trained_further(tmp_path):
    stored = load(STORED / "model")
    stored.save(tmp_path / "model")
    assert load(tmp_path / "model").align(PAIRS[100:]) == stored.align(PAIRS[100:])
    assert train(PAIRS[:3], init=stored, progress=False).corrector is stored.corrector


def test_a_damaged_file_is_named(tmp_path):
    path = shutil.copytree(STORED / "model", tmp_path / "model") / "corrector.safetensors"
    path.write_bytes(path.read_bytes()[:-1] + b"\x01")
    with pytest.raises(InputError, match=r"corrector\.safetensors is missing, truncated or damaged"):
        load(tmp_path / "model")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["neural", "encoder", "no counts"])
def test_it_corrects_every_kind_of_model(kind, bilingual, tmp_path):
    settings = ["trainer.processes=1", "dim=8", "trainer.epochs=1"]
    settings = ["counts=none"] if kind == "no counts" else settings
    aligner = trained(LINKS[:32], settings, counts_only=False, encoder=kind == "encoder" and bilingual)
    aligner.save(tmp_path / "model")
    assert aer(load(tmp_path / "model")) == aer(aligner) < 4 and load(tmp_path / "model").corrector.pairs
    assert kind == "no counts" or not load(tmp_path / "model", counts_only=True).corrector.pairs
