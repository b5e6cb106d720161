"""Checks that a text's tokens are the words that its author has in mind."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pyro_embedalign.errors import require
from pyro_embedalign.text.scripts import HAN, KANA, SOUTHEAST_ASIAN, UNSPACED

log = logging.getLogger(__name__)

_OTHER_SPACE = re.compile(r"[^\S ]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
# Scripts written without spaces, each with the most characters that its words have on average.
_UNSPACED_SCRIPTS = ((re.compile(f"[{HAN}]"), 3), (re.compile(f"[{KANA}]"), 5), (re.compile(f"[{SOUTHEAST_ASIAN}]"), 9))
_PLAINLY_LONG = 3  # words to a token
_FEWER = 1.5  # times fewer tokens than a translation has
_FEWEST_CUT = 50  # tokens. A tokeniser may leave a few long ones.


def check_tokens(
    words: Sequence[str], counts: Sequence[int], name: str, cut: bool = False, translation_tokens: int = 0
) -> None:
    """`name` is that of the text. If a tokeniser has `cut` it, its author chose none of the tokens."""
    if not cut and (spaced := _OTHER_SPACE.search("".join(words))):
        log.warning("%s: U+%04X is kept inside tokens, where other tools may count two tokens", name, ord(spaced[0]))
    if cut and sum(counts) < _FEWEST_CUT:
        return
    require(
        not _is_unsegmented(words, counts, translation_tokens),
        f"{name} has no spaces between its words, so a link would join whole phrases; add --raw, which finds the words",
    )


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


def _is_unsegmented(words: Sequence[str], counts: Sequence[int], translation_tokens: int) -> bool:
    """Whether its tokens are too long to be words. Long terms pass, if their translations are single words too."""
    tokens = fewest_words = 0.0  # in scripts that have no spaces
    for word, count in zip(words, counts, strict=True):
        if not word.isascii() and _UNSPACED.search(word):
            size = sum(len(script.findall(word)) / most for script, most in _UNSPACED_SCRIPTS)
            tokens, fewest_words = tokens + count, fewest_words + count * size
    if fewest_words <= max(tokens, sum(counts) / 2):
        return False
    return fewest_words >= _PLAINLY_LONG * tokens or translation_tokens >= _FEWER * sum(counts)
