"""`best` and `oot`, by the rules of SemEval-2007's score.pl."""

import pytest

from pyro_embedalign import InputError
from pyro_embedalign.evaluation.lst import Context, best_and_oot, credit, read_contexts, scored_gold


def contexts(*golds):
    return [Context("car", "n", ["car"], 0, [], gold) for gold in golds]


@pytest.mark.parametrize(
    "gold, read",
    [
        ({"auto": 1}, {}),
        ({"auto": 2}, {"auto": 2}),
        ({"auto": 1, "van": 1}, {"auto": 1, "van": 1}),
        ({"pn": 3, "auto": 1}, {}),
        ({"auto": 2, "pn": 1, "sharpness": 1}, {"auto": 2}),
        ({"auto": 1, "v": 1}, {"auto": 1}),
        ({"driver's seat": 1, "1.25 tons": 1}, {"drivers seat": 1, "25 tons": 1}),
        ({"auto": 2, "auto ": 1}, {"auto": 2, "auto ": 1}),
    ],
)
def test_which_answers_count(gold, read):
    assert scored_gold(gold) == read


@pytest.mark.parametrize(
    "guess, count",
    [
        ("go-kart", 1),
        ("go kart", 1),
        ("motor-car", 2),
        ("non-stop", 3),
        ("non stop", 3),
        ("driver's", 4),
        ("Nonstop", 0),
        ("color", 0),
    ],
)
def test_which_spellings_match(guess, count):
    assert credit([guess], {"go-kart": 1, "motor car": 2, "nonstop": 3, "drivers": 4, "colour": 10}) == count / 20


def test_best_and_oot_are_recall_over_the_contexts_that_count():
    golds = {"auto": 3, "van": 1, "pn": 1}, {"auto": 1}, {"auto": 1, "van": 1}, {"auto": 2}
    rankings = [["van", "auto", "auto"], ["auto"], [*"012345678", "van", "auto"], []]
    assert best_and_oot(contexts(*golds), rankings) == pytest.approx({"best": 25 / 3, "oot": (100 + 50) / 3})


def test_a_set_with_nothing_to_score_is_an_error():
    with pytest.raises(InputError, match="two answers"):
        best_and_oot(contexts({"auto": 1}), [["auto"]])


@pytest.mark.parametrize("part, items, best, oot", [("trial", 295, 8.61, 52.89), ("test", 1696, 6.68, 58.17)])
def test_the_real_task_agrees_with_the_figures_that_the_script_prints(data_root, part, items, best, oot):
    real = read_contexts(data_root, part)
    assert sum(bool(scored_gold(context.gold)) for context in real) == items
    found = best_and_oot(real, [context.candidates for context in real])
    assert found == pytest.approx({"best": best, "oot": oot}, abs=0.005)
