"""Finding a phrase among tokens, however they were cut: `l'ami` is in `l' ami`, and `東京都` in `東京 都`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from pyro_embedalign.text.normalization import PUNCTUATION, bare
from pyro_embedalign.text.scripts import HANGUL, JOINERS, UNSPACED

Phrase = tuple[str, ...]

_UNSPACED, _HANGUL = re.compile(f"[{UNSPACED}]"), re.compile(f"[{HANGUL}]")


@lru_cache(2**16)
def atoms(word: str) -> Phrase:
    """The parts that no tokeniser cuts: a run of letters, a run of digits, or one other character."""
    parts: list[str] = []
    for kind, characters in groupby(word, _kind):
        run = "".join(characters)
        parts += [run] if kind else [character for character in run if not character.isspace()]
    return tuple(parts) or (word,)


def phrases_of(words: Iterable[str]) -> list[Phrase]:
    """The parts of normalised `words`: as written, and as `bare` leaves them, whether or not they were tokenised."""
    written = list(words)
    stripped = [bare(word) for word in written if word.strip(PUNCTUATION)]
    phrases = (tuple(part for word in some for part in atoms(word)) for some in (written, stripped))
    return list(dict.fromkeys(filter(None, phrases)))


def end_of(phrase: Phrase, words: Sequence[Phrase], start: int) -> int | None:
    """Where `phrase` ends, if whole `words` spell it from `start` on. All are given as their parts."""
    done = 0
    for end in range(start, len(words)):
        word = words[end]
        if phrase[done : done + len(word)] != word:
            return None
        done += len(word)
        if done == len(phrase):
            return end + 1
    return None


def spans_of(phrase: Phrase, words: Sequence[Phrase]) -> Iterator[tuple[int, int]]:
    for start, word in enumerate(words):
        if word[0] == phrase[0] and (end := end_of(phrase, words, start)):
            yield start, end


def _kind(character: str) -> str | None:
    if _UNSPACED.match(character):  # any two of these may have a gap between them
        return None
    if _HANGUL.match(character):
        return "hangul"
    category = unicodedata.category(character)[0]
    return "digits" if category == "N" else "letters" if category in "LM" or character in JOINERS else None
