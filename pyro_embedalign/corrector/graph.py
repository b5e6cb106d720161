"""What the corrector reads: a batch's candidate links and their words, with features that suit any language.

The shipped weights, and those in every saved model, depend on these features and on their order.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pyro_embedalign.counts.emissions import Evidence
from pyro_embedalign.counts.links import ONE
from pyro_embedalign.counts.model import Counted, LinkCounts, Text
from pyro_embedalign.counts.tallies import AHEAD, BACK, REACH, Tallies
from pyro_embedalign.counts.units import Side, Tokens
from pyro_embedalign.links.probabilities import EncoderFeatures, LinkProbabilities
from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.text.normalization import bare

_LEAST = 0.01  # a less probable link is no candidate, unless it lies beside a likely one
_LIKELY = 0.5
_WELL_LINKED = 0.6  # a word that has such a link needs no candidates from its neighbours
_HABIT_PRIOR = 3.0  # jumps of any word that are added to each word's own
_NEAR_JUMPS = slice(BACK - 1, BACK + 3)  # from one word back to two ahead
_AROUND = [(di, dj) for di in (-1, 0, 1) for dj in (-1, 0, 1) if di or dj]

LINK_FEATURES, WORD_FEATURES = 20, 21
_LENGTH, _SHORT = 10, 0.35  # the feature that has a word's length, in tens of letters


class Graph(NamedTuple):
    """links: [links, LINK_FEATURES]. words: [words, WORD_FEATURES], those of both languages.

    These hold indices into the two, with -1 for none:
    ends: [links, 2], a link's L1 word and L2 word. around: [links, 8], the links in the cells around it.
    beside: [words, 2], the words before and after a word.
    frequent: [words], a word's number among those that have a vector, or 0.
    """

    links: np.ndarray
    words: np.ndarray
    ends: np.ndarray
    around: np.ndarray
    beside: np.ndarray
    frequent: np.ndarray

    @classmethod
    def joined(cls, graphs: Sequence["Graph"]) -> "Graph":
        parts, links, words = [], 0, 0
        for graph in graphs:
            around, beside = _moved(graph.around, links), _moved(graph.beside, words)
            parts.append(graph._replace(ends=graph.ends + words, around=around, beside=beside))
            links, words = links + len(graph.links), words + len(graph.words)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


Cells = tuple[np.ndarray, np.ndarray, np.ndarray]  # of the candidates: the place in the batch, i and j


def split(graph: Graph, cells: Cells, m: np.ndarray, n: np.ndarray) -> Iterator[tuple[Graph, Cells]]:
    """The graph of each pair of a batch, whose sentences have the lengths `m` and `n`."""
    owners, numbers = np.repeat(np.tile(np.arange(len(m)), 2), np.append(m, n)), np.full(len(graph.words) + 1, -1)
    for pair, (start, stop) in enumerate(pairwise(np.searchsorted(cells[0], np.arange(len(m) + 1)))):
        links, words = slice(start, stop), np.flatnonzero(owners == pair)
        numbers[words] = np.arange(len(words))
        indices = numbers[graph.ends[links]], _moved(graph.around[links], -start), numbers[graph.beside[words]]
        part = Graph(graph.links[links], graph.words[words], *indices, graph.frequent[words])
        yield part, (cells[0][links] - pair, cells[1][links], cells[2][links])


def compound_parts(graph: Graph) -> np.ndarray:
    """[links]: how surely a word chooses a longer one, whose link to its neighbour both directions make."""
    forward, reverse = graph.links[:, 1], graph.links[:, 2]
    both = np.append(forward * reverse, np.float32(0))
    lengths = graph.words[:, _LENGTH].take(graph.ends)
    is_part = (lengths > _SHORT) & (lengths < lengths[:, ::-1])
    beside_in_l1, beside_in_l2 = (
        both.take(graph.around[:, _AROUND.index((di, dj))]) + both.take(graph.around[:, _AROUND.index((-di, -dj))])
        for di, dj in ((1, 0), (0, 1))
    )
    return np.maximum(reverse * beside_in_l1 * is_part[:, 0], forward * beside_in_l2 * is_part[:, 1]).clip(max=1)


def word_maxima(values: np.ndarray, ends: np.ndarray, words: int) -> np.ndarray:
    """[words, width]: the largest of `values` [links, width] among each word's links, or 0."""
    found = np.zeros((words, values.shape[1]), np.float32)
    _raise_to_maxima(found, values, ends)
    return found


