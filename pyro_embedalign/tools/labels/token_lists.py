"""The lists beside `tokens` in JSON records that have an item for each token, under any key."""

import logging
import re
from collections import Counter, defaultdict
from typing import Any

from pyro_embedalign.formats.source import Source
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.tags import Column, is_span_tag

log = logging.getLogger(__name__)

_SPACES = re.compile(r"space|^ws$", re.IGNORECASE)
_OF_L1 = re.compile(r"(?!.*(tag|label))(.*(lemma|head|offset|word|token|input_ids)|(forms?|deps)$)", re.IGNORECASE)


class TokenLists:
    """A list may be as long as the tokens by chance, so the whole file decides which keys hold tags."""

    def __init__(self) -> None:
        self.columns = defaultdict[str, Column](Column)
        self.votes = Counter[str]()
        self.misfits: dict[str, tuple[int, str]] = {}  # the first list of another length
        self.numbering: dict[tuple[str, str], dict[str, int] | None] = {}  # as of ner_ids for ner_tags
        self.left_out: list[str] = []

    def see(self, lists: dict[str, list[Any]], count: int, line: int) -> None:
        """Takes the lists of a record that has `count` tokens."""
        fitting = {key: items for key, items in lists.items() if len(items) == count}
        for key, items in lists.items():
            if key in fitting:
                self.columns[key].see(items, [line] * count)
                self.votes[key] += bool(count)
                continue
            self.misfits.setdefault(key, (line, f"{key!r} has {len(items)} tags for {count} tokens"))
            self.votes[key] += 1 if len(items) > 1 and all(map(is_span_tag, items)) else -1
        names = [key for key, items in fitting.items() if all(map(is_span_tag, items))]
        numbers = [key for key, items in fitting.items() if all(type(item) is int for item in items)]
        for pair in ((number, name) for number in numbers for name in names if count):
            known, tags = self.numbering.setdefault(pair, {}), zip(fitting[pair[1]], fitting[pair[0]], strict=True)
            if known is not None and any(known.setdefault(tag, number) != number for tag, number in tags):
                self.numbering[pair] = None

    def settle(self, source: Source) -> None:
        """After the last record."""
        keys = [key for key, votes in self.votes.items() if votes > 0]
        self.left_out = [key for key in keys if _OF_L1.match(key) and not self.columns[key].marks_spans]
        self.columns = defaultdict(Column, {key: self.columns[key] for key in keys if key not in self.left_out})
        for key, column in self.columns.items():
            if key in self.misfits:
                raise source.error(*self.misfits[key])
            if column.mistake:
                line, tag = column.mistake
                raise source.error(line, f"{str(tag)[:30]!r} in {key!r} is not a tag such as O or B-PER")
            if column.numbers_spans and not self._names_of(key):
                log.warning("%s: %r is read as BIO: 0 is O, an odd number is B, and the next its I", source.name, key)
        if self.left_out:
            log.warning("%s: left out, since they describe L1's own words: %s", source.name, ", ".join(self.left_out))

    def project(self, fields: dict[str, Any], translation: Translation) -> dict[str, list[Any]]:
        keys = [key for key in self.columns if isinstance(fields.get(key), list)]
        twins = {key: name for key in keys if (name := self._names_of(key)) in keys}
        found = {key: self._project(key, fields[key], translation) for key in keys if key not in twins}
        for key, name in twins.items():
            known = self.numbering[key, str(name)] or {}
            found[key] = [_number(tag, known) for tag in found[str(name)]]
        return found

    def _project(self, key: str, items: list[Any], translation: Translation) -> list[Any]:
        column = self.columns[key]
        if _SPACES.search(key) and not column.marks_spans:
            are_strings = any(isinstance(item, str) for item in items)
            return [" " * space if are_strings else space for space in translation.spaces()]
        return column.in_own_scheme(column.project(items, translation))

    def _names_of(self, key: str) -> str | None:
        """The key of the BIO tags that this one has the numbers of."""
        for (numbers, name), known in self.numbering.items():
            if numbers == key and known and len(set(known.values())) == len(known) and name in self.columns:
                return name if self.columns[name].marks_spans else None
        return None


def _number(tag: str, known: dict[str, int]) -> int:
    """A tag that the file never has takes the number beside that of its other half, if that is free."""
    if tag in known:
        return known[tag]
    other, step = ("I" + tag[1:], -1) if tag[0] == "B" else ("B" + tag[1:], 1)
    if other not in known:
        return 0 if tag == "O" and 0 not in known.values() else -1
    return -1 if known[other] + step in known.values() else known[other] + step
