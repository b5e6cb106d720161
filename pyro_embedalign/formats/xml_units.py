"""The units of an XML file, one at a time. Nothing that the file points to is opened."""

import re
from collections.abc import Collection, Iterator
from html.entities import html5
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pyro_embedalign.formats.records import MAX_DEPTH, MAX_RECORD_CHARACTERS, Place
from pyro_embedalign.formats.source import Source

MAX_ENTITY_CHARACTERS = 100

_DECLARED = re.compile(r"""\s*<\?xml[^>]*?\sencoding\s*=\s*["']([^"']+)["']""")
_ENTITY_REFERENCE = re.compile(r"&(?!#|(amp|lt|gt|quot|apos);)")
_PAIRED_CODES = {"bpt", "ept", "it", "ut", "bx", "ex", "sc", "ec", "sm", "em"}
_PLACEHOLDERS = {"ph", "x"}
_GAP = "\0"  # where a placeholder was; XML cannot hold this character
_START, _END = "<start", "<end"  # attributes of ours, under names that XML cannot hold
_GAP_IN_TEXT = re.compile(r"(?<=[^\s\0])\0+(?=\w)")


def read_units(source: Source, root: str, units: Collection[str], headers: Collection[str]) -> Iterator[Element]:
    """Yields `units` whole, and `headers` with their attributes alone. Tags have no namespace prefix."""
    if declared := _DECLARED.match(source.start):
        source.declare(declared[1])
    return _Parser(source, root, units, headers).elements()


def text_of(segment: Element) -> str:
    """The text without inline codes. A placeholder between two words, as a line break is, leaves a space."""
    if not len(segment):
        return segment.text or ""
    return _GAP_IN_TEXT.sub(" ", "".join(_pieces(segment))).replace(_GAP, "")


def place_of(element: Element) -> Place:
    """Of a unit, or of one of its children."""
    return Place(int(element.attrib[_START]), int(element.attrib[_END]))


def is_filled(segment: Element | None) -> bool:
    if segment is None:
        return False
    return "".join(segment.itertext()).strip() != "" or any(child.tag in _PLACEHOLDERS for child in segment.iter())


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag in _PLACEHOLDERS:
            yield _GAP
        elif child.tag == "cp":  # how XLIFF 2 writes a control character
            yield " "
        elif child.tag not in _PAIRED_CODES and child.get("mtype") != "x-sdl-deleted":
            yield from _pieces(child)
        yield child.tail or ""


class _Parser:
    """Builds a tree only inside a unit, so that memory is flat whatever else the file holds."""

    def __init__(self, source: Source, root: str, units: Collection[str], headers: Collection[str]) -> None:
        self.source, self.root, self.units, self.headers = source, root, units, headers
        self.depth = self.unit_depth = self.skipped_lines = self.skipped_bytes = self.longest_entity = 0
        self.builder: TreeBuilder | None = None
        self.ready: list[Element] = []
        self.expat = expat.ParserCreate("utf-8")  # Python decodes, since it knows more encodings
        self.expat.buffer_text = self.expat.specified_attributes = True
        self.expat.StartElementHandler = self._start
        self.expat.EndElementHandler = self._end
        self.expat.EntityDeclHandler = self._declare_entity
        self.expat.SkippedEntityHandler = self._unknown_entity

    def elements(self) -> Iterator[Element]:
        is_at_start, waiting = True, 0
        try:
            for block in self.source.blocks():
                if is_at_start:  # XML allows no empty line before its declaration, but editors leave one
                    self.skipped_lines += block.count("\n") - block.lstrip().count("\n")
                    self.skipped_bytes += len(block.encode()) - len(block.lstrip().encode())
                    block = block.lstrip()
                    is_at_start = not block
                self.expat.Parse(block, False)
                expanded = len(block) + block.count("&") * self.longest_entity
                waiting = 0 if self.ready or not self.builder else waiting + expanded
                if waiting > MAX_RECORD_CHARACTERS:
                    self._refuse(f"a unit of over {MAX_RECORD_CHARACTERS:,} characters")
                yield from self.ready
                self.ready.clear()
            self.expat.Parse("", True)
            yield from self.ready
        except expat.ExpatError as error:
            is_cut = self.depth and expat.ErrorString(error.code) == expat.errors.XML_ERROR_NO_ELEMENTS
            cause = "the file ends before its elements do" if is_cut else expat.ErrorString(error.code)
            raise self.source.error(error.lineno + self.skipped_lines, f"bad XML: {cause}") from None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self._refuse(f"elements are nested more than {MAX_DEPTH} deep")
        if self.builder is None:
            if self.depth == 1 and tag != self.root:
                self._refuse(f"expected <{self.root}>, found <{name}>")
            if tag in self.headers:
                self.ready.append(Element(tag, attributes))
            if tag not in self.units:
                return
            self.builder, self.unit_depth = TreeBuilder(), self.depth
            self.expat.CharacterDataHandler = self.builder.data
        self._mark(self.builder.start(tag, attributes), _START)

    def _end(self, name: str) -> None:
        if self.builder is not None:
            element = self.builder.end(name.rpartition(":")[2])
            self._mark(element, _END)
            if self.depth == self.unit_depth:
                self.ready.append(element)
                self.builder = self.expat.CharacterDataHandler = None
        self.depth -= 1

    def _mark(self, element: Element, edge: str) -> None:
        if self.depth <= self.unit_depth + 1:
            element.set(edge, str(self.skipped_bytes + self.expat.CurrentByteIndex))

    def _declare_entity(self, name: str, is_parameter: bool, value: str | None, *_: str | None) -> None:
        if value is None:
            self._refuse(f"the entity {name} is in another file, which is never fetched")
        if len(value) > MAX_ENTITY_CHARACTERS or _ENTITY_REFERENCE.search(value):
            self._refuse(f"the entity {name} holds other entities or over {MAX_ENTITY_CHARACTERS} characters")
        self.longest_entity = max(self.longest_entity, len(value))

    def _unknown_entity(self, name: str, is_parameter: bool) -> None:
        """One that the unread DTD may define. Those of HTML are common, and always mean the same."""
        if self.builder is not None:
            if f"{name};" not in html5:
                self._refuse(f"the entity {name} is not defined in the file, and no DTD is fetched")
            self.builder.data(html5[f"{name};"])

    def _refuse(self, cause: str) -> NoReturn:
        raise self.source.error(self.expat.CurrentLineNumber + self.skipped_lines, cause)
