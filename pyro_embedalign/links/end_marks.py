"""Marian ends each sentence with a mark that the text does not show, and its links include the two marks."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, repeat

from pyro_embedalign.links.files import Gold, Link
from pyro_embedalign.links.to_pharaoh import Size

SAMPLE_SIZE = 200  # the first pairs, which show whether a file has end marks


def has_end_marks(pairs: Iterable[tuple[Collection[Link], Size]]) -> bool:
    """Links that count from 1, or that count other tokens, also pass the end of a sentence, so this asks for more."""
    linked = [(links, size) for links, size in pairs if links and any(size)]
    stops_at_marks = all(i <= m and j <= n for links, (m, n) in linked for i, j in links)
    joins_marks = any(size in links and any(0 in link for link in links) for links, size in linked)
    with_l2_mark = sum(any(j == n for _, j in links) for links, (_, n) in linked)
    return stops_at_marks and joins_marks and 2 * with_l2_mark >= len(linked)


def touches_end_mark(link: Link, size: Size) -> bool:
    (i, j), (m, n) = link, size
    return i <= m and j <= n and (i == m or j == n)


def without_end_marks(gold: Iterable[Gold], l1_lengths: Iterable[int], l2_lengths: Iterable[int]) -> Iterator[Gold]:
    """The links of a text's pairs, less any that end marks have. Those of pairs past the text's end stay."""
    sizes = chain(zip(l1_lengths, l2_lengths, strict=True), repeat((0, 0)))
    pairs = zip(gold, sizes, strict=False)
    sample = list(islice(pairs, SAMPLE_SIZE))
    has_marks = has_end_marks((pair.possible, size) for pair, size in sample)
    for pair, size in chain(sample, pairs):
        marks = {link for link in pair.possible if touches_end_mark(link, size)} if has_marks and any(size) else None
        yield Gold(pair.sure - marks, pair.possible - marks) if marks else pair
