"""How given L1 terms are translated in a text."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.alignment.wording import Wording, joined
from pyro_embedalign.errors import require
from pyro_embedalign.text.formats import kinds
from pyro_embedalign.text.formats.source import Source
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS, PathLike
from pyro_embedalign.text.phrases import Phrase, atoms, end_of

_WIDEST_GAP = 3  # words with no link inside a translation, as `de la` has in `chef de la délégation`
_GAP = "…"


@dataclass
class Usage:
    """A term's translations, where "" stands for no link. `examples` has the first pair with each, counted from 0."""

    term: str
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, int] = field(default_factory=dict)


def usages(alignments: Iterable[Alignment], terms: Iterable[str], wordings: Sequence[Wording]) -> list[Usage]:
    """In the order of the terms, less repeats. A term matches in any case, however a tokeniser has cut it."""
    l1, l2 = wordings
    found: dict[Phrase, Usage] = {}
    for term in terms:
        found.setdefault(tuple(part for token in term.split() for part in atoms(l1.word(token))), Usage(term))
    starting_with = defaultdict(list)
    for phrase in found:
        starting_with[phrase[0]].append(phrase)

    for k, alignment in enumerate(alignments):
        words = [atoms(l1.word(token)) for token in alignment.l1]
        for start, word in enumerate(words):
            for phrase in starting_with.get(word[0], ()):
                if end := end_of(phrase, words, start):
                    translation = joined(l2.shown(_translation(alignment, range(start, end))))
                    found[phrase].counts[translation] += 1
                    found[phrase].examples.setdefault(translation, k)
    return list(found.values())


def _translation(alignment: Alignment, term: range) -> list[str]:
    """The words that are linked to the term, and those between them that belong to nothing else."""
    own = sorted({j for i, j in alignment.scores if i in term})
    taken = {j for _, j in alignment.scores}
    tokens = [alignment.l2[j] for j in own[:1]]
    for before, j in pairwise(own):
        between = range(before + 1, j)
        is_inside = len(between) <= _WIDEST_GAP and taken.isdisjoint(between)
        tokens += alignment.l2[before + 1 : j + 1] if is_inside else [_GAP, alignment.l2[j]]
    return tokens


def read_terms(path: PathLike, encoding: str | None = None) -> list[str]:
    """A term a line, or the first column of a TSV or of a file named .csv."""
    source = Source(path, encoding)
    kind = kinds.binary_kind(source) or kinds.by_content(source)
    require(not kind, f"{source.name} looks like {kind}. Terms are read one a line, or from a table's first column")
    terms = [" ".join(cell.split()) for cell in _first_cells(source)]
    require(any(terms), f"{source.name} has no terms in its first column")
    return list(filter(None, terms))


def _first_cells(source: Source) -> Iterator[str]:
    separator = "\t"
    if kinds.by_name(source) == "csv":
        separator = max(",;\t", key=lambda mark: sum(mark in line for line in source.first_lines()))
    rows = csv.reader(_lines(source), delimiter=separator, strict=True)
    line = 1  # on which the next row starts
    try:
        for row in rows:
            yield from row[:1]
            line = rows.line_num + 1
    except csv.Error as error:
        cause = "a cell that starts with a quotation mark must end with one, and double those inside it"
        raise source.error(line, "a cell is too long" if "limit" in str(error) else cause) from None


def _lines(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.lines(), 1):
        if line is None:
            raise source.error(number, f"over {MAX_LINE_CHARACTERS:,} characters")
        is_declaration = number == 1 and line.strip('"').startswith("sep=")  # Excel's, and no term
        yield "\n" if is_declaration else line.replace("\r", " ") + "\n"
