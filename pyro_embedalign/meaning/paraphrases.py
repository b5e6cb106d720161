"""Which words keep a word's meaning, by the link counts: those that share its translations."""

import numpy as np

from pyro_embedalign.counts.model import LinkCounts

_FLOOR = 1e-4  # for a word that shares none


class Paraphrases:
    def __init__(self, counts: LinkCounts) -> None:
        self.x, self.y, links = counts.word_links()
        self.sizes = [len(units.vocabulary) for units in counts.units]
        self.y_given_x = links / (1 + np.bincount(self.x, links))[self.x]
        self.x_given_y = links / (1 + np.bincount(self.y, links))[self.y]

    def __call__(self, word: int) -> np.ndarray:
        """[L1 words]: log Σ_y √P(y | word) P(x | y). The root gives a word's rarer translations a say."""
        own = slice(*np.searchsorted(self.x, [word, word + 1]))
        translations = np.zeros(self.sizes[1])
        translations[self.y[own]] = np.sqrt(self.y_given_x[own])
        shared = np.flatnonzero((translations > 0)[self.y])
        back = np.bincount(self.x[shared], translations[self.y[shared]] * self.x_given_y[shared], self.sizes[0])
        return np.log(back + _FLOOR)
