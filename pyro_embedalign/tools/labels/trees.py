"""Projecting a dependency tree. UD allows no partial tree, so any head that the links do not give is guessed."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from pyro_embedalign.tools.labels.projection import Translation

ROOT = -1  # the head of the root
_LEAF_RELATIONS = ("aux", "case", "cc", "clf", "cop", "det", "fixed", "goeswith", "mark", "punct")  # as UD has them


class Arc(NamedTuple):
    """A word's head, counting from 0, and its relation to that head."""

    head: int
    relation: str
    is_guessed: bool = False

    @property
    def is_leaf(self) -> bool:
        """Whether the word is a function word or punctuation, which should get no dependents."""
        return self.relation.partition(":")[0] in _LEAF_RELATIONS


def project_tree(l1_arcs: Mapping[int, Arc], translation: Translation) -> list[Arc]:
    """An arc for each L2 word. They form one tree, even if `l1_arcs` have gaps, cycles or several roots.

    An L1 word passes its arc to at most one L2 word, its partner, so no cycle forms.
    """
    if not translation.tokens:
        return [Arc(ROOT, "root", is_guessed=True)]  # for the token that stands for an empty translation
    l1_arcs = {i: arc for i, arc in l1_arcs.items() if i not in _ancestors(i, l1_arcs)}
    partners = translation.partners()
    root, root_arc = _choose_root(l1_arcs, partners, translation.tokens)

    arcs = {root: root_arc}
    for i, j in partners.items():
        if j == root:
            continue
        if i in l1_arcs and l1_arcs[i].head in partners:
            arcs[j] = l1_arcs[i]._replace(head=partners[l1_arcs[i].head])
        else:
            linked_ancestors = (partners[k] for k in _ancestors(i, l1_arcs) if k in partners)
            arcs[j] = Arc(next(linked_ancestors, root), "dep", is_guessed=True)

    words = range(len(translation.tokens))
    leaves = {j for i, j in partners.items() if i in l1_arcs and l1_arcs[i].is_leaf} - {root}
    for j in words:
        if j in translation.sources and j not in arcs:  # one of several words for the same L1 word
            arcs[j] = _attach_near(partners[translation.sources[j]], arcs, leaves)
    linked = list(arcs)
    for j in words:
        if j not in arcs:
            is_final_mark = j == words[-1] and _is_punctuation(translation.tokens[j])
            arcs[j] = _attach_near(root if is_final_mark else _nearest(j, linked), arcs, leaves)
    return [arcs[j] for j in words]


def _ancestors(word: int, arcs: Mapping[int, Arc]) -> list[int]:
    """The word's head, that word's head, and so on. It stops where a cycle would repeat."""
    found: dict[int, None] = {}
    while word in arcs and (word := arcs[word].head) != ROOT and word not in found:
        found[word] = None
    return list(found)


def _choose_root(l1_arcs: Mapping[int, Arc], partners: Mapping[int, int], tokens: Sequence[str]) -> tuple[int, Arc]:
    """The partner of L1's root, or else the content word that is highest in L1's tree."""
    for i, j in sorted(partners.items()):
        if i in l1_arcs and l1_arcs[i].head == ROOT:
            return j, l1_arcs[i]._replace(relation="root")

    # A word with a linked ancestor keeps its place below that ancestor, so it is no candidate.
    ranks = {j: (_is_punctuation(token), inf) for j, token in enumerate(tokens)}
    for i, j in partners.items():
        ancestors = _ancestors(i, l1_arcs)
        if any(k in partners for k in ancestors):
            del ranks[j]
        else:
            ranks[j] = (i in l1_arcs and l1_arcs[i].is_leaf, len(ancestors))
    return min(ranks, key=ranks.__getitem__), Arc(ROOT, "root", is_guessed=True)


def _nearest(word: int, others: Sequence[int]) -> int:
    """A tie goes to the later word, since most unlinked words are articles or the like, which precede their heads."""
    return min(others, key=lambda other: (abs(other - word), -other))


def _attach_near(word: int, arcs: Mapping[int, Arc], leaves: set[int]) -> Arc:
    """A guessed arc to `word`, or to the first word above it that may have dependents."""
    while word in leaves:
        word = arcs[word].head
    return Arc(word, "dep", is_guessed=True)


def _is_punctuation(token: str) -> bool:
    return not any(map(str.isalnum, token))
