"""One JSON record of text or tokens with its spans and relations, in our format, Doccano's, Prodigy's or the like."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.tools.labels.json_spans import (
    Mention,
    Passage,
    SpanKey,
    UnitRule,
    bounds,
    place_on_characters,
    place_on_tokens,
    span_to_l2,
    trim,
)
from pyro_embedalign.tools.labels.projection import Place, Translation
from pyro_embedalign.tools.labels.relations import Relation, RelationReader, is_class_name
from pyro_embedalign.tools.labels.tags import is_span_tag

EXPECTED_SHAPE = 'expected an object with "text" or a list of "tokens", and with "spans", "entities", "label" or tags'
_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")
_RELATION_KEYS = ("relations", "relation", "rels")
_L1_ONLY_KEYS = ("text", "tokens", "start", "end", "token_start", "token_end")  # our format does not copy these
_TEXT_KEYS = ("text", "context", "sentence", "content", "data")
_DOCCANO_FIELDS = ("Comments", "annotation_approver")
_TOKEN_KEYS = ("tokens", "words", "token")


@dataclass(frozen=True)
class Record:
    """A parsed record. `written` is its sentence before tokenisation.

    `is_plain` is true for our own format, which has `spans` and no tokens or tags that must be rebuilt for L2.
    """

    line: int
    fields: dict[str, Any]
    written: str | list[str]
    passage: Passage
    spans: dict[str, list[Mention]]
    relations: dict[str, list[Relation]]
    is_plain: bool
    is_spacy_list: bool = False

    @property
    def tokens(self) -> list[str]:
        return list(self.passage.tokens)

    @property
    def has_labels(self) -> bool:
        return bool(self.spans or self.relations)

    def lists(self) -> dict[str, list[Any]]:
        """The fields that are lists and might have one item for each token."""
        if isinstance(self.written, str):
            return {}
        taken = {tokens_key(self.fields), *self.spans, *self.relations}
        return {key: value for key, value in self.fields.items() if isinstance(value, list) and key not in taken}

    def to_l2(self, translation: Translation, utf16: bool) -> dict[str, Any]:
        """The record's JSON value for L2. Its per-token `lists` are still those of L1."""
        project = place_on_tokens if self.is_plain else place_on_characters
        projected: dict[str, list[tuple[Mention, Place]]] = {}
        for key, mentions in self.spans.items():
            found = project(mentions, self.passage, translation)
            projected[key] = [(mention, place) for mention, place in zip(mentions, found, strict=True) if place]
        all_projected = [pair for pairs in projected.values() for pair in pairs]
        places = {mention.key: place for mention, place in all_projected} | self._project_other_arguments(translation)
        positions = {mention.key: k for k, (mention, _) in enumerate(all_projected)}

        l2 = Passage(None if self.passage.text is None else translation.text, translation.tokens, utf16)
        fields = self._with_sentence(translation)
        if _has_prodigy_tokens(self.fields) and l2.text is not None:
            l2 = _split_tokens_at([*places.values(), *(place for _, place in all_projected)], translation, utf16)
            fields["tokens"] = _prodigy_tokens(l2)
        for key, pairs in projected.items():
            fields[key] = [self._span_value(mention, place, l2) for mention, place in pairs]
        for key, relations in self.relations.items():
            fields[key] = list(self._project_relations(relations, places, positions, l2, translation))
        return fields

    def _with_sentence(self, translation: Translation) -> dict[str, Any]:
        """The record's fields, with the translation in place of its text and tokens."""
        text, tokens = text_key(self.fields), tokens_key(self.fields)
        sentence: dict[str, Any] = {}
        if text and self.passage.text is not None:
            sentence[text] = translation.text
        if tokens and not (self.is_plain and sentence):
            sentence[tokens] = list(translation.tokens)
        return sentence | _without(self.fields, _L1_ONLY_KEYS) if self.is_plain else self.fields | sentence

    def _span_value(self, mention: Mention, place: Place, l2: Passage) -> Any:
        if self.is_plain:
            offsets = {"start": l2.file_offset(place.start), "end": l2.file_offset(place.end)}
            value = offsets | _without(mention.value, _L1_ONLY_KEYS)
        else:
            value = span_to_l2(mention, place, self.passage, l2)
        return value | {"projection_score": place.score} if isinstance(value, dict) else value

    def _project_other_arguments(self, translation: Translation) -> dict[SpanKey, Place]:
        """Projects the arguments of relations that are not among the record's spans, such as single words."""
        span_keys = {mention.key for mentions in self.spans.values() for mention in mentions}
        relations = [relation for group in self.relations.values() for relation in group]
        arguments = [argument.mention for relation in relations for argument in relation.arguments]
        others = list({mention.key: mention for mention in arguments if mention.key not in span_keys}.values())
        places = zip(others, place_on_tokens(others, self.passage, translation), strict=True)
        return {mention.key: trim(place, mention, self.passage, translation.text) for mention, place in places if place}

    def _project_relations(
        self,
        relations: list[Relation],
        places: dict[SpanKey, Place],
        positions: dict[SpanKey, int],
        l2: Passage,
        translation: Translation,
    ) -> Iterator[Any]:
        for relation in relations:
            if (value := relation.to_l2(places, positions, self.passage, l2)) is not None:
                yield value
            else:
                translation.lost_relations.append(relation.report_entry(self.passage))


