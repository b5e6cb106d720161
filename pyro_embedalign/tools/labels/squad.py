"""SQuAD: paragraphs with questions, whose answers are spans. A row of `datasets` is a paragraph with one question."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.tools.labels.json_spans import Mention, Passage, UnitRule, place_on_tokens, trim
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.record import one_line

_ANSWER_KEYS = ("answers", "plausible_answers")


@dataclass(frozen=True)
class Paragraph:
    """A context with its questions. `answers` has the answer spans of each question, by their key in the file.

    `article` has the number and the other fields of the article that holds the paragraph, if there is one.
    """

    line: int
    fields: dict[str, Any]
    passage: Passage
    answers: list[dict[str, list[Mention]]]
    article: tuple[int, dict[str, Any]] | None

    @property
    def tokens(self) -> list[str]:
        return list(self.passage.tokens)

    @property
    def written(self) -> str:
        return one_line(self.fields["context"])

    def to_l2(self, translation: Translation, utf16: bool) -> dict[str, Any]:
        """The paragraph's JSON value for L2."""
        l2, questions = Passage(translation.text, translation.tokens, utf16), []
        for question, answers in zip(questions_of(self.fields), self.answers, strict=True):
            found = {key: list(self._project_answers(mentions, l2, translation)) for key, mentions in answers.items()}
            # A question that lost all its answers would look unanswerable, so it is dropped.
            # A row of `datasets` is kept, so that row k of the output is still row k of the input.
            if "qas" in self.fields and answers.get("answers") and not found["answers"]:
                continue
            changed: dict[str, Any] = {key: _format_like(question[key], items) for key, items in found.items()}
            if (name := str(question.get("id"))) in translation.questions:
                changed["question"] = translation.questions[name]
            questions.append(question | changed)
        fields = self.fields | {"qas": questions} if "qas" in self.fields else questions[0]
        return fields | {"context": translation.text}

    def _project_answers(
        self, mentions: list[Mention], l2: Passage, translation: Translation
    ) -> Iterator[dict[str, Any]]:
        for mention, place in zip(mentions, place_on_tokens(mentions, self.passage, translation), strict=True):
            if place:
                start, end, score = trim(place, mention, self.passage, translation.text)
                answer = mention.value | {"text": l2.words(start, end), "answer_start": l2.file_offset(start)}
                answer |= {"answer_end": l2.file_offset(end)} if "answer_end" in answer else {}
                yield answer | {"projection_score": score}


def is_paragraph(fields: dict[str, Any]) -> bool:
    has_answers = "qas" in fields or "answers" in fields
    return has_answers and isinstance(fields.get("context"), str) and "spans" not in fields


def is_article(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("paragraphs"), list) and "spans" not in value


def questions_of(paragraph: dict[str, Any]) -> list[dict[str, Any]]:
    questions = paragraph.get("qas", [paragraph])
    require(isinstance(questions, list) and all(isinstance(q, dict) for q in questions), '"qas" must list objects')
    return questions


def parse_paragraph(
    line: int, fields: Any, tokenize: Tokenizer, unit: UnitRule, article: tuple[int, dict[str, Any]] | None = None
) -> Paragraph:
    require(isinstance(fields, dict) and is_paragraph(fields), 'each paragraph needs a "context" and "qas"')
    questions = questions_of(fields)
    given = [{key: _answer_list(question[key]) for key in _ANSWER_KEYS if key in question} for question in questions]
    all_answers = [answer for answers in given for items in answers.values() for answer in items]
    passage = Passage(fields["context"], tokenize(one_line(fields["context"]))).with_unit_of(all_answers, unit)
    mentions = [
        {key: [_read_answer(answer, question, passage) for answer in items] for key, items in answers.items()}
        for question, answers in zip(questions, given, strict=True)
    ]
    return Paragraph(line, fields, passage, mentions, article)


def _answer_list(answers: Any) -> list[dict[str, Any]]:
    """The answers as a list of objects, as SQuAD has them. `datasets` has an object of lists instead."""
    if isinstance(answers, dict) and all(isinstance(column, list) for column in answers.values()):
        require(len(set(map(len, answers.values()))) < 2, 'the lists of "answers" differ in length')
        answers = [dict(zip(answers, row, strict=True)) for row in zip(*answers.values(), strict=True)]
    require(
        isinstance(answers, list) and all(map(_is_answer, answers)),
        'each answer needs a "text", and a whole number as "answer_start"',
    )
    return answers


def _is_answer(answer: Any) -> bool:
    return isinstance(answer, dict) and isinstance(answer.get("text"), str) and type(answer.get("answer_start")) is int


def _format_like(given: Any, answers: list[dict[str, Any]]) -> Any:
    """The answers in the form of the `given` ones. An object of lists gets no new key, since its schema is fixed."""
    return {key: [answer[key] for answer in answers] for key in given} if isinstance(given, dict) else answers


def _read_answer(answer: dict[str, Any], question: dict[str, Any], passage: Passage) -> Mention:
    name = str(question.get("id", "answer"))
    try:
        return passage.read_mention(answer)._replace(label=name)
    except InputError as error:
        raise InputError(f"question {name}: {error}") from None
