"""Relations between spans in JSON. An argument names its span by id, position in the list, token or offsets."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pyro_embedalign.errors import InputError
from pyro_embedalign.tools.labels.json_spans import Mention, Passage, SpanKey, bounds, label_of, span_to_l2
from pyro_embedalign.tools.labels.projection import Place

_ROLES = (
    "head", "child", "tail", "dep", "from", "to", "source", "target", "subject", "object", "subj", "obj",
    "arg1", "arg2", "e1", "e2", "h", "t",
)  # fmt: skip


class Argument(NamedTuple):
    """One end of a relation. The relation's `keys` refer to the span `mention`, and `by` says how."""

    by: Literal["id", "position", "first token", "last token", "span", "offsets"]
    keys: tuple[Any, ...]
    mention: Mention


class Relation(NamedTuple):
    value: Any
    arguments: list[Argument]

    def to_l2(self, places: Mapping[SpanKey, Place], positions: Mapping[SpanKey, int], l1: Passage, l2: Passage) -> Any:
        """The relation's JSON value for L2, or None if one of its spans was lost."""
        value = self.value.copy()
        for by, keys, mention in self.arguments:
            if not (place := places.get(mention.key)):
                return None
            span = l2.span(place.start, place.end)
            if by == "position":
                value[keys[0]] = positions[mention.key]
            elif by in ("first token", "last token"):
                value[keys[0]] = span.start if by == "first token" else span.end - 1
            elif by == "span":
                value[keys[0]] = span_to_l2(mention._replace(value=value[keys[0]]), place, l1, l2)
            elif by == "offsets":
                value[keys[0]], value[keys[1]] = l2.file_offset(place.start), l2.file_offset(place.end)
        return value

    def report_entry(self, l1: Passage) -> dict[str, Any]:
        """The relation's entry in the report of lost labels."""
        stretches = dict.fromkeys(argument.mention.bounds for argument in self.arguments)
        text = " -> ".join(l1.words(*stretch) for stretch in stretches)
        cause = "is a relation with a span that found no place"
        return {"relation": self.value, "label": label_of(self.value), "text": text, "cause": cause}


class RelationReader:
    """Reads the relations of one record. `tokens` has the bounds of the record's own tokens, if it lists any."""

    def __init__(self, mentions: Sequence[Mention], passage: Passage, tokens: Sequence[Any] | None) -> None:
        self.mentions, self.passage, self.tokens = mentions, passage, tokens
        self.ids = {str(m.value["id"]): m for m in mentions if isinstance(m.value, dict) and "id" in m.value}

    def read(self, value: Any) -> Relation:
        """Reads a relation. One that refers to its spans in no known way is refused: a copy would point into L1."""
        if arguments := self._read_arguments(value):
            return Relation(value, arguments)
        raise InputError(
            f"the relation {json.dumps(value, ensure_ascii=False)[:80]} names no span by id, position, token or "
            'offset; use keys such as "head" and "tail", or move it to another field to have it copied'
        )

    def _read_arguments(self, value: Any) -> list[Argument]:
        if isinstance(value, dict):
            return [argument for key in value if (argument := self._read_argument(value, key))]
        if bounds(value) and bounds(value[2:]):
            return [Argument("offsets", (k, k + 1), self._span_at(value[k : k + 2])) for k in (0, 2)]
        if bounds(value):
            return [self._argument_by_name(value, 0), self._argument_by_name(value, 1)]
        return []

    def _read_argument(self, relation: dict[str, Any], key: str) -> Argument | None:
        value = relation[key]
        role, _, part = key.lower().partition("_")  # as in head_token or from_id
        if role not in _ROLES:
            return None
        if bounds(value):
            return Argument("span", (key,), self._span_at(value))
        if part in ("start", "start_offset") and (last := key.replace("start", "end")) in relation:
            return Argument("offsets", (key, last), self._span_at([value, relation[last]]))
        if type(value) is int and self.tokens and (part == "token" or (not part and self._counts_tokens(relation))):
            return self._argument_by_token(relation, key)
        if part in ("", "id", "idx", "index") and (type(value) is int or (isinstance(value, str) and self.ids)):
            return self._argument_by_name(relation, key)
        return None

    def _counts_tokens(self, relation: dict[str, Any]) -> bool:
        """Whether the relation's numbers are token indices, as in Prodigy, or positions of spans, as in SpERT."""
        return "head_span" in relation or (not self.ids and ("child" in relation or "dep" in relation))

    def _span_at(self, value: Any) -> Mention:
        """The record's span with these bounds, or else a new one."""
        given = self.passage.read_mention(value)
        same = [mention for mention in self.mentions if mention.bounds == given.bounds]
        return next((mention for mention in same if mention.label == given.label), same[0] if same else given)

    def _argument_by_token(self, relation: dict[str, Any], key: str) -> Argument:
        tokens = self.tokens or ()
        if not 0 <= relation[key] < len(tokens):
            raise _dangling_error(relation, key, "token")
        token = self.passage.read_mention(list(tokens[relation[key]] or ()))
        around = [mention for mention in self.mentions if mention.start < token.end and token.start < mention.end]
        mention = min(around, key=lambda mention: mention.end - mention.start, default=token)
        if bounds(span := relation.get(f"{key}_span")):
            mention = self._span_at(span)
        is_first = token.start <= mention.start and token.end < mention.end
        return Argument("first token" if is_first else "last token", (key,), mention)

    def _argument_by_name(self, relation: Any, key: Any) -> Argument:
        name = relation[key]
        if str(name) in self.ids:
            return Argument("id", (key,), self.ids[str(name)])
        if not self.ids and 0 <= name < len(self.mentions):
            return Argument("position", (key,), self.mentions[name])
        raise _dangling_error(relation, key, "span")


def is_class_name(value: Any) -> bool:
    """Whether an item only names a kind of relation. A string with two numbers, as in brat, points at spans."""
    return type(value) is int or (isinstance(value, str) and len(re.findall(r"\d+", value)) < 2)


def _dangling_error(relation: Any, key: Any, kind: str) -> InputError:
    return InputError(f"{relation[key]!r} names no {kind}, in the relation {json.dumps(relation)[:80]}")
