"""Text that would mislead `align`: it gives the right links with no flag, or stops and names the cause."""

from collections import Counter
from itertools import islice
from pathlib import Path

import pytest

from benchmarks.tasks import Task, load_task, parse_pharaoh
from pyro_embedalign import load, train
from pyro_embedalign.config.compose import compose
from pyro_embedalign.links.files import Gold
from pyro_embedalign.links.scores import score
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext, read_parallel
from pyro_embedalign.training.schedules import Plan

REAL = [pytest.param(name, marks=pytest.mark.slow) for name in ("xlwa/es", "xlwa/ru")]
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyzéè", "абцдефгхийклмнопщрстувшжызэё")
ROT13 = str.maketrans("abcdefghijklmnopqrstuvwxyz", "nopqrstuvwxyzabcdefghijklm")


def as_text(pairs):
    return "".join(f"{x} ||| {y}\n" for x, y in pairs)


def aer(task, links):
    return score(task.gold, links[-len(task.gold) :])["aer"]


@pytest.fixture(scope="module", params=["sample", *REAL])
def name(request):
    if request.param != "sample":
        request.getfixturevalue("data_root")
    return request.param


@pytest.fixture(scope="module")
def task(name):
    if name != "sample":
        return load_task(name, "test")
    pairs = sample.generate(300, 0)
    gold = [Gold(frozenset(pair.links), frozenset(pair.links)) for pair in pairs]
    return Task([(" ".join(pair.l1), " ".join(pair.l2)) for pair in pairs], gold)


