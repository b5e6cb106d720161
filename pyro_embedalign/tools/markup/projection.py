"""Putting the tags of one segment into its translation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from pyro_embedalign.errors import require
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import Link
from pyro_embedalign.text.tokenizers import Tokenization
from pyro_embedalign.tools.markup.markdown import read_markdown, read_markdown_translation, shares_marks
from pyro_embedalign.tools.markup.pieces import Pieces, split_into_pieces
from pyro_embedalign.tools.markup.placement import Placement, place
from pyro_embedalign.tools.markup.segments import Segment, Tag, nest, read_tagged, read_translation

WEAKEST_LINK = 0.01  # a tag must go somewhere, so even a weak link is better than none
_MAX_WORK = 20_000_000  # tags times characters


class Outcome(NamedTuple):
    """What became of one pair of tags or lone tag: its L1 `text`, its L2 `translation`, and a `score` from 0 to 1.

    `cause` is the explanation to report if the score is low.
    """

    tag: str
    text: str
    translation: str
    score: float
    cause: str


class Syntax(Protocol):
    """How a kind of line is read."""

    def source(self, l1: str) -> Segment: ...

    def translation(self, l2: str, source: Segment) -> Segment: ...

    def is_tagged(self, l2: str, source: Segment) -> bool:
        """Whether the translation has its tags already, and so is left as it is."""


class Markup(NamedTuple):
    """Tags in XML's form, and the codes of USFM and subtitles. A text with only such codes `escapes` nothing."""

    escapes: bool = True

    def source(self, l1: str) -> Segment:
        return read_tagged(l1)

    def translation(self, l2: str, source: Segment) -> Segment:
        return read_translation(l2, escapes=self.escapes)

    def is_tagged(self, l2: str, source: Segment) -> bool:
        ours, theirs = (sorted(tag.written for tag in side.tags) for side in (source, read_tagged(l2)))
        return bool(ours) and ours == theirs


class Markdown:
    def source(self, l1: str) -> Segment:
        return read_markdown(l1)

    def translation(self, l2: str, source: Segment) -> Segment:
        return read_markdown_translation(l2, source)

    def is_tagged(self, l2: str, source: Segment) -> bool:
        return l2 == source.written or shares_marks(source, l2)


def strip_markup(segment: str, *, markdown: bool = False) -> str:
    """The plain text to align: tags are removed, entities are decoded, and a <br/> between words becomes a space."""
    return (read_markdown(segment) if markdown else read_tagged(segment)).text


def project_markup(l1: str, l2: str, links: Alignment | Iterable[Link], *, markdown: bool = False) -> str:
    """`l2` with the inline tags of `l1`, each once and well nested.

    `links` are made on `strip_markup` of both. Plain (i, j) pairs index the tokens of `raw=True`.
    """
    require(isinstance(l1, str) and isinstance(l2, str), "project_markup takes one segment and its translation")
    source = read_markdown(l1) if markdown else read_tagged(l1)
    syntax: Syntax = Markdown() if markdown else Markup(escapes=not source.tags or source.has_xml_tags)
    if syntax.is_tagged(l2, source):
        return l2
    target = syntax.translation(l2, source)
    alignment = links if isinstance(links, Alignment) else Alignment(dict.fromkeys(((i, j) for i, j in links), 1.0))
    tokenize = Tokenization("raw").l1
    alignment = alignment.of(alignment.l1 or tokenize(source.text), alignment.l2 or tokenize(target.text))
    for tokens, text in (alignment.l1, source.text), (alignment.l2, target.text):
        fits = len("".join("".join(tokens).split())) <= len("".join(text.split()))
        require(fits, f"the links were not made on {text!r}; align strip_markup(l1) with strip_markup(l2)")
    for i, j in alignment:
        is_inside = 0 <= i < len(alignment.l1) and 0 <= j < len(alignment.l2)
        require(is_inside, f"link {i}-{j} is outside sentences of {len(alignment.l1)} and {len(alignment.l2)} tokens")
    check(source, target)
    return carry(source, target, alignment)[0]


def check(source: Segment, target: Segment) -> None:
    """Raises `InputError` if the tags are nested too deeply, or are too many for `carry` to finish in good time."""
    nest(source.tags, len(source.text))
    is_small = len(source.tags) * max(len(source.text), len(target.text)) <= _MAX_WORK
    require(is_small, f"{len(source.tags):,} tags are too many for so long a segment; split it into sentences")


