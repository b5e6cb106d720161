"""JSON Lines through `json`, and a JSON document through ijson. The text decides which, since .json names both."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import compress
from typing import IO, Any

import ijson

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.fields import is_sentences
from pyro_embedalign.formats.objects import TOO_LONG, read_objects
from pyro_embedalign.formats.records import MAX_DEPTH, MAX_RECORD_CHARACTERS, SAMPLE_RECORDS, Records, rejected
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

Event = tuple[str, Any]

_DECODER = json.JSONDecoder(strict=False)  # lets a string hold a tab
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"
_USUAL_KEYS = {"data", "rows", "records", "items", "examples", "pairs", "results"}
# Python writes NaN and halves of emoji, which ijson refuses. Each pattern skips what must stay, and captures these.
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_NAN = re.compile(rf"{_STRING}|(NaN|-?Infinity)")
_HALF_EMOJI = re.compile(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)")
_LONG_NUMBER, _ZEROS = b"0" * 4_001, bytes.maketrans(b"123456789", b"0" * 9)  # quicker than a pattern


def read(source: Source) -> Records:
    document = Document(source)
    advice = "save it as a list of records, as pandas does with to_json(orient='records')"
    is_by_columns = document.key is None and _is_by_columns(document.first_object)
    require(not is_by_columns, f"{source.name} looks like a whole table in one object; {advice}")
    format, items = ("jsonl", iter(document)) if document.has_lines else ("json", _with_names(document))
    sample_size = 1 if document.has_lines and source.is_pipe else SAMPLE_RECORDS
    return read_objects(format, items, source.fields, source.name, "line", sample_size)


def write_kept(source: Source, kept: Sequence[bool], output: IO[bytes]) -> None:
    document = Document(source)
    if document.has_lines:
        return source.write_without((line for line, _ in rejected(document, kept)), output)
    if document.key is not None:
        deque(document, 0)  # to find its other members
    index = document.members.get("index")  # of pandas' `split`, with a label for each row
    if isinstance(index, list) and len(index) == len(kept):
        index[:] = compress(index, kept)
    dumps = partial(json.dumps, ensure_ascii=not source.encoding.lower().startswith("utf"))
    source.write_like(document.write((value for _, value in compress(document, kept)), dumps), output)


class Document:
    """Records in an array, in a row, or under a `key` of the file's one object, whose other fields are `members`.

    Iterating yields each record with its line. After that, `write` puts records in the same kind of container.
    """

    def __init__(self, source: Source) -> None:
        self.source, self.line, self.size = source, 1, 0  # `size` counts the characters since the last record
        self.first_object = self._only_object() if source.first_line.startswith("{") else {}
        self.key = _wrapping_key(self.first_object, source.is_pipe)
        self.is_key_guessed = str(self.key).lower() not in _USUAL_KEYS
        self.has_lines = self.key is None and _has_a_record_a_line(source)
        self.members: dict[str, Any] = {}

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        return _line_values(self.source) if self.has_lines else self._records()

    @property
    def has_container(self) -> bool:
        return not self.has_lines and (self.key is not None or self.source.first_line.startswith("["))

    def write(self, records: Iterable[Any], dumps: Callable[[Any], str]) -> Iterator[str]:
        if not self.has_container:
            yield from (dumps(record) + "\n" for record in records)
            return
        yield "[" if self.key is None else dumps(self.members | {self.key: []}).removesuffix("]}")
        yield from (f"{',' if k else ''}\n{dumps(record)}" for k, record in enumerate(records))
        yield "\n]\n" if self.key is None else "\n]}\n"

    def _only_object(self) -> dict[str, Any]:
        """As much of it as is at the file's start. It is empty if another value follows."""
        builder, depth = ijson.ObjectBuilder(), 0
        with suppress(InputError):
            for k, (event, value) in enumerate(self._events([self.source.start])):
                if k and not depth:
                    return {}
                builder.event(event, value)
                depth += event.startswith("start") - event.startswith("end")
        return getattr(builder, "value", None) or {}

    def _records(self) -> Iterator[tuple[int, Any]]:
        events = self._events(self.source.blocks())
        for k, first in enumerate(events):
            if self.key is not None and k:
                raise self.source.error(self.line, f"more follows the object whose {self.key!r} holds the records")
            for start in self._record_starts(first, events):
                self.size = 0
                yield self.line, self._value(start, events)

    def _record_starts(self, first: Event, events: Iterator[Event]) -> Iterator[Event]:
        """The first event of each record in one outermost value."""
        if self.key is None:
            yield from _until("end_array", events) if first[0] == "start_array" else [first]
            return
        for _, key in _until("end_map", events):
            start = next(events)
            if start[0] == "start_array" and key == self.key:
                yield from _until("end_array", events)
            elif start[0] == "start_array" and self.is_key_guessed:
                raise self.source.error(self.line, f"there are lists under both {self.key!r} and {key!r}; keep one")
            else:
                self.members.setdefault(key, self._value(start, events))

    def _value(self, first: Event, events: Iterator[Event], depth: int = 1) -> Any:
        """ijson's own builder has no limit on depth."""
        event, value = first
        if event not in ("start_map", "start_array"):
            return float(value) if type(value) is Decimal else value
        if depth > MAX_DEPTH:
            raise self.source.error(self.line, _TOO_DEEP)
        if event == "start_map":
            return {key: self._value(next(events), events, depth + 1) for _, key in _until("end_map", events)}
        return [self._value(start, events, depth + 1) for start in _until("end_array", events)]

    def _events(self, blocks: Iterable[str]) -> Iterator[Event]:
        """ijson does not count lines, so it is given one at a time."""
        self.line, self.size, events = 1, 0, ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        try:
            for text in self._cut_outside_strings(blocks):
                for line in _strict(text).encode().splitlines(keepends=True):
                    parser.send(line)
                    yield from events
                    events.clear()
                    self.line += line.endswith(b"\n")
            parser.close()
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            text = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            cause = text.partition("\n")[0].split(" error: ")[-1].replace("premature EOF", "the file ends too early")
            raise self.source.error(self.line, f"not JSON: {cause.rstrip('.')}") from None
        yield from events

    def _cut_outside_strings(self, blocks: Iterable[str]) -> Iterator[str]:
        rest = ""
        for block in blocks:
            self.size, rest = self.size + len(block), rest + block
            if self.size > MAX_RECORD_CHARACTERS:
                raise self.source.error(self.line, f"a record of over {MAX_RECORD_CHARACTERS:,} characters")
            if '"' in block:
                unescaped = rest.replace("\\\\", "  ").replace('\\"', "  ")
                is_closed = unescaped.count('"') % 2 == 0
                end = unescaped.rfind('"') + is_closed
                yield rest[:end]
                rest = rest[end:]
        yield rest


