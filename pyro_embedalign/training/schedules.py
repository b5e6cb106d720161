"""What to train on and for how long, and what changes as training goes on."""

import math

import numpy as np

from pyro_embedalign.config.schema import KLConfig, TrainerConfig
from pyro_embedalign.errors import require
from pyro_embedalign.hints.known_links import known_pairs
from pyro_embedalign.hints.partial_links import partial_pairs
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext

_FEW_PAIRS = 20_000  # an epoch always has this many, if the corpus does
_MAX_EPOCHS = 12


def kl_weight(config: KLConfig, step: int, progress: float) -> float:
    """Rises over the first `ramp` share of training or, as in the paper, by `increment` every `every` updates."""
    if not config.anneal:
        return config.max_weight
    if config.ramp:
        return config.max_weight * min(1.0, progress / config.ramp)
    return min(config.max_weight, config.increment * (step // config.every))


def trainable(bitext: Bitext, config: TrainerConfig) -> np.ndarray:
    """A mask of the pairs to train on. The limit on length rises where it would leave out more than half of them."""
    require(bool(bitext.translated.any()), "no pair has words on both sides, so there is nothing to train on")
    lengths = np.maximum(bitext.l1.lengths, bitext.longest_translation)
    fits = lengths <= max(config.max_length, np.median(lengths[bitext.translated]))
    return bitext.translated & fits & (distinct(bitext) if config.distinct else True)


def distinct(bitext: Bitext) -> np.ndarray:
    """A mask of one copy of each pair, since a pair's copies would vouch for its links. One with hints comes first."""
    has_no_hints = np.ones(len(bitext), bool)
    has_no_hints[[*known_pairs(bitext), *partial_pairs(bitext)]] = False
    order = has_no_hints.argsort(kind="stable")
    is_chosen = np.zeros(len(bitext), bool)
    is_chosen[order[np.unique(bitext.hashes[order], return_index=True)[1]]] = True
    return is_chosen


def epochs_and_batch_size(config: TrainerConfig, pairs: int, tokens_a_word: float, ranks: int = 1) -> tuple[int, int]:
    """Those that the config leaves open follow the corpus: a small one needs more passes in smaller steps.

    So does one of many rare words, as German is: training reads the average word at least 50 times.
    """
    epochs = min(_MAX_EPOCHS, max(1, round(12 * (pairs / 1300) ** -0.5), round(50 / tokens_a_word)))
    batch_size = math.ceil(config.batch_scale * min(128, max(16, round(48 * (pairs / ranks / 100_000) ** 0.4))))
    return config.epochs or epochs, config.batch_size or batch_size


class Plan:
    """Which pairs one of the `ranks` trains on, at each step."""

    def __init__(self, bitext: Bitext, config: TrainerConfig, seed: int, rank: int = 0, ranks: int = 1) -> None:
        self.bitext, self.seed, self.rank, self.ranks = bitext, seed, rank, ranks
        self.indices = trainable(bitext, config).nonzero()[0]
        counts = [side.counts(distinct(bitext) if config.distinct else None) for side in (bitext.l1, bitext.l2)]
        tokens_a_word = min(some.sum() / np.count_nonzero(some) for some in counts if some.any())
        self.epochs, self.batch_size = epochs_and_batch_size(config, len(self.indices), tokens_a_word, ranks)
        self.batch_cells = config.batch_cells
        known = np.intersect1d(self.indices, np.fromiter(known_pairs(bitext), int))
        # A pair with known links is worth several without, but there is no need to repeat them past the rest.
        repeats = min(config.known_repeats - 1, (len(self.indices) - len(known)) // max(1, len(known)))
        self.repeated = [known] * repeats if len(known) else []
        self.share = min(1.0, max(config.share, _FEW_PAIRS / len(self.indices)))
        if config.effort and not config.epochs:
            passes = min(_MAX_EPOCHS, max(config.min_passes, config.effort / math.sqrt(len(self.indices))))
            self.epochs, self.share = max(1, round(passes)), min(self.share, passes)
        self._latest: tuple[int, list[np.ndarray]] = -1, []
        self.steps_per_epoch = len(self.batches(0))
        self.steps = self.epochs * self.steps_per_epoch

    def batches(self, epoch: int) -> list[np.ndarray]:
        if self._latest[0] != epoch:
            rng = np.random.default_rng([self.seed, epoch])
            indices = np.concatenate([self.indices, *self.repeated])
            batches = pair_batches(self.bitext, indices, self.batch_size, rng, self.batch_cells)
            each = math.ceil(self.share * len(batches) / self.ranks)  # a few batches repeat, so that no rank runs out
            self._latest = epoch, [batches[(k * self.ranks + self.rank) % len(batches)] for k in range(each)]
        return self._latest[1]
