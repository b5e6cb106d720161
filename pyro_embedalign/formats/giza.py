"""The text of GIZA++'s A3.final: a comment, L2, and then L1 with each word's links."""

import re
from collections.abc import Iterator

from pyro_embedalign.formats.fields import Fields, is_reversed
from pyro_embedalign.formats.records import Place, Record, Records
from pyro_embedalign.formats.source import Source

COMMENT = re.compile(r"\ufeff?\s*# Sentence pair")
_WORD = re.compile(r"[ \t]*([^ \t]+)[ \t]+\(\{[\d \t]*\}\)")
_WORDS = re.compile(rf"(?:{_WORD.pattern})++[ \t]*")


def read(source: Source, fields: Fields | None) -> Records:
    return Records("giza", _records(source, is_reversed(("", ""), fields, source.name)))


def _records(source: Source, reverse: bool) -> Iterator[Record]:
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
        source.note(Place(number - 3, number))
        if linked is None or l2 is None:
            yield Record(None, None)
            continue
        words = _WORD.findall(linked) if _WORDS.fullmatch(linked) else []
        if words[:1] != ["NULL"]:
            raise source.error(number, "expected words with their links, as in NULL ({ }) word ({ 1 })")
        l1, l2 = " ".join(words[1:]), l2.strip(" \t")
        yield Record(l2, l1) if reverse else Record(l1, l2)
