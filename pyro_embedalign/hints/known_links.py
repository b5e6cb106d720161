"""Known links: the gold links of some pairs, which rule out all others in those pairs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import index

import numpy as np

from pyro_embedalign.errors import InputError
from pyro_embedalign.hints.partial_links import PartialLinks
from pyro_embedalign.links.end_marks import without_end_marks
from pyro_embedalign.links.files import RULED_OUT, Gold, Link, check_fits, parse_links
from pyro_embedalign.text.bitext import Bitext, Hint
from pyro_embedalign.text.sentences import Sentences

GivenLinks = Gold | Iterable[Link] | str | None  # of one pair; a string is a Pharaoh line


@dataclass(frozen=True)
class KnownLinks:
    """In these pairs a word is linked to a word that it may be linked to, or to NULL if none of those is sure."""

    pairs: Mapping[int, Gold]

    @classmethod
    def of(cls, links: Sequence[GivenLinks], bitext: Bitext, name: str) -> "KnownLinks":
        """`links` has an entry for each of the first pairs, with no links where they are not known."""
        return cls(checked_links(links, bitext.l1.lengths, bitext.l2.lengths, name))

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        for grid, k in zip(grids, indices.tolist(), strict=True):
            if gold := self.pairs.get(k):
                allowed = np.zeros(grid.shape, bool)
                allowed[0] = allowed[:, 0] = True
                for i, j in gold.possible:
                    allowed[1 + i, 1 + j] = True
                for i, j in gold.sure:
                    allowed[1 + i, 0] = allowed[0, 1 + j] = False
                grid[~allowed] += RULED_OUT


def checked_links(
    links: Sequence[GivenLinks], m: np.ndarray, n: np.ndarray, name: str, unit: str = "pair"
) -> dict[int, Gold]:
    """The pairs whose links are known, which must fit sentences of `m` and `n` tokens."""
    gold = [as_gold(some, f"{name}, {unit} {number}") for number, some in enumerate(links, 1)]
    gold = list(without_end_marks(gold, m, n))
    while gold and not gold[-1].is_known:
        gold.pop()
    check_fits(gold, m[: len(gold)].tolist(), n[: len(gold)].tolist(), name, flags=False, unit=unit)
    return {k: pair for k, pair in enumerate(gold) if pair.is_known}


def excerpt(bitext: Bitext, lines: Sequence[int]) -> Bitext:
    """Some pairs of a text, with the hints that belong to them."""
    sides = bitext.l1, bitext.l2
    l1, l2 = (Sentences.from_tokens(map(side.written, lines)).normalized(side.normalization) for side in sides)
    places = {k: place for place, k in enumerate(lines)}
    return Bitext(l1, l2, hints=hints_without(bitext, lambda k: k not in places, places.__getitem__))


def hints_without(
    bitext: Bitext, is_dropped: Callable[[int], bool], number: Callable[[int], int] = int
) -> tuple[Hint, ...]:
    """The text's hints, less the known and partial links of some pairs. The other pairs may get a new `number`."""
    hints = []
    for hint in bitext.hints:
        if isinstance(hint, KnownLinks | PartialLinks):
            hint = replace(hint, pairs={number(k): links for k, links in hint.pairs.items() if not is_dropped(k)})  # type: ignore[arg-type]
        hints.append(hint)
    return tuple(hints)


def known_pairs(bitext: Bitext) -> dict[int, Gold]:
    return {k: gold for hint in bitext.hints if isinstance(hint, KnownLinks) for k, gold in hint.pairs.items()}


def as_gold(links: GivenLinks, place: str) -> Gold:
    if isinstance(links, Gold):
        return links
    if isinstance(links, str):
        return parse_links(links, place)
    try:
        sure = frozenset(() if links is None else ((index(i), index(j)) for i, j in links))
    except (TypeError, ValueError):
        raise InputError(f"{place}: expected a list of (i, j), a Pharaoh line or None") from None
    return Gold(sure, sure)