@pytest.fixture(scope="module")
def saved(task, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    train(task.pairs, counts_only=True, progress=False).save(folder)
    return folder


@pytest.fixture
def align(embedalign, files):
    def run(pairs, *flags):
        files(text=as_text(pairs))
        status, lines, messages = embedalign("align", "-q", "-i", "text", *flags)
        assert status == 0, messages
        return [set(parse_pharaoh(line)) for line in lines]

    return run


@pytest.fixture
def refusal(embedalign, files):
    def run(pairs, *flags):
        files(text=as_text(pairs))
        status, lines, messages = embedalign("align", "-q", "-i", "text", *flags)
        assert (status, lines) == (2, [])
        return messages

    return run


def flipped(links):
    return [{(j, i) for i, j in line} for line in links]


@pytest.mark.parametrize("lines", [5, None])
def test_swapped_sides_give_the_same_links_flipped(lines, task, saved, align):
    pairs = [(f"well , {x}", y) for x, y in task.pairs[:lines]]  # the sample's own links are symmetric
    links = align(pairs, "--model", saved)
    assert align([(y, x) for x, y in pairs], "--model", saved) == flipped(links) != links


def test_a_network_and_its_hints_follow_swapped_sides(model, align, files):
    pairs = [(" ".join(pair.l1), " ".join(pair.l2)) for pair in sample.generate(30, 5)] + [("a foo bar", "baz qux")]
    files(glossary="foo\tqux\nbar\tbaz\n", swapped="qux\tfoo\nbaz\tbar\n")
    links = align(pairs, "--model", model, "--glossary", "glossary")
    assert align([(y, x) for x, y in pairs], "--model", model, "--glossary", "swapped") == flipped(links) != links
    assert links != align(pairs, "--model", model)


@pytest.mark.parametrize("letters", [CYRILLIC, ROT13], ids=["other script", "same script"])
@pytest.mark.parametrize("side", ["L1", "L2"])
def test_a_side_in_an_unknown_language_is_named(side, letters, model, refusal):
    pairs = [(" ".join(pair.l1), " ".join(pair.l2)) for pair in sample.generate(100, 5)]
    pairs = [(x.translate(letters), y) if side == "L1" else (x, y.translate(letters)) for x, y in pairs]
    message = refusal(pairs, "--model", model)
    assert f"{side} of this text is not in the language" in message and "train a model" in message
    assert "--init" in message


@pytest.mark.parametrize("name", REAL, indirect=True)
def test_real_text_in_another_language_is_refused(name, saved, refusal, data_root):
    other = load_task("xlwa/ru" if name == "xlwa/es" else "xlwa/es", "test").pairs
    french = list(read_parallel(data_root / "hansards/test.en", data_root / "hansards/test.fr"))
    for pairs in (other, other[:20], french):
        assert "L2 of this text is not in the language" in refusal(pairs, "--model", saved)


def test_init_takes_the_language_that_the_model_refuses(task, saved, align, refusal):
    pairs = [(x.lower().translate(CYRILLIC), y) for x, y in task.pairs]
    assert "--init" in refusal(pairs, "--model", saved)
    assert aer(task, align(pairs, "--init", saved)) < aer(task, align(task.pairs, "--model", saved)) + 10


def test_a_few_lines_of_new_words_still_align(task, saved, align):
    new = [("Zorbs quaffle blorp .", "Zorbos cuaflan blorpo ."), ("Tokyo Skytree .", "東京 スカイツリー .")]
    assert all(align(new, "--model", saved)) and all(align(new + task.pairs[:2], "--model", saved))


def test_another_domain_in_the_same_languages_still_aligns(align, data_root):
    def pairs(stem):
        return list(islice(read_parallel(*(data_root / f"{stem}/train.{side}.xz" for side in ("en", "fr"))), 1500))

    debates, captions = pairs("hansards"), pairs("multi30k")
    for folder, trained_on, text in (("debates", debates, captions), ("captions", captions, debates)):
        align(trained_on, "--counts-only", "--save", folder)
        for lines in (10, 100, 1500):
            assert sum(map(bool, align(text[:lines], "--model", folder))) > 0.8 * lines


def test_repeated_text_gets_the_links_of_one_copy(task, align):
    once, repeated = align(task.pairs, "--counts-only"), align(task.pairs * 10, "--counts-only")
    assert aer(task, repeated) == pytest.approx(aer(task, once), abs=0.3)
    assert repeated == repeated[: len(once)] * 10


def test_a_network_trains_no_longer_on_repeated_text():
    pairs, config = [(pair.l1, pair.l2) for pair in sample.generate(300, 0)], compose("trainer=sparse").trainer
    assert Plan(Bitext.from_pairs(pairs * 10), config, 0).steps == Plan(Bitext.from_pairs(pairs), config, 0).steps


@pytest.mark.parametrize("size", [30, 300], ids=["function words", "frequent words"])
def test_a_right_glossary_does_no_harm(size, name, task, align, files):
    source = task if name == "sample" else load_task(name, "dev")
    pairs = [(x.lower().split(), y.lower().split()) for x, y in source.pairs[-len(source.gold) :]]
    linked = Counter((x[i], y[j]) for (x, y), gold in zip(pairs, source.gold, strict=True) for i, j in gold.sure)
    entries = [entry for entry, _ in linked.most_common() if all(map(str.isalpha, entry))][:size]
    files(glossary="".join(f"{x}\t{y}\n" for x, y in entries))
    without = aer(task, align(task.pairs, "--counts-only"))
    found = aer(task, align(task.pairs, "--counts-only", "--glossary", "glossary"))
    assert found <= without + 0.2


def test_a_word_with_punctuation_attached_is_the_same_word_to_a_model(task, saved, align):
    def attached(line):
        return " ".join(f"({word})," if k % 2 and word.isalpha() else word for k, word in enumerate(line.split(" ")))

    pairs = [(attached(x), attached(y)) for x, y in task.pairs]
    plain = aer(task, align(task.pairs, "--model", saved))
    with_model, trained = (
        aer(task, align(pairs, "--model", saved)),
        aer(task, align(pairs, "--counts-only", "--save", "new")),
    )
    assert with_model == pytest.approx(plain, abs=0.3) and trained == pytest.approx(plain, abs=0.3)
    assert set(load("new").vocabularies.l1.words) == set(load(saved).vocabularies.l1.words)


def test_it_is_the_same_word_to_the_lexicon_and_to_terms(embedalign, files):
    files(text="car. ||| voiture.\n(car), ||| «voiture»\ncar ||| voiture\n", links="0-0\n" * 3, terms="car\n")
    for flags in ([], ["--keep-case"], ["--terms", "terms"]):
        _, lines, messages = embedalign("lexicon", "-i", "text", "--links", "links", *flags)
        assert [line.split("\t")[:3] for line in lines[1:]] == [["car", "voiture", "3"]] and "warning" not in messages


@pytest.mark.parametrize(
    "sentence",
    ["我昨天买了一辆红色的汽车。", "昨日、赤い車を買いました。", "เมื่อวานฉันซื้อรถสีแดงหนึ่งคัน"],
    ids=["zh", "ja", "th"],
)
def test_text_with_no_spaces_needs_raw(sentence, align, refusal):
    pairs = [("I bought a red car yesterday.", sentence)] * 3
    message = refusal(pairs, "--counts-only")
    assert "has no spaces between its words" in message and "add --raw" in message
    align(pairs, "--counts-only", "--raw", "--write-tokens", "tokens")
    assert len(Path("tokens").read_text().splitlines()[0].split(" ||| ")[1].split()) > 5
