"""The text of a TMX or XLIFF segment, without its inline codes, and where each code stands in it."""

import re
from typing import Literal, NamedTuple

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.records import MAX_DEPTH
from pyro_embedalign.formats.xml_units import Element, name_of

_PLACEHOLDERS = {"ph", "x", "ut", "it"}
_CODES = _PLACEHOLDERS | {"bpt", "ept", "bx", "ex", "sc", "ec", "sm", "em"}  # what these hold is not text
_LINE_BREAK_TYPES = {"lb", "x-br", "xlf:lb", "xlf:pb"}
_HTML_BLOCK = re.compile(r"</?(br|p|div|li|t[dh]|h[1-6])[\s/>]", re.IGNORECASE)


class Code(NamedTuple):
    """An element's opening or closing tag, or the whole element, after `at` characters of the text."""

    at: int
    element: Element
    part: Literal["opening", "closing", "whole"]


def text_of(segment: Element) -> str:
    """What `read_inline` gives, and faster where the only tags are pairs around plain text."""
    text = segment.text or ""
    for child in segment:
        if len(child) or name_of(child) not in ("g", "pc", "hi"):
            return read_inline(segment)[0]
        text += (child.text or "") + (child.tail or "")
    return text


def read_inline(segment: Element) -> tuple[str, list[Code]]:
    """A line break leaves a space, and so does a placeholder that is between two words."""
    pieces: list[str] = []
    codes: list[Code] = []
    length, follows_placeholder, follows_break = 0, False, False

    def add(text: str) -> None:
        nonlocal length, follows_placeholder, follows_break
        needs_space = (follows_break and not text[0].isspace()) or (follows_placeholder and text[0].isalnum())
        if needs_space and pieces and not pieces[-1][-1].isspace():
            text = " " + text
        pieces.append(text)
        length += len(text)
        follows_placeholder = follows_break = False

    def read(element: Element, depth: int) -> None:
        nonlocal follows_placeholder, follows_break
        if depth > MAX_DEPTH:
            place = f"{element.getroottree().docinfo.URL}, line {element.sourceline}"
            raise InputError(f"{place}: tags are nested more than {MAX_DEPTH} deep")
        if text := element.text:
            add(text)
        for child in element:
            name = name_of(child)
            if name in _CODES or name in ("", "cp") or tracked_change(child) == "deleted":
                codes.append(Code(length, child, "whole"))
                follows_placeholder |= name in _PLACEHOLDERS
                follows_break |= name in _CODES and _is_line_break(child, name)
                if name == "cp":  # how XLIFF 2 writes a control character
                    add(" ")
            else:
                codes.append(Code(length, child, "opening"))
                read(child, depth + 1)
                codes.append(Code(length, child, "closing"))
            if text := child.tail:
                add(text)

    read(segment, 0)
    return "".join(pieces), codes


def tracked_change(element: Element) -> Literal["deleted", "added"] | None:
    """As Trados and memoQ mark one."""
    kind = element.get("mtype")
    if kind == "x-mq-tc":
        is_deleted = any(key.endswith("tctype") and value == "del" for key, value in element.items())
        return "deleted" if is_deleted else "added"
    return "deleted" if kind == "x-sdl-deleted" else "added" if kind == "x-sdl-added" else None


def _is_line_break(code: Element, name: str) -> bool:
    if name in _PLACEHOLDERS and not _LINE_BREAK_TYPES.isdisjoint(map(code.get, ("ctype", "type", "subType"))):
        return True
    return bool(_HTML_BLOCK.match(code.text or ""))
