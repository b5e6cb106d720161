"""Telling a sentence that was left untranslated from a name, a number or `OK`, which are the same in both languages."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from pyro_embedalign.text.phrases import atoms

_COPIED_SHARE = 0.9  # of their words that the sides of a copy share
_SENTENCE = 4  # words
_SHARED = 0.05  # a word belongs to both languages if one side has it this many times as often as the other


class Copies:
    """Give it every pair, with `add`. The other pairs tell which language a short copy's words belong to."""

    def __init__(self) -> None:
        self._tokens = Counter[str](), Counter[str]()
        self._words: dict[int, list[str]] = {}  # the first of each copy, under its pair's number

    def add(self, number: int, x: Sequence[str], y: Sequence[str]) -> None:
        if _is_copy(x, y):
            self._words[number] = _words(x)[:_SENTENCE]
        else:
            self._tokens[0].update(x)
            self._tokens[1].update(y)

    def verdicts(self) -> dict[int, bool]:
        """For each copy, whether it should have been translated."""
        counts = Counter[str](), Counter[str]()
        for words, tokens in zip(counts, self._tokens, strict=True):
            for token, count in tokens.items():
                words.update(dict.fromkeys(_words([token.casefold()]), count))
        return {number: _is_untranslated(words, counts) for number, words in self._words.items()}


def _is_untranslated(words: list[str], counts: Sequence[Counter[str]]) -> bool:
    if len(words) >= _SENTENCE:
        return True
    capitalised = 0  # words of just one of the languages
    for word in words:
        fewer, more = sorted(side[word.casefold()] for side in counts)
        if fewer > _SHARED * more:
            continue
        if not word[0].isupper() and len(word) > 2:
            return True
        capitalised += more > 0
    return capitalised + len(words) >= _SENTENCE  # `Mr. John Herron` or `Oral Questions`, and not `New York`


def _is_copy(x: Sequence[str], y: Sequence[str]) -> bool:
    """A good translation also keeps numbers and punctuation, so those count only if the pair has nothing else."""
    first, second = (_words([token.casefold() for token in side]) for side in (x, y))
    least = _COPIED_SHARE * max(len(first), len(second))
    if not least:
        return "".join(x) == "".join(y)
    if sum(map(set(second).__contains__, first)) < least:  # in any order, which is far quicker to find
        return False
    return sum(block.size for block in SequenceMatcher(None, first, second, False).get_matching_blocks()) >= least


def _words(tokens: Sequence[str]) -> list[str]:
    """The alphabetic parts of the tokens, which do not depend on how each side was tokenised."""
    return [part for token in tokens for part in atoms(token) if part[:1].isalpha()]
