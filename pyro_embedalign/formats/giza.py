"""The text of GIZA++'s A3.final: a comment, L2, and then L1 with each word's links."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

from pyro_embedalign.formats.fields import is_reversed
from pyro_embedalign.formats.records import Record, Records, rejected
from pyro_embedalign.formats.source import Source

COMMENT = re.compile(r"\ufeff?\s*# Sentence pair")
_WORD = re.compile(r"[ \t]*([^ \t]+)[ \t]+\(\{[\d \t]*\}\)")
_WORDS = re.compile(rf"(?:{_WORD.pattern})++[ \t]*")


def read(source: Source) -> Records:
    return Records("giza", _records(source, is_reversed(("", ""), source.fields, source.name)))


def write_kept(source: Source, kept: Iterable[bool], output: IO[bytes]) -> None:
    source.write_without((last - k for last, _, _ in rejected(_entries(source), kept) for k in (2, 1, 0)), output)


def _entries(source: Source) -> Iterator[tuple[int, str | None, str | None]]:
    """The number of each pair's last line, its L2, and its L1 with the links."""
    lines = enumerate(source.lines(), 1)
    for number, comment in lines:
        if comment is not None and not comment.strip():
            continue
        if not COMMENT.match(comment or ""):
            raise source.error(number, "expected GIZA++'s comment, # Sentence pair")
        try:
            (_, l2), (number, linked) = next(lines), next(lines)
        except StopIteration:
            raise source.error(number, "the file ends inside a sentence pair") from None
        yield number, l2, linked


def _records(source: Source, reverse: bool) -> Iterator[Record]:
    for number, l2, linked in _entries(source):
        if linked is None or l2 is None:
            yield Record(None, None)
            continue
        words = _WORD.findall(linked) if _WORDS.fullmatch(linked) else []
        if words[:1] != ["NULL"]:
            raise source.error(number, "expected words with their links, as in NULL ({ }) word ({ 1 })")
        l1, l2 = " ".join(words[1:]), l2.strip(" \t")
        yield Record(l2, l1) if reverse else Record(l1, l2)
