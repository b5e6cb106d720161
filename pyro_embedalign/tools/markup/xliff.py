"""Reading an XLIFF file so that its targets can be replaced while every other byte is kept."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.fields import codes
from pyro_embedalign.formats.readers import by_content, by_name
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.xml_units import read_units
from pyro_embedalign.text.lines import PathLike

_START_TAG = re.compile(rb"""<(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
_CODEC_OF_BOM = {  # codecs that keep the byte order mark as a character
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Unit(NamedTuple):
    """A translation unit. `source` and `target` are XML, and `place` has the target's bytes in the document."""

    id: str | None
    line: int
    source: str
    target: str
    target_has_tags: bool
    place: slice


@dataclass
class _Node:
    """An XML element, whose content goes from byte `start` to byte `end`."""

    name: str
    attributes: dict[str, str]
    line: int
    start: int
    end: int = 0
    children: list["_Node"] = field(default_factory=list)

    def child(self, name: str) -> "_Node | None":
        return next((child for child in self.children if child.name == name), None)

    def segments(self) -> dict[str | None, "_Node"]:
        """The sentences that XLIFF 1.2 marks inside a unit, by their id."""
        if self.name == "mrk" and self.attributes.get("mtype") == "seg":
            return {self.attributes.get("mid"): self}
        return {key: node for child in self.children for key, node in child.segments().items()}


class Document:
    """An XLIFF file. `units` are those that have a target. `languages` are base codes, if the file names one pair."""

    def __init__(self, path: PathLike, encoding: str | None) -> None:
        source = Source(path, encoding)
        is_xliff = "xliff" in (by_name(source), by_content(source))
        require(is_xliff, f"{source.name} is not XLIFF, so it needs -t with its translations")
        source.head = b"".join(source.chunks())  # it is read twice, and may be a pipe
        # The ordinary reader refuses bad XML and unsafe entities, and finds the encoding.
        headers = list(read_units(source, "xliff", units=(), headers={"xliff", "file"}))
        self.encoding = _exact_encoding(source)
        self._xml = source.head.decode(self.encoding).encode()
        self.units: list[Unit] = []
        self._read_units()
        if not self.units:
            raise InputError(f"{source.name} has no unit with a target, so there is nothing to put tags into")
        names = ("srcLang", "trgLang"), ("source-language", "target-language")
        found = {codes((header.get(x, ""), header.get(y, "")), False) for header in headers for x, y in names} - {None}
        self.languages = found.pop() if len(found) == 1 else None

    def with_targets(self, targets: Iterable[str]) -> bytes:
        """The file in its own encoding, with one of `targets` for each unit."""
        parts, done = [], 0
        for unit, target in sorted(zip(self.units, targets, strict=True), key=lambda pair: pair[0].place.start):
            parts += [self._xml[done : unit.place.start], target.encode()]
            done = unit.place.stop
        return b"".join([*parts, self._xml[done:]]).decode().encode(self.encoding)

    def _read_units(self) -> None:
        """Finds the units and their byte offsets. It uses expat, because tree builders do not give offsets."""
        # XML allows no empty line before its declaration, but editors leave one, so it is skipped.
        blank = re.match(rb"(?:\xef\xbb\xbf)?\s*", self._xml)
        assert blank
        parser, path = expat.ParserCreate("utf-8"), list[_Node]()

        def start(name: str, attributes: dict[str, str]) -> None:
            at = parser.CurrentByteIndex + blank.end()
            tag = _START_TAG.match(self._xml, at)  # none if an entity holds the element
            line = parser.CurrentLineNumber + blank[0].count(b"\n")
            path.append(_Node(name.rpartition(":")[2], attributes, line, tag.end() if tag else at))

        def end(_: str) -> None:
            node = path.pop()
            node.end = max(node.start, parser.CurrentByteIndex + blank.end())
            if node.name in ("trans-unit", "segment"):
                self._add_unit(node, (path[-1] if node.name == "segment" else node).attributes.get("id"))
            elif path:
                path[-1].children.append(node)

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.Parse(self._xml[blank.end() :], True)

    def _add_unit(self, unit: _Node, identifier: str | None) -> None:
        source, segmented, target = unit.child("source"), unit.child("seg-source"), unit.child("target")
        if not source or not target:
            return
        sources, targets = segmented.segments() if segmented else {}, target.segments()
        for x, y in [(sources[key], targets[key]) for key in targets if key in sources] or [(source, target)]:
            written = self._xml[x.start : x.end].decode(), self._xml[y.start : y.end].decode()
            has_tags = any(child.name != "cp" for child in y.children)
            self.units.append(Unit(identifier, y.line, *written, has_tags, slice(y.start, y.end)))


def _exact_encoding(source: Source) -> str:
    """The name of a codec that writes back the same bytes that it read, including any byte order mark."""
    name = codecs.lookup(source.encoding).name
    if name in ("utf-16", "utf-32"):
        return next((exact for mark, exact in _CODEC_OF_BOM.items() if source.head.startswith(mark)), name)
    return name.removesuffix("-sig")
