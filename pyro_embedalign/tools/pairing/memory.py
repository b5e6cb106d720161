"""Groups as a translation memory, in TMX 1.4."""

import re
from collections.abc import Iterable
from typing import BinaryIO

from lxml import etree

from pyro_embedalign import __version__
from pyro_embedalign.formats.xml_units import XML_LANG
from pyro_embedalign.text.languages import language_code
from pyro_embedalign.tools.pairing.documents import Group

_TAG = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*")  # such as pt-BR, and not a name such as French
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_tmx(groups: Iterable[Group], languages: tuple[str, str], file: BinaryIO) -> None:
    """A character that XML cannot hold becomes a space."""
    tags = [name.replace("_", "-") if _TAG.fullmatch(name) else language_code(name) or "und" for name in languages]
    root = etree.Element("tmx", version="1.4")
    tool = {"creationtool": "embedalign", "creationtoolversion": __version__, "o-tmf": "embedalign"}
    etree.SubElement(root, "header", tool, segtype="sentence", adminlang="en", srclang=tags[0], datatype="plaintext")
    body = etree.SubElement(root, "body")
    for group in groups:
        unit = etree.SubElement(body, "tu")
        etree.SubElement(unit, "prop", type="x-document").text = _NOT_XML.sub(" ", group.document or "")
        etree.SubElement(unit, "prop", type="x-score").text = f"{group.score:.4f}"
        for tag, text in zip(tags, (group.l1, group.l2), strict=True):
            etree.SubElement(etree.SubElement(unit, "tuv", {XML_LANG: tag}), "seg").text = _NOT_XML.sub(" ", text)
    file.write(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))
