"""Warnings that a text's tokens may not be those that its author has in mind."""

import logging
import re
import unicodedata
from collections.abc import Sequence

from pyro_embedalign.text.scripts import HAN, KANA, SOUTHEAST_ASIAN, UNSPACED

log = logging.getLogger(__name__)

_OTHER_SPACE = re.compile(r"[^\S ]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
# Scripts written without spaces, each with the most characters that its words have on average.
_UNSPACED_SCRIPTS = ((re.compile(f"[{HAN}]"), 3), (re.compile(f"[{KANA}]"), 5), (re.compile(f"[{SOUTHEAST_ASIAN}]"), 9))
_STOPS = frozenset(",.;:!?…，。、；：！？،؛؟۔।॥።፣։")
_LEAST_ATTACHED = 0.01  # of all tokens; prose has about ten times as many


def warn_of_odd_tokens(words: Sequence[str], counts: Sequence[int], name: str, cut: bool = False) -> None:
    """`name` is that of the text. If a tokeniser has `cut` it, then the choice of tokens was not the author's."""
    if not cut and (spaced := _OTHER_SPACE.search("".join(words))):
        log.warning("%s: U+%04X is kept inside tokens, where other tools may count two tokens", name, ord(spaced[0]))
    if _looks_unsegmented(words, counts):
        log.warning(
            "%s looks unsegmented: add --raw or put spaces between its words, or links will join whole phrases", name
        )
    elif not cut and (example := _attached_punctuation(words, counts)):
        log.warning("%s looks untokenised, with tokens such as %r: add --raw to split punctuation off", name, example)


def _looks_unsegmented(words: Sequence[str], counts: Sequence[int]) -> bool:
    tokens = expected_words = 0.0
    for word, count in zip(words, counts, strict=True):
        if not word.isascii() and _UNSPACED.search(word):
            size = sum(len(script.findall(word)) / most for script, most in _UNSPACED_SCRIPTS)
            tokens, expected_words = tokens + count, expected_words + count * size
    return expected_words > max(tokens, sum(counts) / 2)


def _attached_punctuation(words: Sequence[str], counts: Sequence[int]) -> str | None:
    """The most frequent word that ends in a stop, if stops end words more often than they stand alone."""
    alone, attached = 0, {}
    for word, count in zip(words, counts, strict=True):
        if word[-1:] not in _STOPS:
            continue
        if _STOPS.issuperset(word):
            alone += count
        elif unicodedata.category(word[-2])[0] in "LM" and not _may_be_abbreviation(word):
            attached[word] = count
    if sum(attached.values()) <= max(alone, _LEAST_ATTACHED * sum(counts)):
        return None
    return max(attached, key=attached.__getitem__)[:40]


def _may_be_abbreviation(word: str) -> bool:
    return word.endswith(".") and (len(word) < 4 or "." in word[:-1])
