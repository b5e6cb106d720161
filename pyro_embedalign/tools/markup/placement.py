"""Choosing which L2 pieces each pair of tags goes around, and which gap each lone tag goes into."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from pyro_embedalign.tools.markup.pieces import Pieces
from pyro_embedalign.tools.markup.segments import Element

# A link of probability 1 is worth 1. The weights were chosen on the dev files of `benchmarks.markup`.
_PIECE_COST = 0.1  # for each L2 piece inside a pair of tags
_SHORT_SPAN_COST = 0.6  # a further cost, divided by the pair's length in L1, since one word seldom becomes several
_OUTSIDE_LINK_COST = 0.5  # for a piece that is linked to a word outside the pair
_PUNCTUATION_COST = 0.5  # for a punctuation mark, if the pair held none in L1
_POSITION_BONUS = 0.05  # for a likely position: it breaks ties, and places a pair that has no links
_ATTACHMENT_BONUS = 3.0  # for a lone tag beside the translation of the word that it touches in L1
_PLACEHOLDER_BONUS = 2.0  # for a placeholder in a gap whose spacing shows that one was removed there

_PLACEHOLDER_SPACING = re.compile(r"^ | $|  | [.,)]|\( ")


@dataclass
class Placement:
    """An element around the L2 pieces from `first` up to but not including `last`. `score` is from 0 to 1."""

    element: Element
    first: int
    last: int
    score: float
    children: list["Placement"] = field(default_factory=list)


def place(root: Element, pieces: Pieces) -> Placement:
    """Places the whole tree of elements in L2."""
    placement = Placement(root, 0, len(pieces.l2.offsets), 1.0)
    _place_children(placement, pieces)
    return placement


def _place_children(parent: Placement, pieces: Pieces) -> None:
    """Places children inside their parent and apart from each other, which keeps the result well nested."""
    scope, children = _Scope(parent, pieces), parent.element.children

    # First the pairs that hold text.
    pairs = [child for child in children if scope.covered(child)]
    free = set(scope.l2)
    for pair in sorted(pairs, key=lambda pair: -scope.place_pair(pair, free).score):  # the surest choose first
        found = scope.place_pair(pair, free)
        free -= set(range(found.first, found.last))
        parent.children.append(found)
    spans = sorted((child for child in parent.children if child.first < child.last), key=lambda child: child.first)
    if spans and sum(len(scope.covered(pair)) for pair in pairs) == len(scope.l1):
        _cover_all_text(spans, scope)

    # Then the lone tags, and the pairs that got no text, go into the gaps outside those pairs.
    inner_gaps = {gap for span in spans for gap in range(span.first + 1, span.last)}
    gaps = [gap for gap in range(parent.first, parent.last + 1) if gap not in inner_gaps]
    parent.children = list(spans)
    already_placed, earliest = {span.element for span in spans}, 0
    for child in children:
        if child not in already_placed:
            # Unpaired tags keep their order, or </b> and <b> would become a pair.
            found = scope.place_in_gap(child, [gap for gap in gaps if gap >= earliest or not child.is_unpaired])
            earliest = found.first if child.is_unpaired else earliest
            parent.children.append(found)

    order = {child: k for k, child in enumerate(children)}
    parent.children.sort(key=lambda child: (child.first, child.last, order[child.element]))
    for placement in parent.children:
        if placement.element.children:
            _place_children(placement, pieces)


def _cover_all_text(spans: Sequence[Placement], scope: "_Scope") -> None:
    """Widens pairs that cover all the L1 text, as a word processor's runs do, to cover all the L2 text."""
    spans[0].first, spans[-1].last = scope.l2.start, scope.l2.stop
    for before, after in pairwise(spans):
        if any(map(scope.pieces.l1.is_word, scope.covered(after.element))):
            after.first = before.last
        else:
            before.last = after.first


