"""The rule: which L2 pieces each pair of tags goes around, and which gap each lone tag goes to."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from pyro_embedalign.tools.markup.pieces import Pieces
from pyro_embedalign.tools.markup.segments import Element

# In units of a sure link, chosen on the dev files of `benchmarks.markup`.
_PER_PIECE = 0.1  # what a pair pays for each piece that it takes in
_PER_PIECE_SHARED = 0.6  # and more, shared among its L1 words: one word seldom becomes several
_RIVAL = 0.5  # for a piece that is linked to a word outside the pair
_PUNCTUATION = 0.5  # for a mark, if it held none in L1
_NEAR = 0.05  # breaks ties, and places a pair that has no links
_CLING = 3.0
_HOLE = 2.0

_LEFT_BY_PLACEHOLDER = re.compile(r"^ | $|  | [.,)]|\( ")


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
        _leave_no_text_out(spans, scope)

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


def _leave_no_text_out(spans: Sequence[Placed], scope: "_Scope") -> None:
    """For pairs that hold all the L1 text between them, as a word processor's runs do."""
    spans[0].first, spans[-1].last = scope.l2.start, scope.l2.stop
    for before, after in pairwise(spans):
        if any(map(scope.pieces.l1.is_word, scope.covered(after.element))):
            after.first = before.last
        else:
            before.last = after.first


def _best_stretch(gains: dict[int, float]) -> range:
    """The consecutive keys with the greatest sum, by Kadane's algorithm. It is empty only if `gains` is."""
    best, best_sum, first, total = range(0), -math.inf, 0, 0.0
    for j, gain in gains.items():
        if total <= 0 or j - 1 not in gains:
            first, total = j, 0.0
        total += gain
        if total > best_sum:
            best, best_sum = range(first, j + 1), total
    return best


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
        price = _PER_PIECE + _PER_PIECE_SHARED * max(inside.values(), default=0) / len(words)
        near, had_marks = self._beside_neighbours(words), not all(map(self.pieces.l1.is_word, words))
        gains = {}
        for j in sorted(free):
            gains[j] = inside[j] - price - _RIVAL * outside[j] * (1 - inside[j] / 2) + _NEAR * near[j]
            if not (had_marks or self.pieces.l2.is_word(j) or j in self.pieces.l2.hyphens):
                gains[j] -= _PUNCTUATION
        best = self._over_hyphens(_best_stretch(gains), {j: inside[j] for j in free})
        held = [inside[j] for j in best]
        score = max(held) * sum(held) / sum(inside.values()) if any(held) else 0.0
        return Placed(pair, best.start, best.stop, score)

    def _over_hyphens(self, stretch: range, weights: dict[int, float]) -> range:
        """A pair ends inside a hyphenated word only if the next part is less surely its own."""

        def goes_on(edge: int, step: int) -> bool:
            hyphen, part = edge + step, edge + 2 * step
            return hyphen in self.pieces.l2.hyphens and hyphen in weights and weights.get(part, -1) >= weights[edge]

        first, last = stretch.start, stretch.stop - 1
        while stretch and goes_on(first, -1):
            first -= 2
        while stretch and goes_on(last, 1):
            last += 2
        return range(first, last + 1)

    def _beside_neighbours(self, words: range) -> dict[int, float]:
        """How much each L2 piece follows what the words follow, and precedes what they precede."""
        middle = self._expected((words.start + words.stop) / 2)  # all that there is to go by, with no links
        near = {j: -_NEAR * abs(j + 0.5 - middle) / len(self.l2) for j in self.l2}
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
        covered, text = self.covered(element), self.pieces.l1.text
        at, before, after = covered.start, text[: element.start][-1:], text[element.start : element.start + 1]
        is_placeholder = not (element.is_half or element.closing or before.strip() or after.isalnum())
        holes = {gap for gap in gaps if is_placeholder and self._is_hole(gap)}
        edge = self.l2.start if at == self.l1.start else self.l2.stop if at == self.l1.stop else None
        if edge is not None and edge in gaps and (edge in holes or not holes):
            return Placed(element, edge, edge, 0.0 if covered else 1.0)

        crossing = self._crossing(at)
        for gap in holes:
            crossing[gap] -= _HOLE
        cost = dict(crossing)
        for i, j, score in self.links:  # a tag clings to a word that it touches, as the mark of a footnote does
            if i == at - 1 and before.strip():
                cost[j + 1] -= _CLING * score
            elif i == at and after.strip():
                cost[j] -= _CLING * score
        expected = self._expected(at)
        gap = min(gaps, key=lambda gap: (round(cost[gap], 6), abs(gap - expected)))
        is_guess = bool(covered) or not self.links
        return Placed(element, gap, gap, 0.0 if is_guess else 1 / (1 + max(0, crossing[gap])))

    def _expected(self, at: float) -> float:
        """The place in L2 that is as far along as `at` is in L1."""
        return self.l2.start + len(self.l2) * (at - self.l1.start) / max(len(self.l1), 1)

    def _crossing(self, at: int) -> dict[int, float]:
        """For each L2 gap, the weight of the links that cross a line to it from the L1 gap `at`."""
        changes = [0.0] * (len(self.l2) + 1)
        for i, j, score in self.links:
            changes[0] += score if i < at else 0
            changes[j - self.l2.start + 1] += -score if i < at else score
        return dict(enumerate(accumulate(changes), self.l2.start))

    def _is_hole(self, gap: int) -> bool:
        start, end = self.pieces.l2.gap(gap)
        text = self.pieces.l2.text
        return start < end and bool(_LEFT_BY_PLACEHOLDER.search(text[max(start - 1, 0) : end + 1]))
