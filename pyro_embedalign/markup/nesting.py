"""From a segment's tags to a tree of elements."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pyro_embedalign.errors import require
from pyro_embedalign.markup.segments import Tag
from pyro_embedalign.text.formats.records import MAX_DEPTH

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
