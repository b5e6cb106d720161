"""Bilingual dictionaries of words, counted from links: as entries, or as the tables that Marian and Moses read."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pyro_embedalign.errors import require
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.normalization import NORMALIZERS, bare, normalization_of

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    """Two words, how often they are linked, and that count's share of each word's links."""

    l1: str
    l2: str
    links: int
    p_l2_given_l1: float
    p_l1_given_l2: float


def lexicon(
    alignments: Iterable[Alignment],
    *,
    min_count: int = 1,
    min_probability: float = 0.0,
    keep_case: bool = False,
    normalizations: Sequence[str | None] = (None, None),
) -> list[Entry]:
    """Counts linked words into entries, the most frequent first. An entry needs `min_probability` both ways.

    Words are normalised by `normalizations`, such as a model's `vocabularies.normalizations`. By default each side's
    normalisation is chosen from its text.
    """
    require(0 <= min_probability <= 1, "the least probability must be between 0 and 1")
    pairs = Counter((a.l1[i], a.l2[j]) for a in alignments for i, j in a.scores)
    kept = make_entries(_as_words(pairs, normalizations, keep_case), min_count, min_probability)
    return sorted(kept, key=lambda entry: (-entry.links, entry.l1, entry.l2))


def make_entries(pairs: Counter[tuple[str, str]], min_count: int, min_probability: float) -> Iterator[Entry]:
    """The entries that pass both limits. Their probabilities are computed from all `pairs`, before any is left out."""
    l1_links: Counter[str] = Counter()
    l2_links: Counter[str] = Counter()
    for (x, y), count in pairs.items():
        l1_links[x] += count
        l2_links[y] += count
    entries = (Entry(x, y, n, n / l1_links[x], n / l2_links[y]) for (x, y), n in pairs.items() if n >= min_count)
    return (entry for entry in entries if min(entry.p_l2_given_l1, entry.p_l1_given_l2) >= min_probability)


def _as_words(
    pairs: Counter[tuple[str, str]], normalizations: Sequence[str | None], keep_case: bool
) -> Counter[tuple[str, str]]:
    """Turns both tokens of each pair into words, and adds up the counts of pairs that become equal."""
    words = []
    for side in (0, 1):
        forms = {pair[side] for pair in pairs}
        normalize = NORMALIZERS[normalizations[side] or normalization_of(forms)]
        words.append({form: bare(form if keep_case else normalize(form)) for form in forms})
    merged: Counter[tuple[str, str]] = Counter()
    for (x, y), count in pairs.items():
        merged[words[0][x], words[1][y]] += count
    return merged


NULL = "NULL"
_WORD_NULL = "NULL "  # the space keeps its counts apart from those of no link, and its rows out of the table
_ONE_FIELD = re.compile(r"\S+", re.ASCII)


def lexical_table(alignments: Iterable[Alignment], min_count: int = 1, min_probability: float = 0.0) -> list[Entry]:
    """The entries for Marian and Moses, with NULL for no link. Tokens stay as written, since both look them up so."""
    pairs: Counter[tuple[str, str]] = Counter()
    for alignment in alignments:
        if alignment.l1 and alignment.l2:
            pairs.update(_token_pairs(alignment))
    entries = sorted(make_entries(pairs, min_count, min_probability), key=lambda e: (e.l1, -e.links, e.l2))
    if left_out := [entry for entry in entries if not _can_be_written(entry)]:
        message = "%d row(s) are left out, since this format cannot hold the word NULL or a space in a word: %r"
        log.warning(message, len(left_out), (left_out[0].l1.strip(), left_out[0].l2.strip()))
    return list(filter(_can_be_written, entries))


def _can_be_written(entry: Entry) -> bool:
    """Marian silently stops reading at a row with a fourth field."""
    return bool(_ONE_FIELD.fullmatch(entry.l1) and _ONE_FIELD.fullmatch(entry.l2))


def l2_given_l1(entries: Iterable[Entry]) -> Iterator[str]:
    """Marian's shortlist, and Moses's lex.f2e."""
    return (f"{entry.l2} {entry.l1} {entry.p_l2_given_l1:.7f}\n" for entry in entries)


def l1_given_l2(entries: Iterable[Entry]) -> Iterator[str]:
    """Moses's lex.e2f."""
    return (f"{entry.l1} {entry.l2} {entry.p_l1_given_l2:.7f}\n" for entry in entries)


def _token_pairs(alignment: Alignment) -> Iterator[tuple[str, str]]:
    """Yields each linked pair of tokens, and each unlinked token paired with NULL."""
    l1_linked, l2_linked = {i for i, _ in alignment.scores}, {j for _, j in alignment.scores}
    l1, l2 = ([_WORD_NULL if token == NULL else token for token in side] for side in (alignment.l1, alignment.l2))
    yield from ((l1[i], l2[j]) for i, j in alignment.scores)
    yield from ((token, NULL) for i, token in enumerate(l1) if i not in l1_linked)
    yield from ((NULL, token) for j, token in enumerate(l2) if j not in l2_linked)
