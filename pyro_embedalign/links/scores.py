"""Alignment error rate (Och and Ney, 2000) and its relatives."""

from collections.abc import Iterable
from itertools import zip_longest

from pyro_embedalign.errors import require
from pyro_embedalign.links.files import Gold, Link


def score(gold: Iterable[Gold], predicted: Iterable[Iterable[Link]]) -> dict[str, float]:
    """`aer`, `precision`, `recall` and `f1`, in percent, with links counted over all the pairs together."""
    found = sure = found_sure = found_possible = 0
    golds = guesses = 0
    for pair, guess in zip_longest(gold, map(frozenset, predicted)):
        golds, guesses = golds + (pair is not None), guesses + (guess is not None)
        if pair is None or guess is None:
            continue
        found, sure = found + len(guess), sure + len(pair.sure)
        found_sure, found_possible = found_sure + len(guess & pair.sure), found_possible + len(guess & pair.possible)
    require(golds == guesses, f"there are gold links for {golds} pairs, but links for {guesses}")
    precision, recall = _ratio(found_possible, found), _ratio(found_sure, sure)
    return {
        "aer": 100 * _ratio(found + sure - found_sure - found_possible, found + sure),
        "precision": 100 * precision,
        "recall": 100 * recall,
        "f1": 100 * _ratio(2 * precision * recall, precision + recall),
    }


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
