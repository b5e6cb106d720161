"""Pairs that are mismatched on purpose: an L1 sentence, with another pair's L2 of about the right length."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from pyro_embedalign.hints.known_links import hints_without
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.tools.filtering.judging import score_of

_FEWEST_PAIRS, _FEWEST_TOKENS = 10, 2_000  # to mismatch, and to train on
_DECOYS = 2_000
_MEDIAN_ERROR = 1.25  # times that of a mean
_TRAINED_SHARE, _FEWEST_TRAINED = 0.03, 12


class Decoys:
    """A model scores a bad pair higher if it trained on it. So if it `trains`, a few of the decoys join its text."""

    def __init__(self, corpus: Bitext, trains: bool) -> None:
        self.corpus = corpus
        distinct = np.unique(corpus.hashes, return_index=True)[1]
        pairs = distinct[corpus.complete[distinct]]
        tokens = (corpus.l1.lengths + corpus.l2.lengths)[pairs].sum()
        has_enough = len(pairs) >= _FEWEST_PAIRS and (tokens >= _FEWEST_TOKENS or not trains)
        self.l1, self.l2 = _mismatched(corpus, pairs) if has_enough else np.zeros((2, 0), int)
        self.trained = min(len(self.l1) // 2, max(_FEWEST_TRAINED, int(_TRAINED_SHARE * len(pairs)))) if trains else 0

    def added_to(self, training: Bitext) -> Bitext:
        """`training` starts with the corpus."""
        l1, l2 = self.l1[: self.trained], self.l2[: self.trained]
        return replace(training, l1=training.l1.followed_by(l1), l2=training.l2.followed_by(l2))

    def bitext(self) -> Bitext:
        l1 = Sentences.from_tokens(map(self.corpus.l1.written, self.l1))
        l2 = Sentences.from_tokens(map(self.corpus.l2.written, self.l2))
        return Bitext(l1, l2, hints=hints_without(self.corpus, lambda _: True))

    def scores(self, alignments: Iterable[Alignment]) -> np.ndarray:
        """From the alignments of `bitext`. The decoys that were trained on say how far to raise the others."""
        sizes = self.corpus.l1.lengths[self.l1] + self.corpus.l2.lengths[self.l2]
        scores = np.array([score_of(alignment, size) for alignment, size in zip(alignments, sizes, strict=True)])
        trained, others = scores[: self.trained], scores[self.trained :]
        if not self.trained:
            return others
        standard_error = _MEDIAN_ERROR * others.std() / np.sqrt(self.trained)
        return others + max(0, np.median(trained) - np.median(others) - standard_error)


def _mismatched(corpus: Bitext, pairs: np.ndarray) -> np.ndarray:
    """[2, decoys]: the pair that each decoy's L1 is from, and the one that its L2 is from."""
    rng, rounds = np.random.default_rng(0), []
    for _ in range(1 + _DECOYS // len(pairs)):
        by_length = pairs[np.argsort(corpus.l2.lengths[pairs] + rng.random(len(pairs)))]
        rounds.append([by_length, np.roll(by_length, 1)])
    first, second = np.concatenate(rounds, 1)
    l1, l2 = corpus.l1.hashes(), corpus.l2.hashes()
    is_mismatched = (l1[first] != l1[second]) & (l2[first] != l2[second])
    return rng.permutation(np.stack([first, second])[:, is_mismatched], axis=1)[:, :_DECOYS]
