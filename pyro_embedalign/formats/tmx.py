"""TMX: translation units, each with a segment in any number of languages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import IO

from pyro_embedalign.errors import require
from pyro_embedalign.formats.accelerators import marked_record
from pyro_embedalign.formats.fields import OPTION, Column, Field, codes, fold_tag, listing, number_of
from pyro_embedalign.formats.inline import text_of
from pyro_embedalign.formats.records import Record, Records, warn_of_left_out
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.xml_units import XML_LANG, Element, child_of, read_units
from pyro_embedalign.text.languages import language_code

# A side's tag, and the language whose other varieties may stand in for it, as a memory mixes en-US with en-GB.
Side = tuple[str, str | None]

_tag = lru_cache(1_000)(fold_tag)


def read(source: Source) -> Records:
    units, sides = _open(source)
    return Records("tmx", _records(units, sides, source.name), codes(tag for tag, _ in sides))


def write_kept(source: Source, kept: Iterable[bool], output: IO[bytes]) -> None:
    (units, sides), verdicts = _open(source, output), iter(kept)
    for unit in units:
        if _texts(unit, sides) and not next(verdicts):
            unit.getparent().remove(unit)


def _open(source: Source, output: IO[bytes] | None = None) -> tuple[Iterator[Element], list[Side]]:
    """The units, and the two sides as the first batch shows them."""
    batches = read_units(source, "tmx", ["tu"], output)
    first = next(batches)
    tags = list(dict.fromkeys(tag for unit in first for tag in _segments(unit)))
    require(bool(tags), f"{source.name} has no translated units")
    original = _tag(first[0].xpath("string(//@srclang)"))  # the header's, or else the first unit's
    tags.sort(key=lambda tag: (tag != original, _base(tag) != _base(original)))
    if source.fields:
        sides = [_side(wanted, tags, source.name) for wanted in source.fields]
    else:
        first_tags = {_base(tag): tag for tag in reversed(tags)}
        sides = [(tag, _base(tag)) for tag in tags if len(tags) == 2 or tag in first_tags.values()]
    is_two = len(sides) == 2 and sides[0][0] != sides[1][0]
    require(is_two, f"{source.name}: choose two languages with {OPTION}; it has {_listing(tags)}")
    if _base(sides[0][0]) == _base(sides[1][0]):
        sides = [(tag, None) for tag, _ in sides]
    return chain(first, chain.from_iterable(batches)), sides


def _side(wanted: Field, tags: Sequence[str], name: str) -> Side:
    """A variety such as pt-BR takes no other, unless the first units have just one, of another name."""
    number = number_of(wanted)
    tag = tags[number - 1] if number and number <= len(tags) else _tag(str(wanted))
    is_known = tag in tags or bool(language_code(tag))  # a language may first appear in a later batch
    require(is_known, f"{name}: {wanted!r} is not one of its languages; it has {_listing(tags)}")
    is_exact = "-" in tag and (tag in tags or sum(_base(other) == _base(tag) for other in tags) > 1)
    return tag, None if is_exact else _base(tag)


def _records(units: Iterable[Element], sides: list[Side], name: str) -> Iterator[Record]:
    untranslated, is_empty, tags = 0, True, dict[str, None]()
    for unit in units:
        if texts := _texts(unit, sides):
            is_empty = False
            yield marked_record(texts[0], texts[1], unit.get("tuid"))
        else:
            untranslated += 1
            tags |= dict.fromkeys(_segments(unit))
    between = " and ".join(tag for tag, _ in sides)
    require(not is_empty, f"{name} has no units translated between {between}; it has {_listing(tags)}")
    warn_of_left_out(name, Counter(untranslated=untranslated))


def _texts(unit: Element, sides: list[Side]) -> list[str] | None:
    """None unless the unit has text on both sides."""
    segments, texts = _segments(unit), []
    for tag, base in sides:
        found = tag if tag in segments else next((other for other in segments if _base(other) == base), None)
        texts.append(text_of(segments[found]) if found else "")
    return texts if all(map(str.strip, texts)) else None


def _segments(unit: Element) -> dict[str, Element]:
    """The first segment in each language."""
    segments: dict[str, Element] = {}
    for variant in unit.iterchildren("{*}tuv"):
        tag, segment = variant.get(XML_LANG) or variant.get("lang"), child_of(variant, "seg")  # TMX 1.1 has lang
        if tag and segment is not None:
            segments.setdefault(_tag(tag), segment)
    return segments


@lru_cache(1_000)
def _base(tag: str) -> str:
    return language_code(tag) or tag


def _listing(tags: Iterable[str]) -> str:
    return listing([Column(tag) for tag in tags])
