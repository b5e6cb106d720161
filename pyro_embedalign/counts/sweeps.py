"""Training the counts: each pair in turn is aligned given the links of all others, and its links replace its last.

This is collapsed variational Bayes. A round's batches are aligned at once against the same counts, and only then
counted, so the result depends on neither the threads nor the processes.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from pyro_embedalign.counts.links import Links, Memory, OwnLinks, agreed
from pyro_embedalign.counts.model import LinkCounts, Pairs
from pyro_embedalign.text.batches import CACHED_CELLS, pair_batches
from pyro_embedalign.text.bitext import Bitext

_DIAGONAL_SWEEPS = 2  # sweeps at first under the diagonal prior
_DIAGONAL_TOKENS = 1_000_000  # tokens, after which those end early
_REVISITED_TOKENS = 2_000_000  # tokens in the last sweep: those that the one before aligned while it knew least
_SLOTS = 8_000_000  # for links, unless that is less than one or more than eight to a token
_ROUNDS = 32  # in a sweep, at least
_BATCH = 128  # pairs, at most
_BATCHES = 4, 128  # in a round, at least and at most


class Ranks(NamedTuple):
    """This process among those of a job. `total` sums an array over them."""

    rank: int = 0
    size: int = 1
    total: Callable[[np.ndarray], np.ndarray] = np.asarray


class Sweeps:
    """Trains `counts` on the pairs of `bitext` at `indices`."""

    def __init__(self, counts: LinkCounts, bitext: Bitext, indices: np.ndarray, seed: int) -> None:
        self.counts, self.text, self.indices = counts, counts.read(bitext), indices
        sizes = np.zeros(len(bitext), np.int64)
        sizes[indices] = (bitext.l1.lengths + bitext.l2.lengths)[indices]
        self.tokens = int(sizes.sum())
        # The first sweep's links are many and weak, and a small text needs them all.
        self.own = OwnLinks.empty(sizes * min(8, max(1, _SLOTS // self.tokens)))
        self.batch_size = min(_BATCH, max(4, len(indices) // (_ROUNDS * _BATCHES[0])))
        self.batches = pair_batches(bitext, indices, self.batch_size, np.random.default_rng(seed), CACHED_CELLS)
        self.round_size = min(_BATCHES[1], max(_BATCHES[0], len(self.batches) // (2 * _ROUNDS)))
        starts = list(range(0, len(self.batches), self.round_size))
        diagonal = (starts * _DIAGONAL_SWEEPS)[: math.ceil(len(starts) * _DIAGONAL_TOKENS / self.tokens)]
        revisited = starts[: math.ceil(len(starts) * _REVISITED_TOKENS / self.tokens)]
        later = starts * counts.settings.sweeps if counts.settings.sweeps else starts + revisited
        self.plan = [(start, True) for start in diagonal] + [(start, False) for start in later]  # is it diagonal?
        self.rounds, self.done = len(self.plan), 0
        self.earlier = np.zeros(2, np.int64)

    def start_from(self, old: LinkCounts) -> None:
        """Adds what `old` has counted, but for the links that it remembers of these pairs, which are counted anew."""
        self.counts.add(old)
        self.earlier = old.tallies[0].totals
        places, first = np.unique(old.memory.places(self.text.bitext, self.indices), return_index=True)
        known = [theirs.places_in(ours) for theirs, ours in zip(old.units, self.counts.units, strict=True)]
        for batch in pair_batches(self.text.bitext, self.indices[first[places >= 0]], _BATCH):
            x, y, _ = self.text.pairs(batch)
            as_counted = Pairs(x.within(known[0]), y.within(known[1]))
            self.counts.count(as_counted, old.memory.recall(self.text.bitext, batch), -1)

    def state(self) -> dict[str, np.ndarray]:
        """All that a checkpoint needs. `earlier` tells whether a run began from the same counts."""
        return {"links": self.own.slots, "done": np.array(self.done), "earlier": self.earlier}

    def restore(self, state: Mapping[str, np.ndarray]) -> bool:
        """Counts the links of `state` again. Returns whether they are of this run."""
        if state["links"].shape != self.own.slots.shape or (state["earlier"] != self.earlier).any():
            return False
        self.own.slots[:], self.done = state["links"], int(state["done"])
        for batch in self.batches:
            self.counts.count(self.text.pairs(batch), self.own.of(batch))
        return True

    def run(self, threads: int, ranks: Ranks) -> Iterator[None]:
        """Pauses after each round, when all ranks have the same state."""
        with ThreadPoolExecutor(threads) as pool:
            for start, diagonal in self.plan[self.done :]:
                if start == 0:
                    self.counts.table.rebuild()
                self._round(self.batches[start : start + self.round_size], diagonal, pool, ranks)
                self.done += 1
                yield
        self.counts.table.rebuild()
        if self.tokens <= self.counts.settings.memory:
            self.counts.memory = Memory.of(self.text.bitext, self.indices, self.own)

    def _round(self, batches: list[np.ndarray], diagonal: bool, pool: ThreadPoolExecutor, ranks: Ranks) -> None:
        posteriors = self.counts.diagonal_posteriors if diagonal else self.counts.posteriors

        def align(number: int) -> tuple[Pairs, Links]:
            batch = batches[number]
            pairs, before = self.text.pairs(batch), self.own.of(batch)
            ours = number % ranks.size == ranks.rank
            links = agreed(*posteriors(self.counts.look_up(pairs, before)), pairs.x, pairs.y) if ours else Links.none()
            self.own.replace(batch, links)
            return pairs, before

        each = pool.map if self.batch_size >= 32 else map  # a smaller batch is mostly Python
        aligned = list(each(align, range(len(batches))))
        if ranks.size > 1:
            places = self.own.places(np.concatenate(batches))
            self.own.slots[places] = ranks.total(self.own.slots[places].view(np.int32)).view(np.uint32)
        # The table and each language's tallies are counted side by side.
        changes = [(pairs, before, -1) for pairs, before in aligned]
        changes += [(pairs, self.own.of(batch), 1) for batch, (pairs, _) in zip(batches, aligned, strict=True)]

        def count(counter: Callable[[Pairs, Links, int], None]) -> None:
            for change in changes:
                counter(*change)

        list(each(count, self.counts.counters))
