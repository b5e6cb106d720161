import json
import math
from collections import defaultdict
from itertools import pairwise, product

import numpy as np
import pytest

from benchmarks.pairing import damaged, keys, strict_f1
from pyro_embedalign import InputError, pair, read_pairs
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.tools.pairing import rough
from pyro_embedalign.tools.pairing.lattice import MOST, Band, Weights, best_path
from pyro_embedalign.tools.pairing.splitting import split_sentences
from pyro_embedalign.tools.pairing.word_scores import word_scores
from tests.cli.conftest import embedalign, files  # noqa: F401

# ruff: noqa: F811

ENGLISH = (
    "The mill\n\nDr. Hale bought the mill in 1911. It stood by the river, and it had 3 wheels.\n"
    "Nobody knows why <he> & Anna left ||| Bristol so suddenly in the winter of 1920.\n"
)
FRENCH = (
    "Le moulin\n\nLe docteur Hale acheta le moulin en 1911. Il était près du fleuve. Il avait 3 roues.\n"
    "Nul ne sait pourquoi <lui> & Anna ont quitté\x01 Bristol si soudainement pendant l'hiver 1920.\n"
)


def synthetic(size, seed=0):
    return [(" ".join(p.l1), " ".join(p.l2)) for p in sample.generate(size, seed)]


def paths(end, steps, start=(0, 0)):
    if start == end:
        yield [end]
    for a, b in steps:
        if start[0] + a <= end[0] and start[1] + b <= end[1]:
            yield from ([start, *rest] for rest in paths(end, steps, (start[0] + a, start[1] + b)))


def as_steps(path):
    return list(pairwise(map(tuple, path)))


@pytest.mark.parametrize("seed, margin", [(0, 9), (2, 1)])
def test_the_lattice_agrees_with_brute_force(seed, margin):
    rng = np.random.default_rng(seed)
    band = Band.around(np.array([[0, 0], [1, 1], [1, 2], [3, 3], [4, 5]]), margin)
    number = {node: k for k, node in enumerate(zip(*band.nodes(), strict=True))}
    groups = rng.normal(0, 2, (len(number), MOST, MOST)).astype(np.float32)
    weights = Weights(groups, rng.normal(size=4), rng.normal(size=5), -1.0)
    shapes = [(1, 0), (0, 1), *product(range(1, 1 + MOST), repeat=2)]
    inside = [as_steps(path) for path in paths((4, 5), shapes) if all(node in number for node in path)]
    totals, whole = defaultdict(float), 0
    for steps in inside:
        weight, before = 1, None
        for start, (i, j) in steps:
            a, b = i - start[0], j - start[1]
            if a and b:
                weight *= math.exp(groups[number[i, j], a - 1, b - 1])
            else:  # it opens a run, or goes on with one
                unpaired = weights.l1_gaps[i - 1] if a else weights.l2_gaps[j - 1]
                weight *= math.exp(unpaired) * (math.exp(weights.opening) + (before == (a, b)))
            before = a, b
        whole += weight
        for step in steps:
            totals[step] += weight
    path, scores, log_totals = best_path(band, weights)
    assert log_totals[-1] == pytest.approx(math.log(whole))
    assert scores == pytest.approx([totals[step] / whole for step in as_steps(path)], abs=1e-5)

    def expected(steps):
        return sum(totals[start, end] * (sum(end) - sum(start)) for start, end in steps)

    assert expected(as_steps(path)) == pytest.approx(max(map(expected, inside)))


@pytest.mark.parametrize("seed", range(4))
def test_the_rough_path_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(5, 200, 4), rng.integers(5, 200, 4)
    spellings = [np.array([k]) for k in range(4)]
    anchors = rough.Anchors.of(spellings, spellings[1:] + spellings[:1])

    def shared(i, j):
        return anchors.weights[i] * (i == (j + 1) % 4)

    def total(path):
        found, before = 0, None
        for (i, j), (k, m) in as_steps(path):
            if k > i and m > j:
                ratio = math.log((x[i:k].sum() * y.sum() / x.sum() + 10) / (y[j:m].sum() + 10))
                found += rough._MATCH + max(-((ratio / rough._SPREAD) ** 2) / 2, rough._WORST_LENGTH)
                found += shared(k - 1, m - 1) + (k - i + m - j > 2) * (rough._JOIN + shared(i, j) / 2)
            else:
                found += rough._UNPAIRED + rough._OPENING * (before != (k - i, m - j))
            before = k - i, m - j
        return found

    assert total(rough.rough_path(x, y, anchors)) == pytest.approx(max(map(total, paths((4, 4), rough._STEPS))))