def _until(end: str, events: Iterator[Event]) -> Iterator[Event]:
    return iter(events.__next__, (end, None))


def _strict(text: str) -> str:
    """With U+FFFD for half an emoji, and null for NaN."""
    if _LONG_NUMBER in text.encode().translate(_ZEROS) and re.search("[0-9]{4001}", re.sub(_STRING, "", text)):
        raise ValueError("a number from here on has over 4,000 digits")  # ijson's C code would crash
    if r"\ud" in text or r"\uD" in text:
        text = _HALF_EMOJI.sub(lambda found: r"\ufffd" if found[1] else found[0], text)
    has_nan = "NaN" in text or "Infinity" in text
    return _NAN.sub(lambda found: "null" if found[1] else found[0], text) if has_nan else text


def _line_values(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(source.lines(), 1):
        if line is None:
            yield number, TOO_LONG
        elif text := line.lstrip("\ufeff").strip():  # joining files leaves their marks
            try:
                value = _DECODER.decode(text)
            except RecursionError:
                raise source.error(number, _TOO_DEEP) from None
            except ValueError as error:
                cause = getattr(error, "msg", str(error)).removesuffix(" at").removesuffix(" starting")
                raise source.error(number, f"not JSON: {cause}") from None
            if text.count("[") + text.count("{") > MAX_DEPTH and _is_deeper(value, MAX_DEPTH):
                raise source.error(number, _TOO_DEEP)
            yield number, value


def _is_deeper(value: Any, depth: int) -> bool:
    parts = list(value.values()) if isinstance(value, dict) else value
    return isinstance(parts, list) and (depth == 0 or any(_is_deeper(part, depth - 1) for part in parts))


def _wrapping_key(members: dict[str, Any], is_pipe: bool) -> str | None:
    """The key of the records, in a file such as {"version": 1, "data": [{...}, ...]}."""
    lists = [key for key, value in members.items() if isinstance(value, list) and value]
    keys = [key for key in lists if isinstance(members[key][0], list | dict)]
    if usual := [key for key in keys if key.lower() in _USUAL_KEYS]:
        return usual[0]
    # Any other key must have no text beside it. From a pipe, it may be that of a first record.
    return keys[0] if keys and len(keys) == len(members) and not is_pipe else None


def _with_names(document: Document) -> Iterator[tuple[int, Any]]:
    """Any `columns` before the records name their parts, as pandas writes them."""
    for line, item in document:
        names = document.members.get("columns")
        is_row = isinstance(item, list) and isinstance(names, list) and len(item) == len(names)
        yield line, dict(zip(map(str, names or ()), item, strict=True)) if is_row else item


def _is_by_columns(members: dict[str, Any]) -> bool:
    """Whether it is lists of sentences, or has rows' numbers for keys, as pandas writes by default."""
    parts = list(members.values())
    if len(parts) > 1 and all(isinstance(part, dict) and part for part in parts):
        return all(map(str.isdigit, members)) or all(key.isdigit() for part in parts for key in part)
    are_columns = len(parts) > 1 and all(isinstance(part, list) and len(part) == len(parts[0]) > 1 for part in parts)
    return are_columns and any(map(is_sentences, parts))


def _has_a_record_a_line(source: Source) -> bool:
    first, _, rest = source.start.lstrip().partition(source.newline)
    first = first.rstrip()
    if first.startswith("{"):
        return first.endswith("}") or len(first) > MAX_LINE_CHARACTERS
    if re.match(r"\[\s*\[", first) and first.endswith("]"):  # two lists of tokens, or else a whole array of pairs
        return source.format == "jsonl" or rest.lstrip().startswith("[")
    return bool(re.match(r"\[\s*[^\s\[\]{]", first))
