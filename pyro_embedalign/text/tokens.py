"""From a line to tokens, and from a token to the word that the model knows."""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache

log = logging.getLogger(__name__)

Tokenizer = Callable[[str], list[str]]

PIECE_SCHEMES = ("bpe", "sentencepiece", "wordpiece")  # un@@ tie, ▁un tie, un ##tie

_OTHER_SPACE = re.compile(r"\s")
# Scripts written without spaces, each with the most characters that its words have on average.
_UNSPACED_SCRIPTS = (
    (re.compile("[\u3400-\u9fff]"), 3),  # Han
    (re.compile("[\u3040-\u30ff]"), 5),  # kana
    (re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"), 9),  # Thai, Lao, Burmese, Khmer
)


def split(line: str) -> list[str]:
    """Splits on ASCII space and tab alone, so that indices agree with the user's own."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


def moses(language: str) -> Tokenizer:
    """The Moses tokenizer. A language that it has no rules for gets its general ones."""
    from sacremoses import MosesTokenizer  # slow to import, and most runs do not tokenise

    tokenizer = MosesTokenizer(language)
    # Moses would cut a word at a combining accent, and some have no composed form, as in Yoruba.
    symbols, padded = tokenizer.PAD_NOT_ISALNUM
    tokenizer.PAD_NOT_ISALNUM = re.compile(f"(?![{_marks()}]){symbols.pattern}"), padded
    return lambda line: tokenizer.tokenize(unicodedata.normalize("NFC", line), escape=False)


@cache
def _marks() -> str:
    """Those that belong to the letter before them, and the joiners that Persian and Indic words hold."""
    return "".join(c for c in map(chr, range(0x300, 0x10000)) if unicodedata.category(c)[0] == "M") + "\u200c\u200d"


def normalize(token: str) -> str:
    """Lower case and NFC: `The` and `the` are one word, and so are both encodings of `é`."""
    return unicodedata.normalize("NFC", token.lower().lstrip("\ufeff"))  # a mark left by joining files


def warn_of_odd_tokens(words: Sequence[str], counts: Sequence[int], name: str) -> None:
    """Warns where the tokens of the text called `name` may not be those that its author has in mind."""
    spaced = next(filter(None, map(_OTHER_SPACE.search, words)), None)
    if spaced:
        log.warning(
            "%s: U+%04X is kept inside tokens, where other tools may count two tokens", name, ord(spaced.group())
        )
    tokens = expected_words = 0.0
    for word, count in zip(words, counts, strict=True):
        if not word.isascii() and (size := sum(len(script.findall(word)) / most for script, most in _UNSPACED_SCRIPTS)):
            tokens, expected_words = tokens + count, expected_words + count * size
    if expected_words > max(tokens, sum(counts) / 2):
        log.warning("%s looks unsegmented: put spaces between its words, or links will join whole phrases", name)


def pieces_joined(scheme: str) -> Tokenizer:
    """Joins subword pieces into words. `scheme` is one of `PIECE_SCHEMES`."""

    def join(line: str) -> list[str]:
        pieces = " ".join(split(line))
        if scheme == "sentencepiece":
            return split(pieces.replace(" ", "").replace("\u2581", " "))
        return split(re.sub(r"@@( |$)" if scheme == "bpe" else r" ##(?=[^ ])", "", pieces))

    return join
