"""A span in JSON, as an object or as [start, end, label]: where it stands in L1, and how it is written for L2."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.offsets import Offsets, offsets_of
from pyro_embedalign.tools.labels.projection import TAKEN, Place, Span, Translation

_BOUNDS = (
    ("start", "end"),
    ("start_offset", "end_offset"),
    ("startOffset", "endOffset"),
    ("start_char", "end_char"),
    ("begin", "end"),
)
_LABEL_KEYS = ("label", "type", "entity_group", "entity", "tag")
_WORD_KEYS = ("word", "mention", "surface", "value")  # which may repeat a span's text, or hold something else


class Mark(NamedTuple):
    """A span's `value` in the file, and its characters, or its tokens if there is no text."""

    start: int
    end: int
    label: str
    value: Any


@dataclass(frozen=True)
class Passage:
    """What spans count: the characters of `text`, its UTF-16 code units, or else `tokens`."""

    text: str | None
    tokens: Sequence[str]
    utf16: bool = False
    cut: Offsets | None = field(default=None, repr=False)  # where the tokens stand, if that is known

    @cached_property
    def offsets(self) -> Offsets:
        if self.text is None:
            return [(k, k + 1) for k in range(len(self.tokens))]
        return self.cut or offsets_of(self.tokens, self.text)

    def words(self, start: int, end: int) -> str:
        return " ".join(self.tokens[start:end]) if self.text is None else self.text[start:end]

    def span(self, start: int, end: int, label: str = "") -> Span:
        """The tokens that a stretch touches."""
        inside = [k for k, (first, last) in enumerate(self.offsets) if first < end and last > start] or [0, -1]
        return Span(inside[0], inside[-1] + 1, label)

    def counted(self, offset: int) -> int:
        """An offset as the file counts it."""
        return _utf16_length(self.text[:offset]) if self.utf16 and self.text else offset

    def fitted(self, values: Iterable[Any]) -> "Passage":
        """Counts in UTF-16 if only that makes the spans agree with their own text."""
        if self.utf16 or not self._has_wide_characters:
            return self
        told = [value for value in values if _own_text(value) is not None]
        other = replace(self, utf16=True)
        return other if not self._agrees(told) and other._agrees(told) else self

    def mark(self, value: Any) -> Mark:
        start, end = (self._characters.get(n) if self.utf16 and self.text else n for n in self._bounds(value))
        size = len(self.tokens if self.text is None else self.text)
        hint = "; if it counts UTF-16, give --utf16-offsets" if self._has_wide_characters and not self.utf16 else ""
        if start is None or end is None or not 0 <= start < end <= size:
            unit = "tokens" if self.text is None else "UTF-16 code units" if self.utf16 else "characters"
            needs = (
                f'each span needs a "start" before its "end", as whole numbers within the {self.counted(size)} {unit}'
            )
            raise InputError(f"{needs}, unlike {json.dumps(value, ensure_ascii=False)[:80]}{hint}")
        own, found = _own_text(value), self.words(start, end)
        if own is not None and "".join(own.split()) != "".join(found.split()):
            hint = hint and ", whether they count characters or UTF-16"
            raise InputError(f"a span's text is {own[:60]!r}, but its offsets give {found[:60]!r}{hint}")
        return Mark(start, end, label_of(value), value)

    def _bounds(self, value: Any) -> tuple[int, int]:
        own = _own_text(value)
        if own is not None and type(start := value.get("answer_start")) is int:  # SQuAD gives no end
            return start, start + (_utf16_length(own) if self.utf16 else len(own))
        return bounds(value) or (-1, -1)

    def _agrees(self, values: Iterable[Any]) -> bool:
        try:
            for value in values:
                self.mark(value)
        except InputError:
            return False
        return True

    @cached_property
    def _has_wide_characters(self) -> bool:
        return self.text is not None and _utf16_length(self.text) > len(self.text)

    @cached_property
    def _characters(self) -> dict[int, int]:
        """For each UTF-16 offset that splits no character, the number of characters before it."""
        found, units = {0: 0}, 0
        for count, character in enumerate(self.text or "", 1):
            units += _utf16_length(character)
            found[units] = count
        return found


