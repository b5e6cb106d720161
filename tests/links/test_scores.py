import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.metrics import alignment_error_rate

from pyro_embedalign.links.files import Gold, format_links, read_links
from pyro_embedalign.links.scores import score


def random_links(rng, count):
    return frozenset((rng.randrange(6), rng.randrange(6)) for _ in range(count))


def pooled(sentences):
    return {(k, link) for k, links in enumerate(sentences) for link in links}


def test_a_worked_example():
    gold = Gold(frozenset({(0, 0), (1, 1)}), frozenset({(0, 0), (1, 1), (1, 2)}))
    expected = {"aer": 40, "precision": 200 / 3, "recall": 50, "f1": 400 / 7}
    assert score([gold], [[(0, 0), (1, 2), (2, 2)]]) == pytest.approx(expected)


def test_no_links_at_all_miss_everything():
    gold = Gold(frozenset({(0, 0)}), frozenset({(0, 0)}))
    assert score([gold], [[]]) == {"aer": 100, "precision": 0, "recall": 0, "f1": 0}


def link_sets(min_size=0):
    return st.frozensets(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=min_size, max_size=8)


@given(pairs=st.lists(st.tuples(link_sets(min_size=1), link_sets(), link_sets()), min_size=1, max_size=8))
def test_aer_agrees_with_nltk(pairs):
    sure, unsure, found = zip(*pairs, strict=True)
    possible = list(map(frozenset.union, sure, unsure))
    expected = 100 * alignment_error_rate(pooled(sure), pooled(found), pooled(possible))
    assert score(map(Gold, sure, possible), found)["aer"] == pytest.approx(expected)


@pytest.mark.parametrize("name, flags", [("hansards/test.naacl", []), ("ende/gold.de-en.align", ["--flip"])])
def test_aer_agrees_with_an_independent_scorer_on_real_gold_links(data_root, tmp_path, name, flags):
    scorer = data_root.parent / "peers" / "aer.py"
    if not scorer.exists():
        pytest.skip("there is no peers/aer.py beside the data")
    gold, rng = read_links(data_root / name, flip=bool(flags)), random.Random(0)
    found = [random_links(rng, 9) | {(k, k) for k in range(12)} for _ in gold]
    (tmp_path / "links").write_text("".join(format_links(links) + "\n" for links in found))
    theirs = subprocess.check_output([sys.executable, scorer, data_root / name, tmp_path / "links", *flags])
    assert score(gold, found)["aer"] == pytest.approx(float(theirs), abs=0.005)
