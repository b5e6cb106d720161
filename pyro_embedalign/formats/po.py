"""gettext PO, through polib. A catalogue is held in memory."""

import gettext
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO, NamedTuple

import polib

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.accelerators import MARKS, marked_record
from pyro_embedalign.formats.fields import codes, is_reversed
from pyro_embedalign.formats.records import Record, Records, list_causes, rejected, warn_of_left_out
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

_CHARSET = re.compile(r'^\s*(?:msgstr\s*)?"[^"]*Content-Type:[^"]*?charset=\s*(?!CHARSET)([\w.:-]+)', re.I | re.M)
_PLAIN = re.compile(r'(?:msgid |msgstr )?"(?:[^"\\\x0b\x0c\r\x1c-\x1e\x85\u2028\u2029]++|\\[nt"\\])*+"|')
_STRING = r'"((?:[^"\\]++|\\.)*+)"'
_STATEMENT = re.compile(rf"(msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d\s*\])?)?((?:\s*{_STRING})*+)\s*(?:#.*)?")
_DOMAIN = re.compile(rf"\s*domain\s*{_STRING}")
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{1,2})+)|\\.")
_OTHER_COMMENT = "#, other"  # as a flag, since polib takes quadratic time over a run of any other kind
_KEY = re.compile(r"[\w-]+([._][\w-]+)+", re.ASCII)


class _Message(NamedTuple):
    """An entry, on `lines` with its comments. `key` is its context and msgid. It has no `text` if it is left out."""

    key: tuple[str | None, str]
    text: str
    lines: range


class _Entries(polib.POFile):
    def find(self, *_: object) -> None:
        """Keeps the header among the entries, where polib would look for it and lose its place."""


class Catalogue:
    def __init__(self, source: Source) -> None:
        while not re.search(r'msgid\s*"[^"]', source.start) and source.look_further():  # to the end of the header
            pass
        if charset := _CHARSET.search(source.start.replace("\r", "\n")):
            source.declare(charset[1])
        self.source, self.domain_lines = source, set[int]()
        self.header: dict[str, str] = {}
        self.messages: list[_Message] = []
        self.left_out: Counter[str] = Counter()
        singular = 0
        for entry, lines in self._entries():
            text = entry.msgstr or entry.msgstr_plural.get(singular, "")
            if not entry.msgid and entry.msgctxt is None:
                self.header |= {key.lower(): value for key, value in re.findall(r"(?m)^([\w-]+):[ \t]*(.*\S)", text)}
                singular = _form_for_one(self.header.get("plural-forms", ""))
            elif entry.obsolete:
                self.left_out["obsolete"] += 1
            else:
                if entry.fuzzy or not text:
                    self.left_out["fuzzy" if entry.fuzzy else "untranslated"] += 1
                self.messages.append(_Message((entry.msgctxt, entry.msgid), "" if entry.fuzzy else text, lines))
        declared = self.header.get("x-accelerator-marker")
        self.marks = declared if declared in ("_", "&", "~") else MARKS

    def _entries(self) -> Iterator[tuple[polib.POEntry, range]]:
        """With their lines. An empty entry is added, which shows where the last one ends and that it is whole."""
        lines, string_length = [], 0
        for number, line in enumerate(self.source.lines(), 1):
            string_length = string_length + len(line) if line and line[0] == '"' else 0
            if line is None or string_length > MAX_LINE_CHARACTERS:
                raise self.source.error(number, f"over {MAX_LINE_CHARACTERS:,} characters")
            lines.append(line if _PLAIN.fullmatch(line) else self._simplify(line, number))
        try:
            entries = polib.pofile("\n".join([*lines, 'msgid ""\nmsgstr ""']), encoding="utf-8", klass=_Entries)
        except OSError as error:
            number = min(int(re.findall(r"line (\d+)", str(error))[0]), len(lines))
            raise self.source.error(number, "an entry needs one msgid and then one msgstr") from None
        return ((entry, range(max(entry.linenum, 1), following.linenum)) for entry, following in pairwise(entries))

    def _simplify(self, line: str, number: int) -> str:
        """polib reads less than msgfmt does. It needs one string on each line, and no comment but the usual kinds."""
        line = line.lstrip("\ufeff").strip()
        prefix = "#~ " if line.startswith("#~") else ""
        line = line.removeprefix("#~").lstrip()
        if line.startswith("#"):
            return "#, fuzzy" if line.startswith("#,") and "fuzzy" in re.findall(r"[\w-]+", line) else _OTHER_COMMENT
        if not (statement := _STATEMENT.fullmatch(line)) or not line:
            if _DOMAIN.match(line):
                self.domain_lines.add(number)
            if prefix or not line or number in self.domain_lines:
                return _OTHER_COMMENT if line.startswith("|") else ""
            cause = f"expected msgid, msgstr or a string in quotation marks, found {line[:40]!r}"
            raise self.source.error(number, cause)
        keyword = "".join((statement[1] or "").split())
        string = _ESCAPE.sub(self._decode_bytes, "".join(re.findall(_STRING, statement[2])))
        return " ".join(f'{prefix}{keyword} "{string}"'.splitlines())  # polib would end the line at U+2028

    def _decode_bytes(self, escape: re.Match[str]) -> str:
        if not escape[1]:
            return "\a" if escape[0] == r"\a" else escape[0]
        numbers = [int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in escape[1].split("\\")[1:]]
        return polib.escape(bytes(number % 256 for number in numbers).decode(self.source.encoding, "replace"))

    def write_without(self, messages: Iterable[_Message], output: IO[bytes]) -> None:
        """From the file's own lines, since polib's writer drops domains and some comments."""
        lines = {number for message in messages for number in message.lines}
        self.source.write_without(sorted(lines - self.domain_lines), output)


