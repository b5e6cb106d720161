"""How a JSON file holds its records: one a line, in an array, or in an array inside one object."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pyro_embedalign.formats.json_records import Scanner, wrapping_key
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import CHUNK_BYTES

TEXT_KEYS = ("text", "context", "sentence", "content", "data")
TOKEN_KEYS = ("tokens", "words", "token")


class JsonFile(Scanner):
    """Yields each record with its line, and then writes others in the same frame."""

    def __init__(self, source: Source) -> None:
        while len(source.head) < 2 * CHUNK_BYTES and source.look_further():  # a pipe has given only its first line
            pass
        super().__init__(source)
        self.is_array = source.start.lstrip().startswith("[")
        self.key = None if _is_record(source.first_line) else wrapping_key(source)
        self.members: dict[str, Any] = {}  # of the object, beside its array

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        if self.key is not None:
            return self._wrapped()
        first = self.source.first_line.strip()
        return self._lines() if first.startswith("{") and first.endswith("}") else self.values()

    def write(self, records: Iterable[Any]) -> Iterator[str]:
        if not self.is_array and self.key is None:
            yield from (json.dumps(record) + "\n" for record in records)
            return
        members = "".join(f"{json.dumps(key)}: {json.dumps(value)}, " for key, value in self.members.items())
        yield "[" if self.is_array else f"{{{members}{json.dumps(self.key)}: ["
        for k, record in enumerate(records):
            yield (",\n" if k else "\n") + json.dumps(record)
        yield "\n]\n" if self.is_array else "\n]}\n"

    def _lines(self) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(self.source.lines(), 1):
            if line is None:
                raise self.source.error(number, "too long to be one sentence")
            if text := line.lstrip("\ufeff").strip():  # joining files leaves their marks
                try:
                    yield number, json.loads(text, strict=False)
                except (ValueError, RecursionError) as error:
                    raise self.source.error(number, f"not JSON ({getattr(error, 'msg', error)})") from None

    def _wrapped(self) -> Iterator[tuple[int, Any]]:
        while self._peek() in ("{", ","):
            self.at += 1
            key = self._next_value()
            self._expect(":")
            if key == self.key and self._peek() == "[":
                yield from self._array()
            else:
                self.members[str(key)] = self._next_value()
        self._expect("}")
        if self._peek():
            raise self.source.error(self.line, f"more follows the object whose {self.key!r} holds the records")


def text_key(fields: dict[str, Any]) -> str | None:
    return next((key for key in TEXT_KEYS if isinstance(fields.get(key), str)), None)


def tokens_key(fields: dict[str, Any]) -> str | None:
    """That of a list of strings."""
    lists = (key for key in TOKEN_KEYS if isinstance(fields.get(key), list))
    return next((key for key in lists if all(isinstance(token, str) for token in fields[key])), None)


def _is_record(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        fields = json.loads(line)
        return isinstance(fields, dict) and bool(text_key(fields) or tokens_key(fields))
    return False
