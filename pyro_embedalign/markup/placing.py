"""The rule: which L2 pieces each pair of tags goes around, and which gap each lone tag goes to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from pyro_embedalign.markup.nesting import Element
from pyro_embedalign.markup.pieces import Pieces

P = dict(rival=0.5, cost=0.1, rel=0.4, near=0.1, cling=1.0, hole=2.0, punct=0.5, gapc=0.1)
_HOLE = re.compile(r"^ | $|  | [.,)]|\( ")  # what a placeholder leaves when it is taken out of a sentence


@dataclass
class Placed:
    """An element around the L2 pieces from `first` to `last`, without `last` itself. `score` is from 0 to 1."""

    element: Element
    first: int
    last: int
    score: float
    children: list["Placed"] = field(default_factory=list)


def place(root: Element, pieces: Pieces) -> Placed:
    placed = Placed(root, 0, len(pieces.l2.offsets), 1.0)
    _place_children(placed, pieces)
    return placed


def _place_children(parent: Placed, pieces: Pieces) -> None:
    """They stay inside their parent and apart from each other, which is what keeps the result well nested."""
    scope, children = _Scope(parent, pieces), parent.element.children
    pairs = [child for child in children if scope.covered(child)]
    free = set(scope.l2)
    for pair in sorted(pairs, key=lambda pair: -scope.around(pair, free).score):  # the surest choose first
        found = scope.around(pair, free)
        free -= set(range(found.first, found.last))
        parent.children.append(found)
    spans = sorted((child for child in parent.children if child.first < child.last), key=lambda child: child.first)
    if spans and sum(len(scope.covered(pair)) for pair in pairs) == len(scope.l1):
        _leave_no_text_out(spans, scope.l2)

    inner_gaps = {gap for span in spans for gap in range(span.first + 1, span.last)}
    gaps = [gap for gap in range(parent.first, parent.last + 1) if gap not in inner_gaps]
    parent.children, around, earliest = list(spans), {span.element for span in spans}, 0
    for child in children:
        if child not in around:
            # Halves keep their order, or </b> and <b> would become a pair.
            found = scope.between(child, [gap for gap in gaps if gap >= earliest or not child.is_half])
            earliest = found.first if child.is_half else earliest
            parent.children.append(found)

    order = {child: k for k, child in enumerate(children)}
    parent.children.sort(key=lambda child: (child.first, child.last, order[child.element]))
    for placed in parent.children:
        if placed.element.children:
            _place_children(placed, pieces)


def _leave_no_text_out(spans: Sequence[Placed], whole: range) -> None:
    """For pairs that hold all the L1 text between them, as a word processor's runs do."""
    spans[0].first, spans[-1].last = whole.start, whole.stop
    for before, after in pairwise(spans):
        after.first = before.last


class _Scope:
    """The pieces inside one element, on both sides, and the links between them."""

    def __init__(self, parent: Placed, pieces: Pieces) -> None:
        self.pieces = pieces
        self.l1, self.l2 = self.covered(parent.element), range(parent.first, parent.last)
        self.links = [(i, j, score) for (i, j), score in pieces.links.items() if i in self.l1 and j in self.l2]

    def covered(self, element: Element) -> range:
        return range(self.pieces.l1.count_before(element.start), self.pieces.l1.count_before(element.end))

    def around(self, pair: Element, free: set[int]) -> Placed:
        """The free stretch that gains most from links into the pair. It is empty if there is none."""
        words = self.covered(pair)
        if words == self.l1:
            return Placed(pair, self.l2.start, self.l2.stop, 1.0)
        inside, outside = dict.fromkeys(self.l2, 0.0), dict.fromkeys(self.l2, 0.0)
        for i, j, score in self.links:
            side = inside if i in words else outside
            side[j] = max(side[j], score)
        strongest, near = max(inside.values(), default=0), self._beside_neighbours(words)
        has_marks = not all(map(self.pieces.l1.is_word, words))

        best, best_gain = range(0), -float("inf")
        first, gain = self.l2.start, 0.0
        for j in self.l2:
            if j not in free:
                first, gain = j + 1, 0.0
                continue
            if gain <= 0:
                first, gain = j, 0.0
            gain += (
                inside[j]
                - P["rival"] * outside[j] * (1 - inside[j]) * P.get("r2", 1)
                - P["cost"]
                - P["rel"] * strongest * min(1, inside[j] * 1e9 + P["gapc"])
            )
            gain += P["near"] * near[j] * (1 - outside[j])
            gain -= 0 if has_marks or self.pieces.l2.is_word(j) or self.pieces.l2[j] == "-" else P["punct"]
            if gain > best_gain:
                best, best_gain = range(first, j + 1), gain
        held = [inside[j] for j in best]
        score = max(held) * sum(held) / sum(inside.values()) if any(held) else 0.0
        return Placed(pair, best.start, best.stop, score)

    def _beside_neighbours(self, words: range) -> dict[int, float]:
        """How much each L2 piece follows what the words follow, and precedes what they precede."""
        near = dict.fromkeys(self.l2, 0.0)
        for i, j, score in self.links:
            if i == words.start - 1 and j + 1 in near:
                near[j + 1] += score / 2
            elif i == words.stop and j - 1 in near:
                near[j - 1] += score / 2
        if self.l2:
            near[self.l2[0]] += (words.start == self.l1.start) / 2
            near[self.l2[-1]] += (words.stop == self.l1.stop) / 2
        return near

    def between(self, element: Element, gaps: Sequence[int]) -> Placed:
        """The gap that the least weight of links crosses. Gap k is before piece k."""
        at, l1 = self.covered(element).start, self.pieces.l1
        before, after = l1.text[element.start - 1 : element.start], l1.text[element.start : element.start + 1]
        is_placeholder = not element.is_half and not before.strip() and not after.isalnum() and bool(before or after)
        holes = {gap for gap in gaps if is_placeholder and self._is_hole(gap)}
        edge = self.l2.start if at == self.l1.start else self.l2.stop if at == self.l1.stop else None
        if edge in gaps and (edge in holes or not holes):
            return Placed(element, edge, edge, float(not self.covered(element)))

        changes = [0.0] * (len(self.l2) + 1)  # in the weight that crosses, from each gap to the next
        for i, j, score in self.links:
            changes[0] += score if i < at else 0
            changes[j - self.l2.start + 1] += -score if i < at else score
        crossing = dict(enumerate(accumulate(changes), self.l2.start))
        cost = {gap: crossing[gap] - P["hole"] * (gap in holes) for gap in gaps}
        for i, j, score in self.links:  # a tag clings to a word that it touches, as the mark of a footnote does
            if i == at - 1 and before.strip() and j + 1 in cost:
                cost[j + 1] -= P["cling"] * score
            elif i == at and after.strip() and j in cost:
                cost[j] -= P["cling"] * score
        expected = self.l2.start + len(self.l2) * (at - self.l1.start) / max(len(self.l1), 1)
        gap = min(gaps, key=lambda gap: (round(cost[gap], 6), abs(gap - expected)))
        is_guess = not self.links or bool(self.covered(element))
        return Placed(
            element, gap, gap, 0.0 if is_guess else 1 / (1 + max(0, crossing[gap] - P["hole"] * (gap in holes)))
        )

    def _is_hole(self, gap: int) -> bool:
        start, end = self.pieces.l2.gap(gap)
        text = self.pieces.l2.text
        return start < end and bool(_HOLE.search(text[max(start - 1, 0) : end + 1]))
