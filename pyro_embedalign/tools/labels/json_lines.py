"""Files of labels in JSON, which are written in the form that they were read in."""

import logging
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.tokenizers import Tokenizer, split
from pyro_embedalign.tools.labels import squad
from pyro_embedalign.tools.labels.json_file import JsonFile, text_key, tokens_key
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.record import SHAPE, Record, parse_record
from pyro_embedalign.tools.labels.squad import Paragraph
from pyro_embedalign.tools.labels.token_lists import TokenLists

log = logging.getLogger(__name__)


class RecordFile:
    """It is read once, to its end, before anything is written."""

    def __init__(self, source: Source, tokenize: Tokenizer, utf16: bool) -> None:
        self.source, self.tokenize, self.utf16 = source, tokenize, utf16
        self.file, self.lists = JsonFile(source), TokenLists()
        self._warned: set[str] = set()

    def __iter__(self) -> Iterator[Record | Paragraph]:
        has_spans, first_line = False, None
        for number, (line, value) in enumerate(self.file, 1):
            first_line = first_line or line
            try:
                items = list(self._parse(number, line, value))
            except InputError as error:
                place = f"record {number}: " if self.file.is_array or self.file.key else ""
                raise self.source.error(line, f"{place}{error}") from None
            for item in items:
                self._see(item)
                has_spans |= isinstance(item, Paragraph) or bool(item.spans or item.relations)
                yield item
        self.lists.settle(self.source)
        if first_line and not (has_spans or self.lists.columns):
            line, cause = next(iter(self.lists.misfits.values()), (first_line, SHAPE))
            raise self.source.error(line, f"found no labels; {cause}")

    def write(self, pairs: Iterable[tuple[Record | Paragraph, Translation]]) -> Iterator[str]:
        return self.file.write(self._values(pairs))

    def _parse(self, number: int, line: int, value: Any) -> Iterator[Record | Paragraph]:
        require(isinstance(value, dict), SHAPE)
        if squad.is_article(value):
            article = number, value | {"paragraphs": []}
            for fields in value["paragraphs"]:
                yield squad.parse_paragraph(line, fields, self.tokenize, self.utf16, article)
        elif squad.is_paragraph(value):
            yield squad.parse_paragraph(line, value, self.tokenize, self.utf16)
        else:
            yield parse_record(line, value, self.tokenize, self.utf16)

    def _see(self, item: Record | Paragraph) -> None:
        if item.passage.utf16 and not self.utf16:
            advice = "the output counts characters, unless --utf16-offsets is given"
            self._warn(item.line, f"the spans' own text shows that they count UTF-16; {advice}")
        if isinstance(item, Record):
            self.lists.see(item.lists(), len(item.passage.tokens), item.line)
            if any(not relation.ends for relations in item.relations.values() for relation in relations):
                self._warn(item.line, "a relation that names no span by id, token or offset is copied as it is")

    def _values(self, pairs: Iterable[tuple[Record | Paragraph, Translation]]) -> Iterator[dict[str, Any]]:
        for article, group in groupby(pairs, lambda pair: pair[0].article if isinstance(pair[0], Paragraph) else None):
            values = (self._translated(*pair) for pair in group)
            yield from [article[1] | {"paragraphs": list(values)}] if article else values

    def _translated(self, item: Record | Paragraph, translation: Translation) -> dict[str, Any]:
        fields = item.translated(translation, self.utf16)
        if isinstance(item, Record):
            fields |= self.lists.project(item.lists(), translation)
            return {key: value for key, value in fields.items() if key not in self.lists.left_out}
        if any(str(question.get("id")) not in translation.questions for question in squad.questions_of(item.fields)):
            self._warn(item.line, "questions stay in L1, unless -t is a SQuAD file that has their ids")
        return fields

    def _warn(self, line: int, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s, line %d: %s", self.source.name, line, message)


def read_records(
    path: PathLike, encoding: str | None = None, tokenize: Tokenizer = split, utf16: bool = False
) -> RecordFile:
    return RecordFile(Source(path, encoding), tokenize, utf16)


def read_translations(path: PathLike, encoding: str | None) -> Iterator[tuple[str | list[str], dict[str, str]]]:
    """Each text or list of tokens, with any questions by id. Unlike a line, a text may hold line breaks."""
    source = Source(path, encoding)
    for line, value in JsonFile(source):
        for fields in value["paragraphs"] if squad.is_article(value) else [value]:
            try:
                yield _translation(fields)
            except InputError as error:
                raise source.error(line, str(error)) from None


def _translation(fields: Any) -> tuple[str | list[str], dict[str, str]]:
    if isinstance(fields, str):
        return fields, {}
    key = (text_key(fields) or tokens_key(fields)) if isinstance(fields, dict) else None
    require(key is not None, 'expected a string, or an object with "text", "context" or "tokens"; for pairs, use -i')
    questions = (question for question in squad.questions_of(fields) if "id" in question and "question" in question)
    return fields[key], {str(question["id"]): question["question"] for question in questions}
