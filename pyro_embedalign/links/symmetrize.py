"""Joining the links of the two directions (Koehn, Och and Marcu, 2003), under the names that atools uses."""

from collections.abc import Callable, Iterable, Set

from pyro_embedalign.errors import require
from pyro_embedalign.links.files import Link

_NEIGHBOURS = [(di, dj) for di in (-1, 0, 1) for dj in (-1, 0, 1) if di or dj]


def _grow(forward: Set[Link], reverse: Set[Link], final: Callable[[tuple[bool, bool]], bool] | None) -> Set[Link]:
    """Starts from the intersection, and adds links of the union that touch it and cover a new word.

    Then adds any other link for which `final`, told whether each of its two words is still unlinked, is true.
    """
    links = set(forward & reverse)
    l1_linked, l2_linked = {i for i, _ in links}, {j for _, j in links}

    def add(i: int, j: int) -> None:
        links.add((i, j))
        l1_linked.add(i)
        l2_linked.add(j)

    size = -1
    while size < len(links):
        size = len(links)
        for i, j in sorted((forward | reverse) - links):
            if (i not in l1_linked or j not in l2_linked) and any((i + di, j + dj) in links for di, dj in _NEIGHBOURS):
                add(i, j)
    for i, j in sorted(forward) + sorted(reverse):
        if final and final((i not in l1_linked, j not in l2_linked)):
            add(i, j)
    return links


# Both arguments have the L1 index first.
SYMMETRIZERS: dict[str, Callable[[Set[Link], Set[Link]], Set[Link]]] = {
    "forward": lambda forward, reverse: forward,
    "reverse": lambda forward, reverse: reverse,
    "intersect": lambda forward, reverse: forward & reverse,
    "union": lambda forward, reverse: forward | reverse,
    "grow-diag": lambda forward, reverse: _grow(forward, reverse, None),
    "grow-diag-final": lambda forward, reverse: _grow(forward, reverse, any),
    "grow-diag-final-and": lambda forward, reverse: _grow(forward, reverse, all),
}
METHODS = ("posterior", *SYMMETRIZERS)


def symmetrize(forward: Iterable[Link], reverse: Iterable[Link], method: str = "grow-diag-final-and") -> list[Link]:
    """Joins the two directions' links for one pair. Both have the L1 index first."""
    require(method in SYMMETRIZERS, f"the method must be one of {', '.join(SYMMETRIZERS)}, not {method!r}")
    return sorted(SYMMETRIZERS[method](set(forward), set(reverse)))
