"""Parsing a segment of markup into plain text and a tree of tags, and putting tags back into the text as written."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pyro_embedalign.errors import require
from pyro_embedalign.formats.records import MAX_DEPTH

# Repeats are possessive or bounded, so that no line takes quadratic time.
_VALUE = r"""(?:"[^"]{0,100000}+"|'[^']{0,100000}+'|[^\s"'<>]++)"""
_ATTRIBUTES = rf"""(?:\s*+[^\s"'<>/=]++(?:\s*+=\s*+{_VALUE})?+)*+\s*+"""
_NAME = r"[^\W\d][\w.:-]*+(?=[\s/>])"
TAG = rf"</?(?P<name>{_NAME}|\d++(?=/?>| />)){_ATTRIBUTES}/?>"  # <0> is how React's libraries write a tag
_COMMENT = r"<!--[^<]*?-->|<!--.{0,2000}?-->|<\?\w[^<>]*\?>"
_CHARACTERS = (
    r"(?P<entity>&(?:[^\W\d][\w.-]*+|#\d{1,8}|#[xX][0-9A-Fa-f]{1,8});|<cp\s+hex=[^<>]*/>)"
    r"|<!\[CDATA\[(?P<literal>(?:(?!<!\[CDATA\[).)*?)\]\]>"
)
_MARKUP = re.compile(f"{_CHARACTERS}|{_COMMENT}|{TAG}", re.DOTALL)
_TEXT = re.compile(f"{_CHARACTERS}|{_COMMENT}", re.DOTALL)

# These elements hold code, and not text. XLIFF's <ph> is told from DITA's, which holds text, by its attributes.
_HOLDS_CODE = re.compile(r"<(?:[\w.-]+:)?(?:(?:bpt|ept|it|ut|script|style)[\s>]|ph\s(?:[^<>]*\s)?(?:id|x|type)\s*=)")
_WORD_SEPARATORS = {"x", "ph", "br", "hr", "img", "p", "div", "li", "td", "th", "dt", "dd"}
_LINE_BREAKS = str.maketrans("\r\n", "  ")


class Tag(NamedTuple):
    """A tag as `written`, after `at` characters of plain text. A comment has no `name`.

    `is_whole` is true if it needs no closing tag: <x/>, or an element of code that was read with its content.
    """

    written: str
    name: str
    at: int
    is_whole: bool


@dataclass
class Segment:
    """A segment as `written`, and its plain `text` and `tags`.

    `starts` has the offset in `written` of each character of `text`, and one more for the end.
    """

    written: str
    text: str = ""
    tags: list[Tag] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    in_cdata: set[int] = field(default_factory=set)  # the offsets in `text` that are inside a CDATA section

    def with_tags(self, tags: Iterable[tuple[int, str]]) -> str:
        """The segment as written, with each tag inserted at its offset in `text`. The tags must be in order."""
        parts, done = [], 0
        for at, tag in tags:
            parts += [self.written[done : self.starts[at]], f"]]>{tag}<![CDATA[" if at in self.in_cdata else tag]
            done = self.starts[at]
        return "".join(parts) + self.written[done:]


def strip_markup(segment: str) -> str:
    """The plain text to align: tags are removed, entities are decoded, and a <br/> between words becomes a space."""
    return read_tagged(segment).text


def read_tagged(written: str) -> Segment:
    return _parse(written, _MARKUP)


def read_translation(written: str, *, is_xml: bool = False) -> Segment:
    """Parses a translation that has no tags yet. Unless it comes from an XML file, every < in it is escaped as text."""
    return _parse(written if is_xml else written.replace("<", "&lt;"), _TEXT)


