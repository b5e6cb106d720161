"""Warnings that a text's tokens may not be those that its author has in mind."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pyro_embedalign.text.scripts import HAN, KANA, SOUTHEAST_ASIAN, UNSPACED

log = logging.getLogger(__name__)

_OTHER_SPACE = re.compile(r"[^\S ]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
# Scripts written without spaces, each with the most characters that its words have on average.
_UNSPACED_SCRIPTS = ((re.compile(f"[{HAN}]"), 3), (re.compile(f"[{KANA}]"), 5), (re.compile(f"[{SOUTHEAST_ASIAN}]"), 9))
_STOPS = frozenset(",.;:!?…，。、；：！？،؛؟۔।॥።፣։")
_LEAST_ATTACHED = 0.035  # of all tokens; prose has about twice that, and a corpus with stray commas half


def warn_of_odd_tokens(words: Sequence[str], counts: Sequence[int], name: str, cut: bool = False) -> None:
    """`name` is that of the text. If a tokeniser has `cut` it, its author chose none of the tokens."""
    if not cut and (spaced := _OTHER_SPACE.search("".join(words))):
        log.warning("%s: U+%04X is kept inside tokens, where other tools may count two tokens", name, ord(spaced[0]))
    if _looks_unsegmented(words, counts):
        log.warning(
            "%s looks unsegmented: add --raw or put spaces between its words, or links will join whole phrases", name
        )
    elif not cut and (example := _attached_stop(words, counts)):
        log.warning("%s looks untokenised, with tokens such as %r: add --raw to split punctuation off", name, example)


@contextmanager
def each_warning_once() -> Iterator[None]:
    """For a stream, whose every line is a text."""
    given: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        known = record.msg in given
        given.add(record.msg)
        return not known

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


def _looks_unsegmented(words: Sequence[str], counts: Sequence[int]) -> bool:
    tokens = expected_words = 0.0
    for word, count in zip(words, counts, strict=True):
        if not word.isascii() and _UNSPACED.search(word):
            size = sum(len(script.findall(word)) / most for script, most in _UNSPACED_SCRIPTS)
            tokens, expected_words = tokens + count, expected_words + count * size
    return expected_words > max(tokens, sum(counts) / 2)


def _attached_stop(words: Sequence[str], counts: Sequence[int]) -> str | None:
    """The most frequent word that ends in a stop, if many do, and more stops end a word than stand alone."""
    alone, attached = 0, Counter[str]()
    for word, count in zip(words, counts, strict=True):
        if word[-1:] not in _STOPS:
            continue
        if _STOPS.issuperset(word):
            alone += count
        elif unicodedata.category(word[-2])[0] in "LM" and not _ends_so_anyway(word):
            attached[word] = count
    if attached.total() <= max(alone, _LEAST_ATTACHED * sum(counts)):
        return None
    example = attached.most_common(1)[0][0]
    return None if attached.total() == 1 and example.endswith(".") else example[:40]  # one may be an abbreviation


def _ends_so_anyway(word: str) -> bool:
    """Whether it may be an abbreviation, or end in an entity such as the `&apos;` that Moses writes."""
    if word.endswith("."):
        return len(word) <= 4 or "." in word[:-1]
    return word.endswith(";") and "&" in word