@compiled
def _raise_to_maxima(found: np.ndarray, values: np.ndarray, ends: np.ndarray) -> None:
    for k in range(len(values)):
        for side in range(2):
            word = np.uint64(ends[k, side])
            for d in range(np.uint64(values.shape[1])):
                found[word, d] = max(found[word, d], values[k, d])


class Graphs:
    """Makes the graphs of a text. `frequent` has the words of each language that have a vector.

    If it `is_wide`, all cells near a likely link are candidates. That is slower, but a user's conventions need it.
    """

    def __init__(self, text: Text, counts: LinkCounts, frequent: Sequence[Sequence[str]], is_wide: bool) -> None:
        self.is_wide = is_wide
        self.l1 = _Side(text.l1, counts.tallies[0], frequent[0], first_number=1)
        self.l2 = _Side(text.l2, counts.tallies[1], frequent[1], first_number=1 + len(frequent[0]))

    def __call__(self, pairs: np.ndarray, probabilities: LinkProbabilities) -> tuple[Graph, Cells]:
        counted, (forward, reverse) = probabilities.counted, probabilities.grids
        assert counted and probabilities.reverse is not None
        x, y = counted.pairs.x, counted.pairs.y
        cells = pair, i, j = _candidates(probabilities, x.lengths, y.lengths, self.is_wide)
        forward, reverse = forward[cells], reverse[cells]
        links = [
            *((forward + reverse) / 2, forward, reverse, np.sqrt(np.sqrt(forward)), np.sqrt(np.sqrt(reverse))),
            *_counted_links(counted, cells),
            2 * abs((i + 0.5) / x.lengths[pair] - (j + 0.5) / y.lengths[pair]),  # the distance from the diagonal
            *_encoder_links(probabilities.encoder, cells),
        ]

        lengths = np.concatenate([x.lengths, y.lengths])
        starts = lengths.cumsum() - lengths
        ends = np.stack([starts[pair] + i, starts[len(pairs) + pair] + j], 1)
        beside = np.arange(lengths.sum())[:, None] + [-1, 1]
        beside[starts, 0] = beside[starts + lengths - 1, 1] = -1

        # How many words choose this one, and how likely its best link is.
        chosen_by = np.bincount(ends.ravel(), np.stack([forward, reverse], 1).ravel(), len(beside))
        best = word_maxima(links[0].astype(np.float32).reshape(-1, 1), ends, len(beside))
        l1 = self.l1.words(pairs, x, counted.l1, probabilities.reverse[..., 0], y.lengths)
        l2 = self.l2.words(pairs, y, counted.l2, probabilities.forward[..., 0], x.lengths)
        words = np.column_stack([np.concatenate([l1[0], l2[0]]), chosen_by.clip(max=3).astype(np.float32), best])
        around = _around(cells, probabilities.scores.shape)
        graph = Graph(np.stack(links, 1, dtype=np.float32), words, ends, around, beside, np.append(l1[1], l2[1]))
        return graph, cells


