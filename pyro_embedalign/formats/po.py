"""gettext PO, an entry at a time. polib and Babel would hold the whole catalogue."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.fields import Fields, codes, is_reversed
from pyro_embedalign.formats.records import Place, Record, Records, list_causes, one_line, warn_of_left_out
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

_CHARSET = re.compile(r'^\s*(?:msgstr\s*)?"[^"]*Content-Type:[^"]*?charset=\s*(?!CHARSET)([\w.:-]+)', re.I | re.M)
_STRING = r'"((?:[^"\\]|\\.)*+)"'
_STATEMENT = re.compile(rf"(msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)?((?:\s*{_STRING})++)\s*(?:#.*)?")
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", '"': '"', "\\": "\\"}


@dataclass
class _Entry:
    line: int
    place: Place  # with the comments and empty lines before it
    strings: dict[str, str] = field(default_factory=dict)
    is_fuzzy: bool = False
    is_obsolete: bool = False

    @property
    def translation(self) -> str | None:
        return self.strings.get("msgstr", self.strings.get("msgstr[0]"))

    @property
    def is_header(self) -> bool:
        return not self.strings["msgid"] and "msgctxt" not in self.strings

    def header(self, key: str) -> str:
        found = self.is_header and re.search(rf"^{key}:[ \t]*(\S+)", self.translation or "", re.I | re.M)
        return found[1] if found else ""


def read(source: Source, fields: Fields | None) -> Records:
    while not re.search(r'msgid\s*"[^"]', source.start) and source.look_further():  # to the end of the header
        pass
    if charset := _CHARSET.search(source.start.replace("\r", "\n")):
        source.declare(charset[1])
    entries = _entries(source)
    first = next(entries, None)
    if first is None:
        raise InputError(f"{source.name} has no translated entries (none at all)")
    tags = first.header("X-Source-Language") or "en", first.header("Language")  # gettext's convention is English
    reverse = is_reversed(tags, fields, source.name)
    return Records("po", _records(chain([first], entries), reverse, source), codes(tags, reverse))


def _records(entries: Iterable[_Entry], reverse: bool, source: Source) -> Iterator[Record]:
    left_out: Counter[str] = Counter()
    is_empty = True
    for entry in entries:
        if entry.is_header:
            continue
        if entry.is_obsolete or entry.is_fuzzy or not entry.translation:
            left_out["obsolete" if entry.is_obsolete else "fuzzy" if entry.is_fuzzy else "untranslated"] += 1
            continue
        x, y, is_empty = one_line(entry.strings["msgid"]), one_line(entry.translation), False
        source.note(entry.place)
        yield Record(y, x) if reverse else Record(x, y)
    if is_empty:
        raise InputError(f"{source.name} has no translated entries ({list_causes(left_out) or 'none at all'})")
    warn_of_left_out(source.name, left_out)


def _entries(source: Source) -> Iterator[_Entry]:
    """An entry ends where the next begins, since empty lines are optional."""
    entry, keyword, is_fuzzy = None, "", False
    for number, line in enumerate(source.lines(), 1):
        if line is None:
            raise source.error(number, f"over {MAX_LINE_CHARACTERS:,} characters")
        line = line.lstrip("\ufeff").strip()
        is_obsolete = line.startswith("#~")
        line = line.removeprefix("#~").lstrip()
        if line.startswith("#,"):
            is_fuzzy |= "fuzzy" in line[2:].replace(",", " ").split()
        statement = _STATEMENT.fullmatch(line)
        if not statement and (not line or line.startswith("#") or is_obsolete):
            continue
        if not statement or not (statement[1] or entry):
            raise source.error(number, f"expected msgid, msgstr or a string in quotation marks, found {line[:40]!r}")
        if entry is None or statement[1] == "msgctxt" or (statement[1] == "msgid" and "msgid" in entry.strings):
            if entry:
                yield _finished(entry, source)
            place = Place(entry.place.end if entry else 0, number)
            entry, is_fuzzy = _Entry(number, place, is_fuzzy=is_fuzzy, is_obsolete=is_obsolete), False
        if statement[1] in entry.strings:
            raise source.error(number, f"a second {statement[1]} in one entry")
        keyword = statement[1] or keyword
        entry.place = Place(entry.place.start, number)
        if len(text := entry.strings.get(keyword, "")) <= MAX_LINE_CHARACTERS:
            added = "".join(re.findall(_STRING, statement[2]))
            entry.strings[keyword] = text + _ESCAPE.sub(lambda found: _unescaped(found, source.encoding), added)
    if entry:
        yield _finished(entry, source)


def _finished(entry: _Entry, source: Source) -> _Entry:
    if entry.is_obsolete:
        entry.strings.setdefault("msgid", "")
    elif "msgid" not in entry.strings or entry.translation is None:
        raise source.error(entry.line, "an entry needs a msgid and a msgstr")
    return entry


def _unescaped(found: re.Match[str], encoding: str) -> str:
    if found[2]:
        return _ESCAPED.get(found[2], found[0])
    numbers = [int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in found[1].split("\\")[1:]]
    return bytes(number % 256 for number in numbers).decode(encoding, "replace")
