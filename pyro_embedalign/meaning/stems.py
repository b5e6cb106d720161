"""Telling the forms of one word, so that a list of substitutes has no repeats."""

from collections.abc import Sequence

import numpy as np

from pyro_embedalign.text.languages import language_code


class Stems:
    """`of_words` [words] numbers each word's stem. A language that Snowball lacks has a stem for each word."""

    def __init__(self, words: Sequence[str], language: str) -> None:
        from nltk.stem.snowball import SnowballStemmer  # NLTK is slow to import

        name = next((name for name in SnowballStemmer.languages if language_code(name) == language_code(language)), "")
        self.stem = SnowballStemmer(name).stem if name and language_code(language) else str
        self.numbers: dict[str, int] = {}
        self.of_words = np.array([self.numbers.setdefault(self.stem(w.casefold()), len(self.numbers)) for w in words])

    def like(self, word: str) -> np.ndarray:
        """A mask of the words that have the stem of `word`."""
        return self.of_words == self.numbers.get(self.stem(word.casefold()), -1)
