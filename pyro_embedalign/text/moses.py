"""The tokeniser of `--tokenize`. People have stored links that count its tokens, so only plain errors are corrected."""

import logging
import re
import unicodedata
from functools import partial

import regex
import sacremoses

from pyro_embedalign.text.scripts import HAN, HANGUL, JOINERS, KANA, SIGNS, SOUTHEAST_ASIAN, VERBATIM

log = logging.getLogger(__name__)

_RUN = re.compile(f"[{HAN}{KANA}]+")
_SPACED_RUN = re.compile(rf"(?<!\S)[{HAN}{KANA}]+(?!\S)")
_SPACE_BETWEEN_RUNS = re.compile(rf"[{HAN}{KANA}]\s+[{HAN}{KANA}]")
_KANA = re.compile(f"[{KANA}]")
_LONGEST_MEAN_WORD = 4  # in Chinese characters, of which a kana is half

_UNSPACED_PHRASE = re.compile(f"[{SOUTHEAST_ASIAN}]{{25}}")
_KOREAN_WORD = re.compile(f"[{HANGUL}]{{2}}")
_CURLY_APOSTROPHE = re.compile(r"\w+’\w+")
_HAS_VERBATIM = re.compile(SIGNS)
_VERBATIM = regex.compile(VERBATIM, regex.VERSION1)


class MosesTokenizer:
    """sacremoses, whose list of letters lacks combining accents and some scripts. We keep such words whole."""

    def __init__(self, language: str) -> None:
        self._rules, self._warned = sacremoses.MosesTokenizer(language), False
        self._unlisted = self._rules.PAD_NOT_ISALNUM[0]

    def __call__(self, line: str) -> list[str]:
        line = unicodedata.normalize("NFC", line)
        pad = partial(_padded, segmented=_is_segmented(line))
        self._rules.PAD_NOT_ISALNUM = self._unlisted, pad
        tokens: list[str] = self._rules.tokenize(line, escape=False)
        if not self._warned and (fault := _fault(line, tokens)):
            self._warned = True
            log.warning("--tokenize %s; --raw does better, with tokens of its own", fault)
        return tokens


def _padded(match: re.Match[str], segmented: bool) -> str:
    """A character that is not among Moses' letters and digits, with spaces around it unless it is part of a word."""
    character = match[0]
    # Moses would cut a word at a combining accent, and some have no composed form, as in Yoruba.
    is_mark = unicodedata.category(character)[0] == "M"
    is_letter = segmented if _RUN.match(character) else character.isalpha() or character.isdecimal()
    return character if is_mark or is_letter or character in JOINERS else f" {character} "


def _is_segmented(line: str) -> bool:
    """Whether it has Chinese or Japanese with spaces between the words. Without, characters serve best as tokens."""
    runs = _RUN.findall(line)
    if not runs or not (_SPACE_BETWEEN_RUNS.search(line) or len(_SPACED_RUN.findall(line)) == len(runs)):
        return False
    return sum(map(len, runs)) - len(_KANA.findall(line)) / 2 <= _LONGEST_MEAN_WORD * len(runs)


def _fault(line: str, tokens: list[str]) -> str | None:
    if _HAS_VERBATIM.search(line) and (found := _VERBATIM.search(line)):
        return f"cuts up {found[0][:40]}"
    if line.isascii():
        return None
    if _UNSPACED_PHRASE.search(line) or (max(map(len, _RUN.findall(line)), default=0) > 3 and not _is_segmented(line)):
        return "cannot find the words of text that has no spaces"
    for pattern in (_KOREAN_WORD, _CURLY_APOSTROPHE):
        if (found := pattern.search(line)) and not any(found[0] in token for token in tokens):
            return f"cuts up {found[0][:40]}"
    return None