def _best_run(gains: dict[int, float]) -> range:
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

    def __init__(self, parent: Placement, pieces: Pieces) -> None:
        self.pieces = pieces
        self.l1, self.l2 = self.covered(parent.element), range(parent.first, parent.last)
        self.links = [(i, j, score) for (i, j), score in pieces.links.items() if i in self.l1 and j in self.l2]

    def covered(self, element: Element) -> range:
        """The L1 pieces inside an element."""
        return range(self.pieces.l1.count_before(element.start), self.pieces.l1.count_before(element.end))

    def place_pair(self, pair: Element, free: set[int]) -> Placement:
        """Places a pair around the run of `free` pieces with the greatest gain. It is empty if no piece is free."""
        words = self.covered(pair)
        if words == self.l1:
            return Placement(pair, self.l2.start, self.l2.stop, 1.0)
        inside, outside = dict.fromkeys(self.l2, 0.0), dict.fromkeys(self.l2, 0.0)
        for i, j, score in self.links:
            side = inside if i in words else outside
            side[j] = max(side[j], score)
        piece_cost = _PIECE_COST + _SHORT_SPAN_COST * max(inside.values(), default=0) / len(words)
        position = self._position_scores(words)
        had_punctuation = not all(map(self.pieces.l1.is_word, words))
        gains = {}
        for j in sorted(free):
            outside_cost = _OUTSIDE_LINK_COST * outside[j] * (1 - inside[j] / 2)
            gains[j] = inside[j] - piece_cost - outside_cost + _POSITION_BONUS * position[j]
            if not (had_punctuation or self.pieces.l2.is_word(j) or j in self.pieces.l2.hyphens):
                gains[j] -= _PUNCTUATION_COST
        best = self._extend_over_hyphens(_best_run(gains), {j: inside[j] for j in free})
        held = [inside[j] for j in best]
        score = max(held) * sum(held) / sum(inside.values()) if any(held) else 0.0
        return Placement(pair, best.start, best.stop, score)

    def _extend_over_hyphens(self, run: range, weights: dict[int, float]) -> range:
        """Extends a run across hyphens, for as long as the next part is linked to the pair at least as strongly."""

        def continues(edge: int, step: int) -> bool:
            hyphen, part = edge + step, edge + 2 * step
            return hyphen in self.pieces.l2.hyphens and hyphen in weights and weights.get(part, -1) >= weights[edge]

        first, last = run.start, run.stop - 1
        while run and continues(first, -1):
            first -= 2
        while run and continues(last, 1):
            last += 2
        return range(first, last + 1)

    def _position_scores(self, words: range) -> dict[int, float]:
        """Scores each L2 piece for standing next to the translations of the L1 neighbours of `words`."""
        middle = self._diagonal_position((words.start + words.stop) / 2)  # the only evidence if there are no links
        scores = {j: -_POSITION_BONUS * abs(j + 0.5 - middle) / len(self.l2) for j in self.l2}
        for i, j, score in self.links:
            if i == words.start - 1 and j + 1 in scores:
                scores[j + 1] += score / 2
            elif i == words.stop and j - 1 in scores:
                scores[j - 1] += score / 2
        if self.l2:
            scores[self.l2[0]] += (words.start == self.l1.start) / 2
            scores[self.l2[-1]] += (words.stop == self.l1.stop) / 2
        return scores

    def place_in_gap(self, element: Element, gaps: Sequence[int]) -> Placement:
        """Places a lone tag in the gap that the least weight of links crosses. Gap k is before piece k."""
        covered, text = self.covered(element), self.pieces.l1.text
        at = covered.start
        before, after = text[: element.start][-1:], text[element.start : element.start + 1]  # one character each
        is_placeholder = not (element.is_unpaired or element.closing or before.strip() or after.isalnum())
        placeholder_gaps = {gap for gap in gaps if is_placeholder and self._is_placeholder_gap(gap)}
        edge = self.l2.start if at == self.l1.start else self.l2.stop if at == self.l1.stop else None
        if edge is not None and edge in gaps and (edge in placeholder_gaps or not placeholder_gaps):
            return Placement(element, edge, edge, 0.0 if covered else 1.0)

        crossing = self._crossing_weights(at)
        for gap in placeholder_gaps:
            crossing[gap] -= _PLACEHOLDER_BONUS
        cost = dict(crossing)
        for i, j, score in self.links:  # a tag stays with a word that it touches, as a footnote mark does
            if i == at - 1 and before.strip():
                cost[j + 1] -= _ATTACHMENT_BONUS * score
            elif i == at and after.strip():
                cost[j] -= _ATTACHMENT_BONUS * score
        expected = self._diagonal_position(at)
        gap = min(gaps, key=lambda gap: (round(cost[gap], 6), abs(gap - expected)))
        is_guess = bool(covered) or not self.links
        return Placement(element, gap, gap, 0.0 if is_guess else 1 / (1 + max(0, crossing[gap])))

    def _diagonal_position(self, at: float) -> float:
        """The position in L2 that is proportionally as far along as `at` is in L1."""
        return self.l2.start + len(self.l2) * (at - self.l1.start) / max(len(self.l1), 1)

    def _crossing_weights(self, at: int) -> dict[int, float]:
        """For each L2 gap, the weight of the links that cross a line to it from the L1 gap `at`."""
        changes = [0.0] * (len(self.l2) + 1)
        for i, j, score in self.links:
            changes[0] += score if i < at else 0
            changes[j - self.l2.start + 1] += -score if i < at else score
        return dict(enumerate(accumulate(changes), self.l2.start))

    def _is_placeholder_gap(self, gap: int) -> bool:
        """Whether the spacing at a gap, such as two spaces or one before a comma, shows a removed placeholder."""
        start, end = self.pieces.l2.gap(gap)
        text = self.pieces.l2.text
        return start < end and bool(_PLACEHOLDER_SPACING.search(text[max(start - 1, 0) : end + 1]))
