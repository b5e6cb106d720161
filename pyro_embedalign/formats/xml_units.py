"""The units of an XML file, in batches, and the file again once they are edited. No other file is opened."""

import re
from collections.abc import Iterable, Iterator
from html.entities import html5
from typing import IO
from uuid import uuid4

from lxml import etree
from lxml.etree import _Element as Element

from pyro_embedalign.errors import require
from pyro_embedalign.formats.records import MAX_RECORD_CHARACTERS
from pyro_embedalign.formats.source import Source

BATCH_UNITS = 1_000
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_DECLARATION = re.compile(r"""\s*(<\?xml\s(?:[^>]*?encoding\s*=\s*["']([^"']+))?[^>]*>)""")
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_NUMBER = "x0*(?i:[0-8bcef]|1[0-9a-f]|fff[ef])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]|6553[45])"
_HIGH_SURROGATE = "(?i:xd[89ab][0-9a-f]{2})|5(?:5[2-9][0-9]|6[0-2][0-9]|63[01])[0-9]"
_LOW_SURROGATE = "(?i:xd[c-f][0-9a-f]{2})|5[67][0-9]{3}"
_REFERENCE = re.compile(
    rf"&(?:#(?:{_CONTROL_NUMBER})|#({_HIGH_SURROGATE});&#({_LOW_SURROGATE})|(?!(?:amp|lt|gt|quot|apos);)(?P<name>\w+));"
)
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
# What the next block may complete.
_UNFINISHED = re.compile(rf"(?:&#(?:{_HIGH_SURROGATE});)?(?:&#?\w*|<[!\[A-Z]*|\]\]?)?\Z")


def read_units(source: Source, root: str, units: list[str], output: IO[bytes] | None = None) -> Iterator[list[Element]]:
    """A batch is in its tree, under its ancestors, until the next is asked for. It then goes to any `output`."""
    declaration = _DECLARATION.match(source.start)
    if declaration and declaration[2]:
        source.declare(declaration[2])
    # huge_tree allows the original document that Trados embeds. libxml2 still limits depth and entities' expansion.
    tags = [f"{{*}}{name}" for name in (root, *units)]
    options = {"resolve_entities": "internal", "no_network": True, "huge_tree": True, "strip_cdata": False}
    parser = etree.XMLPullParser(("start", "end"), tag=tags, **options)
    writer = output and _Writer(source, output, f"{declaration[1]}\n" if declaration else "")
    batch: list[Element] = []
    tree = open_unit = None
    unit_characters = 0
    try:
        for block in _repaired(source.blocks(), declaration.end() if declaration else 0):
            parser.feed(block.encode())
            for event, element in parser.read_events():
                if tree is None:
                    tree = _checked(element.getroottree(), root, source.name)
                elif open_unit is None and event == "start":
                    open_unit, unit_characters = element, 0
                elif element is open_unit:
                    batch.append(element)
                    open_unit = None
            if open_unit is not None and (unit_characters := unit_characters + len(block)) > MAX_RECORD_CHARACTERS:
                raise source.error(open_unit.sourceline, f"a unit of over {MAX_RECORD_CHARACTERS:,} characters")
            if len(batch) > BATCH_UNITS:
                last = batch.pop()  # it waits, because the parser may still be adding to the text after it
                yield batch
                batch = [last]
                _discard_before(writer.write_before(last) if writer else last)
        tree = _checked(parser.close().getroottree(), root, source.name)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r",? (see xmlCtxt|use XML_PARSE|line \d+, column).*", "", error.msg, flags=re.DOTALL).strip()
        raise source.error(error.lineno, f"bad XML: {cause}") from None
    yield batch
    if writer:
        writer.write_rest(tree)


def name_of(node: Element) -> str:
    """Without its namespace. A comment has none."""
    tag = node.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def child_of(element: Element, name: str) -> Element | None:
    return next(element.iterchildren(f"{{*}}{name}"), None)


def _checked(tree: etree._ElementTree, root: str, name: str) -> etree._ElementTree:
    found = name_of(tree.getroot())
    tree.docinfo.URL = name.encode(errors="replace").decode()  # for messages about its elements
    require(found == root, f"{name}: expected <{root}>, found <{found}>")
    for entity in tree.docinfo.internalDTD.iterentities() if tree.docinfo.internalDTD else ():
        require(not entity.system_url, f"{name}: the entity {entity.name} is in another file, which is never fetched")
        require("<" not in entity.content, f"{name}: the entity {entity.name} holds elements, and not only text")
    return tree


def _repaired(blocks: Iterable[str], declaration_length: int) -> Iterator[str]:
    """Mends what tools export and XML forbids: control characters, an emoji in two halves, and HTML's entities."""
    declared: set[str] = set()

    def replacement(reference: re.Match[str]) -> str:
        if reference[1]:
            halves = "".join(chr(int(number.lower().replace("x", "0x"), 0)) for number in reference.group(1, 2))
            return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if not (name := reference["name"]):
            return " "
        characters = "" if name in declared else html5.get(f"{name};", "")
        return "".join(f"&#{ord(character)};" for character in characters) or reference[0]

    waiting, cdata_start = "", ""
    for block in blocks:
        # The text is decoded already, so the parser gets only the line breaks of its declaration.
        text = waiting + "\n" * block.count("\n", 0, declaration_length) + block[declaration_length:]
        declaration_length = 0
        declared.update(re.findall(r"<!ENTITY\s+(\w+)", text))
        end = _UNFINISHED.search(text, max(0, len(text) - 40)).start()  # type: ignore[union-attr]
        parts, waiting = _CDATA.split(cdata_start + _CONTROL.sub(" ", text[:end])), text[end:]
        parts[::2] = [_REFERENCE.sub(replacement, part) for part in parts[::2]]
        yield "".join(parts).removeprefix(cdata_start)
        cdata_start = "<![CDATA[" if len(parts) > 1 and not parts[-2].endswith("]]>") else ""
    yield waiting


def _discard_before(node: Element) -> None:
    for parent in node.iterancestors():
        del parent[: parent.index(node)]
        node = parent


class _Writer:
    """Writes a tree in parts while it is parsed. A processing instruction marks how far it has got."""

    def __init__(self, source: Source, output: IO[bytes], declaration: str) -> None:
        self.output, self.mark_name, self.is_started = output, f"end-{uuid4().hex}", False
        self.newline = "\r\n" if "\r\n" in source.start else "\n"
        self.encoder, self.declaration = source.encoder(output), declaration

    def write_before(self, node: Element) -> Element:
        node.addprevious(mark := etree.PI(self.mark_name))
        self.write_rest(node.getroottree(), end="")
        return mark

    def write_rest(self, tree: etree._ElementTree, end: str = "\n") -> None:
        parts = re.split(rf"<\?{self.mark_name} ?\?>", etree.tostring(tree, encoding="unicode"))
        text = parts[1] if self.is_started else self.declaration + parts[0]
        self.output.write(self.encoder.encode((text + end).replace("\n", self.newline)))
        self.is_started = True
