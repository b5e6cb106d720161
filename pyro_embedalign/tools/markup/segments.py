"""Parsing a segment of markup into plain text and a tree of tags, and putting tags back into the text as written."""

import html
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pyro_embedalign.errors import require
from pyro_embedalign.formats.records import MAX_DEPTH
from pyro_embedalign.tools.markup.codes import Code, find_codes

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
# A reading in ruby is no text to align either. HTML lets its closing tag be left out.
_READING = re.compile(r"<(r[tp])(?:\s[^<>]*)?(?<!/)>(.*?)(?:</\1\s*>|(?=<r[tpb][\s>]|</?rtc|</ruby|$))", re.I | re.S)
_PLACEHOLDERS = {"x", "ph", "img"}
_BREAKS = {
    "br", "lb", "hr", "p", "div", "li", "ul", "ol", "dl", "dt", "dd", "table", "caption", "tr", "td", "th",
    "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "section", "figcaption", "option", "line-break",
}  # fmt: skip
# How XLIFF and TMX say that a placeholder is a line break, or show the code that it stands for.
_STANDS_FOR_BREAK = re.compile(
    r"""(?:type\s*=\s*["'](?:xlf:|x-(?:html-)?)?(?:lb|br|pb|cb)["'])|&lt;br\b|["'>](?:&#10;|&#xA;|\\n|\n)["'<]""", re.I
)
_LINE_BREAKS = str.maketrans("\r\n", "  ")


class Tag(NamedTuple):
    """A tag as `written`, after `at` characters of plain text. A comment has no `name`.

    `is_whole` is true if it needs no closing tag: <x/>, or an element of code that was read with its content.
    `is_break` is true for a line break or the edge of a block. `role` is that of a `Code`. `reading` is ruby's.
    """

    written: str
    name: str
    at: int
    is_whole: bool
    is_break: bool = False
    role: tuple[str, bool] | None = None
    reading: str = ""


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

    @property
    def has_xml_tags(self) -> bool:
        return any(tag.written.startswith("<") for tag in self.tags)

    def with_tags(self, tags: Iterable[tuple[int, str]]) -> str:
        """The segment as written, with each tag inserted at its offset in `text`. The tags must be in order."""
        parts, done = [], 0
        for at, tag in tags:
            parts += [self.written[done : self.starts[at]], f"]]>{tag}<![CDATA[" if at in self.in_cdata else tag]
            done = self.starts[at]
        return "".join(parts) + self.written[done:]


def read_tagged(written: str) -> Segment:
    return parse(written, find_codes(written))


def read_translation(written: str, *, escapes: bool = True) -> Segment:
    """Parses a translation that has no tags yet. Any codes stay where they are. With `escapes`, < becomes &lt;."""
    written = written.replace("<", "&lt;") if escapes else written
    return parse(written, find_codes(written), is_translation=True)


def xml_tag(written: str, name: str, at: int, is_whole: bool) -> Tag:
    local_name = name.rpartition(":")[2].lower()
    is_break = local_name in _BREAKS or (local_name in _PLACEHOLDERS and bool(_STANDS_FOR_BREAK.search(written)))
    return Tag(written, name, at, is_whole, is_break)


def parse(written: str, codes: Iterable[Code], *, is_translation: bool = False) -> Segment:
    """Reads XML's tags and entities, and the `codes`, which are in order. Of two that overlap, the first counts."""
    pattern, waiting = _TEXT if is_translation else _MARKUP, deque(codes)
    reader, match = _Reader(written, is_translation), pattern.search(written)
    while match or waiting:
        if match and not (waiting and waiting[0].start <= match.start()):
            reader.read_xml(match)
        elif (code := waiting.popleft()).start >= reader.done:
            reader.read_code(code)
        if match and match.start() < reader.done:
            match = pattern.search(written, reader.done)
    return reader.finish()


