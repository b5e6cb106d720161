"""Putting the tags of one segment into its translation."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyro_embedalign.errors import require
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.formats import Link
from pyro_embedalign.text.tokenizers import Tokenization
from pyro_embedalign.tools.markup.pieces import Pieces, linked_pieces
from pyro_embedalign.tools.markup.placing import Placed, place
from pyro_embedalign.tools.markup.segments import Segment, nest, read_tagged, read_translation

WEAKEST_LINK = 0.01  # a tag must go somewhere, so even a faint link is better than none
_MAX_WORK = 20_000_000  # tags times characters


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
    alignment = links if isinstance(links, Alignment) else Alignment(dict.fromkeys(((i, j) for i, j in links), 1.0))
    cut = Tokenization("raw").l1
    alignment = alignment.of(alignment.l1 or cut(source.text), alignment.l2 or cut(target.text))
    for tokens, text in (alignment.l1, source.text), (alignment.l2, target.text):
        fits = len("".join("".join(tokens).split())) <= len("".join(text.split()))
        require(fits, f"the links were not made on {text!r}; align strip_markup(l1) with strip_markup(l2)")
    for i, j in alignment:
        is_inside = 0 <= i < len(alignment.l1) and 0 <= j < len(alignment.l2)
        require(is_inside, f"link {i}-{j} is outside sentences of {len(alignment.l1)} and {len(alignment.l2)} tokens")
    check(source, target)
    return l2 if has_same_tags(source, l2) else carry(source, target, alignment)[0]


def check(source: Segment, target: Segment) -> None:
    """Refuses what `carry` would not finish."""
    nest(source.tags, len(source.text))
    is_small = len(source.tags) * max(len(source.text), len(target.text)) <= _MAX_WORK
    require(is_small, f"{len(source.tags):,} tags are too many for so long a segment; split it into sentences")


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


def _tags(parent: Placed, start: int, end: int, pieces: Pieces) -> Iterator[tuple[int, str]]:
    """The tags inside `parent`, in order, each with its place from `start` to `end` in the L2 text."""
    for child in parent.children:
        opens, closes = _around(child, pieces) if child.first < child.last else [_in_gap(child, pieces)] * 2
        opens = min(max(opens, start), end)
        start = min(max(closes, opens), end)
        yield opens, child.element.opening
        yield from _tags(child, opens, start, pieces)
        if child.element.closing:
            yield start, child.element.closing


def _around(pair: Placed, pieces: Pieces) -> tuple[int, int]:
    """A pair hugs its words, unless in L1 it held the space beside them, or the whole line."""
    held = pieces.l1.text[pair.element.start : pair.element.end]
    is_all = held == pieces.l1.text and (pair.first, pair.last) == (0, len(pieces.l2.offsets))
    before, after = pieces.l2.gap(pair.first), pieces.l2.gap(pair.last)
    return before[0 if is_all or held[0].isspace() else 1], after[1 if is_all or held[-1].isspace() else 0]


def _in_gap(lone: Placed, pieces: Pieces) -> int:
    """A lone tag keeps to the side of the space that it had in L1."""
    start, end = pieces.l2.gap(lone.first)
    text, at = pieces.l1.text, lone.element.start
    space_before, space_after = text[at - 1 : at].isspace(), text[at : at + 1].isspace()
    l1_start, l1_end = pieces.l1.gap(pieces.l1.count_before(at))
    if l1_end - l1_start == end - start > 1:  # a row of placeholders has a space between each two
        return start + at - l1_start
    if start == 0:
        return end if space_before and not space_after else start
    if end == len(pieces.l2.text):
        return start if space_after and not space_before else end
    if end - start > 1 and (space_before or space_after):  # two spaces, which it stood between
        return start + 1
    return end if space_before or at == 0 else start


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