def test_the_rough_band_widens_for_a_long_gap():
    lengths = np.random.default_rng(0).integers(5, 300, 3000)
    l1, l2 = [np.array([0])] * 3000, [np.array([1])] * 2000
    path = rough.rough_path(lengths, lengths[1000:], rough.Anchors.of(l1, l2))
    assert (path[-1990:, 0] - path[-1990:, 1] == 1000).all()


def test_word_scores_are_those_of_each_group_alone():
    rng = np.random.default_rng(0)
    text = Bitext(*(Sentences.from_tokens(["a"] * k for k in rng.integers(1, 6, size)) for size in (20, 60)))
    x, y = text.l1.offsets, text.l2.offsets
    grids = rng.gamma(0.5, 4, (2, x[-1], y[-1]))
    band = Band.around(np.array([(k, 3 * k) for k in range(21)]), 3)
    scores = word_scores(band, text, lambda r, c: grids[:, x[r.start] : x[r.stop], y[c.start] : y[c.stop]], MOST)

    def one_direction(grid, bounds):
        places = bounds[0] + (np.arange(grid.shape[1]) + 0.5) * len(grid) / grid.shape[1]
        distances = np.maximum(bounds[:-1, None] - places, places - bounds[1:, None]).clip(0)
        prior = np.repeat(0.01 + 1 / (1 + (distances / 4) ** 2), np.diff(bounds), 0)
        return np.log(0.2 + 0.8 * (prior * grid).sum(0) / prior.sum(0)).sum()

    for node, (i, j) in enumerate(zip(*band.nodes(), strict=True)):
        a, b = rng.integers(MOST, size=2)
        if i > a and j > b:
            rows, columns = x[i - 1 - a : i + 1], y[j - 1 - b : j + 1]
            forward, reverse = grids[:, rows[0] : rows[-1], columns[0] : columns[-1]]
            wanted = one_direction(forward, rows) + one_direction(reverse.T, columns)
            assert scores[node, a, b] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(
    "text, sentences",
    [
        (
            "Title\nMr. Hale met J. Doe. He left.\r\n\r\n1. Go on!",
            ["Title", "Mr. Hale met J. Doe.", "He left.", "1. Go on!"],
        ),
        ("他来了。她走了！", ["他来了。", "她走了！"]),
        (
            "Title\nThe old mill by the river was sold to\nAnna, who had no use for it and let\nit fall. She left.",
            [
                "Title",
                "The old mill by the river was sold to Anna, who had no use for it and let it fall.",
                "She left.",
            ],
        ),
        (
            "A title that is rather long, with no full stop\nIt is short.",
            ["A title that is rather long, with no full stop", "It is short."],
        ),
        (" \n", []),
    ],
)
def test_splitting(text, sentences):
    assert split_sentences(text, "en") == sentences


def test_damage_and_a_missing_chapter_are_found():
    l1, l2, gold = damaged(synthetic(260), missing=range(100, 160))
    groups = pair(l1, l2)
    assert strict_f1(gold, keys(groups)) > 90
    assert [k for group in groups for k in group.l1_sentences] == list(range(len(l1)))
    assert [k for group in groups for k in group.l2_sentences] == list(range(len(l2)))


def test_unrelated_texts_are_refused():
    with pytest.raises(InputError, match="not translations"):
        pair([x for x, _ in synthetic(100)], [y for _, y in synthetic(100, seed=1)])


@pytest.mark.parametrize("l1, l2", [(["a"], ["b"]), (["\u200b", "a " * 3000], ["b " * 3000]), (["a"], ["b"] * 6)])
def test_odd_texts_lose_no_sentence(l1, l2):
    groups = pair(l1, l2)
    assert [sum(len(g.l1_sentences) for g in groups), sum(len(g.l2_sentences) for g in groups)] == [len(l1), len(l2)]


