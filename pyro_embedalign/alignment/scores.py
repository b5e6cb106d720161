"""Alignment error rate (Och and Ney, 2000) and its relatives."""

from collections.abc import Iterable

from pyro_embedalign.alignment.links import Gold, Link
from pyro_embedalign.errors import require


def score(gold: Iterable[Gold], predicted: Iterable[Iterable[Link]]) -> dict[str, float]:
    """`aer`, `precision`, `recall` and `f1`, in percent, with links counted over all the pairs together."""
    found = sure = found_sure = found_possible = 0
    golds, guesses = list(gold), list(map(frozenset, predicted))
    require(len(golds) == len(guesses), f"there are gold links for {len(golds)} pairs, but links for {len(guesses)}")
    for pair, links in zip(golds, guesses, strict=True):
        found, sure = found + len(links), sure + len(pair.sure)
        found_sure, found_possible = found_sure + len(links & pair.sure), found_possible + len(links & pair.possible)
    precision, recall = _ratio(found_possible, found), _ratio(found_sure, sure)
    return {
        "aer": 100 * _ratio(found + sure - found_sure - found_possible, found + sure),
        "precision": 100 * precision,
        "recall": 100 * recall,
        "f1": 100 * _ratio(2 * precision * recall, precision + recall),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