def _parse(written: str, pattern: re.Pattern[str]) -> Segment:
    segment, characters, done = Segment(written), list[str](), 0
    unclosed, needs_space = set[str](), False

    def add(text: str, starts: Iterable[int]) -> None:
        """Appends plain text, after a space if a tag such as <br/> separated it from the word before."""
        nonlocal needs_space
        if text and needs_space and text[0].isalnum() and characters and not characters[-1].isspace():
            characters.append(" ")
            segment.starts.append(done)
        needs_space &= not text
        characters.extend(text)
        segment.starts.extend(starts)

    while match := pattern.search(written, done):
        start, end = match.span()
        add(written[done:start], range(done, start))
        if entity := match["entity"]:
            decoded = " " if entity.startswith("<") else html.unescape(entity)
            add(decoded, [start] * len(decoded))
        elif literal := match["literal"]:
            add(literal, [start, *range(match.start("literal") + 1, match.end("literal"))])
            segment.in_cdata.update(range(len(characters) - len(literal) + 1, len(characters)))
        elif literal is None and pattern is _MARKUP:
            name = match["name"] or ""
            if name not in unclosed and _HOLDS_CODE.match(match[0]) and not match[0].endswith("/>"):
                if closing := re.compile(rf"</{re.escape(name)}\s*>").search(written, end):
                    end = closing.end()
                else:
                    unclosed.add(name)
            is_whole = end > match.end() or match[0].endswith("/>")
            segment.tags.append(Tag(written[start:end], name, len(characters), is_whole))
            needs_space |= name.rpartition(":")[2].lower() in _WORD_SEPARATORS
        done = end
    add(written[done:], range(done, len(written)))
    segment.starts.append(len(written))
    segment.text = "".join(characters).translate(_LINE_BREAKS)
    return segment


# XLIFF and TMX also write a pair as two elements, which an attribute joins.
_CODE_STARTS = {"bx": "ex", "bpt": "ept", "sc": "ec", "sm": "em"}
_CODE_KEYS = [re.compile(rf"""\s{name}\s*=\s*["']([^"']*)""") for name in ("startRef", "rid", "i", "id")]
_VOID_ELEMENTS = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


@dataclass(eq=False)
class Element:
    """A pair of tags around the plain text from `start` to `end`, or a lone tag, which has no `closing`.

    is_unpaired: it is an opening or closing tag whose partner is in another segment.
    is_truncated: it overlapped another pair, and was made to end with that one.
    """

    opening: str
    start: int
    end: int
    closing: str = ""
    children: list["Element"] = field(default_factory=list)
    is_unpaired: bool = False
    is_truncated: bool = False


def nest(tags: Sequence[Tag], length: int) -> Element:
    """Builds the tree of elements. The root has no tags of its own, and covers all `length` characters."""
    closer_of = _match_tags(tags)
    closers = set(closer_of.values())
    root = Element("", 0, length)
    path = [root]  # the open elements, outermost first
    closed_by: dict[int, Element] = {}  # by the index of the closing tag
    for k, tag in enumerate(tags):
        if k not in closers:
            element = Element(tag.written, tag.at, tag.at)
            path[-1].children.append(element)
            if k in closer_of:
                element.closing, closed_by[closer_of[k]] = tags[closer_of[k]].written, element
                path.append(element)
                require(len(path) <= MAX_DEPTH, f"tags are nested {MAX_DEPTH} deep or more")
            else:
                element.is_unpaired = _pairing(tag) is not None and tag.name.lower() not in _VOID_ELEMENTS
        elif not closed_by[k].is_truncated:
            while (inner := path.pop()) is not closed_by[k]:
                inner.end, inner.is_truncated = tag.at, True
            inner.end = tag.at
    return root


def _match_tags(tags: Sequence[Tag]) -> dict[int, int]:
    """Maps the index of each opening tag to that of its closing tag, if it has one."""
    pairs, waiting = {}, defaultdict[str, list[int]](list)
    for k, tag in enumerate(tags):
        if role := _pairing(tag):
            key, opens = role
            if opens:
                waiting[key].append(k)
            elif waiting[key]:
                pairs[waiting[key].pop()] = k
    return pairs


def _pairing(tag: Tag) -> tuple[str, bool] | None:
    """The key that a tag shares with its partner, and whether it is the opening one. None if it needs no partner."""
    name = tag.name.rpartition(":")[2]
    if tag.written.startswith("</"):
        return tag.name.lower(), False
    if name and not tag.is_whole:
        return tag.name.lower(), True
    if name in _CODE_STARTS or name in _CODE_STARTS.values():
        key = next((found[1] for pattern in _CODE_KEYS if (found := pattern.search(tag.written))), "")
        return f"{_CODE_STARTS.get(name, name)} {key}", name in _CODE_STARTS
    return None
