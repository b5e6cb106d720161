"""Spans in JSON Lines: over `text` by character, or over `tokens` by token."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.labels.projection import Span
from pyro_embedalign.text.lines import PathLike, describe, read_lines
from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokens import Tokenizer, split

_OF_L1 = ("text", "tokens", "start", "end", "token_start", "token_end")  # keys that would be wrong for L2


@dataclass(frozen=True)
class Record:
    """`spans` are those of `fields`, by token. One that covers no token is empty."""

    line: int
    tokens: list[str]
    spans: list[Span]
    fields: dict[str, Any]
    may_overlap: ClassVar[bool] = True

    @property
    def written(self) -> str | list[str]:
        """The sentence before it was cut into tokens."""
        return self.tokens if _by_token(self.fields) else _one_line(self.fields["text"])

    def translated(self, text: str, tokens: Sequence[str], placed: Sequence[Span | None]) -> str:
        """The line for L2, in the same form, and with the record's and the spans' other keys."""
        by_token = _by_token(self.fields)
        offsets = [(k, k + 1) for k in range(len(tokens))] if by_token else offsets_of(tokens, text)
        spans = [
            {"start": offsets[span.start][0], "end": offsets[span.end - 1][1]} | _other_keys(source)
            for source, span in zip(self.fields["spans"], placed, strict=True)
            if span
        ]
        sentence = {"tokens": list(tokens)} if by_token else {"text": text}
        return json.dumps(sentence | _other_keys(self.fields) | {"spans": spans}) + "\n"


def read_records(path: PathLike, encoding: str = "utf-8-sig", tokenize: Tokenizer = split) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        try:
            require(line is not None, "too long to be one sentence")
            if line and line.strip():
                yield _parse(number, json.loads(line), tokenize)
        except (ValueError, RecursionError) as error:
            cause = f"not JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{describe(path)}, line {number}: {cause}") from None


def _parse(line: int, fields: Any, tokenize: Tokenizer) -> Record:
    shape = 'expected an object with "spans", and with "text" or a list of "tokens"'
    require(isinstance(fields, dict) and isinstance(fields.get("spans"), list), shape)
    if _by_token(fields):
        tokens, size = fields["tokens"], len(fields["tokens"])
        offsets = [(k, k + 1) for k in range(size)]
    else:
        require(isinstance(fields.get("text"), str), shape)
        tokens, size = tokenize(_one_line(fields["text"])), len(fields["text"])
        offsets = offsets_of(tokens, fields["text"])
    spans = []
    for span in fields["spans"]:
        start, end = (span.get("start"), span.get("end")) if isinstance(span, dict) else (None, None)
        if not (type(start) is int and type(end) is int and 0 <= start < end <= size):
            unit = "tokens" if _by_token(fields) else "characters"
            raise InputError(f'each span needs a "start" before its "end", within the {size} {unit}')
        inside = [k for k, (first, last) in enumerate(offsets) if first < end and last > start] or [0, -1]
        spans.append(Span(inside[0], inside[-1] + 1, str(span.get("label", ""))))
    return Record(line, tokens, spans, fields)


def _one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def _by_token(fields: dict[str, Any]) -> bool:
    tokens = fields.get("tokens")
    return "text" not in fields and isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)


def _other_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in _OF_L1}
