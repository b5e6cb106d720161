"""The probabilities of a batch's links. Counts, networks and encoders all give this one type."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyro_embedalign.system.compiling import compiled

if TYPE_CHECKING:
    from pyro_embedalign.counts.model import Counted

_COMPOUND_WEIGHT = 0.4  # fitted by logistic regression on the dev sets of seven pairs of languages


class EncoderFeatures(NamedTuple):
    """What a pretrained encoder says of a batch's links. Each is [batch, m, n], but for the first two.

    trust: from 0 to 1, how well it knows the languages. was_read: [batch], whether its layers have read the pair.
    `mutual` says how far two words are each other's nearest.
    """

    trust: float
    was_read: np.ndarray
    scores: np.ndarray
    cosines: np.ndarray
    mutual: np.ndarray
    vector_cosines: np.ndarray
    vector_mutual: np.ndarray


@dataclass(frozen=True)
class LinkProbabilities:
    """L1 has m words and L2 has n. Position 0 is NULL, and every array is zero at padding.

    forward: [batch, n, 1 + m], the probability that L2 word j is linked to position i.
    reverse: [batch, m, 1 + n], the same for each L1 word, if the model has both directions.
    scores: [batch, m, n], one probability for each link between two words.
    viterbi: gives each direction's most probable links, [batch, n] and [batch, m], if the model can find them.
    counted, encoder: the evidence behind the probabilities, for a corrector.
    """

    forward: np.ndarray
    reverse: np.ndarray | None
    scores: np.ndarray
    viterbi: Callable[[], list[np.ndarray]] | None = None
    counted: "Counted | None" = None
    encoder: EncoderFeatures | None = None

    @classmethod
    def of(cls, forward: np.ndarray, reverse: np.ndarray | None, rule: str) -> "LinkProbabilities":
        """The scores join the two directions by one of the `RULES`."""
        grids = _between_words(forward, reverse)
        scores = grids[0] if reverse is None else RULES[rule](*grids)
        return cls(forward, reverse, np.ascontiguousarray(scores, np.float32))

    @property
    def grids(self) -> list[np.ndarray]:
        """Each direction's probabilities of the links between words, [batch, m, n]."""
        return _between_words(self.forward, self.reverse)

    def best_paths(self) -> list[np.ndarray]:
        """Each word's link in each direction, [batch, n] and [batch, m]. Without `viterbi`, its most probable one."""
        if self.viterbi:
            return self.viterbi()
        return [table.argmax(-1) for table in (self.forward, self.reverse) if table is not None]

    def mixed_with_encoder(self, scores: np.ndarray, share: float) -> np.ndarray:
        """Gives an encoder's own scores that `share` of `scores`, in the pairs that it has read."""
        if not self.encoder:
            return scores
        shares = np.float32(share) * self.encoder.was_read[:, None, None]
        return (1 - shares) * scores + shares * self.encoder.scores


def _between_words(forward: np.ndarray, reverse: np.ndarray | None) -> list[np.ndarray]:
    grid = forward[..., 1:].swapaxes(1, 2)
    return [grid] if reverse is None else [grid, reverse[..., 1:]]


def mean(forward: np.ndarray, reverse: np.ndarray) -> np.ndarray:
    return (forward + reverse) / 2


@compiled
def compounds(forward: np.ndarray, reverse: np.ndarray) -> np.ndarray:
    """The mean, raised where one direction makes a link beside one that both make, and to the same word.

    `natural` and `disasters` can each choose `Naturkatastrophen`, but it can choose only one of them.
    """
    batch, m, n = forward.shape
    scores, both = np.zeros((batch, m, n), np.float32), np.zeros((m + 2, n + 2), np.float32)
    for b in range(batch):
        for i in range(m):
            for j in range(n):
                both[i + 1, j + 1] = forward[b, i, j] * reverse[b, i, j]
        for i in range(m):
            for j in range(n):
                if forward[b, i, j] + reverse[b, i, j] > 0:
                    part_of_l1 = forward[b, i, j] * min(1, both[i + 1, j] + both[i + 1, j + 2])
                    part_of_l2 = reverse[b, i, j] * min(1, both[i, j + 1] + both[i + 2, j + 1])
                    score = (forward[b, i, j] + reverse[b, i, j]) / 2 + _COMPOUND_WEIGHT * (part_of_l1 + part_of_l2)
                    scores[b, i, j] = min(1, score)
    return scores


RULES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {"mean": mean, "compounds": compounds}
