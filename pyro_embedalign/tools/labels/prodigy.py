"""Prodigy's tokens, which are objects. Its spans must start and end with one."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from pyro_embedalign.tools.labels.json_spans import Passage, bounds
from pyro_embedalign.tools.labels.projection import Place, Translation

HASHES = ("_input_hash", "_task_hash")  # with L1's, Prodigy would skip a translation as a task that it has seen


def has_tokens(fields: dict[str, Any]) -> bool:
    tokens = fields.get("tokens")
    return isinstance(tokens, list) and bool(tokens) and all(isinstance(token, dict) for token in tokens)


def token_bounds(fields: dict[str, Any]) -> list[tuple[int, int] | None]:
    return [bounds(token) for token in fields["tokens"]]


def cut_at(places: Iterable[Place], translation: Translation, utf16: bool) -> Passage:
    """The translation, in tokens that are cut further wherever a span starts or ends."""
    edges = sorted({edge for place in places for edge in (place.start, place.end)})
    offsets = [
        piece
        for start, end in translation.offsets
        for piece in pairwise([start, *(edge for edge in edges if start < edge < end), end])
    ]
    return Passage(translation.text, [translation.text[start:end] for start, end in offsets], utf16, offsets)


def tokens_of(passage: Passage) -> list[dict[str, Any]]:
    return [
        {
            "text": passage.words(start, end),
            "start": passage.counted(start),
            "end": passage.counted(end),
            "id": k,
            "ws": passage.words(end, end + 1).isspace(),
        }
        for k, (start, end) in enumerate(passage.offsets)
    ]