def parse_record(line: int, fields: dict[str, Any], tokenize: Tokenizer, unit: UnitRule) -> Record:
    text, tokens = text_key(fields), tokens_key(fields)
    if tokens and "text" not in fields and (text != "sentence" or "spans" in fields):
        text = None  # a field such as "context" beside tokens is not their text
    values = {key: fields[key] for key in fields if _holds_spans(fields, key)}
    # Spans point into the text, so we may tokenise it ourselves. Per-token tags need the record's own tokens.
    has_own_tokens = tokens is not None and (not text or not values or _has_tags(fields, tokens))
    if tokens and has_own_tokens:
        written, passage = fields[tokens], Passage(fields[text] if text else None, fields[tokens])
    elif text:
        written = one_line(fields[text])
        passage = Passage(fields[text], tokenize(written))
    else:
        raise InputError(EXPECTED_SHAPE)
    require(isinstance(fields.get("spans", []), list | None), EXPECTED_SHAPE)
    passage = passage.with_unit_of([value for items in values.values() for value in items], unit)
    spans = {key: [passage.read_mention(value) for value in items] for key, items in values.items()}
    if text and tokens and "spans" not in spans:
        all_mentions = [mention for mentions in spans.values() for mention in mentions]
        _require_character_offsets(all_mentions, fields[text], fields[tokens])
    is_plain = _is_plain(fields, text or tokens) and not (text and has_own_tokens)
    return Record(line, fields, written, passage, spans, _read_relations(fields, spans, passage), is_plain)


def is_from_doccano(fields: dict[str, Any]) -> bool:
    """Whether the record has spans in one of Doccano's forms, which count UTF-16 code units.

    Triples under a key such as "entities" are spaCy's, and count characters, unless a field is one that Doccano adds.
    """
    has_doccano_field = any(key in fields for key in _DOCCANO_FIELDS)
    for key in fields:
        for span in fields[key] if _holds_spans(fields, key) else ():
            if isinstance(span, dict) and "start_offset" in span:
                return True
            if isinstance(span, list) and (key in ("label", "labels") or has_doccano_field):
                return True
    return False


def one_line(text: str) -> str:
    return text.replace("\r", " ").replace("\n", " ")


def text_key(fields: dict[str, Any]) -> str | None:
    return next((key for key in _TEXT_KEYS if isinstance(fields.get(key), str)), None)


def tokens_key(fields: dict[str, Any]) -> str | None:
    """The key of the record's tokens, if it has them as a list of strings."""
    lists = (key for key in _TOKEN_KEYS if isinstance(fields.get(key), list))
    return next((key for key in lists if all(isinstance(token, str) for token in fields[key])), None)


