"""One tag for each token, as in a column of CoNLL or a list in a JSON record.

Tags either mark spans, as BIO does, or describe single words, as parts of speech do.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

from pyro_embedalign.formats.source import Source
from pyro_embedalign.tools.labels.projection import Span, Translation

log = logging.getLogger(__name__)

SPAN_TAG = re.compile(r"O|[BIESLU](-\S+( \S+)*)?")  # a label may have spaces
_SPAN_TAG_PREFIX = re.compile(r"[BIESLU]-|[BI]_")
_SPACE_KEY = re.compile(r"space|^ws$", re.IGNORECASE)
_L1_ONLY_KEY = re.compile(
    r"(?!.*(tag|label))(.*(lemma|head|offset|word|token|input_ids)|(forms?|deps)$)", re.IGNORECASE
)


class Column:
    """One column of tags across a whole file. To infer their scheme, it must `observe` all before it projects any."""

    def __init__(self) -> None:
        self.count = self.outside_count = self.non_bio_count = 0
        self.first_non_bio: tuple[int, Any] | None = None  # the line and the tag
        self.prefixes: set[str] = set()
        self.are_numbers = self.odd_before_even = True
        self.has_even = False

    def observe(self, tags: Sequence[Any], lines: Sequence[int]) -> None:
        for tag, line in zip(tags, lines, strict=True):
            self.count += 1
            self.outside_count += tag in ("O", 0)
            self.are_numbers &= type(tag) is int
            if isinstance(tag, str) and _SPAN_TAG_PREFIX.match(tag):
                self.prefixes.add(tag[0])
            if not is_span_tag(tag):
                self.non_bio_count += 1
                self.first_non_bio = self.first_non_bio or (line, tag)
        if not self.are_numbers:
            return
        for before, tag in pairwise([0, *tags]):
            is_even = tag > 0 and tag % 2 == 0
            self.has_even |= is_even
            self.odd_before_even &= tag >= 0 and (not is_even or before in (tag - 1, tag))

    @property
    def marks_spans(self) -> bool:
        return not self.non_bio_count

    @property
    def is_numbered_bio(self) -> bool:
        """Whether the tags are numbered BIO, as is usual in `datasets`: 0 is O, an odd number B, and the next its I."""
        return self.are_numbers and self.odd_before_even and self.has_even and self.outside_count > 0

    @property
    def first_bad_tag(self) -> tuple[int, Any] | None:
        """The line and text of the first tag that is not BIO, if most tags of the column are BIO."""
        return self.first_non_bio if self.prefixes and 2 * self.non_bio_count <= self.count else None

    def project(self, tags: Sequence[Any], translation: Translation) -> list[Any]:
        """A tag for each L2 token. Tags that mark spans come out in BIO, whatever their scheme in the file."""
        if self.marks_spans:
            return project_bio(tags, translation)
        if self.is_numbered_bio:
            named = project_bio([_tag_of_number(number) for number in tags], translation)
            return [0 if tag == "O" else int(tag[2:]) + (tag[0] == "I") for tag in named]
        if 2 * self.outside_count >= self.count:  # spans without B and I
            return project_words(tags, translation, 0 if self.are_numbers else "O")
        return project_words(tags, translation, -1 if self.are_numbers else "_")

    def to_file_scheme(self, tags: list[Any]) -> list[Any]:
        """Converts BIO tags to BIOES or BILOU, if the file uses one of those schemes."""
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
    """Gives each L2 word the tag of the L1 word that it is most surely linked to, or `missing` if it has no link."""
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
    """The BIO tags of a sentence of `length` tokens. The spans must not overlap."""
    tags = ["O"] * length
    for start, end, label in spans:
        suffix = f"-{label}" if label else ""
        tags[start:end] = [f"B{suffix}"] + [f"I{suffix}"] * (end - start - 1)
    return tags


def _tag_of_number(number: int) -> str:
    """The BIO tag for a number. Its label is the number of the B tag."""
    if number == 0:
        return "O"
    return f"B-{number}" if number % 2 else f"I-{number - 1}"


class TokenLists:
    """The lists in a file's JSON records that have one item for each token, under any key.

    A list may be as long as the tokens by chance, so every record votes on which keys hold tags.
    """

    def __init__(self) -> None:
        self.columns = defaultdict[str, Column](Column)
        self.votes = Counter[str]()
        self.length_errors: dict[str, tuple[int, str]] = {}  # by key: the first list of a wrong length
        # For a pair of keys such as (ner_ids, ner_tags), each tag's number. None if the two lists do not correspond.
        self.numbering: dict[tuple[str, str], dict[str, int] | None] = {}
        self.left_out: list[str] = []

    def observe(self, lists: dict[str, list[Any]], count: int, line: int) -> None:
        """Takes the lists of a record that has `count` tokens."""
        per_token = {key: items for key, items in lists.items() if len(items) == count}
        for key, items in lists.items():
            if key in per_token:
                self.columns[key].observe(items, [line] * count)
                self.votes[key] += bool(count)
            else:
                self.length_errors.setdefault(key, (line, f"{key!r} has {len(items)} tags for {count} tokens"))
                looks_like_tags = len(items) > 1 and all(map(is_span_tag, items))
                self.votes[key] += 1 if looks_like_tags else -1
        if count:
            self._observe_numbering(per_token)

    def _observe_numbering(self, lists: dict[str, list[Any]]) -> None:
        """Checks whether each list of numbers still gives one number for each tag of each BIO list."""
        tag_keys = [key for key, items in lists.items() if all(map(is_span_tag, items))]
        number_keys = [key for key, items in lists.items() if all(type(item) is int for item in items)]
        for number_key, tag_key in product(number_keys, tag_keys):
            numbers = self.numbering.setdefault((number_key, tag_key), {})
            pairs = zip(lists[tag_key], lists[number_key], strict=True)
            if numbers is not None and any(numbers.setdefault(tag, number) != number for tag, number in pairs):
                self.numbering[number_key, tag_key] = None

    def finish(self, source: Source) -> None:
        """Decides which keys hold tags, and reports any faults in them. Call it after the last record."""
        keys = [key for key, votes in self.votes.items() if votes > 0]
        self.left_out = [key for key in keys if _L1_ONLY_KEY.match(key) and not self.columns[key].marks_spans]
        self.columns = defaultdict(Column, {key: self.columns[key] for key in keys if key not in self.left_out})
        for key, column in self.columns.items():
            if key in self.length_errors:
                raise source.error(*self.length_errors[key])
            if column.first_bad_tag:
                line, tag = column.first_bad_tag
                raise source.error(line, f"{str(tag)[:30]!r} in {key!r} is not a tag such as O or B-PER")
            if column.is_numbered_bio and not self._tag_key_of(key):
                log.warning("%s: %r is read as BIO: 0 is O, an odd number is B, and the next its I", source.name, key)
        if self.left_out:
            log.warning("%s: left out, since they describe L1's own words: %s", source.name, ", ".join(self.left_out))

    def project(self, fields: dict[str, Any], translation: Translation) -> dict[str, list[Any]]:
        """The L2 list for each key. A list that numbers another's tags is rebuilt from it, so that the two agree."""
        keys = [key for key in self.columns if isinstance(fields.get(key), list)]
        tag_keys = {key: tag_key for key in keys if (tag_key := self._tag_key_of(key)) in keys}
        projected = {key: self._project(key, fields[key], translation) for key in keys if key not in tag_keys}
        for key, tag_key in tag_keys.items():
            numbers = self.numbering[key, str(tag_key)] or {}
            projected[key] = [_number_of_tag(tag, numbers) for tag in projected[str(tag_key)]]
        return projected

    def _project(self, key: str, items: list[Any], translation: Translation) -> list[Any]:
        column = self.columns[key]
        if _SPACE_KEY.search(key) and not column.marks_spans:
            are_strings = any(isinstance(item, str) for item in items)
            return [" " * space if are_strings else space for space in translation.spaces()]
        return column.to_file_scheme(column.project(items, translation))

    def _tag_key_of(self, key: str) -> str | None:
        """The key of the BIO tags that the list under `key` numbers, such as ner_tags for ner_ids."""
        for (number_key, tag_key), numbers in self.numbering.items():
            is_one_to_one = numbers and len(set(numbers.values())) == len(numbers)
            if number_key == key and is_one_to_one and tag_key in self.columns:
                return tag_key if self.columns[tag_key].marks_spans else None
        return None


def _number_of_tag(tag: str, numbers: dict[str, int]) -> int:
    """A tag's number. If the file has only I-X, B-X takes the number before it, and the reverse, if that is free."""
    if tag in numbers:
        return numbers[tag]
    other, step = ("I" + tag[1:], -1) if tag[0] == "B" else ("B" + tag[1:], 1)
    if other not in numbers:
        return 0 if tag == "O" and 0 not in numbers.values() else -1
    return -1 if numbers[other] + step in numbers.values() else numbers[other] + step
