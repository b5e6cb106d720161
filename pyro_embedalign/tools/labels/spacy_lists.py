"""spaCy's list form, [text, annotations], as a record and back."""

from typing import Any

_GROUP = "spans/"  # starts the key of a group of spans, which spaCy keeps in an object under "spans"


def is_example(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], dict)


def to_record(example: list[Any]) -> dict[str, Any]:
    text, annotations = example
    if not isinstance(groups := annotations.get("spans"), dict) or not groups:
        return {key: value for key, value in annotations.items() if (key, value) != ("spans", {})} | {"text": text}
    others = {key: value for key, value in annotations.items() if key != "spans"}
    return others | {_GROUP + name: spans for name, spans in groups.items()} | {"text": text}


def to_example(fields: dict[str, Any]) -> list[Any]:
    annotations = {key: value for key, value in fields.items() if key != "text" and not key.startswith(_GROUP)}
    groups = {key.removeprefix(_GROUP): spans for key, spans in fields.items() if key.startswith(_GROUP)}
    return [fields["text"], annotations | ({"spans": groups} if groups else {})]
