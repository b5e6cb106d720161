"""Spans in JSON, as objects or as [start, end, label]: finding them in L1, and rewriting them for L2."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple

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
_WORD_KEYS = ("word", "mention", "surface", "value")  # these may repeat a span's text, or hold something else
CHOOSE_UNIT = "say which the file counts, with --utf16-offsets or --no-utf16-offsets"


SpanKey = tuple[int, int, str]  # start, end and label, which identify a span in its record


class UnitRule(NamedTuple):
    """Whether offsets count UTF-16 code units. Unless the user forced that, the spans' own text overrules it."""

    utf16: bool
    is_forced: bool = False


class Mention(NamedTuple):
    """A span as read from a file, with its JSON `value`. Offsets count characters, or tokens if there is no text."""

    start: int
    end: int
    label: str
    value: Any

    @property
    def bounds(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def key(self) -> SpanKey:
        return self.start, self.end, self.label


@dataclass(frozen=True)
class Passage:
    """The text that spans point into. Offsets count the characters of `text`, its UTF-16 code units, or `tokens`."""

    text: str | None
    tokens: Sequence[str]
    utf16: bool = False
    known_offsets: Offsets | None = field(default=None, repr=False)  # of the tokens in `text`
    unit_is: Literal["shown", "assumed"] | None = None  # None if the user chose it, or if it changes no span

    @cached_property
    def offsets(self) -> Offsets:
        if self.text is None:
            return [(k, k + 1) for k in range(len(self.tokens))]
        return self.known_offsets or offsets_of(self.tokens, self.text)

    def words(self, start: int, end: int) -> str:
        return " ".join(self.tokens[start:end]) if self.text is None else self.text[start:end]

    def span(self, start: int, end: int, label: str = "") -> Span:
        """The span of the tokens that overlap `start` to `end`. It is empty if there are none."""
        inside = [k for k, (first, last) in enumerate(self.offsets) if first < end and last > start] or [0, -1]
        return Span(inside[0], inside[-1] + 1, label)

    def file_offset(self, offset: int) -> int:
        """Converts an offset in characters to the file's unit, which may be UTF-16 code units."""
        return _utf16_length(self.text[:offset]) if self.utf16 and self.text else offset

    def with_unit_of(self, values: Sequence[Any], rule: UnitRule) -> "Passage":
        """This passage, counting in the unit of the spans in `values`."""
        characters, utf16 = replace(self, utf16=False), replace(self, utf16=True)
        if rule.is_forced or not self._has_wide_characters or characters._read_all(values) == utf16._read_all(values):
            return utf16 if rule.utf16 else characters

        with_text = [value for value in values if _stated_text(value) is not None]
        fitting = [passage for passage in (characters, utf16) if passage._read_all(with_text) is not None]
        if len(fitting) == 1:
            return replace(fitting[0], unit_is="shown")

        # Nothing proves the unit. If only the other one makes sense, the file is not what it seems, so we ask.
        assumed, other = (utf16, characters) if rule.utf16 else (characters, utf16)
        mentions, other_mentions = assumed._read_all(values), other._read_all(values)
        if other_mentions is not None and (mentions is None or not any(map(self._cuts_a_word, other_mentions))):
            for value, mention in zip(values, other_mentions, strict=True):
                found = assumed._read_all([value])
                if found is None or self._cuts_a_word(found[0]):
                    gives = repr(self.words(*found[0].bounds)[:60]) if found else "no stretch of the text"
                    raise InputError(
                        f"the span {json.dumps(value, ensure_ascii=False)[:80]} gives {gives} in {assumed.unit}, "
                        f"but {self.words(*mention.bounds)[:60]!r} in {other.unit}; {CHOOSE_UNIT}"
                    )
        return replace(assumed, unit_is="assumed")

    @property
    def unit(self) -> str:
        return "tokens" if self.text is None else "UTF-16 code units" if self.utf16 else "characters"

    def read_mention(self, value: Any) -> Mention:
        """Reads a span. Its offsets must be inside the passage, and must match its "text" if it has one."""
        start, end = (self._characters_before.get(n) if self.utf16 and self.text else n for n in self._bounds(value))
        size = len(self.tokens if self.text is None else self.text)
        if start is None or end is None or not 0 <= start < end <= size:
            rule = f'each span needs a "start" before its "end", as whole numbers within the {self.file_offset(size)}'
            raise InputError(f"{rule} {self.unit}, unlike {json.dumps(value, ensure_ascii=False)[:80]}")
        stated, found = _stated_text(value), self.words(start, end)
        if stated is not None and _visible(stated) != _visible(found):
            hint = f" in {self.unit}" if self._has_wide_characters else ""
            raise InputError(f"a span's text is {stated[:60]!r}, but its offsets give {found[:60]!r}{hint}")
        return Mention(start, end, label_of(value), value)

    def _bounds(self, value: Any) -> tuple[int, int]:
        stated = _stated_text(value)
        if stated is not None and type(start := value.get("answer_start")) is int:  # SQuAD gives no end
            return start, start + (_utf16_length(stated) if self.utf16 else len(stated))
        return bounds(value) or (-1, -1)

    def _read_all(self, values: Iterable[Any]) -> list[Mention] | None:
        """The spans, or None if one of them does not fit."""
        try:
            return [self.read_mention(value) for value in values]
        except InputError:
            return None

    def _cuts_a_word(self, mention: Mention) -> bool:
        text = self.text or ""
        return any(0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in mention.bounds)

    @cached_property
    def _has_wide_characters(self) -> bool:
        return self.text is not None and _utf16_length(self.text) > len(self.text)

    @cached_property
    def _characters_before(self) -> dict[int, int]:
        """For each UTF-16 offset that splits no character, the number of characters before it."""
        found, units = {0: 0}, 0
        for count, character in enumerate(self.text or "", 1):
            units += _utf16_length(character)
            found[units] = count
        return found


def bounds(value: Any) -> tuple[int, int] | None:
    """The start and end of a JSON value, or None if it is not a span."""
    start = end = None
    if isinstance(value, list) and len(value) > 1:
        start, end = value[:2]
    elif isinstance(value, dict) and (keys := _bound_keys(value)):
        start, end = value[keys[0]], value[keys[1]]
    return (start, end) if type(start) is int and type(end) is int else None


def label_of(value: Any) -> str:
    if isinstance(value, list):
        return next((part for part in reversed(value) if isinstance(part, str)), "")
    if isinstance(value.get("labels"), list):  # Label Studio's span may have several
        return ", ".join(map(str, value["labels"]))
    return next((str(value[key]) for key in _LABEL_KEYS if key in value), "")


def place_on_tokens(
    mentions: Sequence[Mention], l1: Passage, translation: Translation, overlap: bool = True
) -> list[Place | None]:
    """Projects spans onto whole L2 tokens. The places count characters if `l1` has a text, and tokens otherwise."""
    places = translation.place([l1.span(*mention.key) for mention in mentions], overlap=overlap)
    if l1.text is None:
        return places
    offsets = translation.offsets
    return [place and Place(offsets[place.start][0], offsets[place.end - 1][1], place.score) for place in places]


def place_on_characters(mentions: Sequence[Mention], l1: Passage, translation: Translation) -> list[Place | None]:
    """Projects spans that may start or end inside a token.

    Spans that do not overlap in L1 do not overlap in L2 either, because annotation tools require that.
    """
    share_tokens = _any_overlap(l1.span(*mention.key) for mention in mentions)
    places = place_on_tokens(mentions, l1, translation, overlap=share_tokens)
    places = [
        place and trim(place, mention, l1, translation.text) for mention, place in zip(mentions, places, strict=True)
    ]
    if _any_overlap(mentions):
        return places
    candidates = [(k, place) for k, place in enumerate(places) if place]
    kept: dict[int, Place] = {}
    for k, place in sorted(candidates, key=lambda item: -item[1].score):
        if any(other.start < place.end and place.start < other.end for other in kept.values()):
            translation.report_lost(l1.span(*mentions[k].key), TAKEN)
        else:
            kept[k] = place
    return [kept.get(k) for k in range(len(mentions))]


def trim(place: Place, mention: Mention, l1: Passage, text: str) -> Place:
    """Narrows a place in the L2 `text` by what the L1 span left out of its tokens, such as the comma of "Paris,"."""
    if l1.text is None:
        return place
    tokens = l1.span(mention.start, mention.end)
    prefix = l1.text[l1.offsets[tokens.start][0] : mention.start]
    suffix = l1.text[mention.end : l1.offsets[tokens.end - 1][1]]
    start, end, score = place
    if text.startswith(prefix, start, end):
        start += len(prefix)
    if text.endswith(suffix, start, end):
        end -= len(suffix)
    rest = text[start:end]
    return Place(start, end, score) if rest and rest == rest.strip() else place


def span_to_l2(mention: Mention, place: Place, l1: Passage, l2: Passage) -> Any:
    """The span's JSON value, with its offsets and text replaced by those of its `place` in L2."""
    start, end = l2.file_offset(place.start), l2.file_offset(place.end)
    if isinstance(mention.value, list):
        return [start, end, *mention.value[2:]]
    span, words = l2.span(place.start, place.end), l2.words(place.start, place.end)
    changed: dict[str, Any] = dict(zip(_bound_keys(mention.value) or (), (start, end), strict=True))
    changed |= {} if isinstance(mention.value.get("text"), list) else {"text": words}  # a list is an annotator's notes
    changed |= {"token_start": span.start, "token_end": span.end - 1}  # Prodigy's end is inclusive
    changed |= {key: words for key in _WORD_KEYS if mention.value.get(key) == l1.words(mention.start, mention.end)}
    return {key: changed.get(key, value) for key, value in mention.value.items()}


def _bound_keys(value: dict[str, Any]) -> tuple[str, str] | None:
    return next((keys for keys in _BOUNDS if keys[0] in value and keys[1] in value), None)


def _stated_text(value: Any) -> str | None:
    return value["text"] if isinstance(value, dict) and isinstance(value.get("text"), str) else None


def _visible(text: str) -> str:
    """Without its spaces and line breaks. Label Studio writes a line break as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())


def _any_overlap(spans: Iterable[Span | Mention]) -> bool:
    return any(first[1] > second[0] for first, second in pairwise(sorted(span[:2] for span in spans)))


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
