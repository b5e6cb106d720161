import numpy as np
import pytest

from pyro_embedalign import InputError, WordTypes, evaluate
from pyro_embedalign.evaluation.baselines import FixedVectors
from pyro_embedalign.evaluation.words import SIMILARITY_SETS

VECTORS = {"man": [1, 0, 0], "woman": [1, 1, 0], "king": [1, 0, 2], "queen": [1, 1, 2], "fish": [-1, 0, 0]}
SYSTEM = FixedVectors(WordTypes(list(VECTORS), np.array(list(VECTORS.values()), float)))


def test_similarity_is_spearmans_rho_over_the_known_pairs(tmp_path):
    (tmp_path / "wordsim").mkdir()
    for name in SIMILARITY_SETS:  # the cosines fall, and the last two scores are swapped
        (tmp_path / f"wordsim/EN-{name}.txt").write_text("Man woman 9\r\nman\tking\t1\r\nman fish 2\r\nman yeti 5\r\n")
    results = evaluate(SYSTEM, ["wordsim"], data_root=tmp_path)["wordsim"]
    assert len(results) == 13 and results["RG-65"] == {"rho": pytest.approx(50), "pairs": 3, "left_out": 1}


def test_analogies(tmp_path):
    (tmp_path / "analogy").mkdir()
    questions = ": family\nMan woman king queen\nman woman king fish\n: gram1\nman men king kings\n"
    (tmp_path / "analogy/questions-words.txt").write_text(questions)
    assert evaluate([SYSTEM, SYSTEM], ["analogy"], data_root=tmp_path)["analogy"] == {
        "semantic": {"accuracy": 50, "questions": 2, "left_out": 0},
        "syntactic": {"accuracy": None, "questions": 0, "left_out": 1},
    }


@pytest.mark.parametrize("task", ["lst", "wordsim", "senteval", "analogy"])
def test_missing_data_says_where_to_get_it_and_where_to_put_it(tmp_path, task):
    with pytest.raises(InputError, match=f"{tmp_path}/{task} is missing. Get it from .*https://"):
        evaluate(SYSTEM, [task], data_root=tmp_path)
    (tmp_path / task).mkdir()
    with pytest.raises(InputError, match=f"{tmp_path}/{task}/.* is missing. Get it from .*https://"):
        evaluate(SYSTEM, [task], data_root=tmp_path)
