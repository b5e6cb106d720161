import json
import random

import pytest
from nltk.translate import AlignedSent, IBMModel1, IBMModel2

from pyro_embedalign.config.compose import compose
from pyro_embedalign.evaluation.ibm import IBM
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.text.bitext import Bitext


@pytest.mark.parametrize("iterations, nltk, count", [((3, 0), IBMModel1, 3), ((4, 2), IBMModel2, 2)])
def test_the_tables_and_links_are_nltks(iterations, nltk, count):
    # No word repeats in a sentence: NLTK would count an L2 word once, and copies of an L1 word tie.
    rng = random.Random(0)
    pairs = [(rng.sample("abcdefg", rng.randint(1, 4)), rng.sample("tuvwxyz", rng.randint(1, 3))) for _ in range(60)]
    sentences = [AlignedSent(y, x) for x, y in pairs]
    theirs, ours, bitext = nltk(sentences, count), IBM(*iterations), Bitext.from_pairs(pairs)
    ours.fit(bitext, bitext.complete)
    for key, probability in zip(ours.keys.tolist(), ours.translations, strict=True):
        x, y = divmod(key, 2**32)
        assert probability == pytest.approx(theirs.translation_table[ours.l2.words[y]][[None, *ours.l1.words][x]])
    assert bool(ours.positions) == (nltk is IBMModel2)
    for (m, n), table in ours.positions.items():
        expected = [theirs.alignment_table[i][j + 1][m][n] for j in range(n) for i in range(m + 1)]
        assert table.ravel() == pytest.approx(expected)
    expected = [{(i, j) for j, i in sentence.alignment if i is not None} for sentence in sentences]
    assert list(map(set, ours.align(bitext))) == expected


def test_both_models_run_through_the_entry_point(tmp_path):
    for name in ("ibm1", "ibm2"):
        run_experiment(compose(f"+experiment={name}", "data=sample"), tmp_path / name)
    first, second = (json.loads((tmp_path / name / "metrics.json").read_text()) for name in ("ibm1", "ibm2"))
    assert 10 > second["test"]["aer"] != first["test"]["aer"] < 10
