"""Putting the inline codes of an XLIFF source into its target, by the format's rules on order and overlap."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from copy import deepcopy
from itertools import accumulate, groupby
from operator import attrgetter
from typing import NamedTuple
from xml.sax.saxutils import escape

from lxml import etree

from pyro_embedalign.formats.inline import Code, read_inline, tracked_change
from pyro_embedalign.formats.xliff import Entry, sentence_marks
from pyro_embedalign.formats.xml_units import Element, child_of, name_of
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.tools.markup import segments
from pyro_embedalign.tools.markup.projection import Outcome, place_tags
from pyro_embedalign.tools.markup.segments import Segment, nest, xml_tag

_ANNOTATIONS = ("", "mrk", "sm", "em", "cp")  # a target that has only these has none of its source's codes
_DEPTH_CHANGE = {"opening": 1, "closing": -1, "whole": 0}


class _Item(NamedTuple):
    """A tag or a character of the new target, as XML. `at` is twice its offset, and one more for a character."""

    at: int
    written: str
    depth_change: int = 0


class TaggedEntry:
    """An entry's two sides as segments. The tags of `l2` are the codes that the target has already."""

    def __init__(self, entry: Entry) -> None:
        self.target = entry.target
        (l1, source_codes), (self.text, self.own_codes) = read_inline(entry.source), read_inline(entry.target)
        own_ids = {code.element.get("id") for code in self.own_codes} - {None}
        self.codes = [code for code in source_codes if _is_carried(code.element, own_ids)]
        self.l1 = _segment(l1, self.codes)
        self.l2 = _segment(self.text, [code for code in self.own_codes if name_of(code.element) not in _ANNOTATIONS])

    def carry(self, alignment: Alignment) -> list[Outcome]:
        """Changes the target in its tree."""
        if not self.codes:
            return []
        placed, outcomes = self._place(alignment)
        for sequence in self._fixed_sequences():
            if moved := self._restore_order(placed, sequence):
                tags, cause = {self.l1.tags[k].written for k in moved}, "was moved, since it may not be reordered"
                outcomes = [one._replace(score=0.0, cause=cause) if one.tag in tags else one for one in outcomes]

        controls = {code.at: _written(code) for code in self.own_codes if name_of(code.element) == "cp"}
        items = [_Item(2 * at, self.l1.tags[k].written, _DEPTH_CHANGE[self.codes[k].part]) for at, k in placed]
        items += [_Item(2 * k + 1, controls.get(k) or escape(one, {"\r": "&#13;"})) for k, one in enumerate(self.text)]
        items.sort(key=lambda item: item.at)
        closings = {code.element: code for code in self.own_codes if code.part == "closing"}
        for code in self.own_codes:
            if code.part != "closing" and name_of(code.element) != "cp":
                _put_back(items, code, closings.get(code.element))
        _set_content(self.target, "".join(item.written for item in items))
        return outcomes

    def _place(self, alignment: Alignment) -> tuple[list[tuple[int, int]], list[Outcome]]:
        """Each code's L2 offset and index, in their new order. A pair that overlaps another is placed alone."""
        tags = self.l1.tags
        index_of = {tag.written: k for k, tag in enumerate(tags) if tag.is_whole}
        layers = [
            [index_of[pair.opening], index_of[pair.closing]]
            for pair in _overlapping(nest(tags, len(self.l1.text)))
            if pair.opening in index_of and self.codes[index_of[pair.opening]].element.get("canOverlap") != "no"
        ]
        alone = {k for layer in layers for k in layer}
        placed, outcomes = list[tuple[int, int]](), list[Outcome]()
        for layer in [[k for k in range(len(tags)) if k not in alone], *layers]:
            source = _segment(self.l1.text, [self.codes[k] for k in layer])
            offsets, found = place_tags(source, self.l2, alignment)
            placed += self._with_indices(offsets, layer)
            outcomes += found
        return sorted(placed, key=lambda pair: pair[0]), outcomes

    def _with_indices(self, offsets: list[tuple[int, str]], layer: list[int]) -> Iterator[tuple[int, int]]:
        """Closing tags are all alike, so each is known by the element that is open."""
        waiting, open_elements = defaultdict[str, deque[int]](deque), list[Element]()
        closing_of = {self.codes[k].element: k for k in layer if self.codes[k].part == "closing"}
        for k in layer:
            waiting[self.l1.tags[k].written].append(k)
        for at, written in offsets:
            k = closing_of[open_elements.pop()] if written.startswith("</") else waiting[written].popleft()
            if self.codes[k].part == "opening":
                open_elements.append(self.codes[k].element)
            yield at, k

    def _fixed_sequences(self) -> list[list[int]]:
        """The indices of each `firstNo` code and of the `no` codes after it."""
        sequences: list[list[int]] = []
        for k, code in enumerate(self.codes):
            rule = code.element.get("canReorder")
            if rule in ("firstNo", "no") and code.part != "closing":
                if not sequences or (rule == "firstNo" and name_of(code.element) != "ec"):
                    sequences.append([])
                sequences[-1].append(k)
        return sequences

    def _restore_order(self, placed: list[tuple[int, int]], sequence: list[int]) -> list[int]:
        """If a sequence is broken, the codes from its first to its last share their offsets out in L1's order."""
        order = [k for _, k in placed]
        first, last = min(map(order.index, sequence)), max(map(order.index, sequence)) + 1
        if order[first:last] == list(range(sequence[0], sequence[-1] + 1)):
            return []
        while True:  # the stretch must hold whole elements, and all that L1 has between its codes
            elements = {self.codes[k].element for k in order[first:last]}
            span = range(min(order[first:last]), max(order[first:last]) + 1)
            needed = [n for n, k in enumerate(order) if k in span or self.codes[k].element in elements]
            if (needed[0], needed[-1] + 1) == (first, last):
                break
            first, last = needed[0], needed[-1] + 1
        placed[first:last] = [(at, k) for (at, _), k in zip(placed[first:last], span, strict=True)]
        return [k for k, before in zip(span, order[first:last], strict=True) if k != before]


