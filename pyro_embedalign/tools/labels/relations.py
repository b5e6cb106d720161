"""Relations between spans. Each end names its span by id, by position in the list, by token or by offsets."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pyro_embedalign.errors import InputError
from pyro_embedalign.tools.labels.json_spans import Mark, Passage, bounds, label_of, moved
from pyro_embedalign.tools.labels.projection import Place

Key = tuple[int, int, str]  # of a span: its start, its end and its label

_ROLES: tuple[str, ...]
_ROLES = ("head", "child", "tail", "dep", "from", "to", "source", "target", "subject", "object", "subj", "obj")
_ROLES += ("arg1", "arg2", "e1", "e2", "h", "t")


class End(NamedTuple):
    """`keys` are where the relation names the span `mark`."""

    by: Literal["id", "position", "first token", "last token", "span", "offsets"]
    keys: tuple[Any, ...]
    mark: Mark


class Relation(NamedTuple):
    value: Any
    ends: list[End]

    def moved(self, places: Mapping[Key, Place], positions: Mapping[Key, int], l1: Passage, l2: Passage) -> Any:
        """Its value for L2, or None if an end has no place."""
        value = self.value.copy()
        for by, keys, mark in self.ends:
            if not (place := places.get(mark[:3])):
                return None
            span = l2.span(place.start, place.end)
            if by == "position":
                value[keys[0]] = positions[mark[:3]]
            elif by in ("first token", "last token"):
                value[keys[0]] = span.start if by == "first token" else span.end - 1
            elif by == "span":
                value[keys[0]] = moved(mark._replace(value=value[keys[0]]), place, l1, l2)
            elif by == "offsets":
                value[keys[0]], value[keys[1]] = l2.counted(place.start), l2.counted(place.end)
        return value

    def described(self, l1: Passage) -> dict[str, Any]:
        stretches = dict.fromkeys(end.mark[:2] for end in self.ends)
        text = " -> ".join(l1.words(*stretch) for stretch in stretches)
        cause = "is a relation with a span that found no place"
        return {"relation": self.value, "label": label_of(self.value), "text": text, "cause": cause}


class RelationReader:
    """For one record. `tokens` are the bounds of its own, if it lists any."""

    def __init__(self, marks: Sequence[Mark], passage: Passage, tokens: Sequence[Any] | None) -> None:
        self.marks, self.passage, self.tokens = marks, passage, tokens
        self.ids = {str(m.value["id"]): m for m in marks if isinstance(m.value, dict) and "id" in m.value}

    def read(self, value: Any) -> Relation:
        """One that names no span in a way that we know has no ends."""
        if isinstance(value, dict):
            return Relation(value, [end for key in value if (end := self._end(value, key))])
        if bounds(value) and bounds(value[2:]):
            return Relation(value, [End("offsets", (k, k + 1), self._at(value[k : k + 2])) for k in (0, 2)])
        if bounds(value):
            return Relation(value, [self._named(value, 0), self._named(value, 1)])
        return Relation(value, [])

    def _end(self, relation: dict[str, Any], key: str) -> End | None:
        value, (role, _, part) = relation[key], key.lower().partition("_")
        if role not in _ROLES:
            return None
        if bounds(value):
            return End("span", (key,), self._at(value))
        if part in ("start", "start_offset") and (last := key.replace("start", "end")) in relation:
            return End("offsets", (key, last), self._at([value, relation[last]]))
        if type(value) is int and self.tokens and (part == "token" or (not part and self._by_token(relation))):
            return self._token(relation, key)
        if part in ("", "id", "idx", "index") and (type(value) is int or (isinstance(value, str) and self.ids)):
            return self._named(relation, key)
        return None

    def _by_token(self, relation: dict[str, Any]) -> bool:
        """Prodigy's head and child are tokens, where SpERT's head and tail are positions."""
        return "head_span" in relation or (not self.ids and ("child" in relation or "dep" in relation))

    def _at(self, value: Any) -> Mark:
        """The record's span with these bounds, or else a new one."""
        given = self.passage.mark(value)
        same = [mark for mark in self.marks if mark[:2] == given[:2]]
        return next((mark for mark in same if mark.label == given.label), same[0] if same else given)

    def _token(self, relation: dict[str, Any], key: str) -> End:
        tokens = self.tokens or ()
        if not 0 <= relation[key] < len(tokens):
            raise _dangling(relation, key, "token")
        token = self.passage.mark(list(tokens[relation[key]] or ()))
        around = [mark for mark in self.marks if mark.start < token.end and token.start < mark.end]
        mark = min(around, key=lambda mark: mark.end - mark.start, default=token)
        if bounds(span := relation.get(f"{key}_span")):
            mark = self._at(span)
        is_first = token.start <= mark.start and token.end < mark.end
        return End("first token" if is_first else "last token", (key,), mark)

    def _named(self, relation: Any, key: Any) -> End:
        name = relation[key]
        if str(name) in self.ids:
            return End("id", (key,), self.ids[str(name)])
        if not self.ids and 0 <= name < len(self.marks):
            return End("position", (key,), self.marks[name])
        raise _dangling(relation, key, "span")


def _dangling(relation: Any, key: Any, kind: str) -> InputError:
    return InputError(f"{relation[key]!r} names no {kind}, in the relation {json.dumps(relation)[:80]}")
