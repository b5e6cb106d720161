"""XLIFF. A record is a `segment` of version 2, or in version 1 a marked sentence or else a whole `trans-unit`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import IO, NamedTuple

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.accelerators import marked_record
from pyro_embedalign.formats.fields import OPTION, Fields, codes, is_reversed
from pyro_embedalign.formats.inline import text_of
from pyro_embedalign.formats.records import Record, Records, list_causes, warn_of_left_out
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.xml_units import XML_LANG, Element, child_of, name_of, read_units

_UNITS = ["trans-unit", "unit"]
_WAITING_STATES = ("new", "needs-l10n", "initial")  # in which a copy of the source is not a translation
_SPANNING_CODES = ("{*}sc", "{*}ec", "{*}sm", "{*}em")
_REFERENCES_TO_UNITS = "//@xid | //@subFlows | //@subFlowsStart | //@subFlowsEnd"


class Entry(NamedTuple):
    """A translated segment. Each `file` element may have its own language `tags`."""

    record: Record
    source: Element
    target: Element
    tags: tuple[str, str]


def read(source: Source) -> Records:
    records = _records(source)
    first, languages = next(records)
    return Records("xliff", chain([first], (record for record, _ in records)), languages)


def _records(source: Source) -> Iterator[tuple[Record, tuple[str, str] | None]]:
    """Each with its languages, which must be the same wherever the file gives them."""
    left_out, tags, seen = Counter[str](), None, dict[tuple[str, str], tuple[str, str] | None]()
    for record, _, _, tags in (entry for unit in units_of(source) for entry in entries_of(unit, left_out)):
        if (reverse := _direction(tags, source.fields)) is None:
            left_out["in other languages"] += 1
            continue
        if tags not in seen:
            seen[tags] = codes(tags[::-1] if reverse else tags)
            found = list(dict.fromkeys("-".join(languages) for languages in seen.values() if languages))
            require(len(found) < 2, f"{source.name} has units in {' and '.join(found)}; choose two with {OPTION}")
        yield Record(record.l2, record.l1, record.id) if reverse else record, seen[tags]
    if tags and not seen:
        is_reversed(tags, source.fields, source.name)  # which says what languages there are
    require(bool(seen), f"{source.name} has no translated units ({list_causes(left_out) or 'none at all'})")
    warn_of_left_out(source.name, left_out)


@lru_cache(1_000)
def _direction(tags: tuple[str, str], fields: Fields | None) -> bool | None:
    """Whether entries in these languages are reversed, or None if they are not wanted."""
    try:
        return is_reversed(tags, fields, "")
    except InputError:
        return None


def units_of(source: Source, output: IO[bytes] | None = None) -> Iterator[Element]:
    """Any `output` gets the file, with the changes that are made to each unit."""
    return chain.from_iterable(read_units(source, "xliff", _UNITS, output))


def entries_of(unit: Element, left_out: Counter[str]) -> Iterator[Entry]:
    """Those that are not pairs are counted in `left_out`."""
    if unit.get("restype") == "x-gettext-domain-header":
        return
    translate, tags, identifier = unit.get("translate"), ("", ""), unit.get("id")
    for holder in unit.iterancestors():
        translate = translate or holder.get("translate")
        if not any(tags):
            x, y = ("source-language", "target-language") if holder.get("source-language") else ("srcLang", "trgLang")
            tags = holder.get(x, ""), holder.get(y, "")
    segments = _segments(unit)
    for key, source, target, state in segments:
        l1, l2 = "" if source is None else text_of(source), "" if target is None else text_of(target)
        if translate == "no":
            left_out["not to be translated"] += 1
        elif not l1.strip():
            left_out["without text"] += 1
        elif not l2.strip() or state == "needs-translation" or (state in _WAITING_STATES and l1 == l2):
            left_out["untranslated"] += 1
        else:
            record = marked_record(l1, l2, f"{identifier}/{key}" if identifier and len(segments) > 1 else identifier)
            yield Entry(record, source, target, (tags[0] or _language(source), tags[1] or _language(target)))


def _language(element: Element) -> str:
    return next(filter(None, (holder.get(XML_LANG) for holder in (element, *element.iterancestors()))), "")


def _segments(unit: Element) -> list[tuple[str, Element, Element, str | None]]:
    """The id, source, target and state of each. A source or target that is missing is None."""
    if name_of(unit) == "unit":
        return [
            (one.get("id", str(number)), child_of(one, "source"), child_of(one, "target"), one.get("state"))
            for number, one in enumerate(unit.iterchildren("{*}segment"), 1)
        ]
    children = {name_of(child): child for child in unit}
    target = children.get("target")
    state = None if target is None else target.get("state")
    if sources := "seg-source" in children and sentence_marks(children["seg-source"]):
        targets = sentence_marks(target)
        if target is None or (targets and targets.keys() <= sources.keys()):
            return [(key, mark, targets.get(key), state) for key, mark in sources.items()]
    return [("", children.get("source"), target, state)]


def sentence_marks(element: Element | None) -> dict[str, Element]:
    """The sentences that XLIFF 1.2 marks in an element, by their id or else their number."""
    marks = () if element is None else (mark for mark in element.iter("{*}mrk") if mark.get("mtype") == "seg")
    return {mark.get("mid", str(number)): mark for number, mark in enumerate(marks, 1)}


def write_kept(source: Source, kept: Iterable[bool], output: IO[bytes]) -> None:
    """Writes the file without the units whose records are all rejected. Any other rejected segment loses its target."""
    verdicts, referred_to, file_with_unit = iter(kept), set[str](), None
    for batch in read_units(source, "xliff", _UNITS, output):
        referred_to.update(" ".join(batch[0].xpath(_REFERENCES_TO_UNITS)).split())
        for unit in batch:
            judged = [one for one in entries_of(unit, Counter()) if _direction(one.tags, source.fields) is not None]
            rejected = [entry.target for entry in judged if not next(verdicts)]
            file = next(unit.iterancestors("{*}file"), None)
            is_all_rejected = rejected and len(rejected) == len(_segments(unit))
            if is_all_rejected and unit.get("id") not in referred_to and _may_go(unit, file is file_with_unit):
                unit.getparent().remove(unit)
                continue
            file_with_unit = file
            for target in rejected:
                _untranslate(target, unit)


def _may_go(unit: Element, follows_one: bool) -> bool:
    """XLIFF 2 allows no empty `file`, and no code whose other end was in a unit that has gone."""
    if name_of(unit) != "unit":
        return True
    is_last = next(unit.itersiblings("{*}unit", "{*}group"), None) is None
    is_needed = name_of(unit.getparent()) == "file" and is_last and not follows_one
    return not is_needed and all(code.get("isolated") != "yes" for code in unit.iter(*_SPANNING_CODES))


def _untranslate(target: Element, unit: Element) -> None:
    """The target stays, without its text, if other segments depend on its place or on its codes."""
    holder = target.getparent()
    if name_of(target) == "mrk":
        target.text, target[:] = None, []
        for status in unit.iterfind("{*}seg-defs/{*}seg"):  # where Trados records that it is translated
            if status.get("id") == target.get("mid", "").replace("_x0020_", " "):
                status.attrib.pop("conf", None)
        return
    if holder.get("state"):
        holder.set("state", "initial")
    for attribute in ("subState", "approved"):
        holder.attrib.pop(attribute, None)
    if target.get("order") or next(target.iter(*_SPANNING_CODES), None) is not None:
        target.text = None
        for code in target.iterdescendants():
            code.text = code.tail = None
    else:
        holder.remove(target)
