"""What a user already knows of the links: those of some pairs, or a glossary. Each is a `text.bitext.Hint`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pyro_embedalign.alignment.links import Gold, Link, check_fits
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import PathLike, describe, read_lines
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.tokens import normalize, split

RULED_OUT = -1e4  # far below any log probability, yet single precision still has room for one beside it
GLOSSARY_WEIGHT = 3.0  # a link in the glossary is about 20 times as likely as it would be

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class KnownLinks:
    """In these pairs a word is linked to a word that it may be linked to, or to NULL if none of those is sure."""

    pairs: Mapping[int, Gold]

    @classmethod
    def of(cls, links: Sequence[Gold | Iterable[Link] | None], bitext: Bitext, name: str) -> "KnownLinks":
        """`links` has an entry for every pair, with no links where they are not known."""
        sets = (pair if isinstance(pair, Gold) else frozenset(map(tuple, pair or ())) for pair in links)
        gold = [pair if isinstance(pair, Gold) else Gold(pair, pair) for pair in sets]  # type: ignore[arg-type]
        check_fits(gold, bitext.l1.lengths.tolist(), bitext.l2.lengths.tolist(), name, flags=False)
        return cls({k: pair for k, pair in enumerate(gold) if pair.possible})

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
    """Favours the links between an entry's two sides, in any pair that has both. Case does not matter."""

    entries: Mapping[str, list[tuple[Phrase, Phrase]]]  # under the first L1 word

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Glossary":
        entries = defaultdict(list)
        for number, pair in enumerate(pairs, 1):
            sides = [] if isinstance(pair, str) else [tuple(map(normalize, split(side))) for side in pair]
            require(len(sides) == 2 and all(sides), f"glossary entry {number} is not an (L1 words, L2 words) pair")
            entries[sides[0][0]].append((sides[0], sides[1]))
        return cls(dict(entries))

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        for grid, k in zip(grids, indices.tolist(), strict=True):
            x, y = (tuple(side.words[word] for word in side.ids(k).tolist()) for side in (l1, l2))
            listed, y_words = np.zeros(grid.shape, bool), set(y)
            for i, word in enumerate(x):
                for source, target in self.entries.get(word, ()):
                    if target[0] in y_words and x[i : i + len(source)] == source:
                        for j in (j for j in range(len(y)) if y[j : j + len(target)] == target):
                            listed[1 + i : 1 + i + len(source), 1 + j : 1 + j + len(target)] = True
            grid[listed] += GLOSSARY_WEIGHT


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
    known_links: Sequence[Gold | Iterable[Link] | None] | None,
    glossary: Iterable[tuple[str, str]] | None,
    name: str = "known_links",
) -> Bitext:
    if known_links is not None:
        bitext = bitext.with_hints(KnownLinks.of(known_links, bitext, name))
    return bitext if glossary is None else bitext.with_hints(Glossary.of(glossary))


def known_pairs(bitext: Bitext) -> dict[int, Gold]:
    return {k: gold for hint in bitext.hints if isinstance(hint, KnownLinks) for k, gold in hint.pairs.items()}
