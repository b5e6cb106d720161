"""A tag for each token. Tags either mark spans, as BIO does, or stand alone, as parts of speech do."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pyro_embedalign.tools.labels.projection import Span, Translation

SPAN_TAG = re.compile(r"O|[BIESLU](-\S+)?")
_MEANT_AS_SPAN_TAG = re.compile(r"[BIESLU]-|[BI]_")


class Column:
    """One kind of tag throughout a file. It sees all of them before it projects any, to learn what they mean."""

    def __init__(self) -> None:
        self.count = self.outside = self.strangers = 0
        self.first_stranger: tuple[int, Any] | None = None
        self.prefixes: set[str] = set()
        self.are_numbers = self.odd_before_even = True
        self.has_even = False

    def see(self, tags: Sequence[Any], lines: Sequence[int]) -> None:
        for tag, line in zip(tags, lines, strict=True):
            self.count += 1
            self.outside += tag in ("O", 0)
            self.are_numbers &= type(tag) is int
            if isinstance(tag, str) and _MEANT_AS_SPAN_TAG.match(tag):
                self.prefixes.add(tag[0])
            if not is_span_tag(tag):
                self.strangers += 1
                self.first_stranger = self.first_stranger or (line, tag)
        for before, tag in pairwise([0, *tags]) if self.are_numbers else ():
            is_even = tag > 0 and tag % 2 == 0
            self.has_even |= is_even
            self.odd_before_even &= tag >= 0 and (not is_even or before in (tag - 1, tag))

    @property
    def marks_spans(self) -> bool:
        return not self.strangers

    @property
    def numbers_spans(self) -> bool:
        """Whether the tags are BIO by number, as is usual in `datasets`: 0 is O, an odd one is B and the next its I."""
        return self.are_numbers and self.odd_before_even and self.has_even and self.outside > 0

    @property
    def mistake(self) -> tuple[int, Any] | None:
        """The first tag that is not BIO and its line, if most are."""
        return self.first_stranger if self.prefixes and 2 * self.strangers <= self.count else None

    def project(self, tags: Sequence[Any], translation: Translation) -> list[Any]:
        """Spans come out in BIO."""
        if self.marks_spans:
            return project_bio(tags, translation)
        if self.numbers_spans:
            named = project_bio([_name(number) for number in tags], translation)
            return [0 if tag == "O" else int(tag[2:]) + (tag[0] == "I") for tag in named]
        if 2 * self.outside >= self.count:  # spans without B and I
            return project_words(tags, translation, 0 if self.are_numbers else "O")
        return project_words(tags, translation, -1 if self.are_numbers else "_")

    def in_own_scheme(self, tags: list[Any]) -> list[Any]:
        """From BIO to BIOES or BILOU, if the file is in one of them."""
        if not self.marks_spans or self.prefixes <= {"B", "I"}:
            return tags
        single, last = "UL" if self.prefixes & {"U", "L"} else "SE"
        tags = list(tags)
        for start, end, _ in spans_of(tags):
            tags[end - 1] = (single if end - start == 1 else last) + tags[end - 1][1:]
        return tags


def is_span_tag(tag: Any) -> bool:
    return isinstance(tag, str) and bool(SPAN_TAG.fullmatch(tag))


def project_bio(tags: Sequence[str], translation: Translation) -> list[str]:
    spans = spans_of(tags)
    places = zip(spans, translation.place(spans, overlap=False), strict=True)
    placed = [Span(place.start, place.end, span.label) for span, place in places if place]
    return bio_tags(placed, len(translation.tokens))


def project_words(tags: Sequence[Any], translation: Translation, missing: Any) -> list[Any]:
    """Each L2 word takes the tag of its surest link, or else is `missing`."""
    sources, words = translation.sources, range(len(translation.tokens))
    translation.untagged.update(j for j in words if j not in sources)
    return [tags[sources[j]] if j in sources else missing for j in words]


def spans_of(tags: Sequence[str]) -> list[Span]:
    """Reads BIO, BIOES and BILOU. An I that continues nothing starts a span, as in CoNLL 2003."""
    spans: list[Span] = []
    previous = "O"
    for k, tag in enumerate(tags):
        if tag[0] in "IEL" and previous[0] in "BI" and previous[2:] == tag[2:]:
            spans[-1] = spans[-1]._replace(end=k + 1)
        elif tag != "O":
            spans.append(Span(k, k + 1, tag[2:]))
        previous = tag
    return spans


def bio_tags(spans: Sequence[Span], length: int) -> list[str]:
    """The spans must not overlap."""
    tags = ["O"] * length
    for start, end, label in spans:
        suffix = f"-{label}" if label else ""
        tags[start:end] = [f"B{suffix}"] + [f"I{suffix}"] * (end - start - 1)
    return tags


def _name(number: int) -> str:
    if number == 0:
        return "O"
    return f"B-{number}" if number % 2 else f"I-{number - 1}"
