"""The tokeniser of `--tokenize`. People have stored links that count its tokens, so only plain errors are corrected."""

import re
import unicodedata
from functools import partial

import sacremoses

from pyro_embedalign.errors import require
from pyro_embedalign.text.scripts import HAN, JOINERS, KANA, SOUTHEAST_ASIAN

_RUN = re.compile(f"[{HAN}{KANA}]+")
_SPACED_RUN = re.compile(rf"(?<!\S)[{HAN}{KANA}]+(?!\S)")
_SPACE_BETWEEN_RUNS = re.compile(rf"[{HAN}{KANA}]\s+[{HAN}{KANA}]")
_KANA = re.compile(f"[{KANA}]")
_LONGEST_MEAN_WORD = 4  # in Chinese characters, of which a kana is half

_UNSPACED_PHRASE = re.compile(f"[{SOUTHEAST_ASIAN}]{{25}}")
_UNSPACED_LETTER = re.compile(f"[{HAN}{KANA}{SOUTHEAST_ASIAN}]")


class MosesTokenizer:
    """sacremoses, whose list of letters lacks combining accents and some scripts. We keep such words whole."""

    def __init__(self, language: str) -> None:
        self._rules = sacremoses.MosesTokenizer(language)
        self._characters = self._unsegmented = 0  # in the lines so far
        self._unlisted = self._rules.PAD_NOT_ISALNUM[0]

    def __call__(self, line: str) -> list[str]:
        line = unicodedata.normalize("NFC", line)
        self._require_spaces(line)
        pad = partial(_padded, segmented=_is_segmented(line))
        self._rules.PAD_NOT_ISALNUM = self._unlisted, pad
        tokens: list[str] = self._rules.tokenize(line, escape=False)
        return tokens

    def _require_spaces(self, line: str) -> None:
        """Judges the text so far, so that a quotation or a stray line in another script does not end a run."""
        self._characters += len(line)
        if not line.isascii() and _lacks_spaces(line):
            self._unsegmented += len(_UNSPACED_LETTER.findall(line))
            require(
                self._unsegmented <= self._characters / 2,
                f"--tokenize cannot find the words of text that has no spaces, such as {line[:20]!r}; use --raw",
            )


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


def _lacks_spaces(line: str) -> bool:
    longest_run = max(map(len, _RUN.findall(line)), default=0)
    return bool(_UNSPACED_PHRASE.search(line)) or (longest_run > 3 and not _is_segmented(line))
