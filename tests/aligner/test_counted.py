import random
import shutil

import numpy as np
import pytest

from pyro_embedalign import InputError, load, train
from pyro_embedalign.links.files import Gold
from pyro_embedalign.links.scores import score
from pyro_embedalign.storage import model_folder, tensor_files
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import MAX_TOKENS, Bitext
from tests.counts.cases import PAIRS, SAMPLE

GOLD = [Gold(pair.links, pair.links) for pair in SAMPLE]
ODD = [("", ""), ("dog", ""), ("dog", "chien"), ("zorp blip", "quux"), ("?! … 🙂", "🙂 \u200b §"), ("犬 a" * 90, "狗")]


def count(pairs, **options):
    return train(pairs, counts_only=True, progress=False, **options)


def links(aligner, pairs, **options):
    return [found.links for found in aligner.align(pairs, **options)]


def with_folder(aligner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    aligner.save(folder)
    return aligner, folder


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    return with_folder(count(PAIRS), tmp_path_factory)


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    return with_folder(train(PAIRS, device="cpu", progress=False), tmp_path_factory)


@pytest.fixture(params=["counted", pytest.param("default", marks=pytest.mark.slow)])
def either(request):
    return request.getfixturevalue(request.param)


def test_a_model_links_its_own_text_and_new_text(either):
    aligner, new = either[0], sample.generate(100, 1)
    assert score(GOLD, aligner.align(PAIRS))["aer"] < 8
    assert score([Gold(p.links, p.links) for p in new], aligner.align([p[:2] for p in new]))["aer"] < 8


@pytest.mark.parametrize("method", ["posterior", "grow-diag-final-and"])
def test_a_saved_model_repeats_its_runs_links_in_any_order_or_company(either, method):
    aligner, folder = either
    expected, loaded = aligner.align(PAIRS, method=method), load(folder, "cpu")
    assert loaded.align(PAIRS, method=method) == expected

    order = random.Random(0).sample(range(len(PAIRS)), 100)
    strangers = [("a dog " * 20, "un chien " * 30), ("zorp", "blip")]
    mixed = loaded.align([*strangers, *(PAIRS[k] for k in order)], method=method)[2:]
    alone = [loaded.align([PAIRS[k]], method=method)[0] for k in order[:10]]
    for k, found in zip(order + order[:10], mixed + alone, strict=True):
        assert found.scores == pytest.approx(expected[k].scores, abs=1e-6)


def test_a_saved_model_recalls_the_links_of_its_training_pairs_and_no_others(counted):
    aligner = load(counted[1])
    bitext = aligner.vocabularies.encode(Bitext.from_pairs([PAIRS[7], ("zorp", "blip"), PAIRS[7][::-1]]))
    assert set(aligner.counts.memory.recall(bitext, np.arange(3)).pair) == {0}


def test_a_model_of_a_few_hundred_pairs_is_small(either):
    assert sum(path.stat().st_size for path in either[1].iterdir()) < 3_000_000


def test_odd_pairs_get_links_within_their_sentences(either):
    found = either[0].align(ODD)
    assert [alignment.links for alignment in found[:3]] == [[], [], [(0, 0)]]
    for (x, y), alignment in zip(ODD, found, strict=True):
        assert all(i < len(x.split()) and j < len(y.split()) for i, j in alignment.links)
        assert 0 <= alignment.sentence_score <= 1


@pytest.mark.slow
def test_a_pair_of_the_greatest_length_is_aligned(counted):
    numbers = list(map(str, range(MAX_TOKENS)))
    found = links(counted[0], [(numbers, numbers)])[0]
    assert sum(i == j for i, j in found) > 0.9 * MAX_TOKENS and max(found) == (MAX_TOKENS - 1,) * 2


@pytest.mark.parametrize(
    "pairs, expected",
    [
        ([("the president arrives", "le président arrive")], [[(0, 0), (1, 1), (2, 2)]]),
        ([("dog", "chien"), ("cat", "chat")] * 2, [[(0, 0)]] * 4),
        ([("", ""), ("dog", "chien"), ("cat", "")], [[], [(0, 0)], []]),
        ([("? !", "? !"), ("! §", "! §"), ("🙂", "🙂")], [[(0, 0), (1, 1)], [(0, 0), (1, 1)], [(0, 0)]]),
    ],
    ids=["one pair", "one word each", "empty lines", "symbols"],
)
def test_a_tiny_text_is_trained_on_and_saved(pairs, expected, tmp_path):
    count(pairs).save(tmp_path / "model")
    assert links(load(tmp_path / "model"), pairs) == expected


def test_words_past_the_vocabularys_limit_are_still_aligned():
    aligner = count(PAIRS, settings=["max_vocabulary=60"])
    assert len(aligner.l1) == 60 and score(GOLD, aligner.align(PAIRS))["aer"] < 20


def test_training_on_from_counts_keeps_their_words_and_leaves_them_as_they_were(counted):
    old, new_pairs = counted[0], [([*x, "zorp"], ["blip", *y]) for x, y in PAIRS[:20]]
    before = old.align(PAIRS)
    new = train(new_pairs, init=old, progress=False)
    assert not new.networks and set(new.l1.words) == {*old.l1.words, "zorp"}
    ours, afresh = (score(GOLD[20:], aligner.align(PAIRS[20:]))["aer"] for aligner in (new, count(new_pairs)))
    assert ours < 8 < afresh
    assert old.align(PAIRS) == before


@pytest.mark.parametrize(
    "method, arguments",
    [
        ("embed", [["a dog"]]),
        ("embed_sentences", [["a dog"]]),
        ("word_types", []),
        ("substitute", ["a dog", 1]),
        ("rank", ["a dog", 1, ["cat"]]),
        ("batch", [["a dog"]]),
    ],
)
def test_counts_alone_say_why_they_have_no_embeddings(counted, method, arguments):
    with pytest.raises(InputError, match="--counts-only.*no word vectors"):
        getattr(counted[0], method)(*arguments)


@pytest.mark.slow
def test_the_counts_of_a_default_model_are_a_model_of_their_own(default, counted, tmp_path):
    aligner = load(default[1], counts_only=True)
    assert aligner.counts and not aligner.networks
    assert aligner.align(PAIRS) == counted[0].align(PAIRS)
    aligner.save(tmp_path / "model")
    assert load(tmp_path / "model").align(PAIRS) == aligner.align(PAIRS)


def test_a_model_without_counts_cannot_be_used_for_them(model):
    with pytest.raises(InputError, match="no link counts"):
        load(model, counts_only=True)
    with pytest.raises(InputError, match="no link counts"):
        count(PAIRS, init=load(model, "cpu"))


def without_the_table(path):
    tensor_files.write(path, {name: array for name, array in tensor_files.read(path) if name != "table.counts"})


def of_another_model(path):
    count(PAIRS[:5]).save(path.parent / "other")
    (path.parent / "other" / path.name).replace(path)


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "changed": lambda path: path.write_bytes(path.read_bytes()[:-4] + b"\xff" * 4),
    "incomplete": without_the_table,
    "swapped": of_another_model,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_of_counts_is_named(counted, damage, tmp_path):
    folder = shutil.copytree(counted[1], tmp_path / "model")
    DAMAGE[damage](folder / model_folder.counts_file())
    with pytest.raises(InputError, match="counts.safetensors is missing, truncated or damaged"):
        load(folder)
