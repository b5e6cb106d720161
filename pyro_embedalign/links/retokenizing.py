"""Moving links between the stretches that a text's spaces part, and the tokens that it was cut or joined into."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise, product

from pyro_embedalign.links.files import Link
from pyro_embedalign.text.bitext import Pair, Sentence, tokens_of
from pyro_embedalign.text.offsets import Offsets, offsets_of
from pyro_embedalign.text.tokenizers import is_word, unmarked_pieces


def moved(
    links: Mapping[Link, float], text: Pair, l1: Sequence[str], l2: Sequence[str], scheme: str | None = None
) -> dict[Link, float]:
    """`l1` and `l2` are the tokens of `text`. A link from `Yes,` to `Oui,` joins the words, and the commas.

    `scheme` is that of a text in subword pieces.
    """
    l1_parts, l2_parts = _parts(text[0], l1, scheme), _parts(text[1], l2, scheme)
    found: dict[Link, float] = {}
    for (i, j), score in links.items():
        both = list(product(l1_parts[i], l2_parts[j]))
        words = [(x, y) for x, y in both if is_word(l1[x]) and is_word(l2[y])]
        marks = [(x, y) for x, y in both if l1[x] == l2[y] and not is_word(l1[x])]
        for link in words + marks or both:
            found[link] = max(score, found.get(link, 0))
    return found


def on_pieces(
    links: Mapping[Link, float], text: Pair, l1: Sequence[str], l2: Sequence[str], scheme: str
) -> dict[Link, float]:
    """The reverse of `moved`: a link between two words joins each piece of one to each piece of the other."""
    l1_pieces, l2_pieces = _pieces(text[0], l1, scheme), _pieces(text[1], l2, scheme)
    return {link: score for (i, j), score in links.items() for link in product(l1_pieces[i], l2_pieces[j])}


def _pieces(text: Sentence | None, words: Sequence[str], scheme: str) -> list[list[int]]:
    """Of each word."""
    pieces: list[list[int]] = [[] for _ in words]
    for piece, owners in enumerate(_parts(text, words, scheme)):
        for word in owners:
            pieces[word].append(piece)
    return pieces


def _parts(text: Sentence | None, tokens: Sequence[str], scheme: str | None) -> list[Sequence[int]]:
    """For each stretch, the tokens that overlap it. One that none does, as a lone ▁, belongs to the next."""
    if not isinstance(text, str):
        return [[k] for k in range(len(tokens))]
    if scheme:
        offsets, stretches = _end_to_end(tokens), _end_to_end(unmarked_pieces(scheme, text))
    else:
        offsets, stretches = offsets_of(tokens, text), offsets_of(tokens_of(text), text)
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    parts: list[Sequence[int]] = []
    for start, end in stretches:
        first = bisect_right(ends, start)
        parts.append(range(first, min(len(tokens), max(first + 1, bisect_left(starts, end)))))
    return parts


def _end_to_end(strings: Sequence[str]) -> Offsets:
    return list(pairwise(accumulate(map(len, strings), initial=0)))
