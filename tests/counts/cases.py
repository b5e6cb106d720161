"""Small texts, and counts of links that are made up."""

import numpy as np

from pyro_embedalign.counts.links import ONE, Links
from pyro_embedalign.counts.model import DirichletCounts, LinkCounts
from pyro_embedalign.counts.units import Units
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabularies

SAMPLE = sample.generate(300, 0)
PAIRS = [(pair.l1, pair.l2) for pair in SAMPLE]

# Words repeat within a pair, and so do the stems of different words.
REPEATING = [
    ("walks dog walked dog", "marche chien marcha"),
    ("dog walks", "chien marche chien chiens"),
    ("cat walked cat", "chat marcha chat"),
    ("dog", "chiens"),
    ("walks cat", "marcha chat"),
]


def empty_counts(pairs, **settings):
    """Counts of nothing with the words of `pairs`, and those pairs as an encoded bitext."""
    bitext = Bitext.from_pairs(pairs)
    words = Vocabularies.from_bitext(bitext, bitext.complete, 1000)
    return LinkCounts(DirichletCounts(**settings), Units.of(words.l1), Units.of(words.l2)), words.encode(bitext)


def as_links(rows):
    """Each row is (pair, i, j, weight)."""
    return Links(*np.array(rows, np.int32).reshape(-1, 4).T.copy())


def as_rows(links):
    return list(zip(*(column.tolist() for column in links), strict=True))


def random_rows(pairs, seed, strongest=ONE):
    """Links in about half of the cells of `pairs`, and at least one in each pair."""
    rng = np.random.default_rng(seed)
    cells = [(k, i, j) for k, (x, y) in enumerate(pairs) for i, j in np.ndindex(len(x.split()), len(y.split()))]
    return [(*cell, rng.integers(1, strongest + 1)) for cell in cells if cell[1:] == (0, 0) or rng.random() < 0.5]