def bounds(value: Any) -> tuple[int, int] | None:
    """None if this is not a span."""
    start = end = None
    if isinstance(value, list) and len(value) > 1:
        start, end = value[:2]
    elif isinstance(value, dict) and (keys := _bound_keys(value)):
        start, end = value[keys[0]], value[keys[1]]
    return (start, end) if type(start) is int and type(end) is int else None


def label_of(value: Any) -> str:
    if isinstance(value, list):
        return next((part for part in reversed(value) if isinstance(part, str)), "")
    return next((str(value[key]) for key in _LABEL_KEYS if key in value), "")


def place_on_tokens(
    marks: Sequence[Mark], l1: Passage, translation: Translation, overlap: bool = True
) -> list[Place | None]:
    """On whole tokens, and in the units of `l1`."""
    places = translation.place([l1.span(*mark[:3]) for mark in marks], overlap=overlap)
    if l1.text is None:
        return places
    offsets = translation.offsets
    return [place and Place(offsets[place.start][0], offsets[place.end - 1][1], place.score) for place in places]


def place_closely(marks: Sequence[Mark], l1: Passage, translation: Translation) -> list[Place | None]:
    """Spans that end inside a token may do so in L2. Those that are apart stay apart, as annotation tools require."""
    places = place_on_tokens(marks, l1, translation, _any_overlap(l1.span(*mark[:3]) for mark in marks))
    places = [place and trimmed(place, mark, l1, translation.text) for mark, place in zip(marks, places, strict=True)]
    if _any_overlap(marks):
        return places
    kept: dict[int, Place] = {}
    for k, place in sorted(((k, place) for k, place in enumerate(places) if place), key=lambda item: -item[1].score):
        if any(other.start < place.end and place.start < other.end for other in kept.values()):
            translation.lose(l1.span(*marks[k][:3]), TAKEN)
        else:
            kept[k] = place
    return [kept.get(k) for k in range(len(marks))]


def trimmed(place: Place, mark: Mark, l1: Passage, text: str) -> Place:
    """Leaves out of the L2 `text` what the L1 span left out of its tokens, as the comma of "Paris,"."""
    if l1.text is None:
        return place
    span, (start, end, score) = l1.span(mark.start, mark.end), place
    before, after = l1.text[l1.offsets[span.start][0] : mark.start], l1.text[mark.end : l1.offsets[span.end - 1][1]]
    start += len(before) if text.startswith(before, start, end) else 0
    end -= len(after) if text.endswith(after, start, end) else 0
    return Place(start, end, score) if text[start:end] and text[start:end] == text[start:end].strip() else place


def moved(mark: Mark, place: Place, l1: Passage, l2: Passage) -> Any:
    """The span's value for L2."""
    start, end = l2.counted(place.start), l2.counted(place.end)
    if isinstance(mark.value, list):
        return [start, end, *mark.value[2:]]
    span, words = l2.span(place.start, place.end), l2.words(place.start, place.end)
    changed: dict[str, Any] = dict(zip(_bound_keys(mark.value) or (), (start, end), strict=True))
    changed |= {"text": words, "token_start": span.start, "token_end": span.end - 1}  # Prodigy counts the last in
    changed |= {key: words for key in _WORD_KEYS if mark.value.get(key) == l1.words(mark.start, mark.end)}
    return {key: changed.get(key, value) for key, value in mark.value.items()}


def _bound_keys(value: dict[str, Any]) -> tuple[str, str] | None:
    return next((keys for keys in _BOUNDS if keys[0] in value and keys[1] in value), None)


def _own_text(value: Any) -> str | None:
    return value["text"] if isinstance(value, dict) and isinstance(value.get("text"), str) else None


def _any_overlap(spans: Iterable[Span | Mark]) -> bool:
    return any(first[1] > second[0] for first, second in pairwise(sorted(span[:2] for span in spans)))


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
