"""Links between the stretches of text that a tag may stand between: tokens, and the parts of some of them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

import regex

from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.formats import Link
from pyro_embedalign.text.offsets import Offsets, offsets_of
from pyro_embedalign.tools.markup.segments import Segment

_PARTNER = 0.1  # a weaker link says nothing about the parts of a token
_ALIKE = 0.6  # the share of letters that two spellings of a word have in common
_FAINTLY = 0.1
_HYPHEN = re.compile(r"(?<=\w)[-\u2010\u2011](?=\w)")
_RUN_TOGETHER = regex.compile(r"(?<=\p{Ll}{4})\p{Lu}(?=\p{Ll})")  # two words, whose line break was taken out
_MAX_PARTS = 8  # a token with more is an address or a code, and stays whole


@dataclass(frozen=True)
class Side:
    """`offsets` are those of the pieces, and `of_token` has the pieces of each token."""

    text: str
    offsets: Offsets
    of_token: list[range]
    hyphens: set[int]  # the pieces that join two parts of a token

    def __getitem__(self, piece: int) -> str:
        return self.text[slice(*self.offsets[piece])]

    def is_word(self, piece: int) -> bool:
        return any(map(str.isalnum, self[piece]))

    def count_before(self, at: int) -> int:
        return bisect_left(self.offsets, (at, 0))

    def gap(self, piece: int) -> tuple[int, int]:
        """The start and end of the space before it. One past the last piece gives the space at the end."""
        start = self.offsets[piece - 1][1] if piece else 0
        return start, self.offsets[piece][0] if piece < len(self.offsets) else len(self.text)

    def words(self, token: int) -> list[int]:
        """Its pieces, without hyphens."""
        return [piece for piece in self.of_token[token] if self.is_word(piece)] or list(self.of_token[token])


@dataclass(frozen=True)
class Pieces:
    l1: Side
    l2: Side
    links: dict[Link, float]


def linked_pieces(source: Segment, target: Segment, alignment: Alignment) -> Pieces:
    l1_tokens, l2_tokens = offsets_of(alignment.l1, source.text), offsets_of(alignment.l2, target.text)
    places = sorted({tag.at for tag in source.tags})
    l1_cuts = [places[bisect_right(places, start) : bisect_left(places, end)] for start, end in l1_tokens]
    l2_cuts: list[list[int]] = [[] for _ in l2_tokens]
    for (i, j), score in alignment.scores.items():
        if score >= _PARTNER:
            l2_cuts[j] += _like_cuts(source.text, l1_tokens[i], l1_cuts[i], target.text, l2_tokens[j])
    if any(tag.is_whole or tag.name.lower() == "br" for tag in source.tags):
        for cuts, (start, end) in zip(l2_cuts, l2_tokens, strict=True):
            cuts += [joint.start() for joint in _RUN_TOGETHER.finditer(target.text, start, end)]
    l1, l2 = _cut(source.text, l1_tokens, l1_cuts), _cut(target.text, l2_tokens, l2_cuts)
    return Pieces(l1, l2, _shared_out(alignment.scores, l1, l2))


def _like_cuts(l1: str, x: tuple[int, int], cuts: list[int], l2: str, y: tuple[int, int]) -> list[int]:
    """Where a tag cuts CO|2, it may cut a translation that starts or ends alike."""
    found, word = [], l2[slice(*y)].lower()
    for cut in cuts:
        if word.startswith(l1[x[0] : cut].lower()):
            found.append(y[0] + cut - x[0])
        elif word.endswith(l1[cut : x[1]].lower()):
            found.append(y[1] - (x[1] - cut))
    return [at for at in found if y[0] < at < y[1] and l2[at].isalnum()]  # never between a letter and its accent


def _cut(text: str, tokens: Offsets, cuts: Sequence[list[int]]) -> Side:
    offsets: Offsets = []
    of_token = []
    for (start, end), inside in zip(tokens, cuts, strict=True):
        hyphens = [] if "/" in text[start:end] else [hyphen.span() for hyphen in _HYPHEN.finditer(text, start, end)]
        edges = {at for span in hyphens for at in span} if len(hyphens) < _MAX_PARTS else set()
        first = len(offsets)
        offsets += pairwise([start, *sorted(edges.union(inside)), end])
        of_token.append(range(first, len(offsets)))
    joints = {k for k, (start, end) in enumerate(offsets) if end == start + 1 and _HYPHEN.match(text, start)}
    return Side(text, offsets, of_token, joints)


def _shared_out(scores: dict[Link, float], l1: Side, l2: Side) -> dict[Link, float]:
    """Every piece has its token's links, but faintly those that another piece of the token has a better claim to."""
    links = {(x, y): score for (i, j), score in scores.items() for x in l1.words(i) for y in l2.words(j)}
    l1_partners, l2_partners = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for (i, j), score in sorted(scores.items()):
        if score >= _PARTNER:
            l1_partners[i] += filter(l2.is_word, l2.words(j))
            l2_partners[j] += filter(l1.is_word, l1.words(i))
    unlikely = {link for i, ys in l1_partners.items() for link in _mismatches(l1, l1.words(i), l2, ys)}
    unlikely |= {(x, y) for j, xs in l2_partners.items() for y, x in _mismatches(l2, l2.words(j), l1, xs)}
    return {link: score * _FAINTLY if link in unlikely else score for link, score in links.items()}


def _mismatches(side: Side, parts: list[int], other: Side, partners: list[int]) -> set[Link]:
    """The parts of a token pair off with its partners by spelling, and the rest in order if they are as many."""
    if len(parts) < 2 or len(parts) > _MAX_PARTS or len(partners) > _MAX_PARTS:
        return set()
    every = {(part, partner) for part in parts for partner in partners}
    matched = {(part, partner) for part, partner in every if _are_alike(side[part], other[partner])}
    left = sorted(set(parts) - {part for part, _ in matched})
    partners_left = sorted(set(partners) - {partner for _, partner in matched})
    if len(left) == len(partners_left):
        return every - matched - set(zip(left, partners_left, strict=True))
    if not left or not partners_left:  # what is over may be an ending, as in EU-ban
        return {
            (part, partner) for part, partner in every - matched if part not in left and partner not in partners_left
        }
    return {(part, partner) for part, partner in every - matched if part not in left or partner not in partners_left}


def _are_alike(x: str, y: str) -> bool:
    return SequenceMatcher(None, x[:30].lower(), y[:30].lower()).ratio() >= _ALIKE
