"""SQuAD: paragraphs with questions, whose answers are spans. A row of `datasets` is a paragraph with one question."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.tools.labels.json_spans import Mark, Passage, place_on_tokens, trimmed
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.record import one_line

_ANSWER_KEYS = ("answers", "plausible_answers")


@dataclass(frozen=True)
class Paragraph:
    """`answers` has those of each question, by key. `article` is its number in the file and its other keys."""

    line: int
    fields: dict[str, Any]
    passage: Passage
    answers: list[dict[str, list[Mark]]]
    article: tuple[int, dict[str, Any]] | None

    @property
    def tokens(self) -> list[str]:
        return list(self.passage.tokens)

    @property
    def written(self) -> str:
        return one_line(self.fields["context"])

    def translated(self, translation: Translation, utf16: bool) -> dict[str, Any]:
        l2, questions = Passage(translation.text, translation.tokens, utf16), []
        for question, answers in zip(questions_of(self.fields), self.answers, strict=True):
            found = {key: list(self._answers(marks, l2, translation)) for key, marks in answers.items()}
            # Without its answers, it would seem to have none. A row stays, so that row k is still record k.
            if "qas" in self.fields and answers.get("answers") and not found["answers"]:
                continue
            changed: dict[str, Any] = {key: _in_form_of(question[key], items) for key, items in found.items()}
            if (name := str(question.get("id"))) in translation.questions:
                changed["question"] = translation.questions[name]
            questions.append(question | changed)
        fields = self.fields | {"qas": questions} if "qas" in self.fields else questions[0]
        return fields | {"context": translation.text}

    def _answers(self, marks: list[Mark], l2: Passage, translation: Translation) -> Iterator[dict[str, Any]]:
        for mark, place in zip(marks, place_on_tokens(marks, self.passage, translation), strict=True):
            if place:
                start, end, score = trimmed(place, mark, self.passage, translation.text)
                answer = mark.value | {"text": l2.words(start, end), "answer_start": l2.counted(start)}
                answer |= {"answer_end": l2.counted(end)} if "answer_end" in answer else {}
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
    line: int, fields: Any, tokenize: Tokenizer, utf16: bool, article: tuple[int, dict[str, Any]] | None = None
) -> Paragraph:
    require(isinstance(fields, dict) and is_paragraph(fields), 'each paragraph needs a "context" and "qas"')
    questions = questions_of(fields)
    given = [{key: _listed(question[key]) for key in _ANSWER_KEYS if key in question} for question in questions]
    every = [answer for answers in given for items in answers.values() for answer in items]
    passage = Passage(fields["context"], tokenize(one_line(fields["context"])), utf16).fitted(every)
    marks = [
        {key: [_mark(answer, question, passage) for answer in items] for key, items in answers.items()}
        for question, answers in zip(questions, given, strict=True)
    ]
    return Paragraph(line, fields, passage, marks, article)


def _listed(answers: Any) -> list[dict[str, Any]]:
    """`datasets` has an object of lists, where SQuAD has a list of objects."""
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


def _in_form_of(given: Any, answers: list[dict[str, Any]]) -> Any:
    # A further list would not fit the features that the dataset declares.
    return {key: [answer[key] for answer in answers] for key in given} if isinstance(given, dict) else answers


def _mark(answer: dict[str, Any], question: dict[str, Any], passage: Passage) -> Mark:
    name = str(question.get("id", "answer"))
    try:
        return passage.mark(answer)._replace(label=name)
    except InputError as error:
        raise InputError(f"question {name}: {error}") from None
