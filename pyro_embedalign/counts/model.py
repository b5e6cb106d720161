"""The count model: what it has counted, and the posterior over a batch's links that follows from that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pyro_embedalign.counts import emissions, hmm
from pyro_embedalign.counts.links import ONE, Links, Memory
from pyro_embedalign.counts.table import Table
from pyro_embedalign.counts.tallies import Tallies, count_jumps, count_words, coverage
from pyro_embedalign.counts.units import Side, Tokens, Units
from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import Bitext

# The networks count for more as the text grows. Chosen on the dev sets, and a saved model's links depend on them.
_TOKENS, _WEIGHTS, _NEURAL_WEIGHTS = (7_000, 12_000, 2_000_000), (1.0, 0.85, 0.65), (0.0, 0.15, 0.6)


@dataclass(frozen=True)
class DirichletCounts:
    """A translation table with a Dirichlet prior, which backs off from words to stems and from stems to spelling."""

    word_prior: float = 12.0
    stem_prior: float = 24.0
    spelling: float = 7.0
    discount: float = 0.3
    null_probability: float = 0.2
    floor: float = 0.001
    sweeps: int | None = None
    smoothing: float = 0.02
    weight: float | None = None
    neural_weight: float | None = None
    memory: int = 200_000  # tokens. A larger text's links are no worse with each pair's own left in the counts.

    def __post_init__(self) -> None:
        require(
            min(self.word_prior, self.stem_prior, self.smoothing) > 0,
            "counts.word_prior, stem_prior and smoothing must be positive",
        )
        require(0 <= self.spelling <= 20, "counts.spelling must be from 0 to 20")
        require(0 < self.null_probability < 1, "counts.null_probability must be between 0 and 1")
        require(0 <= self.floor < 1, "counts.floor must be at least 0 and less than 1")
        require(
            self.sweeps is None or (type(self.sweeps) is int and self.sweeps > 0),
            f"counts.sweeps must be a positive whole number, not {self.sweeps!r}",
        )
        require(
            all(
                isinstance(v, int | float) and v >= 0
                for v in (self.discount, self.weight or 0, self.neural_weight or 0)
            ),
            "counts.discount, weight and neural_weight must be numbers, and cannot be negative",
        )

    def powers(self, tokens: int) -> tuple[float, float]:
        """Of the counts and the networks in decoding, for a model that trained on this many L1 `tokens`."""
        given = self.weight, self.neural_weight
        usual = (float(np.interp(np.log(tokens), np.log(_TOKENS), powers)) for powers in (_WEIGHTS, _NEURAL_WEIGHTS))
        weight, neural_weight = (
            default if power is None else power for power, default in zip(given, usual, strict=True)
        )
        return weight, neural_weight


_NULL_PRIOR = 2.0  # occurrences of any word that are added to each word's own
_NULL_POWER = 0.6
_FEW = 0.4  # links. A smaller count is mostly noise.

Both = tuple[np.ndarray, np.ndarray]  # forward [batch, n, 1 + m] and reverse [batch, m, 1 + n]


class Pairs(NamedTuple):
    """A batch. hints: [batch, 1 + m, 1 + n], a log weight on each link, where 0 is NULL."""

    x: Tokens
    y: Tokens
    hints: np.ndarray | None = None


class Counted(NamedTuple):
    """What the other pairs say of a batch.

    words, stems: [batch, m, n], their links between the two words or stems, with `ONE` for each.
    spelling: [batch, m, n], the words' likeness, from 0 to 64.
    """

    pairs: Pairs
    words: np.ndarray
    stems: np.ndarray
    spelling: np.ndarray
    l1: emissions.Evidence
    l2: emissions.Evidence


@dataclass(frozen=True)
class Text:
    """A bitext, as the counts read it."""

    bitext: Bitext
    l1: Side
    l2: Side

    def pairs(self, indices: np.ndarray) -> Pairs:
        x, y = self.l1.tokens(indices), self.l2.tokens(indices)
        if not self.bitext.hints:
            return Pairs(x, y)
        return Pairs(x, y, self.bitext.hint_grids(indices, x.words.shape[1], y.words.shape[1]))


class LinkCounts:
    """Both directions share `table`, and each language has its `tallies`.

    `memory` has the links that a small training text added, so that its pairs are decoded without them too.
    """

    def __init__(self, settings: DirichletCounts, l1: Units, l2: Units) -> None:
        self.settings, self.units = settings, (l1, l2)
        self.table, self.tallies = Table(), (Tallies.empty(l1), Tallies.empty(l2))
        self.memory = Memory.empty()

    def read(self, bitext: Bitext) -> Text:
        """The vocabularies have encoded `bitext`."""
        return Text(bitext, self.units[0].read(bitext.l1), self.units[1].read(bitext.l2))

    def count(self, pairs: Pairs, links: Links, sign: int = 1) -> None:
        """Adds the `links` of `pairs`, or with a `sign` of -1 removes them."""
        for counter in self.counters:
            counter(pairs, links, sign)

    @property
    def counters(self) -> list[Callable[[Pairs, Links, int], None]]:
        """The parts of `count`. They change different arrays, so they can run at once."""
        return [self._count_links, partial(self._count_side, 0), partial(self._count_side, 1)]

    def add(self, other: "LinkCounts") -> None:
        """Adds all that `other` has counted of the words and stems that these counts know."""
        places = [theirs.places_in(ours) for theirs, ours in zip(other.units, self.units, strict=True)]
        l1_units, l2_units, counts = other.table.entries()
        self.table.add(places[0][l1_units], places[1][l2_units], counts)
        for ours, theirs, moved in zip(self.tallies, other.tallies, places, strict=True):
            ours.add(theirs, moved)

    def word_links(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Three of [entries], in the order of their words: an L1 word, an L2 word, and how many links they have."""
        x, y, links = self.table.entries()
        kept = (x <= len(self.units[0].vocabulary)) & (y <= len(self.units[1].vocabulary)) & (links >= _FEW * ONE)
        return x[kept] - 1, y[kept] - 1, links[kept] / ONE

    def relink(self, text: Text, indices: np.ndarray, links: Links) -> None:
        """Counts `links` for some pairs, in place of those that `memory` has of them."""
        pairs = text.pairs(indices)
        self.count(pairs, self.memory.recall(text.bitext, indices), -1)
        self.count(pairs, links)
        if len(self.memory.keys):
            self.memory = self.memory.updated(text.bitext, indices, links)

    def look_up(self, pairs: Pairs, own: Links) -> Counted:
        """With the pairs' `own` links taken out of the counts, so that a rare word cannot explain itself."""
        x, y, _ = pairs
        grids, repeats = [], []
        for l1_units, l2_units in ((x.words, y.words), (x.stems, y.stems)):
            repeats.append((emissions.repeats(l1_units, x.lengths), emissions.repeats(l2_units, y.lengths)))
            grids.append(self.table.look_up(l1_units, l2_units, x.lengths, y.lengths))
            emissions.take_out_links(grids[-1], own, *repeats[-1])
        l1 = self._evidence(0, x, own, repeats[0][0], repeats[1][0])
        l2 = self._evidence(1, y, own.flipped(), repeats[0][1], repeats[1][1])
        return Counted(pairs, grids[0], grids[1], emissions.likeness(x, y), l1, l2)

    def emitted(self, counted: Counted) -> Both:
        settings, (x, y, hints) = self.settings, counted.pairs
        priors = map(np.float32, (settings.word_prior, settings.stem_prior, settings.discount))
        grids, boosts = (counted.words, counted.stems, counted.spelling), emissions.boosts(settings.spelling)
        forward, reverse = emissions.both_directions(*grids, boosts, counted.l1, counted.l2, *priors)
        if hints is not None:
            forward *= _factors(_by_word(hints, 0), x)
            reverse *= _factors(_by_word(hints, 1), y)
        return forward, reverse

    def diagonal_posteriors(self, counted: Counted) -> Both:
        pairs, (forward, reverse) = counted.pairs, self.emitted(counted)
        m, n, null = pairs.x.lengths, pairs.y.lengths, np.float32(self.settings.null_probability)
        return hmm.under_diagonal(forward, m, n, null), hmm.under_diagonal(reverse, n, m, null)

    def posteriors(self, counted: Counted, evidence: Sequence[np.ndarray] = ()) -> Both:
        """Under the HMM. `evidence` has the neural model's log emissions, for one direction or both."""
        settings, pairs, found = self.settings, counted.pairs, []
        weight, neural_weight = settings.powers(self.units[0].vocabulary.tokens)
        for side, emitted in enumerate(self.emitted(counted)):
            x, y = (pairs.y, pairs.x) if side else (pairs.x, pairs.y)
            hmm.prune(emitted, x.lengths, y.lengths, np.float32(settings.floor))
            if side < len(evidence) and (weight, neural_weight) != (1, 0):
                factors = neural_weight * evidence[side]
                if pairs.hints is not None:  # which keep their whole weight
                    factors += (1 - weight) * _by_word(pairs.hints, side)
                hmm.join(emitted, float(weight), np.ascontiguousarray(factors), x.lengths, y.lengths)
            moves = hmm.moves(self.tallies[side], x, settings.null_probability)
            found.append(hmm.under_hmm(emitted, moves, x.lengths, y.lengths, np.float32(settings.null_probability)))
        return found[0], found[1]

    def _count_links(self, pairs: Pairs, links: Links, sign: int) -> None:
        for l1_units, l2_units in ((pairs.x.words, pairs.y.words), (pairs.x.stems, pairs.y.stems)):
            self.table.add(*links.ends(l1_units, l2_units), sign * links.weight.astype(np.int64))

    def _count_side(self, side: int, pairs: Pairs, links: Links, sign: int) -> None:
        x, y, links = (pairs.y, pairs.x, links.flipped()) if side else (pairs.x, pairs.y, links)
        count_words(self.tallies[side], x, links, sign)
        count_jumps(self.tallies[side], x, y, links, sign)

    def _evidence(
        self, side: int, x: Tokens, own: Links, word_repeats: np.ndarray, stem_repeats: np.ndarray
    ) -> emissions.Evidence:
        tallies, rarity = self.tallies[side], self.units[side].rarity
        covered = coverage(own, *x.words.shape)
        occurs = np.where(covered < 0, covered, np.int32(ONE))
        seen = emissions.of_other_pairs(tallies.seen, x.words, occurs, word_repeats, x.lengths)
        stem_seen = emissions.of_other_pairs(tallies.seen, x.stems, occurs, stem_repeats, x.lengths)
        linked = emissions.of_other_pairs(tallies.linked, x.words, covered, word_repeats, x.lengths)
        # NULL favours the words that often go without a link.
        usual = 1 - float(tallies.totals[1] + ONE) / float(tallies.totals[0] + 2 * ONE)
        unlinked = (np.maximum(seen - linked, 0) + _NULL_PRIOR * usual) / (seen + _NULL_PRIOR)
        null = (unlinked / usual) ** _NULL_POWER
        return emissions.Evidence(seen, stem_seen, rarity.take(x.words), rarity.take(x.stems), null, x.lengths)


def _by_word(hints: np.ndarray, side: int) -> np.ndarray:
    """In the shape of the forward emissions, or with a `side` of 1 of the reverse ones."""
    return hints[:, 1:] if side else hints[:, :, 1:].swapaxes(1, 2)


def _factors(hints: np.ndarray, x: Tokens) -> np.ndarray:
    """exp of `hints` [batch, n, 1 + m], scaled so that each word's largest is 1."""
    real = np.arange(hints.shape[2]) <= x.lengths[:, None, None]
    hints = np.where(real, hints, -np.inf)
    return np.exp(hints - hints.max(-1, keepdims=True))
