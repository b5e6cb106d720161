"""Names, numbers, addresses and placeholders that a translation copies."""

from dataclasses import dataclass, field, replace

import numpy as np

from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences

_WEIGHT = 12.0  # more than any jump costs


@dataclass(frozen=True)
class Copies:
    """A `text.bitext.Hint` that links such a token to the same one, in a pair whose sides have it equally often.

    `l1` and `l2` number the tokens so that only those are equal.
    """

    l1: Sentences = field(repr=False)
    l2: Sentences = field(repr=False)

    @classmethod
    def of(cls, bitext: Bitext) -> "Copies":
        places = {form: k for k, form in enumerate(bitext.l2.forms) if _is_copied(form)}
        l1 = np.array([places.get(form, -1) for form in bitext.l1.forms], np.int32)
        l2 = np.arange(len(bitext.l2.forms), dtype=np.int32)
        return cls(replace(bitext.l1, word_of=l1), replace(bitext.l2, word_of=l2))

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        _, m, n = grids[:, 1:, 1:].shape
        x = np.where(np.arange(m) < self.l1.lengths[indices, None], self.l1.padded(indices, m), -1)
        y = np.where(np.arange(n) < self.l2.lengths[indices, None], self.l2.padded(indices, n), -2)
        pair, i = np.nonzero(x >= 0)
        token = x[pair, i, None]
        in_l2 = y[pair] == token
        balanced = in_l2.sum(1) == (x[pair] == token).sum(1)
        grids[pair, 1 + i, 1:] += _WEIGHT * (in_l2 & balanced[:, None])


def with_copies(bitext: Bitext) -> Bitext:
    return bitext if any(isinstance(hint, Copies) for hint in bitext.hints) else bitext.with_hints(Copies.of(bitext))


def _is_copied(token: str) -> bool:
    """A plain lower-case word is not, as `pain` and `die` show, nor is a single letter or mark."""
    if token.isalpha():
        return len(token) > 1 and token != token.lower()
    has_sign = token[:1] in "%{<$" or any(sign in token for sign in "@/_")
    return any(map(str.isdigit, token)) or (len(token) > 1 and (has_sign or token != token.lower()))