def _form_for_one(plural_forms: str) -> int:
    try:
        return gettext.c2py(re.findall(r"\bplural\s*=([^;]*)", plural_forms)[0])(1)
    except (IndexError, ValueError, ZeroDivisionError):  # none is given, or a template's EXPRESSION
        return 0


def read(source: Source) -> Records:
    catalogue = Catalogue(source)
    records = [marked_record(key[1], text, marks=catalogue.marks) for key, text, _ in catalogue.messages if text]
    causes = list_causes(catalogue.left_out) or "none at all"
    require(bool(records), f"{source.name} has no translated entries ({causes})")
    if sum(map(_has_key_for_id, records)) > max(1, 0.8 * len(records)):
        advice = "give the source language's catalogue as -s, and this one as -t"
        raise InputError(f"{source.name}: its ids, such as {records[0].l1!r}, are keys and not text; {advice}")
    tags = catalogue.header.get("x-source-language", "en"), catalogue.header.get("language", "")  # as gettext assumes
    reverse = is_reversed(tags, source.fields, source.name)
    warn_of_left_out(source.name, catalogue.left_out)
    items = (Record(y, x) if reverse else Record(x, y) for x, y, _ in records)
    return Records("po", items, codes(tags[::-1] if reverse else tags))


def _has_key_for_id(record: Record) -> bool:
    x, y, _ = record
    return type(x) is str and isinstance(y, str) and bool(_KEY.fullmatch(x)) and not _KEY.fullmatch(y)


def write_kept(source: Source, kept: Iterable[bool], output: IO[bytes]) -> None:
    catalogue = Catalogue(source)
    catalogue.write_without(rejected((message for message in catalogue.messages if message.text), kept), output)


@dataclass(frozen=True, kw_only=True)
class Joined(Records):
    """The translations that two catalogues have for the same keys, in the order of the first."""

    catalogues: tuple[Catalogue, Catalogue]
    pairs: list[tuple[_Message, _Message]]

    def write_kept(self, side: int, kept: Iterable[bool], output: IO[bytes]) -> None:
        self.catalogues[side].write_without((pair[side] for pair in rejected(self.pairs, kept)), output)


def join(l1_source: Source, l2_source: Source) -> Joined:
    l1_source.keep_copy()
    l2_source.keep_copy()
    l1, l2 = Catalogue(l1_source), Catalogue(l2_source)
    names = f"{l1_source.name} and {l2_source.name}"
    l2_messages = {message.key: message for message in l2.messages}
    pairs = [(x, y) for x in l1.messages if (y := l2_messages.get(x.key)) and x.text and y.text]
    require(bool(pairs), f"{names} have no key that is translated in both; if the ids are L1's text, give one as -i")
    unpaired = len({message.key for message in l1.messages} | l2_messages.keys()) - len(pairs)
    warn_of_left_out(names, Counter({"not translated in both": unpaired}))
    records = (marked_record(x.text, y.text, "|".join(filter(None, x.key)), l2.marks) for x, y in pairs)
    tags = l1.header.get("language", "en"), l2.header.get("language", "")
    return Joined("po", records, codes(tags), catalogues=(l1, l2), pairs=pairs)