def _holds_spans(fields: dict[str, Any], key: str) -> bool:
    """Whether the field under `key` is a list of spans."""
    items = fields[key]
    if not isinstance(items, list) or key in (*_TOKEN_KEYS, *_RELATION_KEYS):
        return False
    if key == "spans":
        return True
    if "spans" in fields:
        return key in _SPAN_KEYS and all(map(bounds, items))
    if key in _SPAN_KEYS:  # such a key may also hold per-token tags, or the classes of the whole text
        return all(isinstance(item, dict | list) for item in items)
    is_labelled = all(isinstance(item, dict) or (bounds(item) and isinstance(item[-1], str)) for item in items)
    return bool(items) and is_labelled and all(map(bounds, items))


def _holds_relations(items: Any) -> bool:
    """A list of bare names holds the classes of the whole text, or a tag for each token."""
    return isinstance(items, list) and not (items and all(map(is_class_name, items)))


def _has_tags(fields: dict[str, Any], tokens: str) -> bool:
    """Whether the record has a list with a tag for each of the tokens under the key `tokens`."""
    lists = (items for key, items in fields.items() if key != tokens and isinstance(items, list))
    per_token = [items for items in lists if items and len(items) == len(fields[tokens])]
    if "spans" in fields:  # in our own format, a list that is not BIO is only copied
        return any(all(map(is_span_tag, items)) for items in per_token)
    return any(all(isinstance(item, str | int) for item in items) for items in per_token)


def _require_character_offsets(mentions: list[Mention], text: str, tokens: list[str]) -> None:
    """Refuses offsets that seem to count tokens. In a record with both text and tokens, they must count characters."""
    edges = {edge for offsets in offsets_of(tokens, text) for edge in offsets}
    fit_tokens = all(mention.end <= len(tokens) for mention in mentions)
    fit_text = all({mention.start, mention.end} <= edges for mention in mentions)
    require(fit_text or not fit_tokens, "the spans seem to count tokens, and not characters; if so, leave out the text")


def _is_plain(fields: dict[str, Any], sentence_key: str | None) -> bool:
    spans = fields.get("spans")
    if sentence_key not in ("text", "tokens") or not isinstance(spans, list) or _has_prodigy_tokens(fields):
        return False
    return all(isinstance(span, dict) and "start" in span and "end" in span for span in spans)


def _read_relations(
    fields: dict[str, Any], spans: dict[str, list[Mention]], passage: Passage
) -> dict[str, list[Relation]]:
    keys = [key for key in _RELATION_KEYS if _holds_relations(fields.get(key))]
    if not keys:
        return {}
    tokens: list[Any] = passage.offsets
    if _has_prodigy_tokens(fields):
        tokens = [bounds(token) for token in fields["tokens"]]
    elif passage.text is not None:
        own = tokens_key(fields)
        offsets = offsets_of(fields[own], passage.text) if own else []
        tokens = [(passage.file_offset(start), passage.file_offset(end)) for start, end in offsets]
    reader = RelationReader([mention for mentions in spans.values() for mention in mentions], passage, tokens)
    return {key: [reader.read(value) for value in fields[key]] for key in keys}


def _without(fields: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}


def _has_prodigy_tokens(fields: dict[str, Any]) -> bool:
    """Whether the record's tokens are objects, as Prodigy's are."""
    tokens = fields.get("tokens")
    return isinstance(tokens, list) and bool(tokens) and all(isinstance(token, dict) for token in tokens)


def _split_tokens_at(places: Iterable[Place], translation: Translation, utf16: bool) -> Passage:
    """The translation, with its tokens split wherever a span starts or ends. Prodigy needs spans of whole tokens."""
    edges = sorted({edge for place in places for edge in (place.start, place.end)})
    offsets = [
        piece
        for start, end in translation.offsets
        for piece in pairwise([start, *(edge for edge in edges if start < edge < end), end])
    ]
    return Passage(translation.text, [translation.text[start:end] for start, end in offsets], utf16, offsets)


def _prodigy_tokens(passage: Passage) -> list[dict[str, Any]]:
    return [
        {
            "text": passage.words(start, end),
            "start": passage.file_offset(start),
            "end": passage.file_offset(end),
            "id": k,
            "ws": passage.words(end, end + 1).isspace(),
        }
        for k, (start, end) in enumerate(passage.offsets)
    ]