class _Reader:
    """Builds a segment from left to right. It has read `done` characters of what is written."""

    def __init__(self, written: str, is_translation: bool) -> None:
        self.written, self.is_translation = written, is_translation
        self.segment, self.characters, self.done = Segment(written), list[str](), 0
        self.unclosed = set[str]()
        self.after_break = self.after_placeholder = False  # of the tags since the last character
        self.code_start: int | None = None  # of a translation's own code that touches the last character

    def read_xml(self, match: re.Match[str]) -> None:
        start, end = match.span()
        self._read_text(start)
        if entity := match["entity"]:
            decoded = " " if entity.startswith("<") else html.unescape(entity)
            self._add(decoded, [start] * len(decoded))
        elif literal := match["literal"]:
            self._add(literal, [start, *range(match.start("literal") + 1, match.end("literal"))])
            self.segment.in_cdata.update(range(len(self.characters) - len(literal) + 1, len(self.characters)))
        elif literal is None and not self.is_translation:
            end = self._read_tag(match)
        self.done = end

    def read_code(self, code: Code) -> None:
        start, end, name, role, is_break, text, written = code
        self._read_text(start)
        self.done = end
        if text is not None:
            self._add(text, range(start, end) if len(text) == end - start else [start] * len(text))
            return
        written = written or self.written[start:end]
        if role and role[1] and written[-1].isalnum():  # USFM's marker needs a space before a word
            written += " "
        if self.is_translation and self.code_start is None and "".join(self.characters[-1:]).strip():
            self.code_start = start
        self._add_tag(Tag(written, name, len(self.characters), not role, is_break, role))

    def finish(self) -> Segment:
        self._read_text(len(self.written))
        self.segment.starts.append(len(self.written) if self.code_start is None else self.code_start)
        self.segment.text = "".join(self.characters).translate(_LINE_BREAKS)
        return self.segment

    def _read_tag(self, match: re.Match[str]) -> int:
        """Returns where the tag ends, which is after its content if that is no text."""
        (start, end), name, reading = match.span(), match["name"] or "", ""
        if ruby := _READING.match(self.written, start):
            end, reading = ruby.end(), html.unescape(re.sub("<[^<>]*>", "", ruby[2]))
        elif name not in self.unclosed and _HOLDS_CODE.match(match[0]) and not match[0].endswith("/>"):
            if closing := re.compile(rf"</{re.escape(name)}\s*>").search(self.written, end):
                end = closing.end()
            else:
                self.unclosed.add(name)
        tag = xml_tag(self.written[start:end], name, len(self.characters), end > match.end() or match[0].endswith("/>"))
        self._add_tag(tag._replace(reading=reading))
        return end

    def _add_tag(self, tag: Tag) -> None:
        self.after_break |= tag.is_break
        self.after_placeholder |= tag.name.rpartition(":")[2].lower() in _PLACEHOLDERS
        self.segment.tags.append(tag)

    def _read_text(self, end: int) -> None:
        self._add(self.written[self.done : end], range(self.done, end))

    def _add(self, text: str, starts: Sequence[int]) -> None:
        """Appends plain text, after a space if a tag such as <br/> separated it from the word before."""
        if not text:
            return
        first = len(self.characters)
        starts_a_word = text[0].isalnum()
        starts_a_line = self.after_break and (starts_a_word or text[0] in "-–—([")
        if (
            (starts_a_line or (self.after_placeholder and starts_a_word))
            and self.characters
            and not self.characters[-1].isspace()
        ):
            self.characters.append(" ")
            self.segment.starts.append(starts[0])
        self.characters.extend(text)
        self.segment.starts.extend(starts)
        if self.code_start is not None:  # a tag that closes the word before goes before the code
            self.segment.starts[first] = self.code_start
        self.after_break, self.after_placeholder, self.code_start = False, False, None


# XLIFF and TMX also write a pair as two elements, which an attribute joins.
_CODE_STARTS = {"bx": "ex", "bpt": "ept", "sc": "ec", "sm": "em"}
_CODE_KEYS = [re.compile(rf"""\s{name}\s*=\s*["']([^"']*)""") for name in ("startRef", "rid", "i", "id")]
_LITERAL_ELEMENTS = {"code", "kbd", "samp", "tt", "codeph", "autolink"}
_VOID_ELEMENTS = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


@dataclass(eq=False)
class Element:
    """A pair of tags around the plain text from `start` to `end`, or a lone tag, which has no `closing`.

    is_unpaired: it is an opening or closing tag whose partner is in another segment.
    is_truncated: it overlapped another pair, and was made to end with that one.
    is_break: it is a line break, or a block such as an item of a list.
    is_literal: it holds code or an address, which a translation copies.
    """

    opening: str
    start: int
    end: int
    closing: str = ""
    children: list["Element"] = field(default_factory=list)
    is_unpaired: bool = False
    is_truncated: bool = False
    is_break: bool = False
    is_literal: bool = False


def nest(tags: Sequence[Tag], length: int) -> Element:
    """Builds the tree of elements. The root has no tags of its own, and covers all `length` characters."""
    closer_of = _match_tags(tags)
    closers = set(closer_of.values())
    root = Element("", 0, length)
    path = [root]  # the open elements, outermost first
    closed_by: dict[int, Element] = {}  # by the index of the closing tag
    for k, tag in enumerate(tags):
        if k not in closers:
            element = Element(tag.written, tag.at, tag.at, is_break=tag.is_break)
            element.is_literal = tag.name.lower() in _LITERAL_ELEMENTS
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
    if tag.role:
        return tag.role
    name = tag.name.rpartition(":")[2]
    if name and not tag.is_whole:
        return tag.name.lower().partition(".")[0], not tag.written.startswith("</")  # WebVTT closes <c.red> with </c>
    if name in _CODE_STARTS or name in _CODE_STARTS.values():
        key = next((found[1] for pattern in _CODE_KEYS if (found := pattern.search(tag.written))), "")
        return f"{_CODE_STARTS.get(name, name)} {key}", name in _CODE_STARTS
    return None
