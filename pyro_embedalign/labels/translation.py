"""One translation, which finds places for its sentence's labels and notes those that it has none for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.labels.projection import Span, project, projection_score
from pyro_embedalign.text.offsets import Offsets, offsets_of

TAKEN = "is linked only to the words of another span"


class Place(NamedTuple):
    """A stretch of L2, without `end` itself."""

    start: int
    end: int
    score: float


@dataclass
class Translation:
    """`questions` are the translated ones of a SQuAD paragraph, by id."""

    l1: Sequence[str]
    text: str
    tokens: Sequence[str]
    alignment: Alignment
    min_score: float = 0.0
    questions: dict[str, str] = field(default_factory=dict)
    span_count: int = 0
    lost_spans: list[dict[str, Any]] = field(default_factory=list)
    lost_relations: list[dict[str, Any]] = field(default_factory=list)
    untagged: set[int] = field(default_factory=set)

    @cached_property
    def offsets(self) -> Offsets:
        return offsets_of(self.tokens, self.text)

    def spaces(self) -> list[bool]:
        """Whether each token has a space after it."""
        return [self.text[end : end + 1].isspace() for _, end in self.offsets]

    def place(self, spans: Sequence[Span], *, overlap: bool) -> list[Place | None]:
        """By token. A span that covers no token is empty."""
        self.span_count += len(spans)
        targets = iter(project([span for span in spans if span.start < span.end], self.alignment, overlap=overlap))
        return [self._scored(span, next(targets) if span.start < span.end else None) for span in spans]

    def lose(self, span: Span, cause: str) -> None:
        self.lost_spans.append({**span._asdict(), "text": " ".join(self.l1[span.start : span.end]), "cause": cause})

    @cached_property
    def sources(self) -> dict[int, int]:
        """For each L2 word that has one, the L1 word of its surest link."""
        surest = {j: i for i, j in reversed(self._surest_first())}
        if not self.min_score:
            return surest
        return {j: i for j, i in surest.items() if self._score(_word(i), _word(j)) >= self.min_score}

    def partners(self) -> dict[int, int]:
        """`sources` the other way round: for each L1 word, the surest of its L2 words."""
        return {i: j for i, j in reversed(self._surest_first()) if self.sources.get(j) == i}

    def _surest_first(self) -> list[tuple[int, int]]:
        return sorted(self.alignment.links, key=lambda link: -self.alignment.scores[link])

    def _scored(self, span: Span, target: Span | None) -> Place | None:
        if target is None:
            has_links = any(span.start <= i < span.end for i, _ in self.alignment.scores)
            self.lose(span, TAKEN if has_links else "has no links")
            return None
        score = self._score(span, target)
        if score < self.min_score:
            self.lose(span, f"scores {score}, which is under --min-score")
            return None
        return Place(target.start, target.end, score)

    def _score(self, span: Span, target: Span) -> float:
        # Rounded here, so that --min-score agrees with the scores that are written.
        return round(float(projection_score(span, target, self.alignment)), 3)


def _word(index: int) -> Span:
    return Span(index, index + 1, "")
