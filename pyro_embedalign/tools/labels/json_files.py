"""Files of labels in JSON or JSON Lines. A translation is written in the same form as the file that was read."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.json_records import Document
from pyro_embedalign.formats.objects import TOO_LONG
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import CHUNK_BYTES, PathLike
from pyro_embedalign.text.tokenizers import Tokenizer, split
from pyro_embedalign.tools.labels import label_studio, spacy_lists, squad
from pyro_embedalign.tools.labels.json_spans import CHOOSE_UNIT, Passage, UnitRule, bounds
from pyro_embedalign.tools.labels.label_studio import Task
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.record import (
    EXPECTED_SHAPE,
    Record,
    is_from_doccano,
    parse_record,
    text_key,
    tokens_key,
)
from pyro_embedalign.tools.labels.squad import Paragraph
from pyro_embedalign.tools.labels.tags import TokenLists

log = logging.getLogger(__name__)

Labelled = Record | Paragraph | Task

_PRODIGY_HASHES = ("_input_hash", "_task_hash")
_PRODIGY_SPAN_HASH = "input_hash"  # in a span that a model suggested


class JsonFile(Document):
    """Reads records that are one to a line, in an array, or in an array inside one object.

    Iterating yields each record with its line number. `write` then puts new records in the same kind of container.
    """

    def __init__(self, source: Source) -> None:
        while len(source.head) < 2 * CHUNK_BYTES and source.look_further():  # a pipe gives one line at first
            pass
        super().__init__(source)
        annotations = self.first_object.get("annotations")
        if _is_record(_value_of(source.first_line)):
            self.key = None
        elif isinstance(annotations, list) and any(map(spacy_lists.is_example, annotations)):
            self.key, self.is_key_guessed = "annotations", False
        first = source.first_line.strip()
        is_object = self.key is None and first.startswith("{") and first.endswith("}")
        self.has_lines = is_object or spacy_lists.is_example(_value_of(first))

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        for line, value in super().__iter__():
            if value is TOO_LONG:
                raise self.source.error(line, "too long to be one sentence")
            yield line, value


class RecordFile:
    """Reads labelled JSON records, and writes their translations. Iterate to the end once before `write`.

    `utf16` says whether offsets count UTF-16 code units. With None, the file decides. It is written as it was read.
    """

    def __init__(self, source: Source, tokenize: Tokenizer, utf16: bool | None) -> None:
        self.source, self.tokenize, self.utf16 = source, tokenize, utf16
        self.file, self.lists = JsonFile(source), TokenLists()
        self._warned: set[str] = set()
        self._task_key: str | None = None
        # By whether it is UTF-16: the first line whose spans' own text shows a unit, and the first that relies on one.
        self._shown_units: dict[bool, int] = {}
        self._assumed_units: dict[bool, int] = {}

    def __iter__(self) -> Iterator[Labelled]:
        has_spans, first_line = False, None
        for number, (line, value) in enumerate(self.file, 1):
            first_line = first_line or line
            try:
                items = list(self._parse(number, line, value))
            except InputError as error:
                place = f"record {number}: " if self.file.has_container else ""
                raise self.source.error(line, f"{place}{error}") from None
            for item in items:
                self._observe(item)
                has_spans |= isinstance(item, Paragraph) or item.has_labels
                yield item
        self.lists.finish(self.source)
        if first_line and not (has_spans or self.lists.columns):
            line, cause = next(iter(self.lists.length_errors.values()), (first_line, EXPECTED_SHAPE))
            raise self.source.error(line, f"found no labels; {cause}")

    def write(self, pairs: Iterable[tuple[Labelled, Translation]]) -> Iterator[str]:
        return self.file.write(self._l2_values(pairs), _dump_without_hashes)

    def _parse(self, number: int, line: int, value: Any) -> Iterator[Labelled]:
        if spacy_lists.is_example(value):
            fields = spacy_lists.to_record(value)
            yield replace(parse_record(line, fields, self.tokenize, self._unit_rule(fields)), is_spacy_list=True)
            return
        require(isinstance(value, dict), EXPECTED_SHAPE)
        if label_studio.is_task(value):
            task = label_studio.parse_task(line, value, self.tokenize, self._unit_rule({}), self._task_key)
            self._task_key = task.key
            yield task
        elif squad.is_article(value):
            article = number, value | {"paragraphs": []}
            for fields in value["paragraphs"]:
                yield squad.parse_paragraph(line, fields, self.tokenize, self._unit_rule(value), article)
        elif squad.is_paragraph(value):
            yield squad.parse_paragraph(line, value, self.tokenize, self._unit_rule(value))
        else:
            yield parse_record(line, value, self.tokenize, self._unit_rule(value))

    def _unit_rule(self, fields: dict[str, Any]) -> UnitRule:
        if self.utf16 is not None:
            return UnitRule(self.utf16, is_forced=True)
        if len(self._shown_units) == 1:
            return UnitRule(True in self._shown_units)
        return UnitRule(is_from_doccano(fields))

    def _observe_unit(self, passage: Passage, line: int) -> None:
        """Refuses a file in which one record disproves the unit that was assumed for another."""
        if passage.unit_is is None:
            return
        lines = self._shown_units if passage.unit_is == "shown" else self._assumed_units
        lines.setdefault(passage.utf16, line)
        for utf16, assumed_line in self._assumed_units.items():
            if shown_line := self._shown_units.get(not utf16):
                shown = "characters" if utf16 else "UTF-16 code units"
                cause = f"its spans have no text to show their unit, and those of line {shown_line} count {shown}"
                raise self.source.error(assumed_line, f"{cause}; {CHOOSE_UNIT}")

    def _observe(self, item: Labelled) -> None:
        self._observe_unit(item.passage, item.line)
        if isinstance(item, Record):
            self.lists.observe(item.lists(), len(item.passage.tokens), item.line)

    def _l2_values(self, pairs: Iterable[tuple[Labelled, Translation]]) -> Iterator[Any]:
        """The JSON values for L2, with SQuAD's paragraphs put back into their articles."""
        for article, group in groupby(pairs, lambda pair: pair[0].article if isinstance(pair[0], Paragraph) else None):
            values = (self._l2_value(*pair) for pair in group)
            if article:
                _, article_fields = article
                yield article_fields | {"paragraphs": list(values)}
            else:
                yield from values

    def _l2_value(self, item: Labelled, translation: Translation) -> Any:
        # L2 may have an emoji where L1 has none, so a record that showed no unit takes that of the whole file.
        utf16 = item.passage.utf16 if item.passage.unit_is else self._unit_rule(item.fields).utf16
        fields = item.to_l2(translation, utf16)
        if isinstance(item, Record):
            fields |= self.lists.project(item.lists(), translation)
            fields = {key: value for key, value in fields.items() if key not in self.lists.left_out}
            return spacy_lists.to_example(fields) if item.is_spacy_list else fields
        if isinstance(item, Task):
            return fields
        ids = {str(question.get("id")) for question in squad.questions_of(item.fields)}
        if ids and translation.questions and ids.isdisjoint(translation.questions):
            cause = f"question {min(ids)} and the others of its paragraph are not among the ids of its translation"
            raise self.source.error(item.line, f"{cause}; -t needs the same paragraphs in order, with the same ids")
        if ids - translation.questions.keys():
            self._warn_once(item.line, "questions stay in L1, unless -t is a SQuAD file that has their ids")
        return fields

    def _warn_once(self, line: int, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s, line %d: %s", self.source.name, line, message)


def read_records(
    path: PathLike, encoding: str | None = None, tokenize: Tokenizer = split, utf16: bool | None = None
) -> RecordFile:
    return RecordFile(Source(path, encoding), tokenize, utf16)


def read_translations(path: PathLike, encoding: str | None) -> Iterator[tuple[str | list[str], dict[str, str]]]:
    """Yields each text or list of tokens, with any questions by id. Unlike a line, a text may hold line breaks."""
    source = Source(path, encoding)
    for line, value in JsonFile(source):
        for fields in value["paragraphs"] if squad.is_article(value) else [value]:
            try:
                yield _parse_translation(fields)
            except InputError as error:
                raise source.error(line, str(error)) from None


def _parse_translation(fields: Any) -> tuple[str | list[str], dict[str, str]]:
    if isinstance(fields, str):
        return fields, {}
    if spacy_lists.is_example(fields):
        return fields[0], {}
    if isinstance(fields, dict) and label_studio.is_task(fields):
        return fields["data"][label_studio.data_key(fields)], {}
    key = (text_key(fields) or tokens_key(fields)) if isinstance(fields, dict) else None
    require(key is not None, 'expected a string, or an object with "text", "context" or "tokens"; for pairs, use -i')
    questions = (question for question in squad.questions_of(fields) if "id" in question and "question" in question)
    return fields[key], {str(question["id"]): question["question"] for question in questions}


def _dump_without_hashes(record: Any) -> str:
    """The record as JSON. L1's hashes go, at any depth, or Prodigy would skip a translation as a duplicate task."""
    text = json.dumps(record)
    return json.dumps(json.loads(text, object_hook=_without_hashes)) if '_hash"' in text else text


def _without_hashes(fields: dict[str, Any]) -> dict[str, Any]:
    hashes = (*_PRODIGY_HASHES, _PRODIGY_SPAN_HASH) if bounds(fields) else _PRODIGY_HASHES
    return {key: value for key, value in fields.items() if key not in hashes}


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and bool(text_key(value) or tokens_key(value))


def _value_of(line: str) -> Any:
    """None unless the line is one whole JSON value."""
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return None
