"""What a user already knows of the links: those of some pairs, or a glossary. Each is a `text.bitext.Hint`."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import index

import numpy as np

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.hints.partial_links import Choices, PartialLinks
from pyro_embedalign.links.formats import RULED_OUT, Gold, Link, check_fits, parse_links
from pyro_embedalign.text.bitext import Bitext, Hint
from pyro_embedalign.text.lines import PathLike, describe, read_lines
from pyro_embedalign.text.normalization import LOWER, NORMALIZERS
from pyro_embedalign.text.phrases import Phrase, atoms, end_of, spans_of
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.tokenizers import split

log = logging.getLogger(__name__)

GLOSSARY_WEIGHT = 3.0  # a link in the glossary is about 20 times as likely as it would be

Span = tuple[int, int]
Entries = Mapping[str, list[tuple[Phrase, Phrase]]]  # under the first part of the L1 phrase
GivenLinks = Gold | Iterable[Link] | str | None  # of one pair; a string is a Pharaoh line


@dataclass(frozen=True)
class KnownLinks:
    """In these pairs a word is linked to a word that it may be linked to, or to NULL if none of those is sure."""

    pairs: Mapping[int, Gold]

    @classmethod
    def of(cls, links: Sequence[GivenLinks], bitext: Bitext, name: str) -> "KnownLinks":
        """`links` has an entry for each of the first pairs, with no links where they are not known."""
        return cls(fitting(links, bitext.l1.lengths, bitext.l2.lengths, name))

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        for grid, k in zip(grids, indices.tolist(), strict=True):
            if gold := self.pairs.get(k):
                allowed = np.zeros(grid.shape, bool)
                allowed[0] = allowed[:, 0] = True
                for i, j in gold.possible:
                    allowed[1 + i, 1 + j] = True
                for i, j in gold.sure:
                    allowed[1 + i, 0] = allowed[0, 1 + j] = False
                grid[~allowed] += RULED_OUT


@dataclass(frozen=True)
class Glossary:
    """Favours the links between an entry's two sides, in any pair that has both. Case does not matter.

    An entry is normalised as the text is, and matches however a tokeniser has cut it there.
    """

    entries: Entries  # as a model of format 1 reads them, since its checkpoints hold a hash of this `repr`
    written: tuple[tuple[str, str], ...] = field(repr=False)
    _by_normalizations: dict[tuple[str, str], Entries] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Glossary":
        written = []
        for number, pair in enumerate(pairs, 1):
            sides = [] if isinstance(pair, str) else list(pair)
            is_entry = len(sides) == 2 and all(map(split, sides))
            require(is_entry, f"glossary entry {number} is not an (L1 words, L2 words) pair")
            written.append((sides[0], sides[1]))
        return cls(_entries(written, LOWER, LOWER), tuple(written))

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        for grid, k in zip(grids, indices.tolist(), strict=True):
            listed = np.zeros(grid.shape, bool)
            for (i, i_end), (j, j_end) in self._matches(l1, l2, k):
                listed[1 + i : 1 + i_end, 1 + j : 1 + j_end] = True
            grid[listed] += GLOSSARY_WEIGHT

    def matches(self, bitext: Bitext) -> bool:
        """Whether any pair has both sides of an entry."""
        l1, l2 = bitext.l1, bitext.l2
        x, y = ({part for word in side.words for part in _parts(word, side.normalization)} for side in (l1, l2))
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
        x, y = ([_parts(side.words[word], side.normalization) for word in side.ids(k).tolist()] for side in (l1, l2))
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


def _entries(written: Iterable[tuple[str, str]], l1_normalization: str, l2_normalization: str) -> Entries:
    entries = defaultdict(list)
    for x, y in written:
        source = _phrase(x, l1_normalization)
        entries[source[0]].append((source, _phrase(y, l2_normalization)))
    return dict(entries)


def _phrase(text: str, normalization: str) -> Phrase:
    words = map(NORMALIZERS[normalization], split(text))
    return tuple(part for word in words for part in _parts(word, normalization))


def _parts(word: str, normalization: str) -> Phrase:
    """A model of format 1 keeps its links, so there an entry matches only where its own spaces cut it."""
    return (word,) if normalization == LOWER else atoms(word)


def read_glossary(path: PathLike, encoding: str = "utf-8-sig") -> Iterator[tuple[str, str]]:
    """The first two columns of a TSV file."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line is not None and not split(line):
            continue
        cells = (line or "").split("\t")
        if len(cells) < 2 or not all(map(split, cells[:2])):
            raise InputError(f"{describe(path)}, line {number}: expected an L1 word, a tab and an L2 word")
        yield cells[0], cells[1]


def with_knowledge(
    bitext: Bitext,
    known_links: Sequence[GivenLinks] | None,
    glossary: Iterable[tuple[str, str]] | None,
    name: str = "known_links",
    *,
    partial_links: Sequence[Choices | None] | None = None,
    partial_name: str = "partial_links",
) -> Bitext:
    """The two names are those of the links in an error."""
    if known_links is not None:
        bitext = bitext.with_hints(KnownLinks.of(known_links, bitext, name))
    if glossary is not None:
        entries = Glossary.of(glossary)
        entries.warn_if_unmatched(bitext)
        bitext = bitext.with_hints(entries)
    if partial_links is not None:
        bitext = bitext.with_hints(PartialLinks.of(partial_links, bitext, known_pairs(bitext), partial_name))
    return bitext


def fitting(
    links: Sequence[GivenLinks], m: np.ndarray, n: np.ndarray, name: str, unit: str = "pair"
) -> dict[int, Gold]:
    """The pairs that have links, which must fit sentences of `m` and `n` tokens."""
    gold = [as_gold(some, f"{name}, {unit} {number}") for number, some in enumerate(links, 1)]
    while gold and not gold[-1].possible:
        gold.pop()
    check_fits(gold, m[: len(gold)].tolist(), n[: len(gold)].tolist(), name, flags=False, unit=unit)
    return {k: pair for k, pair in enumerate(gold) if pair.possible}


def excerpt(bitext: Bitext, lines: Sequence[int]) -> Bitext:
    """Some pairs of a text, with the hints that belong to them."""
    sides = bitext.l1, bitext.l2
    l1, l2 = (Sentences.from_tokens(map(side.written, lines)).normalized(side.normalization) for side in sides)
    places = {k: place for place, k in enumerate(lines)}
    return Bitext(l1, l2, hints=hints_without(bitext, lambda k: k not in places, places.__getitem__))


def hints_without(
    bitext: Bitext, is_dropped: Callable[[int], bool], number: Callable[[int], int] = int
) -> tuple[Hint, ...]:
    """The text's hints, less the known and partial links of some pairs. The other pairs may get a new `number`."""
    hints = []
    for hint in bitext.hints:
        if isinstance(hint, KnownLinks | PartialLinks):
            hint = replace(hint, pairs={number(k): links for k, links in hint.pairs.items() if not is_dropped(k)})  # type: ignore[arg-type]
        hints.append(hint)
    return tuple(hints)


def known_pairs(bitext: Bitext) -> dict[int, Gold]:
    return {k: gold for hint in bitext.hints if isinstance(hint, KnownLinks) for k, gold in hint.pairs.items()}


def as_gold(links: GivenLinks, place: str) -> Gold:
    if isinstance(links, Gold):
        return links
    if isinstance(links, str):
        return parse_links(links, place)
    try:
        sure = frozenset(() if links is None else ((index(i), index(j)) for i, j in links))
    except (TypeError, ValueError):
        raise InputError(f"{place}: expected a list of (i, j), a Pharaoh line or None") from None
    return Gold(sure, sure)
