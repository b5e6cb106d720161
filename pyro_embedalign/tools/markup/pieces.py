"""Splitting tokens into pieces wherever a tag may go, and turning links between tokens into links between pieces.

Most tokens are one piece. A token is split at its hyphens, and where a tag stands inside it, as in CO<sub>2</sub>.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

import regex

from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import Link
from pyro_embedalign.text.offsets import Offsets, offsets_of
from pyro_embedalign.tools.markup.segments import Segment

_MIN_LINK = 0.1  # a weaker link is not used to split tokens or to match their pieces
_MIN_SIMILARITY = 0.6  # the share of letters that two spellings of one word have in common
_MISMATCH_FACTOR = 0.1  # scales the link between two pieces that probably do not correspond
_HYPHEN = re.compile(r"(?<=\w)[-\u2010\u2011](?=\w)")
_RUN_TOGETHER = regex.compile(r"(?<=\p{Ll}{4})\p{Lu}(?=\p{Ll})")  # two words that lost a line break
_MAX_PARTS = 8  # a token with more is an address or a code, and stays whole


@dataclass(frozen=True)
class Side:
    """One language's text in pieces. `offsets` has each piece's bounds, and `of_token` each token's pieces."""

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
        """The start and end of the space before a piece. One past the last piece gives the space at the end."""
        start = self.offsets[piece - 1][1] if piece else 0
        return start, self.offsets[piece][0] if piece < len(self.offsets) else len(self.text)

    @cached_property
    def token_of(self) -> list[range]:
        """For each piece, all the pieces of its token."""
        return [pieces for pieces in self.of_token for _ in pieces]

    def words(self, token: int) -> list[int]:
        """The token's pieces that have a letter or digit, or all its pieces if none has."""
        return [piece for piece in self.of_token[token] if self.is_word(piece)] or list(self.of_token[token])


@dataclass(frozen=True)
class Pieces:
    l1: Side
    l2: Side
    links: dict[Link, float]


def split_into_pieces(source: Segment, target: Segment, alignment: Alignment) -> Pieces:
    """Splits both sides into pieces, and links those."""
    l1_tokens, l2_tokens = offsets_of(alignment.l1, source.text), offsets_of(alignment.l2, target.text)
    tag_offsets = sorted({tag.at for tag in source.tags})
    l1_cuts = [
        tag_offsets[bisect_right(tag_offsets, start) : bisect_left(tag_offsets, end)] for start, end in l1_tokens
    ]
    l2_cuts: list[list[int]] = [[] for _ in l2_tokens]
    for (i, j), score in alignment.scores.items():
        if score >= _MIN_LINK:
            l2_cuts[j] += _matching_cuts(source.text, l1_tokens[i], l1_cuts[i], target.text, l2_tokens[j])
    if any(tag.is_whole or tag.is_break for tag in source.tags):
        for cuts, (start, end) in zip(l2_cuts, l2_tokens, strict=True):
            cuts += [joint.start() for joint in _RUN_TOGETHER.finditer(target.text, start, end)]
    l1, l2 = _split_tokens(source.text, l1_tokens, l1_cuts), _split_tokens(target.text, l2_tokens, l2_cuts)
    return Pieces(l1, l2, _piece_links(alignment.scores, l1, l2))


def _matching_cuts(l1: str, x: tuple[int, int], cuts: list[int], l2: str, y: tuple[int, int]) -> list[int]:
    """Where to split the L2 token `y`, given that tags split the L1 token `x` at `cuts`.

    If a tag splits CO|2, a translation that starts with CO or ends with 2 is split at the same point.
    """
    found, word = [], l2[slice(*y)].lower()
    for cut in cuts:
        if word.startswith(l1[x[0] : cut].lower()):
            found.append(y[0] + cut - x[0])
        elif word.endswith(l1[cut : x[1]].lower()):
            found.append(y[1] - (x[1] - cut))
    return [at for at in found if y[0] < at < y[1] and l2[at].isalnum()]  # never between a letter and its accent


def _split_tokens(text: str, tokens: Offsets, cuts: Sequence[list[int]]) -> Side:
    """Splits each token at its hyphens and at its `cuts`."""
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


def _piece_links(scores: dict[Link, float], l1: Side, l2: Side) -> dict[Link, float]:
    """Gives every piece the links of its token, and weakens those that fit another piece of the token better."""
    links = {(x, y): score for (i, j), score in scores.items() for x in l1.words(i) for y in l2.words(j)}
    l1_partners, l2_partners = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for (i, j), score in sorted(scores.items()):
        if score >= _MIN_LINK:
            l1_partners[i] += filter(l2.is_word, l2.words(j))
            l2_partners[j] += filter(l1.is_word, l1.words(i))
    unlikely = {link for i, ys in l1_partners.items() for link in _mismatches(l1, l1.words(i), l2, ys)}
    unlikely |= {(x, y) for j, xs in l2_partners.items() for y, x in _mismatches(l2, l2.words(j), l1, xs)}
    return {link: score * _MISMATCH_FACTOR if link in unlikely else score for link, score in links.items()}


def _mismatches(side: Side, parts: list[int], other: Side, partners: list[int]) -> set[Link]:
    """The unlikely links between the `parts` of one token and the pieces that the token is linked to.

    Parts are matched with partners by spelling. The rest are matched in order, if both sides have equally many.
    """
    if len(parts) < 2 or len(parts) > _MAX_PARTS or len(partners) > _MAX_PARTS:
        return set()
    all_pairs = {(part, partner) for part in parts for partner in partners}
    matched = {(part, partner) for part, partner in all_pairs if _are_similar(side[part], other[partner])}
    parts_left = sorted(set(parts) - {part for part, _ in matched})
    partners_left = sorted(set(partners) - {partner for _, partner in matched})
    if len(parts_left) == len(partners_left):
        return all_pairs - matched - set(zip(parts_left, partners_left, strict=True))
    if not parts_left or not partners_left:  # a leftover piece may be a suffix, as in Hungarian EU-ban
        return {
            (part, partner)
            for part, partner in all_pairs - matched
            if part not in parts_left and partner not in partners_left
        }
    return {
        (part, partner)
        for part, partner in all_pairs - matched
        if part not in parts_left or partner not in partners_left
    }


def _are_similar(x: str, y: str) -> bool:
    return SequenceMatcher(None, x[:30].lower(), y[:30].lower()).ratio() >= _MIN_SIMILARITY
