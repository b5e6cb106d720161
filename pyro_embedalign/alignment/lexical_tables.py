"""Tables of word translations as Marian and Moses read them: `word given probability`, with NULL for no link."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pyro_embedalign.alignment.dictionary import Entry, entries_of
from pyro_embedalign.alignment.result import Alignment

log = logging.getLogger(__name__)

NULL = "NULL"
_ONE_FIELD = re.compile(r"\S+", re.ASCII)


def lexical_table(alignments: Iterable[Alignment], min_count: int = 1, min_probability: float = 0.0) -> list[Entry]:
    """Tokens are as the text has them, since both programs look them up so."""
    pairs: Counter[tuple[str, str]] = Counter()
    has_null = False
    for alignment in alignments:
        if alignment.l1 and alignment.l2:
            pairs.update(_linked_tokens(alignment))
            has_null = has_null or NULL in alignment.l1 or NULL in alignment.l2
    if has_null:
        log.warning("the text has the word NULL, which this format cannot tell from no link")
    # Marian stops reading, in silence, at a row with a fourth field.
    if spaced := [pair for pair in pairs if not all(map(_ONE_FIELD.fullmatch, pair))]:
        log.warning(
            "%d row(s) are left out, since this format cannot hold a space in a word: %r", len(spaced), spaced[0]
        )
    for pair in spaced:
        del pairs[pair]
    return sorted(entries_of(pairs, min_count, min_probability), key=lambda entry: (entry.l1, -entry.links, entry.l2))


def l2_given_l1(entries: Iterable[Entry]) -> Iterator[str]:
    """Marian's shortlist, and Moses's lex.f2e."""
    return (f"{entry.l2} {entry.l1} {entry.p_l2_given_l1:.7f}\n" for entry in entries)


def l1_given_l2(entries: Iterable[Entry]) -> Iterator[str]:
    """Moses's lex.e2f."""
    return (f"{entry.l1} {entry.l2} {entry.p_l1_given_l2:.7f}\n" for entry in entries)


def _linked_tokens(alignment: Alignment) -> Iterator[tuple[str, str]]:
    l1_linked, l2_linked = {i for i, _ in alignment.scores}, {j for _, j in alignment.scores}
    yield from ((alignment.l1[i], alignment.l2[j]) for i, j in alignment.scores)
    yield from ((token, NULL) for i, token in enumerate(alignment.l1) if i not in l1_linked)
    yield from ((NULL, token) for j, token in enumerate(alignment.l2) if j not in l2_linked)
