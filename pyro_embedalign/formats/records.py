"""What every reader gives."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from pyro_embedalign.text.bitext import Sentence, without_range
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

log = logging.getLogger(__name__)
T = TypeVar("T")

MAX_DEPTH = 100  # of XML elements, and of JSON's lists and objects
MAX_RECORD_CHARACTERS = 16 * MAX_LINE_CHARACTERS  # for a record that is not one line, and so cannot be skipped
SAMPLE_RECORDS = 100  # looked at to learn a file's columns


class Record(NamedTuple):
    """A side is a line, a list of tokens, or None if it was too long to read."""

    l1: Sentence | None
    l2: Sentence | None
    id: str | int | float | None = None


@dataclass(frozen=True)
class Records:
    """The records of an open file, to be read once. `languages` are base codes, if the file gives both."""

    format: str
    items: Iterator[Record]
    languages: tuple[str, str] | None = None

    @property
    def is_raw(self) -> bool:
        """Whether the format is one for translators, which never holds tokenised text."""
        return self.format in ("tmx", "xliff", "po")

    def __iter__(self) -> Iterator[Record]:
        return self.items


def one_line(text: str) -> str | None:
    """Puts a space for each character of a line break, so that offsets still point into the cell."""
    return without_range(text.replace("\n", " ").replace("\r", " ")) if len(text) <= MAX_LINE_CHARACTERS else None


def rejected(items: Iterable[T], kept: Iterable[bool]) -> Iterator[T]:
    return (item for item, is_kept in zip(items, kept, strict=True) if not is_kept)


def warn_of_left_out(name: str, causes: Counter[str]) -> None:
    if causes.total():
        log.warning("%s: entries that are left out: %s", name, list_causes(causes))


def list_causes(causes: Counter[str]) -> str:
    return ", ".join(f"{count} {cause}" for cause, count in sorted(causes.items()))
