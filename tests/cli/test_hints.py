"""The flags of `align` that give hints, or ask for more output."""

import random
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pyro_embedalign import load
from pyro_embedalign.text import sample

QUICK = "--set", "trainer.epochs=6", "-q"


@pytest.mark.slow
def test_known_links_are_kept_and_teach_the_other_lines(embedalign, files):
    # Nothing in this text tells the crossed links from the straight ones, which the prior favours.
    files(text="a b ||| x y\n" * 40, known="0-1 1-0\n" * 20 + "0-0 0-1\n" + "\n" * 19)
    status, lines, _ = embedalign("align", "-i", "text", "--known-links", "known", *QUICK)
    assert (status, lines) == (0, ["0-1 1-0"] * 20 + ["0-0 0-1"] + ["0-1 1-0"] * 19)


def test_a_glossary_is_a_bias_and_not_a_constraint(embedalign, files, model):
    files(text="qqq www ||| zzz kkk\nthe red car ||| la voiture rouge\n", glossary="QQQ\tkkk\n\nwww\tzzz\nthe\trouge\n")
    flags = "align", "-i", "text", "--model", model
    assert embedalign(*flags)[1] == ["0-0 1-1", "0-0 1-2 2-1"]
    assert embedalign(*flags, "--glossary", "glossary")[1] == ["0-1 1-0", "0-0 1-2 2-1"]
    assert embedalign(*flags, "--glossary", "glossary", "--line-buffered")[1] == ["0-1 1-0", "0-0 1-2 2-1"]


@pytest.mark.parametrize(
    "flag, content, cause",
    [
        ("--known-links", "\n\n0-0\n", "hint has links for 3 pairs, but the text has 2"),
        ("--known-links", "\n1-1\n", "hint, pair 2: link 1-1 is outside"),
        ("--glossary", "a\tb\na b\n", "hint, line 2: expected an L1 word, a tab"),
    ],
)
def test_bad_knowledge_is_refused_and_leaves_nothing(flag, content, cause, embedalign, files):
    files(text="a ||| b\nc ||| d\n", hint=content)
    status, lines, messages = embedalign(
        "align", "-i", "text", flag, "hint", "--write-tokens", "t", "--sentence-scores", "s"
    )
    assert (status, lines) == (2, []) and cause in messages
    assert sorted(path.name for path in Path().iterdir()) == ["hint", "text"]


def test_sentence_scores_find_pairs_that_are_no_translations(embedalign, files, model):
    pairs, wrong = sample.generate(200, 5), [k % 5 == 0 for k in range(200)]
    l2 = [random.Random(k).choice(pairs).l2 if bad else pairs[k].l2 for k, bad in enumerate(wrong)]
    files(text="".join(f"{' '.join(p.l1)} ||| {' '.join(y)}\n" for p, y in zip(pairs, l2, strict=True)) + "a |||\n")
    assert embedalign("align", "-i", "text", "--model", model, "--sentence-scores", "scores")[0] == 0
    *scores, empty = np.loadtxt("scores")
    assert roc_auc_score(wrong, -np.array(scores)) > 0.9 and empty == 0 <= min(scores) <= max(scores) <= 1


def test_links_index_the_words_that_pieces_make(embedalign, files, model):
    files(text="the re@@ d c@@ a@@ r ||| la voi@@ ture rouge\n")
    assert embedalign("align", "-i", "text", "--model", model, "--join-pieces", "bpe", "--write-tokens", "t")[1] == [
        "0-0 1-2 2-1"
    ]
    assert Path("t").read_text() == "the red car ||| la voiture rouge\n"


@pytest.mark.slow
def test_an_encoder_trains_and_its_saved_model_gives_the_same_links(embedalign, files, encoder, model):
    files(text="".join((model.parent / "text").read_text().splitlines(True)[:40]))
    status, lines, _ = embedalign("align", "-i", "text", "--encoder", encoder, "--save", "model", *QUICK)
    assert status == 0 and len(lines) == 40 and any(lines)
    assert embedalign("align", "-i", "text", "--model", "model")[1] == lines


def test_embed_writes_a_vector_for_each_line(embedalign, files, model):
    files(text="the red car\n\nthe doctor\n")
    assert embedalign("embed", "--model", model, "-i", "text", "-o", "out.npz", "--sentences")[0] == 0
    first, _, last = (words.mean for words in load(model).embed(["the red car", "", "the doctor"]))
    np.testing.assert_allclose(np.load("out.npz")["mean"], [first.mean(0), 0 * last[0], last.mean(0)], atol=1e-6)
