"""TMX: translation units, each with a segment in any number of languages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import IO, NamedTuple

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.accelerators import marked_record
from pyro_embedalign.formats.fields import OPTION, Column, Field, Fields, fold_tag, listing, number_of
from pyro_embedalign.formats.inline import text_of
from pyro_embedalign.formats.records import Record, Records, warn_of_left_out
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.xml_units import XML_LANG, Element, child_of, read_units
from pyro_embedalign.text.languages import language_code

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
    units, l1, l2 = _open(source, fields)
    x, y = language_code(l1.tag), language_code(l2.tag)
    return Records("tmx", _records(units, l1, l2, source.name), (x, y) if x and y else None)


def write_kept(source: Source, fields: Fields | None, kept: Iterable[bool], output: IO[bytes]) -> None:
    """Writes the file without the units whose records are not `kept`."""
    units, l1, l2 = _open(source, fields, output)
    verdicts = iter(kept)
    for unit in units:
        if _texts(unit, l1, l2) and not next(verdicts):
            unit.getparent().remove(unit)


def _open(
    source: Source, fields: Fields | None, output: IO[bytes] | None = None
) -> tuple[Iterator[Element], _Language, _Language]:
    """The units, and the two sides as the first batch shows them."""
    batches = read_units(source, "tmx", ["tu"], output)
    first = next(batches)
    tags = list(dict.fromkeys(tag for unit in first for tag in _segments(unit)))
    if not tags:
        raise InputError(f"{source.name} has no translated units")
    original = _tag(first[0].xpath("string(//@srclang)"))  # the header's, or else the first unit's
    tags.sort(key=lambda tag: (tag != original, _base(tag) != _base(original)))
    l1, l2 = _chosen(tags, fields, source.name) if fields else _only_two(tags, source.name)
    return chain(first, chain.from_iterable(batches)), l1, l2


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


def _records(units: Iterable[Element], l1: _Language, l2: _Language, name: str) -> Iterator[Record]:
    left_out: Counter[str] = Counter()
    tags: dict[str, None] = {}
    is_empty = True
    for unit in units:
        if texts := _texts(unit, l1, l2):
            is_empty = False
            yield marked_record(*texts, unit.get("tuid"))
        else:
            left_out["untranslated"] += 1
            tags.update(dict.fromkeys(_segments(unit)))
    if is_empty:
        raise InputError(f"{name} has no units translated between {l1.tag} and {l2.tag}; it has {_listing(tags)}")
    warn_of_left_out(name, left_out)


def _texts(unit: Element, l1: _Language, l2: _Language) -> tuple[str, str] | None:
    """None unless the unit has text in both languages."""
    segments = _segments(unit)
    x, y = l1.pick(segments), l2.pick(segments)
    if x is None or y is None:
        return None
    texts = text_of(x), text_of(y)
    return texts if texts[0].strip() and texts[1].strip() else None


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
