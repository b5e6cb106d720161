"""Choosing which L2 pieces each pair of tags goes around, and which gap each lone tag goes into."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Literal

import regex

from pyro_embedalign.tools.markup.phrases import fit_to_phrase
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
_BAD_BREAK_COST = 1.0  # for a line break inside a word, or before the punctuation that ends a phrase

_CLOSING_PUNCTUATION = regex.compile(r"[\p{Term}\p{Pe}\p{Pf}]")
_PLACEHOLDER_SPACING = re.compile(r"^ | $|  | [.,)]|\( ")


@dataclass
class Placement:
    """An element around the L2 pieces from `first` up to but not including `last`. `score` is from 0 to 1."""

    element: Element
    first: int
    last: int
    score: float
    children: list["Placement"] = field(default_factory=list)
    touches: Literal["before", "after"] | None = None  # the piece beside its gap that an empty pair belongs to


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
    for pair in sorted(pairs, key=lambda pair: scope.priority(pair, free), reverse=True):
        found = scope.place_pair(pair, free)
        free -= set(range(found.first, found.last))
        parent.children.append(found)
    for found in parent.children:
        free = scope.fit(found, free)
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
            allowed = [gap for gap in gaps if gap >= earliest or not child.is_unpaired]
            found = scope.place_beside_its_word(child, spans) or scope.place_in_gap(child, allowed)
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


def _score(run: range, inside: dict[int, float]) -> float:
    """The best link in the run, times the share of the pair's links that the run holds."""
    held = [inside[j] for j in run]
    return max(held) * sum(held) / sum(inside.values()) if any(held) else 0.0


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

    def priority(self, pair: Element, free: set[int]) -> tuple[bool, float]:
        """Blocks and code have bounds of their own, and choose first. Then the surest pairs do."""
        return pair.is_break or pair.is_literal, self.place_pair(pair, free).score

    def place_pair(self, pair: Element, free: set[int]) -> Placement:
        """Places a pair around the run of `free` pieces with the greatest gain. It is empty if no piece is free."""
        words = self.covered(pair)
        if words == self.l1:
            return Placement(pair, self.l2.start, self.l2.stop, 1.0)
        inside, outside = dict.fromkeys(self.l2, 0.0), dict.fromkeys(self.l2, 0.0)
        for i, j, score in self.links:
            side = inside if i in words else outside
            side[j] = max(side[j], score)
        if exact := self._exact_run(pair, inside, free):
            return Placement(pair, exact.start, exact.stop, _score(exact, inside) if pair.is_break else 1.0)
        if self._is_part_of_a_word(words):
            free = free & self._translation_of_word(words, inside)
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
        return Placement(pair, best.start, best.stop, _score(best, inside))

    def _exact_run(self, pair: Element, inside: dict[int, float], free: set[int]) -> range | None:
        """A block goes between the gaps that line breaks would take, and code around its copy, if those are free."""
        words, runs = self.covered(pair), []
        if pair.is_break:
            first, last = (self._break_gap(at, [*self.l2, self.l2.stop]) for at in (words.start, words.stop))
            runs = [range(first, last)]
        elif pair.is_literal:
            l2, code = self.pieces.l2, self.pieces.l1.text[pair.start : pair.end].strip()
            for copy in re.finditer(re.escape(code), l2.text):
                run = range(l2.count_before(copy.start()), l2.count_before(copy.end()))
                if run and (l2.offsets[run[0]][0], l2.offsets[run[-1]][1]) == copy.span():
                    runs.append(run)
        runs = [run for run in runs if run and free.issuperset(run)]
        return max(runs, key=lambda run: sum(inside[j] for j in run), default=None)

    def _is_part_of_a_word(self, words: range) -> bool:
        """Whether the pieces lie in one token, of which they are not all."""
        token = self.pieces.l1.token_of[words.start]
        return words.stop <= token.stop and words != token

    def _translation_of_word(self, words: range, inside: dict[int, float]) -> set[int]:
        """The L2 pieces that a part of a word may take: those of the tokens that it is best linked to."""
        if best := max(inside.values(), default=0):
            linked = [j for j, score in inside.items() if score >= best / 2]
        else:  # every part must make the same guess
            position = self._position_scores(self.pieces.l1.token_of[words.start])
            linked = sorted(position, key=position.__getitem__)[-1:]
        return {piece for j in linked for piece in self.pieces.l2.token_of[j]}

    def fit(self, span: Placement, free: set[int]) -> set[int]:
        """Fits a pair to the label or the compound that it is a part of. Returns the pieces that are then free."""
        run, words = range(span.first, span.last), self.covered(span.element)
        if not run or words == self.l1 or span.element.is_break or span.element.is_literal:
            return free
        available = free.union(run)
        run = fit_to_phrase(run, words, self.pieces, self.links, available)
        span.first, span.last = run.start, run.stop
        return available.difference(run)

    def place_beside_its_word(self, element: Element, spans: Sequence[Placement]) -> Placement | None:
        """A pair around a part of a word stays empty beside the pair that took the word's translation."""
        words = self.covered(element)
        if not words or not self._is_part_of_a_word(words):
            return None
        token = set(self.pieces.l1.token_of[words.start])
        sharing = [span for span in spans if token.intersection(self.covered(span.element))]
        if earlier := [span for span in sharing if span.element.start < element.start]:
            return Placement(element, earlier[-1].last, earlier[-1].last, 0.0, touches="before")
        return Placement(element, sharing[0].first, sharing[0].first, 0.0, touches="after") if sharing else None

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
        if element.is_break:
            gap = self._break_gap(at, gaps)
            return Placement(element, gap, gap, 0.0 if covered or not self.links else 1 / (1 + max(0, crossing[gap])))
        for gap in placeholder_gaps:
            crossing[gap] -= _PLACEHOLDER_BONUS
        cost, l1 = dict(crossing), self.pieces.l1
        is_inside_a_word = 0 < at < len(l1.offsets) and at - 1 in l1.token_of[at] and l1.is_word(at - 1)
        for i, j, score in self.links:  # a tag stays with a word that it touches, as a footnote mark does
            if i == at - 1 and before.strip():
                cost[j + 1] -= _ATTACHMENT_BONUS * score
            elif i == at and after.strip() and not is_inside_a_word:
                cost[j] -= _ATTACHMENT_BONUS * score
        expected = self._diagonal_position(at)
        gap = min(gaps, key=lambda gap: (round(cost[gap], 6), abs(gap - expected)))
        is_guess = bool(covered) or not self.links
        return Placement(element, gap, gap, 0.0 if is_guess else 1 / (1 + max(0, crossing[gap])))

    def _break_gap(self, at: int, gaps: Sequence[int]) -> int:
        """The gap for a line break before the L1 piece `at`. It parts two phrases, and belongs to neither's words."""
        edge = self.l2.start if at == self.l1.start else self.l2.stop if at == self.l1.stop else None
        if edge is not None and edge in gaps:
            return edge
        cost, l2 = self._crossing_weights(at), self.pieces.l2
        for j in self.l2:
            ends_a_phrase = _CLOSING_PUNCTUATION.match(l2[j]) and not _CLOSING_PUNCTUATION.match(
                self.pieces.l1[min(at, self.l1.stop - 1)]
            )
            follows_elision = j > 0 and l2[j - 1][-1] in "'’" and l2.offsets[j - 1][1] == l2.offsets[j][0]
            if ends_a_phrase or follows_elision or j in l2.hyphens or j - 1 in l2.hyphens:
                cost[j] += _BAD_BREAK_COST
        expected = self._diagonal_position(at)
        return min(gaps, key=lambda gap: (round(cost[gap], 6), abs(gap - expected)))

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