def _is_carried(element: Element, own_ids: set[str]) -> bool:
    """Not what is about the source's own editing, and not an annotation whose id the target has used."""
    name = name_of(element)
    if name in ("", "cp") or tracked_change(element) or element.get("mtype") in ("seg", "x-sdl-comment"):
        return False
    return name not in _ANNOTATIONS or (element.get("id") or element.get("startRef")) not in own_ids


def _segment(text: str, codes: list[Code]) -> Segment:
    tags = [xml_tag(_written(code), name_of(code.element), code.at, code.part == "whole") for code in codes]
    return Segment(text, text.replace("\n", " ").replace("\r", " "), tags, list(range(len(text) + 1)))


def _overlapping(element: segments.Element) -> Iterator[segments.Element]:
    """The pairs that nesting has cut short, and those that cut short an element that must stay whole."""
    for child in element.children:
        if child.is_truncated or any(inner.is_truncated and inner.closing[:2] == "</" for inner in child.children):
            yield child
        yield from _overlapping(child)


def _written(code: Code) -> str:
    """As XML, without the namespaces that its unit declares for it."""
    element = code.element
    xml = etree.tostring(element, encoding="unicode", with_tail=False)
    if not name_of(element):
        return xml
    name = f"{element.prefix}:{name_of(element)}" if element.prefix else name_of(element)
    start, _, rest = xml.partition(">")
    for prefix, uri in next(element.iterancestors("{*}unit", "{*}trans-unit")).nsmap.items():
        start = start.replace(f' xmlns{":" + prefix if prefix else ""}="{escape(uri)}"', "")
    return {"whole": f"{start}>{rest}", "opening": f"{start.removesuffix('/')}>", "closing": f"</{name}>"}[code.part]


def _put_back(items: list[_Item], opening: Code, closing: Code | None) -> None:
    """Inserts one of the target's own annotations around the text that it had."""

    def places(code: Code) -> range:
        offset = attrgetter("at")
        return range(bisect_left(items, 2 * code.at, key=offset), bisect_right(items, 2 * code.at, key=offset) + 1)

    start = _Item(2 * opening.at, _written(opening), _DEPTH_CHANGE[opening.part])
    if closing is None:
        items.insert(places(opening)[-1], start)
        return
    end, ends = _Item(2 * closing.at, _written(closing), -1), places(closing)
    for first in reversed(places(opening)):
        depths = [0, *accumulate(item.depth_change for item in items[first : ends[-1]])]
        for last in ends:
            if last >= first and depths[last - first] == min(depths[: last - first + 1]) == 0:
                items[first:last] = [start, *items[first:last], end]
                return

    # It crosses a pair of codes. XLIFF 2 has markers for that, and in XLIFF 1 it is written in parts.
    first, last, inside = places(opening)[-1], ends[0], items[places(opening)[-1] : ends[0]]
    if opening.element.get("mtype") is None:
        marker = start.written.replace("mrk", "sm", 1).removesuffix(">") + "/>"
        end_marker = end.written.replace("/", "").replace("mrk>", f'em startRef="{opening.element.get("id")}"/>')
        items[first:last] = [_Item(start.at, marker), *inside, _Item(end.at, end_marker)]
        return
    parts = []
    for is_tag, group in groupby(inside, lambda item: item.depth_change != 0):
        run = list(group)
        parts += run if is_tag else [start._replace(at=run[0].at & ~1), *run, end._replace(at=(run[-1].at + 1) & ~1)]
    items[first:last] = parts


def _set_content(element: Element, xml: str) -> None:
    holder = etree.tostring(etree.Element("holder", nsmap=element.nsmap), encoding="unicode").removesuffix("/>")
    parsed = etree.fromstring(f"{holder}>{xml}</holder>")
    element.text, element[:] = parsed.text, list(parsed)


def carry_outer_codes(unit: Element) -> None:
    """Copies the codes that XLIFF 1.2 has around and between a unit's marked sentences, unless the target has any."""
    source, target = child_of(unit, "seg-source"), child_of(unit, "target")
    marks = sentence_marks(target)
    if target is None or not marks:
        return
    has_only_marks = all(child in marks.values() or not name_of(child) for child in target)
    if has_only_marks and marks.keys() <= sentence_marks(source).keys():
        _copy_outer_codes(source, target, {mark: marks.get(key) for key, mark in sentence_marks(source).items()})


def _copy_outer_codes(source: Element, target: Element, translation_of: dict[Element, Element]) -> None:
    previous = None  # in the target
    for child in source:
        translations = [translation_of[mark] for mark in child.iter() if translation_of.get(mark) is not None]
        places = [target.index(mark) for mark in translations if mark.getparent() is target]
        if child in translation_of:
            previous = target[places[0]] if places else previous
        elif places:  # it is around sentences
            inside = target[min(places) : max(places) + 1]
            inside[0].addprevious(copy := target.makeelement(child.tag, child.attrib))
            copy.tail, inside[-1].tail = inside[-1].tail, None
            copy.extend(inside)
            _copy_outer_codes(child, copy, translation_of)
            previous = copy
        elif _is_carried(child, set()) and not sentence_marks(child):
            copy = deepcopy(child)
            copy.tail = None
            if previous is not None and child.tail:  # it stays on the same side of the space between two sentences
                copy.tail, previous.tail = previous.tail, None
            target.insert(0 if previous is None else target.index(previous) + 1, copy)
            previous = copy
