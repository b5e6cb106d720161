"""XLIFF. A record is a `trans-unit` of version 1, or a `segment` of version 2."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from xml.etree.ElementTree import Element

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.fields import OPTION, Fields, codes, is_reversed
from pyro_embedalign.formats.records import Place, Record, Records, list_causes, one_line, warn_of_left_out
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.xml_units import is_filled, place_of, read_units, text_of


class _Entry(NamedTuple):
    """`record` is None if it is not translated. Each `file` element may have its own `tags`."""

    tags: tuple[str, str]
    record: Record | None
    place: Place


def read(source: Source, fields: Fields | None) -> Records:
    entries = _entries(source)
    left_out: Counter[str] = Counter()
    refusal = None
    for entry in entries:
        if entry.record is None:
            left_out["untranslated"] += 1
            continue
        try:
            reverse = is_reversed(entry.tags, fields, source.name)
        except InputError as error:  # a later file element may have these languages
            refusal = refusal or error
            left_out["in other languages"] += 1
            continue
        languages = codes(entry.tags, reverse)
        return Records("xliff", _records(chain([entry], entries), fields, languages, left_out, source), languages)
    raise refusal or InputError(f"{source.name} has no translated units ({list_causes(left_out) or 'none at all'})")


def _records(
    entries: Iterator[_Entry],
    fields: Fields | None,
    languages: tuple[str, str] | None,
    left_out: Counter[str],
    source: Source,
) -> Iterator[Record]:
    directions: dict[tuple[str, str], bool | None] = {}
    for tags, record, place in entries:
        if record is None:
            left_out["untranslated"] += 1
            continue
        if tags not in directions:
            directions[tags] = _direction(tags, fields, languages, source.name)
        if directions[tags] is None:
            left_out["in other languages"] += 1
        else:
            source.note(place)
            yield Record(record.l2, record.l1, record.id) if directions[tags] else record
    warn_of_left_out(source.name, left_out)


def _direction(
    tags: tuple[str, str], fields: Fields | None, languages: tuple[str, str] | None, name: str
) -> bool | None:
    """Whether entries in these languages are reversed, or None if they are not wanted."""
    try:
        reverse = is_reversed(tags, fields, name)
    except InputError:
        return None
    if languages and (own := codes(tags, reverse)) and own != languages:
        found = f"{'-'.join(languages)} and {'-'.join(own)}"
        raise InputError(f"{name} has units in {found}; choose two languages with {OPTION}")
    return reverse


def _entries(source: Source) -> Iterator[_Entry]:
    tags = ("", "")
    for element in read_units(source, "xliff", units={"trans-unit", "unit"}, headers={"xliff", "file"}):
        if element.tag == "xliff":
            tags = element.get("srcLang", ""), element.get("trgLang", "")
        elif element.tag == "file" and "source-language" in element.attrib:
            tags = element.get("source-language", ""), element.get("target-language", "")
        elif element.tag == "trans-unit" and element.get("restype") != "x-gettext-domain-header":
            yield _entry(element, element.get("id"), tags, place_of(element))
        elif element.tag == "unit":
            segments, identifier = element.findall("segment"), element.get("id")
            for number, segment in enumerate(segments, 1):
                part = f"{identifier}/{segment.get('id', number)}" if identifier and len(segments) > 1 else identifier
                place = place_of(segment)._replace(holder=place_of(element), parts=len(segments))
                yield _entry(segment, part, tags, place)


def _entry(element: Element, identifier: str | None, tags: tuple[str, str], place: Place) -> _Entry:
    source, target = element.find("source"), element.find("target")
    if source is None or target is None or not is_filled(target):
        return _Entry(tags, None, place)
    x, y = text_of(source), text_of(target)
    if x == y and target.get("state") in ("new", "needs-translation"):  # a copy that waits for a translator
        return _Entry(tags, None, place)
    own = tags[0] or source.get("xml:lang", ""), tags[1] or target.get("xml:lang", "")
    return _Entry(own, Record(one_line(x), one_line(y), identifier), place)