def test_each_format_has_the_same_pairs(embedalign, files):
    files(en=ENGLISH, fr=FRENCH)
    run = "pair", "-s", "en", "-t", "fr", "--languages", "English", "fr_CA", "--output-format"
    rows = list(map(json.loads, embedalign(*run, "jsonl")[1]))
    assert [(row["l1_sentences"], row["l2_sentences"]) for row in rows] == [
        ([0], [0]),
        ([1], [1]),
        ([2], [2, 3]),
        ([3], [4]),
    ]
    assert rows[2]["l2"] == "Il était près du fleuve. Il avait 3 roues." and rows[2]["document"] == "en"
    pairs, memory = ("\n".join(embedalign(*run, name)[1]) for name in ("pairs", "tmx"))
    files(**{"pairs.txt": pairs, "memory.tmx": memory})
    assert [(x.replace("\u2060", ""), y) for x, y in read_pairs("pairs.txt")] == [(r["l1"], r["l2"]) for r in rows]
    assert list(read_pairs("memory.tmx")) == [(row["l1"], row["l2"].replace("\x01", " ")) for row in rows]
    assert 'srclang="en"' in memory and 'xml:lang="fr-CA"' in memory


def test_folders_are_matched_by_name(embedalign, files, tmp_path):
    for folder in ("en/sub", "fr/sub"):
        (tmp_path / folder).mkdir(parents=True)
    files(**{"en/a": "It is 1911.\n\nAnna left.\n", "fr/a": "C'est 1911.\nAnna est partie.\n", "en/.hidden": b"\xff"})
    files(**{"en/sub/b": "Good night.", "fr/sub/b": "Bonne nuit.", "en/c": "Alone.", "fr/c": "", "fr/d": "Seul."})
    _, lines, messages = embedalign("pair", "-s", "en", "-t", "fr", "--lines", "--output-format", "jsonl")
    found = [(row["document"], row["l1_sentences"], row["l2_sentences"]) for row in map(json.loads, lines)]
    assert found == [("a", [0], [0]), ("a", [2], [1]), ("c", [0], []), ("sub/b", [0], [0]), ("d", [], [0])]
    assert "3 pairs; with no translation: 1 sentence(s) of L1 and 1 of L2" in messages and "d is left" in messages


@pytest.mark.parametrize(
    "command, cause",
    [
        ("pair -s en -t .", "two files or two folders"),
        ("pair -s en -t fr --output-format tmx", "add --languages"),
        ("pair -s en -t blank", "cannot pair en with blank: there is nothing to pair"),
        ("pair -s en -t page", "page is not plain text"),
        ("pair -s en -t latin", "latin, line 2: not utf-8"),
        ("pair -s en -t missing", "cannot read missing"),
        ("align -s en -t page", "`embedalign pair`"),
    ],
)
def test_bad_input_is_refused(command, cause, embedalign, files):
    files(en=ENGLISH, fr=FRENCH, blank="\n", page="<!DOCTYPE html>", latin=b"a\n\xe9")
    status, lines, messages = embedalign(*command.split())
    assert (status, lines) == (2, []) and cause in messages


@pytest.mark.parametrize("k", [0, 1])
def test_a_glossary_decides_between_sentences_of_one_length(k):
    l1, l2 = ["cats sleep under warm beds", "dogs growl after dark cars"], ["xixu xexoa xaxyu qoqa qiqu"]
    years = [f"It was in {1900 + 7 * n}{', yes' * n}." for n in range(8)]
    l1, l2 = l1 + years, l2 + years
    glossary = list(zip(l1[k].split(), l2[0].split(), strict=True))
    assert (None, (k,), (0,)) in keys(pair(l1, l2, glossary=glossary))


def short_and_alike():
    """The sentences have nearly one length, so only their words can show which are missing."""
    pairs = [(x, y) for x, y in synthetic(400, seed=2) if 40 <= len(x) <= 46][:16]
    return damaged(pairs, missing=range(3, 6))


@pytest.mark.slow
def test_a_model_helps_a_short_text_in_either_order(embedalign, files):
    files(corpus="".join(f"{x} ||| {y}\n" for x, y in synthetic(150)))
    embedalign("align", "-i", "corpus", "--counts-only", "--save", "model")
    l1, l2, gold = short_and_alike()
    assert keys(pair(l1, l2, model="model")) == gold
    assert {(None, y, x) for _, x, y in keys(pair(l2, l1, model="model"))} == gold


@pytest.mark.slow
def test_an_encoder_helps_a_short_text(bilingual):
    l1, l2, gold = short_and_alike()
    helped, alone = pair(l1, l2, encoder=str(bilingual), device="cpu"), pair(l1, l2)
    assert keys(helped) == gold and min(group.score for group in helped) > min(group.score for group in alone)
