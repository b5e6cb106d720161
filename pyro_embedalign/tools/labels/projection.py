"""Projecting labelled spans from L1 to L2 across word links, and recording those that cannot be projected."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pyro_embedalign.errors import require
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import Link
from pyro_embedalign.text.offsets import Offsets, offsets_of

_MAX_GAP = 2  # the most unlinked L2 words in a row inside a span, such as "de la" in "Banque de la Réunion"
_SURE_PROBABILITY = 0.7  # chosen on the dev sets for slot filling


class Span(NamedTuple):
    """The tokens from `start` up to but not including `end`, counting from 0."""

    start: int
    end: int
    label: str


def project(
    spans: Iterable[tuple[int, int, str]], links: Alignment | Iterable[Link], *, overlap: bool = False
) -> list[Span | None]:
    """The L2 span for each L1 span, or None where there is no place for it.

    A span goes to the stretch of L2 that holds most of its links. Unless they may `overlap`, as BIO tags cannot,
    the spans with the surest links choose first.
    """
    sources = [Span(*span) for span in spans]
    require(all(0 <= span.start < span.end for span in sources), "a span needs 0 <= start < end")
    scores = links.scores if isinstance(links, Alignment) else dict.fromkeys(links, 1.0)
    kept_links = [_drop_weak_links(span, scores) for span in sources]
    weights = list(map(_l2_weights, sources, kept_links))
    surest_first = sorted(range(len(sources)), key=lambda k: -max(weights[k].values(), default=0))

    targets: list[Span | None] = [None] * len(sources)
    taken: set[int] = set()
    for k in surest_first:
        free_words = sorted(weights[k].keys() - taken)
        barriers = {j for _, j in kept_links[k]} | taken
        if runs := _split_into_runs(free_words, barriers):
            best = max(runs, key=lambda run: sum(weights[k][j] for j in run))
            targets[k] = Span(best[0], best[-1] + 1, sources[k].label)
            if not overlap:
                taken.update(range(best[0], best[-1] + 1))
    return targets


def projection_score(span: Span, target: Span, alignment: Alignment) -> float:
    """From 0 to 1: how surely the words of each span are linked to the other span, and to nothing outside it."""
    inside = {
        (i, j): p
        for (i, j), p in alignment.scores.items()
        if span.start <= i < span.end and target.start <= j < target.end
    }
    touching = [
        p for (i, j), p in alignment.scores.items() if span.start <= i < span.end or target.start <= j < target.end
    ]
    best: dict[tuple[str, int], float] = {}
    for (i, j), p in inside.items():
        for word in (("l1", i), ("l2", j)):
            best[word] = max(p, best.get(word, 0))
    covered = sum(best.values()) / (span.end - span.start + target.end - target.start)
    return covered * sum(inside.values()) / sum(touching) if any(touching) else 0.0


def _drop_weak_links(span: Span, scores: Mapping[Link, float]) -> dict[Link, float]:
    """All the links, except the weak ones of the span's words.

    Each word of the span keeps its best link and any other that is sure. A weak second link usually makes the projected
    span too long.
    """
    best = {i: p for (i, _), p in sorted(scores.items(), key=lambda link: link[1]) if span.start <= i < span.end}
    return {(i, j): p for (i, j), p in scores.items() if p >= min(_SURE_PROBABILITY, best.get(i, 0))}


def _l2_weights(span: Span, scores: Mapping[Link, float]) -> dict[int, float]:
    """For each L2 word that the span is linked to, its best link's probability."""
    return {j: p for (i, j), p in sorted(scores.items(), key=lambda link: link[1]) if span.start <= i < span.end}


def _split_into_runs(positions: list[int], barriers: set[int]) -> list[list[int]]:
    """Splits sorted L2 positions wherever the gap between two is too wide or holds one of the `barriers`."""
    runs: list[list[int]] = []
    for j in positions:
        gap = range(runs[-1][-1] + 1, j) if runs else None
        if gap is not None and len(gap) <= _MAX_GAP and barriers.isdisjoint(gap):
            runs[-1].append(j)
        else:
            runs.append([j])
    return runs


TAKEN = "is linked only to the words of another span"  # a cause in the report of lost spans


class Place(NamedTuple):
    """Where a span goes in L2, from `start` up to but not including `end`, and its projection score."""

    start: int
    end: int
    score: float


@dataclass
class Translation:
    """The L2 side of a labelled sentence. It projects labels through `alignment`, and records those that are lost.

    `questions` has the translated questions of a SQuAD paragraph, by id. `untagged` has the positions of the L2 words
    that had no link to take a tag from.
    """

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
        """The L2 tokens for each span, or None for one that is lost. An empty span is always lost."""
        self.span_count += len(spans)
        targets = iter(project([span for span in spans if span.start < span.end], self.alignment, overlap=overlap))
        return [self._accept_or_lose(span, next(targets) if span.start < span.end else None) for span in spans]

    def report_lost(self, span: Span, cause: str) -> None:
        self.lost_spans.append({**span._asdict(), "text": " ".join(self.l1[span.start : span.end]), "cause": cause})

    @cached_property
    def sources(self) -> dict[int, int]:
        """For each L2 word that has one, the L1 word of its surest link."""
        surest = {j: i for i, j in reversed(self._links_surest_first())}
        if not self.min_score:
            return surest
        return {j: i for j, i in surest.items() if self._score(_word_span(i), _word_span(j)) >= self.min_score}

    def partners(self) -> dict[int, int]:
        """The inverse of `sources`: for each L1 word, the surest of the L2 words that have it as their source."""
        return {i: j for i, j in reversed(self._links_surest_first()) if self.sources.get(j) == i}

    def _links_surest_first(self) -> list[tuple[int, int]]:
        return sorted(self.alignment.links, key=lambda link: -self.alignment.scores[link])

    def _accept_or_lose(self, span: Span, target: Span | None) -> Place | None:
        if target is None:
            has_links = any(span.start <= i < span.end for i, _ in self.alignment.scores)
            self.report_lost(span, TAKEN if has_links else "has no links")
            return None
        score = self._score(span, target)
        if score < self.min_score:
            self.report_lost(span, f"scores {score}, which is under --min-score")
            return None
        return Place(target.start, target.end, score)

    def _score(self, span: Span, target: Span) -> float:
        # Rounded here, so that --min-score agrees with the scores that are written.
        return round(float(projection_score(span, target, self.alignment)), 3)


def _word_span(index: int) -> Span:
    return Span(index, index + 1, "")
