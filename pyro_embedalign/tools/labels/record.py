"""A JSON record of text or tokens, with its spans and relations: ours, Doccano's, Prodigy's and their like."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.tools.labels import prodigy
from pyro_embedalign.tools.labels.json_file import TOKEN_KEYS, text_key, tokens_key
from pyro_embedalign.tools.labels.json_spans import (
    Mark,
    Passage,
    bounds,
    moved,
    place_closely,
    place_on_tokens,
    trimmed,
)
from pyro_embedalign.tools.labels.projection import Place, Translation
from pyro_embedalign.tools.labels.relations import Key, Relation, RelationReader
from pyro_embedalign.tools.labels.tags import is_span_tag

SHAPE = 'expected an object with "text" or a list of "tokens", and with "spans", "entities", "label" or tags'
_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")
_RELATION_KEYS = ("relations", "relation", "rels")
_OF_L1 = ("text", "tokens", "start", "end", "token_start", "token_end")  # keys that our own form leaves out


@dataclass(frozen=True)
class Record:
    """`written` is the sentence before it was cut. Our own form, with `spans` and nothing to rebuild, `is_plain`."""

    line: int
    fields: dict[str, Any]
    written: str | list[str]
    passage: Passage
    spans: dict[str, list[Mark]]
    relations: dict[str, list[Relation]]
    is_plain: bool

    @property
    def tokens(self) -> list[str]:
        return list(self.passage.tokens)

    def lists(self) -> dict[str, list[Any]]:
        """Those that may have an item for each token."""
        if isinstance(self.written, str):
            return {}
        taken = {tokens_key(self.fields), *self.spans, *self.relations}
        return {key: value for key, value in self.fields.items() if isinstance(value, list) and key not in taken}

    def translated(self, translation: Translation, utf16: bool) -> dict[str, Any]:
        """The record for L2, but for its `lists`."""
        place = place_on_tokens if self.is_plain else place_closely
        places = {key: place(marks, self.passage, translation) for key, marks in self.spans.items()}
        placed = {
            key: [(mark, found) for mark, found in zip(marks, places[key], strict=True) if found]
            for key, marks in self.spans.items()
        }
        in_order = [pair for pairs in placed.values() for pair in pairs]
        ends = {mark[:3]: found for mark, found in in_order} | self._place_other_ends(translation)
        l2 = Passage(None if self.passage.text is None else translation.text, translation.tokens, utf16)
        fields = self._with_sentence(translation)
        if prodigy.has_tokens(self.fields) and l2.text is not None:
            l2 = prodigy.cut_at([*ends.values(), *(found for _, found in in_order)], translation, utf16)
            fields = _without(fields, prodigy.HASHES) | {"tokens": prodigy.tokens_of(l2)}
        for key, pairs in placed.items():
            fields[key] = [self._span(mark, found, l2) for mark, found in pairs]
        positions = {mark[:3]: k for k, (mark, _) in enumerate(in_order)}
        for key, relations in self.relations.items():
            fields[key] = list(self._follow(relations, ends, positions, l2, translation))
        return fields

    def _with_sentence(self, translation: Translation) -> dict[str, Any]:
        text, tokens = text_key(self.fields), tokens_key(self.fields)
        sentence: dict[str, Any] = {}
        if text and self.passage.text is not None:
            sentence[text] = translation.text
        if tokens and not (self.is_plain and sentence):
            sentence[tokens] = list(translation.tokens)
        return sentence | _without(self.fields, _OF_L1) if self.is_plain else self.fields | sentence

    def _span(self, mark: Mark, place: Place, l2: Passage) -> Any:
        if self.is_plain:
            value = {"start": l2.counted(place.start), "end": l2.counted(place.end)} | _without(mark.value, _OF_L1)
        else:
            value = moved(mark, place, self.passage, l2)
        return value | {"projection_score": place.score} if isinstance(value, dict) else value

    def _place_other_ends(self, translation: Translation) -> dict[Key, Place]:
        """A relation may join words that no span covers."""
        spans = {mark[:3] for marks in self.spans.values() for mark in marks}
        ends = (end.mark for relations in self.relations.values() for relation in relations for end in relation.ends)
        others = list({mark[:3]: mark for mark in ends if mark[:3] not in spans}.values())
        places = zip(others, place_on_tokens(others, self.passage, translation), strict=True)
        return {mark[:3]: trimmed(place, mark, self.passage, translation.text) for mark, place in places if place}

    def _follow(
        self,
        relations: list[Relation],
        places: dict[Key, Place],
        positions: dict[Key, int],
        l2: Passage,
        translation: Translation,
    ) -> Iterator[Any]:
        for relation in relations:
            if not relation.ends:
                yield relation.value
            elif (value := relation.moved(places, positions, self.passage, l2)) is not None:
                yield value
            else:
                translation.lost_relations.append(relation.described(self.passage))


def parse_record(line: int, fields: dict[str, Any], tokenize: Tokenizer, utf16: bool) -> Record:
    text, tokens = text_key(fields), tokens_key(fields)
    if tokens and "text" not in fields and (text != "sentence" or "spans" in fields):
        text = None  # beside tokens, a "context" is not their text
    values = {key: fields[key] for key in fields if _holds_spans(fields, key)}
    # Spans count the text, which is then cut as the flags say. Tags need the tokens that they came with.
    has_own_tokens = tokens is not None and (not text or not values or _has_tags(fields, tokens))
    if tokens and has_own_tokens:
        written, passage = fields[tokens], Passage(fields[text] if text else None, fields[tokens], utf16)
    elif text:
        written = one_line(fields[text])
        passage = Passage(fields[text], tokenize(written), utf16)
    else:
        raise InputError(SHAPE)
    require(isinstance(fields.get("spans", []), list | None), SHAPE)
    passage = passage.fitted(value for items in values.values() for value in items)
    spans = {key: [passage.mark(value) for value in items] for key, items in values.items()}
    if text and tokens and "spans" not in spans:
        _require_characters([mark for marks in spans.values() for mark in marks], fields[text], fields[tokens])
    is_plain = _is_plain(fields, text or tokens) and not (text and has_own_tokens)
    return Record(line, fields, written, passage, spans, _relations(fields, spans, passage), is_plain)


def one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def _holds_spans(fields: dict[str, Any], key: str) -> bool:
    items = fields[key]
    if not isinstance(items, list) or key in (*TOKEN_KEYS, *_RELATION_KEYS):
        return False
    if key == "spans":
        return True
    if "spans" in fields:
        return key in _SPAN_KEYS and all(map(bounds, items))
    if key in _SPAN_KEYS:  # unless it has tags, or the classes of the whole text
        return all(isinstance(item, dict | list) for item in items)
    is_labelled = all(isinstance(item, dict) or (bounds(item) and isinstance(item[-1], str)) for item in items)
    return bool(items) and is_labelled and all(map(bounds, items))


def _has_tags(fields: dict[str, Any], tokens: str) -> bool:
    lists = (items for key, items in fields.items() if key != tokens and isinstance(items, list))
    fitting = [items for items in lists if items and len(items) == len(fields[tokens])]
    if "spans" in fields:  # our own form copies any other list
        return any(all(map(is_span_tag, items)) for items in fitting)
    return any(all(isinstance(item, str | int) for item in items) for items in fitting)


def _require_characters(marks: list[Mark], text: str, tokens: list[str]) -> None:
    """Beside both a text and its tokens, offsets might count either."""
    edges = {edge for offsets in offsets_of(tokens, text) for edge in offsets}
    fit_tokens = all(mark.end <= len(tokens) for mark in marks)
    fit_text = all({mark.start, mark.end} <= edges for mark in marks)
    require(fit_text or not fit_tokens, "the spans seem to count tokens, and not characters; if so, leave out the text")


def _is_plain(fields: dict[str, Any], sentence_key: str | None) -> bool:
    spans = fields.get("spans")
    if sentence_key not in ("text", "tokens") or not isinstance(spans, list) or prodigy.has_tokens(fields):
        return False
    return all(isinstance(span, dict) and "start" in span and "end" in span for span in spans)


def _relations(fields: dict[str, Any], spans: dict[str, list[Mark]], passage: Passage) -> dict[str, list[Relation]]:
    keys = [key for key in _RELATION_KEYS if isinstance(fields.get(key), list)]
    if not keys:
        return {}
    tokens: list[Any] = passage.offsets
    if prodigy.has_tokens(fields):
        tokens = prodigy.token_bounds(fields)
    elif passage.text is not None:
        own = tokens_key(fields)
        offsets = offsets_of(fields[own], passage.text) if own else []
        tokens = [(passage.counted(start), passage.counted(end)) for start, end in offsets]
    reader = RelationReader([mark for marks in spans.values() for mark in marks], passage, tokens)
    return {key: [reader.read(value) for value in fields[key]] for key in keys}


def _without(fields: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}
