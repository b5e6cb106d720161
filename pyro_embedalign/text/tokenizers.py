"""From a line to tokens."""

import logging
import re
from collections.abc import Callable
from functools import lru_cache

from pyro_embedalign.text.languages import language_code

log = logging.getLogger(__name__)

Tokenizer = Callable[[str], list[str]]

TEXT_VERSION = 2  # of the Moses tokeniser and of normalisation; models of format 1 have 1
PIECE_SCHEMES = ("bpe", "sentencepiece", "wordpiece")  # un@@ tie, ▁un tie, un ##tie


def split(line: str) -> list[str]:
    """Splits on ASCII space and tab alone, so that indices agree with the user's own."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


@lru_cache(2**16)
def is_word(token: str) -> bool:
    """And not punctuation: it has a letter or a digit."""
    return any(map(str.isalnum, token))


def tokenizer(language: str | None, raw: bool = False, version: int = TEXT_VERSION) -> Tokenizer:
    """That of `--raw`, or else of `--tokenize`, whose rules with no language are those of English."""
    if not raw:
        return moses("en" if language is None else language, version)
    from pyro_embedalign.text.raw import RawTokenizer  # most runs do not tokenise

    return RawTokenizer(None if language is None else _code(language))


def moses(language: str, version: int = TEXT_VERSION) -> Tokenizer:
    """A language that Moses has no rules for gets its general ones. Version 1 takes the code as it is spelt."""
    from pyro_embedalign.text.moses import Moses  # slow to import

    return Moses(language, corrected=False) if version == 1 else Moses(_code(language) or language, corrected=True)


def _code(language: str) -> str | None:
    code = language_code(language)
    if code is None:
        log.warning("%r names no language, so it gets the general rules; a code is such as fr or pt-BR", language)
    return code


def pieces_joined(scheme: str) -> Tokenizer:
    """Joins subword pieces into words. `scheme` is one of `PIECE_SCHEMES`."""

    def join(line: str) -> list[str]:
        pieces = " ".join(split(line))
        if scheme == "sentencepiece":
            return split(pieces.replace(" ", "").replace("\u2581", " "))
        return split(re.sub(r"@@( |$)" if scheme == "bpe" else r" ##(?=[^ ])", "", pieces))

    return join