class _Side:
    def __init__(self, side: Side, tallies: Tallies, frequent: Sequence[str], first_number: int) -> None:
        sentences = self.sentences = side.sentences
        shapes = np.fromiter(map(_shape, sentences.forms), (np.float32, 4))
        self.of_forms = np.concatenate([shapes, _habits(tallies, side.words[sentences.word_of])], 1)
        self.unlinked_share = 1 - (tallies.totals[1] + ONE) / (tallies.totals[0] + 2 * ONE)
        numbers = {word: k for k, word in enumerate(frequent, first_number)}
        self.frequent = np.array([numbers.get(sentences.words[k], 0) for k in sentences.word_of.tolist()], np.int64)

    def words(
        self,
        pairs: np.ndarray,
        tokens: Tokens,
        evidence: Evidence,
        unlinked: np.ndarray,
        other_lengths: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The features of the batch's words end to end, and their numbers among the frequent ones."""
        positions = np.arange(tokens.words.shape[1])
        is_word = positions < tokens.lengths[:, None]
        forms = self.sentences.tokens.array.take((self.sentences.offsets[pairs, None] + positions)[is_word])
        columns = [
            _how_often(evidence.seen[is_word]),
            _how_often(evidence.stem_seen[is_word]),
            np.log(evidence.rarity[is_word].clip(1, 20_000)) / 5 - 1,
            evidence.null[is_word] - 1,  # whether the word usually has no link
            unlinked[is_word],
            np.log(tokens.lengths / other_lengths).clip(-1, 1).repeat(tokens.lengths),
            np.full(len(forms), self.unlinked_share),
        ]
        features = np.stack(columns, 1, dtype=np.float32), self.of_forms.take(forms, 0)
        return np.concatenate(features, 1), self.frequent[forms]


def _candidates(probabilities: LinkProbabilities, m: np.ndarray, n: np.ndarray, is_wide: bool) -> Cells:
    """The links that have some probability, and those that would join a word to its neighbour's translation."""
    scores, encoder = probabilities.scores, probabilities.encoder
    is_candidate = scores > _LEAST
    if encoder:
        is_candidate |= encoder.scores > 10 * _LEAST
    pair, i, j = np.unravel_index(np.flatnonzero(scores > _LIKELY), scores.shape)
    is_strong = (scores[pair, i, j] > _WELL_LINKED) & (not is_wide)
    for axis, (places, lengths) in enumerate(((i, m), (j, n)), 1):
        is_open = np.arange(scores.shape[axis] + 2) < lengths[:, None]  # the last two never are, for -1 and -2
        is_open[pair[is_strong], places[is_strong]] = False
        for step in (-2, -1, 1, 2) if is_wide else (-1, 1):
            kept = is_open[pair, places + step]
            is_candidate[pair[kept], i[kept] + step * (axis == 1), j[kept] + step * (axis == 2)] = True
    pair, i, j = np.unravel_index(np.flatnonzero(is_candidate), scores.shape)
    return pair, i, j


def _around(cells: Cells, shape: tuple[int, ...]) -> np.ndarray:
    batch, m, n = shape
    numbers = np.full(batch * (m + 2) * (n + 2), -1, np.int32)  # each grid has a border
    places = (cells[0] * (m + 2) + cells[1] + 1) * (n + 2) + cells[2] + 1
    numbers[places] = np.arange(len(places))
    return numbers[places[:, None] + [di * (n + 2) + dj for di, dj in _AROUND]]


def _counted_links(counted: Counted, cells: Cells) -> list[np.ndarray]:
    """How often other pairs link the two words and the two stems, and how alike they are spelt."""
    pair, i, j = cells
    words, stems = (grid[cells].clip(0) / ONE for grid in (counted.words, counted.stems))
    x, y = pair * counted.words.shape[1] + i, pair * counted.words.shape[2] + j
    return [
        _how_often(words),
        _how_often(stems),
        words / (counted.l1.seen.take(x) + 1),
        words / (counted.l2.seen.take(y) + 1),
        stems / (counted.l1.stem_seen.take(x) + 1),
        stems / (counted.l2.stem_seen.take(y) + 1),
        counted.spelling[cells] / np.float32(64),
    ]


def _encoder_links(encoder: EncoderFeatures | None, cells: Cells) -> list[np.ndarray]:
    """They fade to zero for an encoder that does not know the languages."""
    if not encoder:
        return [np.zeros(len(cells[0]), np.float32)] * 7
    of_states = [encoder.was_read[cells[0]], *(g[cells] for g in (encoder.scores, encoder.cosines, encoder.mutual))]
    of_vectors = [np.ones(len(cells[0])), encoder.vector_cosines[cells], encoder.vector_mutual[cells]]
    return [encoder.trust * feature for feature in of_states + of_vectors]


def _habits(tallies: Tallies, units: np.ndarray) -> np.ndarray:
    """[units, 8]: how links usually jump to a word and from it. A jump of 0 means that it has several links."""
    usual = np.bincount(np.arange(-REACH, REACH + 1).clip(-BACK, AHEAD) + BACK, tallies.jumps + 1)
    habits = []
    for jumps in (tallies.landing[units] / ONE, tallies.leaving[units] / ONE):
        shares = (jumps + _HABIT_PRIOR * usual / usual.sum()) / (jumps.sum(1, keepdims=True) + _HABIT_PRIOR)
        habits.append(np.sqrt(shares[:, _NEAR_JUMPS].clip(0)))
    return np.concatenate(habits, 1, dtype=np.float32)


def _how_often(counts: np.ndarray) -> np.ndarray:
    """It levels off, so that a text of millions of pairs has no values that training never met."""
    return np.log1p(counts.clip(max=300)) / 4


def _shape(token: str) -> tuple[float, ...]:
    word = bare(token)
    return not word[:1].isalnum(), word[:1].isupper(), word[:1].isdigit(), min(len(word), 15) / 10


def _moved(indices: np.ndarray, offset: int) -> np.ndarray:
    return np.where(indices < 0, -1, indices + offset)