def carry(source: Segment, target: Segment, alignment: Alignment) -> tuple[str, list[Outcome]]:
    """Returns the translation with the source's tags, and the outcome for each. The alignment must have its tokens."""
    source = replace(source, tags=lacking(source.tags, target.tags))
    if not source.tags:
        return target.with_tags([]), []
    offsets, outcomes = place_tags(source, target, alignment)
    return target.with_tags(offsets), outcomes


def place_tags(source: Segment, target: Segment, alignment: Alignment) -> tuple[list[tuple[int, str]], list[Outcome]]:
    """The source's tags in their new order, each with its offset in the L2 text, and their outcomes."""
    pieces = split_into_pieces(source, target, alignment)
    root = place(nest(source.tags, len(source.text)), pieces)
    return list(_tag_offsets(root, 0, len(target.text), pieces)), list(_outcomes(root, pieces))


def lacking(tags: Sequence[Tag], present: Sequence[Tag]) -> list[Tag]:
    """The `tags` that are not `present`. One of the same name counts, since its attributes may have been translated."""

    def kind(tag: Tag) -> tuple[object, ...]:
        return tag.name, tag.role, tag.written.startswith("</")

    unmatched, written = Counter(map(kind, present)), {tag.written for tag in present}
    matched = set()
    for k in sorted(range(len(tags)), key=lambda k: tags[k].written not in written):
        if unmatched[kind(tags[k])]:
            unmatched[kind(tags[k])] -= 1
            matched.add(k)
    return [tag for k, tag in enumerate(tags) if k not in matched]


def _tag_offsets(parent: Placement, start: int, end: int, pieces: Pieces) -> Iterator[tuple[int, str]]:
    """Yields the tags inside `parent` in order, each with its offset in the L2 text, between `start` and `end`."""
    for child in parent.children:
        opens, closes = (
            _pair_offsets(child, pieces) if child.first < child.last else [_lone_tag_offset(child, pieces)] * 2
        )
        opens = min(max(opens, start), end)
        start = min(max(closes, opens), end)
        yield opens, child.element.opening
        yield from _tag_offsets(child, opens, start, pieces)
        if child.element.closing:
            yield start, child.element.closing


def _pair_offsets(pair: Placement, pieces: Pieces) -> tuple[int, int]:
    """The L2 offsets of a pair's two tags. They touch its words, unless in L1 the pair held the space beside them."""
    held = pieces.l1.text[pair.element.start : pair.element.end]
    is_whole_line = held == pieces.l1.text and (pair.first, pair.last) == (0, len(pieces.l2.offsets))
    space_start, words_start = pieces.l2.gap(pair.first)
    words_end, space_end = pieces.l2.gap(pair.last)
    opens = space_start if is_whole_line or held[0].isspace() else words_start
    closes = space_end if is_whole_line or held[-1].isspace() else words_end
    return opens, closes


def _lone_tag_offset(lone: Placement, pieces: Pieces) -> int:
    """The L2 offset of a lone tag. It stays on the same side of a space as in L1."""
    start, end = pieces.l2.gap(lone.first)
    if lone.touches:
        return start if lone.touches == "before" else end
    text, at = pieces.l1.text, lone.element.start
    space_before, space_after = text[at - 1 : at].isspace(), text[at : at + 1].isspace()
    l1_start, l1_end = pieces.l1.gap(pieces.l1.count_before(at))
    if l1_end - l1_start == end - start > 1:  # a row of placeholders has a space between each two
        return start + at - l1_start
    if start == 0:
        return end if space_before and not space_after else start
    if end == len(pieces.l2.text):
        return start if space_after and not space_before else end
    if end - start > 1 and (space_before or space_after):  # it goes between the two spaces
        return start + 1
    return end if space_before or at == 0 else start


def _outcomes(parent: Placement, pieces: Pieces) -> Iterator[Outcome]:
    for child in parent.children:
        element = child.element
        text = pieces.l1.text[element.start : element.end]
        translation = pieces.l2.text[pieces.l2.gap(child.first)[1] : pieces.l2.gap(child.last)[0]]
        score, cause = child.score, "has weak or scattered links" if text else "has no gap that few links cross"
        if element.is_truncated:
            score, cause = 0.0, "crossed another pair, and now ends with it"
        elif text.strip() and not translation:
            score, cause = 0.0, "has no words left to go around"
        elif not score:
            cause = "has no links"
        yield Outcome(element.opening, text, translation, score, cause)
        yield from _outcomes(child, pieces)
