"""Label Studio's JSON export: tasks, whose annotations and predictions each have a list of results."""

from dataclasses import dataclass
from typing import Any

from pyro_embedalign.errors import require
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.tools.labels.json_spans import Passage, UnitRule, bounds, place_on_characters, span_to_l2
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.record import one_line, text_key, tokens_key

_ANNOTATION_KEYS = ("annotations", "predictions", "drafts", "completions")


@dataclass(frozen=True)
class Task:
    """A task whose text is under `key` in its data."""

    line: int
    fields: dict[str, Any]
    key: str
    passage: Passage

    @property
    def tokens(self) -> list[str]:
        return list(self.passage.tokens)

    @property
    def written(self) -> str:
        return one_line(self.fields["data"][self.key])

    @property
    def has_labels(self) -> bool:
        return any(key in self.fields for key in _ANNOTATION_KEYS)

    def to_l2(self, translation: Translation, utf16: bool) -> dict[str, Any]:
        """The task's JSON value for L2."""
        l2 = Passage(translation.text, translation.tokens, utf16)
        fields = self.fields | {"data": self.fields["data"] | {self.key: translation.text}}
        for key in _ANNOTATION_KEYS:
            if isinstance(fields.get(key), list):
                fields[key] = [
                    item | {"result": self._project(item["result"], l2, translation)} if _has_results(item) else item
                    for item in fields[key]
                ]
        return fields

    def _project(self, results: list[Any], l2: Passage, translation: Translation) -> list[Any]:
        """One annotation's results. Those about one stretch of text, such as its label and a note, move together."""
        mentions = {
            k: self.passage.read_mention(result["value"]) for k, result in enumerate(results) if _is_span(result)
        }
        regions = {mention.bounds: mention for mention in reversed(mentions.values())}
        in_order = [regions[key] for key in sorted(regions)]
        places = dict(zip(sorted(regions), place_on_characters(in_order, self.passage, translation), strict=True))
        lost = {str(results[k].get("id")): mention for k, mention in mentions.items() if not places[mention.bounds]}

        projected = []
        for k, result in enumerate(results):
            if mention := mentions.get(k):
                if place := places[mention.bounds]:
                    value = span_to_l2(mention, place, self.passage, l2)
                    projected.append(result | {"value": value, "projection_score": place.score})
            elif ends := [lost[name] for name in _related_ids(result) if name in lost]:
                entry = {"relation": result, "label": ", ".join(map(str, result.get("labels") or ()))}
                cause = "is a relation with a span that found no place"
                translation.lost_relations.append(entry | {"text": self.passage.words(*ends[0].bounds), "cause": cause})
            else:
                projected.append(result)
        return projected


def is_task(fields: dict[str, Any]) -> bool:
    return (
        isinstance(fields.get("data"), dict) and not (text_key(fields) or tokens_key(fields)) and bool(_texts(fields))
    )


def parse_task(line: int, fields: dict[str, Any], tokenize: Tokenizer, unit: UnitRule, last_key: str | None) -> Task:
    """`last_key` is that of the text in the task before."""
    results = _span_results(fields)
    require(all(bounds(result["value"]) for result in results), "only spans of plain text can be projected, not HTML")
    names = {str(result.get("to_name")) for result in results}
    require(len(names) < 2, f"its spans are in several texts ({', '.join(sorted(names))}), and -t translates only one")
    key = data_key(fields, last_key)
    text = fields["data"][key]
    passage = Passage(text, tokenize(one_line(text))).with_unit_of([result["value"] for result in results], unit)
    for result in results:
        passage.read_mention(result["value"])  # checks it before the training
    return Task(line, fields, key, passage)


def data_key(fields: dict[str, Any], last_key: str | None = None) -> str:
    """Which of the task's data is its text. Only the project's settings say so, and they are not exported."""
    texts, results = _texts(fields), _span_results(fields)
    stated = [result["value"] for result in results if isinstance(result["value"].get("text"), str)]

    def evidence(key: str) -> tuple[int, ...]:
        quotes = sum(value["text"] in texts[key] for value in stated)
        fitting = sum(texts[key][slice(*bounds(value) or (0, 0))] == value["text"] for value in stated)
        is_named = any(result.get("to_name") == key for result in results)
        return fitting, quotes, is_named, key == last_key, key == text_key(texts), len(texts[key])

    return max(texts, key=evidence)


def _texts(fields: dict[str, Any]) -> dict[str, str]:
    return {key: value for key, value in fields["data"].items() if isinstance(value, str)}


def _has_results(annotation: Any) -> bool:
    """An export may give a prediction by its id alone."""
    return isinstance(annotation, dict) and isinstance(annotation.get("result"), list)


def _span_results(fields: dict[str, Any]) -> list[dict[str, Any]]:
    annotations = [item for key in _ANNOTATION_KEYS if isinstance(fields.get(key), list) for item in fields[key]]
    return [result for item in filter(_has_results, annotations) for result in item["result"] if _is_span(result)]


def _is_span(result: Any) -> bool:
    return isinstance(result, dict) and isinstance(result.get("value"), dict) and "start" in result["value"]


def _related_ids(result: Any) -> list[str]:
    return [str(result[key]) for key in ("from_id", "to_id") if key in result] if isinstance(result, dict) else []
