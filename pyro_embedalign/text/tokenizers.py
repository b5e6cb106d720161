"""From a line to tokens. `Tokenization.choose` is the one place where a tokeniser is chosen."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Protocol

from pyro_embedalign.errors import require
from pyro_embedalign.text.languages import language_code

Sentence = str | Sequence[str]  # a line, or its tokens
Pair = tuple[Sentence | None, Sentence | None]  # None stands for a line too long to read
Tokenizer = Callable[[str], list[str]]
Switch = bool | Sequence[str] | None  # on, off, on with the rules of two languages, or not said

PIECE_SCHEMES = ("bpe", "sentencepiece", "wordpiece")  # un@@ tie, ▁un tie, un ##tie
_UNDETERMINED = "und"  # ISO 639's code for a language that has no other


class WithAccelerator(str):
    """A software string, unchanged, whose tokens are made of `text`: `F_ile` gives the token `File`."""

    text: str

    @classmethod
    def at(cls, line: str, start: int, end: int) -> "WithAccelerator":
        marked = cls(line)
        marked.text = line[:start] + line[end:]
        return marked


class Tokens(list[str]):
    """The tokens that were made of a `line`, which is kept because a user's links may count its words instead."""

    __slots__ = ("line",)

    def __init__(self, tokenizer: Tokenizer, line: str) -> None:
        super().__init__(tokenizer(line.text if isinstance(line, WithAccelerator) else line))
        self.line = line


class TextFile(Protocol):
    """What a file says of its own text."""

    @property
    def is_raw(self) -> bool: ...

    @property
    def languages(self) -> tuple[str, str] | None: ...


@dataclass(frozen=True)
class Tokenization:
    """How both sides of a text become tokens. `method` is spaces, raw, moses or one of `PIECE_SCHEMES`."""

    method: str = "spaces"
    languages: Sequence[str] = ("en", "en")  # English has the general rules

    @classmethod
    def choose(
        cls,
        *,
        raw: Switch = None,
        tokenize: Switch = None,
        pieces: str | None = None,
        languages: Sequence[str] | None = None,
        file: TextFile | None = None,
        model_languages: Sequence[str] | None = None,
    ) -> "Tokenization":
        """What the user asks for comes first, then what the `file` says, and then the model's languages."""
        for name, switch in (("tokenize", tokenize), ("raw", raw)):
            names_languages = isinstance(switch, tuple | list) and len(switch) == 2
            is_valid = not switch or switch is True or names_languages
            require(is_valid, f'{name} is True, or names the two languages, as ("en", "fr")')
            if isinstance(switch, tuple | list) and switch:
                languages = switch
        require(not (tokenize and raw), "choose one of raw and tokenize")
        if raw is None and not (tokenize or pieces):
            raw = bool(file and file.is_raw)
        method = "raw" if raw else "moses" if tokenize else pieces or "spaces"
        if languages and method in ("raw", "moses"):
            for language in languages:
                require(
                    language == _UNDETERMINED or language_code(language) is not None,
                    f"{language!r} names no language; give a code such as fr or pt-BR, "
                    f"or {_UNDETERMINED} for the general rules",
                )
        return cls(method, languages or (file.languages if file else None) or model_languages or cls.languages)

    @cached_property
    def l1(self) -> Tokenizer:
        return self._tokenizer(self.languages[0])

    @cached_property
    def l2(self) -> Tokenizer:
        return self._tokenizer(self.languages[1])

    def __call__(self, pairs: Iterable[Pair]) -> Iterable[Pair]:
        """Tokenises each side that is still a line. A `Bitext` splits at spaces itself, and checks what that gives."""
        if self.method == "spaces":
            return pairs
        return (
            (Tokens(self.l1, x) if isinstance(x, str) else x, Tokens(self.l2, y) if isinstance(y, str) else y)
            for x, y in pairs
        )

    def _tokenizer(self, language: str) -> Tokenizer:
        """The two tokenisers with rules are slow to import, and most runs need neither."""
        if self.method == "raw":
            from pyro_embedalign.text.raw import RawTokenizer

            return RawTokenizer(language_code(language))
        if self.method == "moses":
            from pyro_embedalign.text.moses import MosesTokenizer

            return MosesTokenizer(language_code(language) or language)
        return split if self.method == "spaces" else partial(join_pieces, self.method)


def split(line: str) -> list[str]:
    """Splits on ASCII space and tab alone, so that indices agree with the user's own."""
    return list(filter(None, line.replace("\t", " ").split(" ")))


@lru_cache(2**16)
def is_word(token: str) -> bool:
    """And not punctuation: it has a letter or a digit."""
    return any(map(str.isalnum, token))


def join_pieces(scheme: str, line: str) -> list[str]:
    """The words of a line of subword pieces. `scheme` is one of `PIECE_SCHEMES`."""
    pieces = " ".join(split(line))
    if scheme == "sentencepiece":
        return split(pieces.replace(" ", "").replace("\u2581", " "))
    return split(re.sub(r"@@( |$)" if scheme == "bpe" else r" ##(?=[^ ])", "", pieces))


def unmarked_pieces(scheme: str, line: str) -> list[str]:
    """Each piece without its mark, which may leave it empty. End to end, they spell the words of `join_pieces`."""
    mark = {"bpe": r"@@(?= |$)", "sentencepiece": "\u2581", "wordpiece": r"(?<= )##(?=[^ ])"}[scheme]
    return re.sub(mark, "", " ".join(split(line))).split(" ")
