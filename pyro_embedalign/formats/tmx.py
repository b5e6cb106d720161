"""TMX: translation units, each with a segment in any number of languages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple
from xml.etree.ElementTree import Element

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.fields import OPTION, Column, Field, Fields, fold_tag, listing, number_of
from pyro_embedalign.formats.records import Record, Records, one_line, warn_of_left_out
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.xml_units import is_filled, place_of, read_units, text_of
from pyro_embedalign.text.languages import language_code

_SAMPLE_UNITS = 1_000
_tag = lru_cache(1_000)(fold_tag)


class _Language(NamedTuple):
    """One side. Unless `is_exact`, it takes any variety of its language, as a memory mixes en-US with en-GB."""

    tag: str
    is_exact: bool

    def pick(self, segments: dict[str, Element]) -> Element | None:
        if self.tag in segments or self.is_exact:
            return segments.get(self.tag)
        return next((segment for tag, segment in segments.items() if _base(tag) == _base(self.tag)), None)


def read(source: Source, fields: Fields | None) -> Records:
    elements = read_units(source, "tmx", units={"tu"}, headers={"header"})
    first = list(islice(elements, _SAMPLE_UNITS))
    tags = list(dict.fromkeys(tag for unit in first for tag in _segments(unit)))
    if not tags:
        raise InputError(f"{source.name} has no translated units")
    original = next((_tag(element.get("srclang", "")) for element in first if element.get("srclang")), "")
    tags.sort(key=lambda tag: (tag != original, _base(tag) != _base(original)))
    l1, l2 = _chosen(tags, fields, source.name) if fields else _only_two(tags, source.name)
    x, y = language_code(l1.tag), language_code(l2.tag)
    return Records("tmx", _records(chain(first, elements), l1, l2, source), (x, y) if x and y else None)


def _only_two(tags: Sequence[str], name: str) -> tuple[_Language, _Language]:
    if len(tags) == 2 and _base(tags[0]) == _base(tags[1]):
        return _Language(tags[0], True), _Language(tags[1], True)
    bases = list(dict.fromkeys(map(_base, tags)))
    if len(bases) != 2:
        raise InputError(f"{name}: choose two languages with {OPTION}; it has {_listing(tags)}")
    x, y = (next(tag for tag in tags if _base(tag) == base) for base in bases)
    return _Language(x, False), _Language(y, False)


def _chosen(tags: Sequence[str], fields: Fields, name: str) -> tuple[_Language, _Language]:
    x, y = (_tag_for(wanted, tags, name) for wanted in fields)
    if x == y:
        raise InputError(f"{name}: {fields[0]!r} and {fields[1]!r} are the same language; it has {_listing(tags)}")
    is_shared = _base(x) == _base(y)
    l1, l2 = (_Language(tag, is_shared or ("-" in tag and _has_rivals(tag, tags))) for tag in (x, y))
    return l1, l2


def _has_rivals(tag: str, tags: Sequence[str]) -> bool:
    """Whether the first units show that a variety, such as pt-BR, was asked for and not just its language."""
    varieties = [other for other in tags if _base(other) == _base(tag)]
    return tag in varieties or len(varieties) > 1


def _tag_for(wanted: Field, tags: Sequence[str], name: str) -> str:
    if (number := number_of(wanted)) is not None and 1 <= number <= len(tags):
        return tags[number - 1]
    if _tag(str(wanted)) in tags or language_code(str(wanted)):  # a language may first appear after the sample
        return _tag(str(wanted))
    raise InputError(f"{name}: {wanted!r} is not one of its languages; it has {_listing(tags)}")


def _records(elements: Iterable[Element], l1: _Language, l2: _Language, source: Source) -> Iterator[Record]:
    left_out: Counter[str] = Counter()
    tags: dict[str, None] = {}
    is_empty = True
    for unit in elements:
        if unit.tag != "tu":
            continue
        segments = _segments(unit)
        x, y = l1.pick(segments), l2.pick(segments)
        if x is not None and y is not None and is_filled(x) and is_filled(y):
            is_empty = False
            source.note(place_of(unit))
            yield Record(one_line(text_of(x)), one_line(text_of(y)), unit.get("tuid"))
        else:
            left_out["untranslated"] += 1
            tags.update(dict.fromkeys(segments))
    if is_empty:
        between = f"{l1.tag} and {l2.tag}"
        raise InputError(f"{source.name} has no units translated between {between}; it has {_listing(tags)}")
    warn_of_left_out(source.name, left_out)


def _segments(unit: Element) -> dict[str, Element]:
    """The first segment in each language."""
    segments: dict[str, Element] = {}
    for variant in unit.findall("tuv"):
        tag, segment = variant.get("xml:lang") or variant.get("lang"), variant.find("seg")  # TMX 1.1 has lang
        if tag and segment is not None:
            segments.setdefault(_tag(tag), segment)
    return segments


@lru_cache(1_000)
def _base(tag: str) -> str:
    return language_code(tag) or tag


def _listing(tags: Iterable[str]) -> str:
    return listing([Column(tag) for tag in tags])
