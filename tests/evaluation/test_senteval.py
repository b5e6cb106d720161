import sys

import numpy as np
import pytest

from pyro_embedalign import InputError, WordTypes, evaluate
from pyro_embedalign.evaluation import senteval
from pyro_embedalign.evaluation import senteval as data
from pyro_embedalign.evaluation.baselines import FixedVectors

SYSTEM = FixedVectors(WordTypes(["a", "b"], np.array([[2.0, 0], [0, 4]])))


def points(seed, label):
    features = np.random.default_rng(seed).normal(size=(150, 3))
    return features, label(features)


def test_a_sentence_is_a_mean_and_a_pair_has_differences_and_products():
    features, _ = senteval.features(SYSTEM, [data.Example(("a B", "a"), 0), data.Example(("", "b"), 0)])
    assert features.tolist() == [[1, 2, 2, 0], [0, 4, 0, 0]]


def test_each_protocol_learns_a_rule_and_is_scored_on_unseen_examples():
    train, dev, test = (points(seed, lambda x: (x[:, 0] > 0).astype(int)) for seed in range(3))
    inverted = test[0], 1 - test[1]
    assert senteval.score_by_nested_cv(train)["accuracy"] > 93
    assert (
        min(senteval.score_with_cv_tuning(train, test).values())
        > 93
        > 7
        > senteval.score_with_cv_tuning(train, inverted)["f1"]
    )
    assert senteval.score_with_dev_tuning(train, dev, test)["accuracy"] > 93
    assert senteval.score_with_dev_tuning(train, dev, inverted)["accuracy"] < 7
    assert (
        senteval.relatedness(*(points(seed, lambda x: 3 + 2 * np.tanh(x[:, 0])) for seed in range(3)))["pearson"] > 97
    )


def test_sts_is_the_mean_correlation_of_cosines():
    right = [data.Example(("a", other), score) for other, score in (("a", 5), ("a b", 2), ("b", 0))]
    wrong = [data.Example(example.sentences, -example.label) for example in right]
    assert senteval.textual_similarity(SYSTEM, [right, right, wrong])["spearman"] == pytest.approx(100 / 3)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    (tmp_path / "senteval").mkdir()
    with pytest.raises(InputError, match=r"pyro-embedalign\[eval\]"):
        evaluate(SYSTEM, ["senteval"], data_root=tmp_path)


def test_the_real_files_have_their_published_sizes(data_root):
    assert [len(data.read_polarity(data_root, task)) for task in ("MR", "SUBJ")] == [10662, 10000]
    assert len(data.read_sst(data_root, "test")) == 1821 and len(data.read_mrpc(data_root, "train")) == 4076
    assert len({example.label for example in data.read_trec(data_root, "train")}) == 6
    assert {e.label for e in data.read_sick(data_root, "test", False)} == {"NEUTRAL", "ENTAILMENT", "CONTRADICTION"}
    assert sum(len(data.read_sts14(data_root, part)) for part in data.STS_PARTS) == 3750
