import numpy as np
import pytest

from pyro_embedalign import InputError, WordTypes, evaluate
from pyro_embedalign.evaluation.baselines import FixedVectors
from pyro_embedalign.evaluation.lst import credit, gap, inflect_like, lemma_of, read_contexts

GOLD = {"a": 3, "b": 1}


@pytest.mark.parametrize(
    "ranked, expected",
    [
        ("abc", 1),
        ("bac", (1 / 1 + 4 / 2) / (3 / 1 + 4 / 2)),
        ("cadb", (3 / 2 + 4 / 4) / 5),
        ("ac", 3 / 5),
        ("cd", 0),
    ],
)
def test_gap_on_worked_examples(ranked, expected):
    assert gap(ranked, GOLD) == pytest.approx(expected)


def test_best_and_oot_on_worked_examples():
    assert (credit("b", GOLD), credit("cab", GOLD), credit("aa", GOLD)) == (0.25, 1, 0.75)


@pytest.fixture
def root(tmp_path):
    files = {
        "lst.gold.candidates": "car.n::red;automobile;motor car;go-kart;buys\n",
        "lst_test.gold": "car.n 1 :: automobile 3;motor car 1;\r\ncar.n.v 2 :: go-kart 2;\r\n\r\n",
        "lst_test.preprocessed": "".join(
            f"{target}\t5\tthe doctor buys a red car\n" for target in ("car.n\t1", "car.n.v\t2", "car.n\t3")
        ),
    }
    (tmp_path / "lst").mkdir()
    for name, text in files.items():
        (tmp_path / "lst" / name).write_text(text)
    return tmp_path


def test_phrases_are_left_out_of_gap_but_count_against_best(root, paper_model):
    results = evaluate(paper_model, ["lst", "lst-inflected", "lst-sampled"], data_root=root)
    assert [results["lst"][key] for key in ("gap_cos", "best", "oot")] == [100, 37.5, 37.5]
    assert results["lst-inflected"]["gap_translations"] == 100
    assert results["lst-sampled"]["best_pivot"] == 37.5


def test_a_position_outside_its_sentence_is_an_error_with_its_line(root):
    (root / "lst" / "lst_test.preprocessed").write_text("\ncar.n\t1\t5\tthe car\n")
    with pytest.raises(InputError, match="lst_test.preprocessed, line 2: position 5"):
        read_contexts(root, "test")


def test_inflection():
    assert inflect_like("go", "walked", "walk", "v") == "went"
    assert inflect_like("clever", "brighter", "bright", "a") == "cleverer"
    assert inflect_like("go", "put", "put", "v") == "go" == lemma_of("went", "v")


def test_a_random_ranking_of_the_real_task_scores_about_30(data_root):
    assert [len(read_contexts(data_root, part)) for part in ("trial", "test")] == [300, 1703]
    ignorant = FixedVectors(WordTypes(["the"], np.ones((1, 2))))
    results = evaluate(ignorant, ["lst"], data_root=data_root)["lst"]
    assert (results["gap_random"], results["gap_cos"]) == pytest.approx((30, 30), abs=1.5)
