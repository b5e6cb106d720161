"""A user's glossary, which favours the links between the two sides of each entry."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, product

import numpy as np

from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.normalization import NORMALIZERS, bare, lower
from pyro_embedalign.text.phrases import Phrase, atoms, end_of, phrases_of, spans_of
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.tokenizers import split

log = logging.getLogger(__name__)

GLOSSARY_WEIGHT = 3.0  # a link between rare words is about 20 times as likely as it would be
_COMMON_SHARE, _COMMON_COUNT = 0.003, 20  # a word that has both is common enough for half the weight

Span = tuple[int, int]
Entries = Mapping[str, list[tuple[Phrase, Phrase]]]  # under the first part of the L1 phrase


class Glossary:
    """A `text.bitext.Hint`. An entry is normalised as the text is, and matches however the text was tokenised."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.written: list[tuple[str, str]] = []
        self._by_normalizations: dict[tuple[str, str], Entries] = {}
        for number, pair in enumerate(pairs, 1):
            sides = [] if isinstance(pair, str) else list(pair)
            is_entry = len(sides) == 2 and all(map(split, sides))
            require(is_entry, f"glossary entry {number} is not an (L1 words, L2 words) pair")
            self.written.append((sides[0], sides[1]))

    def __repr__(self) -> str:
        """Checkpoints hold a hash of this, so it must not change."""
        entries = defaultdict(list)
        for entry in self.written:
            source, target = (tuple(map(lower, split(side))) for side in entry)
            entries[source[0]].append((source, target))
        return f"Glossary(entries={dict(entries)!r})"

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        for grid, k in zip(grids, indices.tolist(), strict=True):
            weights = np.zeros(grid.shape, np.float32)
            for (i, i_end), (j, j_end) in self._matches(l1, l2, k):
                share = min(_rarity(l1, l1.ids(k)[i:i_end]), _rarity(l2, l2.ids(k)[j:j_end]))
                cells = weights[1 + i : 1 + i_end, 1 + j : 1 + j_end]
                np.maximum(cells, GLOSSARY_WEIGHT * share, out=cells)
            grid += weights

    def matches(self, bitext: Bitext) -> bool:
        """Whether any pair has both sides of an entry."""
        l1, l2 = bitext.l1, bitext.l2
        x, y = ({part for word in side.words for part in atoms(bare(word))} for side in (l1, l2))
        entries = chain.from_iterable(self._entries_for(l1, l2).values())
        if not any(x.issuperset(source) and y.issuperset(target) for source, target in entries):
            return False  # with no need to read a large text
        return any(any(self._matches(l1, l2, k)) for k in range(len(bitext)))

    def warn_if_unmatched(self, bitext: Bitext) -> None:
        if self.matches(bitext):
            return
        if self.matches(bitext.flipped()):
            advice = "it would with its columns swapped, since L1 comes first"
        else:
            advice = "a pair must have both sides of an entry, as whole tokens; raw text needs --raw"
        log.warning("the glossary matches nothing in the text: %s", advice if self.written else "it has no entries")

    def _matches(self, l1: Sentences, l2: Sentences, k: int) -> Iterator[tuple[Span, Span]]:
        entries = self._entries_for(l1, l2)
        x, y = ([_parts(side.words[word]) for word in side.ids(k).tolist()] for side in (l1, l2))
        y_starts = {word[0] for word in y}
        for i, word in enumerate(x):
            for source, target in entries.get(word[0], ()):
                if target[0] in y_starts and (end := end_of(source, x, i)):
                    yield from (((i, end), span) for span in spans_of(target, y))

    def _entries_for(self, l1: Sentences, l2: Sentences) -> Entries:
        key = l1.normalization, l2.normalization
        if key not in self._by_normalizations:
            self._by_normalizations[key] = _entries(self.written, *key)
        return self._by_normalizations[key]


@lru_cache(2**16)
def _parts(word: str) -> Phrase:
    return atoms(bare(word))


def _entries(written: Iterable[tuple[str, str]], l1_normalization: str, l2_normalization: str) -> Entries:
    entries = defaultdict(list)
    for x, y in dict.fromkeys(written):
        for source, target in product(_phrases(x, l1_normalization), _phrases(y, l2_normalization)):
            entries[source[0]].append((source, target))
    return {first: list(dict.fromkeys(some)) for first, some in entries.items()}


def _phrases(text: str, normalization: str) -> list[Phrase]:
    return phrases_of(map(NORMALIZERS[normalization], split(text)))


def _rarity(side: Sentences, words: np.ndarray) -> float:
    """From 1 down to 0, by the rarest of some `words`.

    A model knows a common word better than a glossary does: `the` is not `le` wherever a pair has both.
    """
    counts = side.training_counts
    count = min(counts[word] if word < len(counts) else 0 for word in words.tolist())
    common = max(_COMMON_COUNT, _COMMON_SHARE * side.training_tokens)
    return 1 / (1 + (count / common) ** 2)
