"""JSON Lines, an array, an object around one, or objects in a row. The text decides, since .json names them all."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.fields import Fields
from pyro_embedalign.formats.objects import TOO_LONG, read_objects
from pyro_embedalign.formats.records import MAX_DEPTH, MAX_RECORD_CHARACTERS, SAMPLE_RECORDS, Place, Records
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

_DECODER = json.JSONDecoder(strict=False)  # lets a string hold a tab
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"
_MEMBER = re.compile(r'\s*[{,]\s*"((?:[^"\\]|\\.)*)"\s*:\s*')
_ARRAY_OF_RECORDS = re.compile(r"\[\s*[\[{]")
_USUAL_KEYS = {"data", "rows", "records", "items", "examples", "pairs", "results"}


def read(source: Source, fields: Fields | None, format: str = "json") -> Records:
    if (key := wrapping_key(source)) is not None:
        return read_objects("json", Scanner(source).values_under(key), fields, source.name, "line", SAMPLE_RECORDS)
    if _is_by_columns(_only_value(source)):
        advice = "save it as a list of records, as pandas does with to_json(orient='records')"
        raise InputError(f"{source.name} looks like a whole table in one object; {advice}")
    if _has_a_record_a_line(source, format):
        return read_objects("jsonl", _lines(source), fields, source.name, "line", _sample_size(source))
    return read_objects("json", Scanner(source).values(), fields, source.name, "line", SAMPLE_RECORDS)


def read_lines(source: Source, fields: Fields | None) -> Records:
    return read(source, fields, "jsonl")


def _sample_size(source: Source) -> int:
    return 1 if source.is_pipe else SAMPLE_RECORDS


def wrapping_key(source: Source) -> str | None:
    """The key of the records, in a file such as {"version": 1, "data": [{...}, ...]}."""
    text = source.start.lstrip()
    with suppress(ValueError, RecursionError):  # the object may end after the text that we have
        if text[_DECODER.raw_decode(text)[1] :].strip():
            return None
    at, keys = 0, []
    with suppress(ValueError, RecursionError):
        while member := _MEMBER.match(text, at):
            holds_records = _ARRAY_OF_RECORDS.match(text, member.end())
            if holds_records and member[1].lower() in _USUAL_KEYS:
                return member[1]
            keys.append(member[1] if holds_records else None)
            at = _DECODER.raw_decode(text, member.end())[1]
    # Any other key must have no text beside it. From a pipe, it may be that of a first record.
    return keys[0] if keys and all(keys) and not source.is_pipe else None


def _only_value(source: Source) -> Any:
    """None if the file has several, or may have."""
    with suppress(ValueError, RecursionError):
        if not source.is_pipe:
            return _DECODER.decode(source.start)
    return None


def _is_by_columns(value: Any) -> bool:
    """Whether it is lists of sentences, or has rows' numbers for keys, as pandas writes by default."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    parts = list(value.values())
    if all(isinstance(part, dict) and part for part in parts):
        return all(map(str.isdigit, value)) or all(key.isdigit() for part in parts for key in part)
    if not all(isinstance(part, list) and len(part) == len(parts[0]) > 1 for part in parts):
        return False
    return any(2 * sum(isinstance(item, str) and " " in item for item in part) > len(part) for part in parts)


def _has_a_record_a_line(source: Source, format: str) -> bool:
    first, _, rest = source.start.lstrip().partition(source.newline)
    first = first.rstrip()
    if first.startswith("{"):
        return first.endswith("}") or len(first) > MAX_LINE_CHARACTERS
    if re.match(r"\[\s*\[", first) and first.endswith("]"):  # two lists of tokens, or else a whole array of pairs
        return format == "jsonl" or rest.lstrip().startswith("[")
    return bool(re.match(r"\[\s*[^\s\[\]{]", first))


