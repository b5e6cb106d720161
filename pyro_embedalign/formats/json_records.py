"""JSON Lines through `json`, and a JSON document through ijson. The text decides which, since .json names both."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import chain, compress, islice
from typing import IO, Any

import ijson

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.fields import Fields
from pyro_embedalign.formats.objects import TOO_LONG, read_objects
from pyro_embedalign.formats.records import MAX_DEPTH, MAX_RECORD_CHARACTERS, SAMPLE_RECORDS, Records
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

_DECODER = json.JSONDecoder(strict=False)  # lets a string hold a tab
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"
_USUAL_KEYS = {"data", "rows", "records", "items", "examples", "pairs", "results"}
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# Python writes NaN and halves of emoji, which ijson refuses. Each pattern skips what must stay, and captures these.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_NAN = re.compile(rf"{_STRING}|(NaN|-?Infinity)")
_HALF_EMOJI = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
# ijson's C code fails on an integer that Python will not convert. The search in bytes is a quick first test.
_DIGITS = re.compile(rf"{_STRING}|([0-9]{{4001}})|[0-9]++")
_LONG_NUMBER, _ZEROS = b"0" * 4_001, bytes.maketrans(b"123456789", b"0" * 9)


def read(format: str, source: Source, fields: Fields | None) -> Records:
    document = Document(source)
    if document.key is None and _is_by_columns(document.first_object):
        advice = "save it as a list of records, as pandas does with to_json(orient='records')"
        raise InputError(f"{source.name} looks like a whole table in one object; {advice}")
    if document.key is None and _has_a_record_a_line(source, format):
        sample_size = 1 if source.is_pipe else SAMPLE_RECORDS
        return read_objects("jsonl", line_values(source), fields, source.name, "line", sample_size)
    return read_objects("json", _with_names(document), fields, source.name, "line", SAMPLE_RECORDS)


def write_kept(source: Source, fields: Fields | None, kept: Sequence[bool], output: IO[bytes]) -> None:
    document, verdicts = Document(source), iter(kept)
    dump = partial(json.dumps, ensure_ascii=not source.exact_encoding.startswith("utf"))
    records = (value for _, value in document if next(verdicts))
    first = list(islice(records, 1))  # so that the members above the records are known
    index = document.members.get("index")  # of pandas' `split`, with a label for each row
    if isinstance(index, list) and len(index) == len(kept):
        index[:] = compress(index, kept)
    source.write_like(document.write(chain(first, records), dump), output)


def write_kept_lines(source: Source, fields: Fields | None, kept: Sequence[bool], output: IO[bytes]) -> None:
    lines = (line for line in source.lines(keep_ends=True) if line is None or line.lstrip("\ufeff").strip())
    source.write_like((line.lstrip("\ufeff") for line in compress(lines, kept) if line), output)


def line_values(source: Source) -> Iterator[tuple[int, Any]]:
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
            if text.count("[") + text.count("{") > MAX_DEPTH and _depth(value) > MAX_DEPTH:
                raise source.error(number, _TOO_DEEP)
            yield number, value


class Document:
    """Records in an array, in a row, or under a `key` of the file's one object, whose other fields are `members`.

    Iterating yields each record with its line, once. `write` puts records in the same kind of container.
    """

    def __init__(self, source: Source) -> None:
        self.source, self.line, self.size = source, 1, 0  # `size` counts the characters since the last whole value
        self.is_array = source.start.lstrip().startswith("[")
        self.first_object = self._only_object() if source.start.lstrip().startswith("{") else {}
        self.key = _wrapping_key(self.first_object, source.is_pipe)
        self.is_key_guessed = str(self.key).lower() not in _USUAL_KEYS
        self.members: dict[str, Any] = {}

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        events = self._events(self.source.blocks())
        for event in events:
            if self.key is not None:
                yield from self._object(events)
                if next(events, None):
                    raise self.source.error(self.line, f"more follows the object whose {self.key!r} holds the records")
            elif event[0] == "start_array":
                yield from self._array(events)
            else:
                yield self.line, self._value(event, events)

    def write(self, records: Iterable[Any], dumps: Callable[[Any], str]) -> Iterator[str]:
        """`records` may be still being read, so the members that follow them are written last."""
        if not self.is_array and self.key is None:
            yield from (dumps(record) + "\n" for record in records)
            return
        texts = map(dumps, records)
        first = next(texts, "")
        members = [f"{dumps(key)}: {dumps(value)}" for key, value in self.members.items()]
        yield "[" if self.is_array else "{" + ", ".join([*members, f"{dumps(self.key)}: ["])
        yield from chain([first and f"\n{first}"], (f",\n{text}" for text in texts), ["\n]"])
        yield from (f", {dumps(key)}: {dumps(value)}" for key, value in list(self.members.items())[len(members) :])
        yield "\n" if self.is_array else "}\n"

    def _only_object(self) -> dict[str, Any]:
        """As much of it as is at the file's start. It is empty if another value follows."""
        builder, depth = ijson.ObjectBuilder(), 0
        with suppress(InputError):
            for k, (event, value) in enumerate(self._events([self.source.start])):
                if k and not depth:
                    return {}
                builder.event(event, value)
                depth += _DEPTH_CHANGE.get(event, 0)
        return getattr(builder, "value", {})

    def _object(self, events: Iterator[tuple[str, Any]]) -> Iterator[tuple[int, Any]]:
        for _, key in iter(lambda: next(events), ("end_map", None)):
            event = next(events)
            if event[0] == "start_array" and key == self.key:
                yield from self._array(events)
            elif event[0] == "start_array" and self.is_key_guessed:
                raise self.source.error(self.line, f"there are lists under both {self.key!r} and {key!r}; keep one")
            else:
                self.members[key] = self._value(event, events)

    def _array(self, events: Iterator[tuple[str, Any]]) -> Iterator[tuple[int, Any]]:
        while (event := next(events))[0] != "end_array":
            yield self.line, self._value(event, events)

    def _value(self, first: tuple[str, Any], events: Iterator[tuple[str, Any]], depth: int = 1) -> Any:
        """ijson's own builder has no limit on depth, and takes twice as long."""
        event, value = first
        if event not in _DEPTH_CHANGE:
            value = float(value) if type(value) is Decimal else value
        elif depth > MAX_DEPTH:
            raise self.source.error(self.line, _TOO_DEEP)
        elif event == "start_map":
            value = {}
            while (key := next(events))[0] != "end_map":
                item = next(events)
                value[key[1]] = item[1] if item[0] == "string" else self._value(item, events, depth + 1)
        else:
            value = []
            while (item := next(events))[0] != "end_array":
                value.append(item[1] if item[0] == "string" else self._value(item, events, depth + 1))
        if depth == 1:
            self.size = 0
        return value

    def _events(self, blocks: Iterable[str]) -> Iterator[tuple[str, Any]]:
        """ijson does not count lines, so it is given one at a time."""
        self.line, self.size, events = 1, 0, ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        try:
            for block in self._strict(blocks):
                for line in block.encode().splitlines(keepends=True):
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

    def _strict(self, blocks: Iterable[str]) -> Iterator[str]:
        """The text with null for NaN, and U+FFFD for half an emoji. It is cut at commas, which neither has in it."""
        rest, opening = "", ""  # `opening` is a quotation mark if the last piece ended inside a string
        for block in chain(blocks, [None]):
            self.size += len(block or "")
            if self.size > MAX_RECORD_CHARACTERS:
                raise self.source.error(self.line, f"a record of over {MAX_RECORD_CHARACTERS:,} characters")
            if block is not None and "," not in block:
                rest += block
                continue
            before, comma, after = (block or "").rpartition(",")
            text, rest = opening + rest + before + comma, after
            if r"\ud" in text or r"\uD" in text:
                text = _HALF_EMOJI.sub(lambda found: r"\ufffd" if found[1] else found[0], text)
            if "NaN" in text or "Infinity" in text:
                text = _NAN.sub(lambda found: "null" if found[1] else found[0], text)
            if _LONG_NUMBER in text.encode().translate(_ZEROS) and any(_DIGITS.findall(text)):
                raise self.source.error(self.line, "a number from here on has over 4,000 digits")
            yield text[len(opening) :]
            opening = '"' * (text.replace("\\\\", "").replace('\\"', "").count('"') % 2)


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
    if len(parts) < 2:
        return False
    if all(isinstance(part, dict) and part for part in parts):
        return all(map(str.isdigit, members)) or all(key.isdigit() for part in parts for key in part)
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


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [item for item in level if isinstance(item, dict | list)]:
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
        depth += 1
    return depth
