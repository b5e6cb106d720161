"""Which words keep a word's meaning, by the link counts: those that share its translations."""

import numpy as np

from pyro_embedalign.counts.model import LinkCounts

_WAYS_BACK = 50  # of an L2 word, that `nearest` follows
_FUNCTION_WORDS = 50  # the most frequent. A few stray links would make them paraphrases of every rarer word.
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

    def nearest(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Two of [L1 words, size]: each word's closest other words and that sum for each, and then zeros."""
        back_words, back_weights = _strongest(self.y, self.x, self.x_given_y, self.sizes[1], _WAYS_BACK)
        starts = np.searchsorted(self.x, np.arange(self.sizes[0] + 1))
        nearest, closeness = (np.zeros((self.sizes[0], size), kind) for kind in (np.int32, np.float32))
        for word in range(self.sizes[0]):
            own = slice(starts[word], starts[word + 1])
            words, weights = back_words[self.y[own]], np.sqrt(self.y_given_x[own, None]) * back_weights[self.y[own]]
            first_allowed = min(_FUNCTION_WORDS, word // 10)  # words are numbered by frequency
            is_other = (words != word) & (words >= first_allowed) & (weights > 0)
            others, places = np.unique(words[is_other], return_inverse=True)
            sums = np.bincount(places, weights[is_other])
            best = np.argsort(-sums, kind="stable")[:size]
            nearest[word, : len(best)], closeness[word, : len(best)] = others[best], sums[best]
        return nearest, closeness


def _strongest(
    rows: np.ndarray, words: np.ndarray, weights: np.ndarray, size: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """From three of [entries] to two of [size, width]: each row's heaviest words and their weights, and then zeros."""
    order = np.lexsort([-weights, rows])
    ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
    kept, ranks = order[ranks < width], ranks[ranks < width]
    best_words, best_weights = (np.zeros((size, width), kind) for kind in (np.int32, np.float32))
    best_words[rows[kept], ranks], best_weights[rows[kept], ranks] = words[kept], weights[kept]
    return best_words, best_weights
