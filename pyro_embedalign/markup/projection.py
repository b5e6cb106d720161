"""Putting the tags of one segment into its translation."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyro_embedalign.alignment.links import Link
from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.errors import require
from pyro_embedalign.markup.nesting import nest
from pyro_embedalign.markup.pieces import Pieces, linked_pieces
from pyro_embedalign.markup.placing import Placed, place
from pyro_embedalign.markup.segments import Segment, read_tagged, read_translation
from pyro_embedalign.text.tokens import tokenizer

WEAKEST_LINK = 0.01  # a tag must go somewhere, so even a faint link is better than none


class Outcome(NamedTuple):
    """Of one pair of tags or lone tag: the text that it held, and holds now. `cause` says why it is doubtful, if so."""

    tag: str
    text: str
    translation: str
    score: float
    cause: str


def project_markup(l1: str, l2: str, links: Alignment | Iterable[Link]) -> str:
    """`l2` with the inline tags of `l1`, each once and well nested.

    `links` are made on `strip_markup` of both. Plain (i, j) pairs index the tokens of `raw=True`.
    """
    require(isinstance(l1, str) and isinstance(l2, str), "project_markup takes one segment and its translation")
    source, target = read_tagged(l1), read_translation(l2)
    alignment = links if isinstance(links, Alignment) else Alignment(dict.fromkeys(map(_link, links), 1.0))
    cut = tokenizer(None, raw=True)
    alignment = alignment.of(alignment.l1 or cut(source.text), alignment.l2 or cut(target.text))
    for tokens, text in (alignment.l1, source.text), (alignment.l2, target.text):
        fits = len("".join("".join(tokens).split())) <= len("".join(text.split()))
        require(fits, f"the links were not made on {text!r}; align strip_markup(l1) with strip_markup(l2)")
    for i, j in alignment:
        is_inside = 0 <= i < len(alignment.l1) and 0 <= j < len(alignment.l2)
        require(is_inside, f"link {i}-{j} is outside sentences of {len(alignment.l1)} and {len(alignment.l2)} tokens")
    return l2 if has_same_tags(source, l2) else carry(source, target, alignment)[0]


def has_same_tags(source: Segment, translation: str) -> bool:
    """Whether there is nothing left to do."""
    ours, theirs = (sorted(tag.written for tag in side.tags) for side in (source, read_tagged(translation)))
    return bool(ours) and ours == theirs


def carry(source: Segment, target: Segment, alignment: Alignment) -> tuple[str, list[Outcome]]:
    """The translation with its tags, and what became of each. The alignment has its tokens."""
    if not source.tags:
        return target.written, []
    pieces = linked_pieces(source, target, alignment)
    root = place(nest(source.tags, len(source.text)), pieces)
    return target.with_tags(_tags(root, 0, len(target.text), pieces)), list(_outcomes(root, pieces))


def _link(pair: Link) -> Link:
    return pair[0], pair[1]


def _tags(parent: Placed, start: int, end: int, pieces: Pieces) -> Iterator[tuple[int, str]]:
    """The tags inside `parent`, in order, each with its place from `start` to `end` in the L2 text."""
    for child in parent.children:
        element = child.element
        opens = min(max(_in_gap(child.first, element.start, pieces, child.first < child.last), start), end)
        closes = _in_gap(child.last, element.end, pieces, False, closes=True) if child.first < child.last else opens
        start = min(max(closes, opens), end)
        yield opens, element.opening
        yield from _tags(child, opens, start, pieces)
        if element.closing:
            yield start, element.closing


def _in_gap(gap: int, l1_place: int, pieces: Pieces, opens: bool, closes: bool = False) -> int:
    """A pair hugs its words unless it held the space in L1. A lone tag keeps to the side of the space that it had."""
    start, end = pieces.l2.gap(gap)
    has_space_before = pieces.l1.text[l1_place - 1 : l1_place].isspace()
    has_space_after = pieces.l1.text[l1_place : l1_place + 1].isspace()
    if opens:
        return start if has_space_after or l1_place == gap == 0 else end
    if l1_place == len(pieces.l1.text) and end == len(pieces.l2.text):
        return end
    if has_space_before and has_space_after and not closes:
        return start if gap == 0 else end if end == len(pieces.l2.text) else (start + end + 1) // 2
    return end if has_space_before else start


def _outcomes(parent: Placed, pieces: Pieces) -> Iterator[Outcome]:
    for child in parent.children:
        element = child.element
        text = pieces.l1.text[element.start : element.end]
        translation = pieces.l2.text[pieces.l2.gap(child.first)[1] : pieces.l2.gap(child.last)[0]]
        score, cause = child.score, "has weak or scattered links" if text else "has no gap that few links cross"
        if element.is_cut:
            score, cause = 0.0, "crossed another pair, and now ends with it"
        elif text.strip() and not translation:
            score, cause = 0.0, "has no words left to go around"
        elif not score:
            cause = "has no links"
        yield Outcome(element.opening, text, translation, score, cause)
        yield from _outcomes(child, pieces)