def _lines(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(source.lines(), 1):
        if line is None:
            source.note(Place(number - 1, number))
            yield number, TOO_LONG
        elif text := line.lstrip("\ufeff").strip():  # joining files leaves their marks
            try:
                value = _DECODER.decode(text)
            except (ValueError, RecursionError) as error:
                raise source.error(number, _cause(error)) from None
            if _is_too_deep(value, text):
                raise source.error(number, _TOO_DEEP)
            source.note(Place(number - 1, number))
            yield number, value


class Scanner:
    """Hands `json` one value at a time, from a window on the text."""

    def __init__(self, source: Source) -> None:
        self.source, self.blocks = source, source.blocks()
        self.text, self.at, self.line = "", 0, 1
        self.passed = 0  # characters before the window

    def values(self) -> Iterator[tuple[int, Any]]:
        while character := self._peek():
            if character == "[":
                yield from self._array()
            else:
                yield self.line, self._record(None)

    def values_under(self, wanted: str) -> Iterator[tuple[int, Any]]:
        """Those of an array in the file's one object. Any `columns` before it name their parts, as in pandas."""
        names = None
        while self._peek() in ("{", ","):
            self.at += 1
            key = self._next_value()
            self._expect(":")
            if self._peek() == "[" and key == wanted:
                for line, item in self._array():
                    is_row = isinstance(item, list) and isinstance(names, list) and len(item) == len(names)
                    yield line, dict(zip(map(str, names or ()), item, strict=True)) if is_row else item
                continue
            value = self._value()
            if key == "columns":
                names = value
            elif wanted.lower() not in _USUAL_KEYS and isinstance(value, list):
                raise self.source.error(self.line, f"there are lists under both {wanted!r} and {key!r}; keep one")
        self._expect("}")
        if self._peek():
            raise self.source.error(self.line, f"more follows the object whose {wanted!r} holds the records")

    def _next_value(self) -> Any:
        self._peek()
        return self._value()

    def _expect(self, character: str) -> None:
        if self._peek() != character:
            raise self.source.error(self.line, f"not JSON: expected {character}")
        self.at += 1

    def _array(self) -> Iterator[tuple[int, Any]]:
        self.at += 1
        gap = None
        while (character := self._peek()) != "]":
            if not character:
                raise self.source.error(self.line, "the file ends inside its JSON array")
            yield self.line, self._record(gap)
            gap = self.passed + self.at
            if self._peek() == ",":
                self.at += 1
            elif self._peek() not in ("]", ""):
                raise self.source.error(self.line, "not JSON: expected a comma or ] after a record")
        self.at += 1

    def _record(self, gap: int | None) -> Any:
        start = self.passed + self.at
        value = self._value()
        self.source.note(Place(start, self.passed + self.at, gap))
        return value

    def _peek(self) -> str:
        """Moves to the next character that is not a space. It is empty at the end of the file."""
        while not (found := _NOT_SPACE.search(self.text, self.at)):
            self._move_to(len(self.text))
            if not self._widen():
                return ""
        self._move_to(found.start())
        return found.group()

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                line = self.line + self.text.count("\n", self.at, error.pos)
                may_be_cut = error.pos > len(self.text) - 20 or error.msg.startswith("Unterminated")
                if not (may_be_cut and self._widen()):
                    raise self.source.error(line, _cause(error)) from None
            except (ValueError, RecursionError) as error:
                raise self.source.error(self.line, _cause(error)) from None
            else:
                if _is_too_deep(value, self.text[self.at : end]):
                    raise self.source.error(self.line, _TOO_DEEP)
                self._move_to(end)
                return value

    def _move_to(self, position: int) -> None:
        self.line += self.text.count("\n", self.at, position)
        self.at = position

    def _widen(self) -> bool:
        """Doubles what is left of the window, so that a long value is parsed only a few times."""
        kept = self.text = self.text[self.at :]
        self.passed, self.at = self.passed + self.at, 0
        if len(kept) > MAX_RECORD_CHARACTERS:
            raise self.source.error(self.line, f"a record of over {MAX_RECORD_CHARACTERS:,} characters")
        for block in self.blocks:
            self.text += block
            if len(self.text) > min(2 * len(kept), MAX_RECORD_CHARACTERS):
                break
        return len(self.text) > len(kept)


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    return f"not JSON: {getattr(error, 'msg', str(error)).removesuffix(' at').removesuffix(' starting')}"


def _is_too_deep(value: Any, text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return False
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [child for children in inner for child in children if isinstance(child, dict | list)]
    return bool(level)
