"""A line of markup as plain text and a tree of tags, with the way back to how it was written."""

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
_REMARK = r"<!--[^<]*?-->|<!--.{0,2000}?-->|<\?\w[^<>]*\?>"
_CHARACTERS = (
    r"(?P<entity>&(?:[^\W\d][\w.-]*+|#\d{1,8}|#[xX][0-9A-Fa-f]{1,8});|<cp\s+hex=[^<>]*/>)"
    r"|<!\[CDATA\[(?P<literal>(?:(?!<!\[CDATA\[).)*?)\]\]>"
)
_MARKUP = re.compile(f"{_CHARACTERS}|{_REMARK}|{TAG}", re.DOTALL)
_TEXT = re.compile(f"{_CHARACTERS}|{_REMARK}", re.DOTALL)

# What these hold is code and not text. DITA's <ph> holds text, and seldom has these attributes.
_HOLDS_CODE = re.compile(r"<(?:[\w.-]+:)?(?:(?:bpt|ept|it|ut|script|style)[\s>]|ph\s(?:[^<>]*\s)?(?:id|x|type)\s*=)")
_PARTS_WORDS = {"x", "ph", "br", "hr", "img", "p", "div", "li", "td", "th", "dt", "dd"}
_LINE_BREAKS = str.maketrans("\r\n", "  ")


class Tag(NamedTuple):
    """`at` counts the characters of plain text before it. A comment has no `name`. <x/> `is_whole`."""

    written: str
    name: str
    at: int
    is_whole: bool


@dataclass
class Segment:
    """`starts` has the place in `written` of each character of `text`, and then that of its end."""

    written: str
    text: str = ""
    tags: list[Tag] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    in_cdata: set[int] = field(default_factory=set)  # places in `text`

    def with_tags(self, tags: Iterable[tuple[int, str]]) -> str:
        """As it was written, with each tag at its place in `text`. They come in order."""
        parts, done = [], 0
        for at, tag in tags:
            parts += [self.written[done : self.starts[at]], f"]]>{tag}<![CDATA[" if at in self.in_cdata else tag]
            done = self.starts[at]
        return "".join(parts) + self.written[done:]


def strip_markup(segment: str) -> str:
    """The text that links are made on: no tags, entities decoded, and a space for a line break between words."""
    return read_tagged(segment).text


def read_tagged(written: str) -> Segment:
    return _read(written, _MARKUP)


def read_translation(written: str, *, is_xml: bool = False) -> Segment:
    """Unless it comes from an XML file, every < in it is text, and is escaped."""
    return _read(written if is_xml else written.replace("<", "&lt;"), _TEXT)


def _read(written: str, pattern: re.Pattern[str]) -> Segment:
    segment, characters, done = Segment(written), list[str](), 0
    unclosed, wants_space = set[str](), False

    def add(text: str, starts: Iterable[int]) -> None:
        nonlocal wants_space
        if text and wants_space and text[0].isalnum() and characters and not characters[-1].isspace():
            characters.append(" ")
            segment.starts.append(done)
        wants_space &= not text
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
            wants_space |= name.rpartition(":")[2].lower() in _PARTS_WORDS
        done = end
    add(written[done:], range(done, len(written)))
    segment.starts.append(len(written))
    segment.text = "".join(characters).translate(_LINE_BREAKS)
    return segment


# XLIFF and TMX also write a pair as two elements, which an attribute joins.
_CODE_STARTS = {"bx": "ex", "bpt": "ept", "sc": "ec", "sm": "em"}
_CODE_KEYS = [re.compile(rf"""\s{name}\s*=\s*["']([^"']*)""") for name in ("startRef", "rid", "i", "id")]
_VOID = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


@dataclass(eq=False)
class Element:
    """A pair of tags around the plain text from `start` to `end`, or a lone tag, which has no `closing`.

    is_half: a lone tag whose partner is in another segment.
    is_cut: it crossed another pair, and now ends with that one.
    """

    opening: str
    start: int
    end: int
    closing: str = ""
    children: list["Element"] = field(default_factory=list)
    is_half: bool = False
    is_cut: bool = False


def nest(tags: Sequence[Tag], length: int) -> Element:
    """An element with no tags of its own, around all `length` characters."""
    closer_of = _pairs(tags)
    closers = set(closer_of.values())
    root = Element("", 0, length)
    path, open_until = [root], dict[int, Element]()
    for k, tag in enumerate(tags):
        if k not in closers:
            element = Element(tag.written, tag.at, tag.at)
            path[-1].children.append(element)
            if k in closer_of:
                element.closing, open_until[closer_of[k]] = tags[closer_of[k]].written, element
                path.append(element)
                require(len(path) <= MAX_DEPTH, f"tags are nested {MAX_DEPTH} deep or more")
            else:
                element.is_half = _role(tag) is not None and tag.name.lower() not in _VOID
        elif not open_until[k].is_cut:
            while (inner := path.pop()) is not open_until[k]:
                inner.end, inner.is_cut = tag.at, True
            inner.end = tag.at
    return root


def _pairs(tags: Sequence[Tag]) -> dict[int, int]:
    """The index of the closing tag, for each opening one that has one."""
    pairs, waiting = {}, defaultdict[str, list[int]](list)
    for k, tag in enumerate(tags):
        if role := _role(tag):
            key, opens = role
            if opens:
                waiting[key].append(k)
            elif waiting[key]:
                pairs[waiting[key].pop()] = k
    return pairs


def _role(tag: Tag) -> tuple[str, bool] | None:
    """What it shares with its partner, and whether it opens. None if it is complete."""
    name = tag.name.rpartition(":")[2]
    if tag.written.startswith("</"):
        return tag.name.lower(), False
    if name and not tag.is_whole:
        return tag.name.lower(), True
    if name in _CODE_STARTS or name in _CODE_STARTS.values():
        key = next((found[1] for pattern in _CODE_KEYS if (found := pattern.search(tag.written))), "")
        return f"{_CODE_STARTS.get(name, name)} {key}", name in _CODE_STARTS
    return None
