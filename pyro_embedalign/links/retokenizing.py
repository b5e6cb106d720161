"""Moving links that count the stretches between a text's spaces onto the tokens that it was cut or joined into."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import product

from pyro_embedalign.links.files import Link
from pyro_embedalign.text.bitext import Pair, Sentence, tokens_of
from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokenizers import is_word


def moved(links: Mapping[Link, float], text: Pair, l1: Sequence[str], l2: Sequence[str]) -> dict[Link, float]:
    """`l1` and `l2` are the tokens of `text`. A link from `Yes,` to `Oui,` joins the words, and the commas."""
    l1_parts, l2_parts = _parts(text[0], l1), _parts(text[1], l2)
    found: dict[Link, float] = {}
    for (i, j), score in links.items():
        both = list(product(l1_parts[i], l2_parts[j]))
        words = [(x, y) for x, y in both if is_word(l1[x]) and is_word(l2[y])]
        marks = [(x, y) for x, y in both if l1[x] == l2[y] and not is_word(l1[x])]
        for link in words + marks or both:
            found[link] = max(score, found.get(link, 0))
    return found


def _parts(text: Sentence | None, tokens: Sequence[str]) -> list[Sequence[int]]:
    """For each stretch, the tokens that overlap it. One that none does, as a lone ▁, belongs to the next."""
    if not isinstance(text, str):
        return [[k] for k in range(len(tokens))]
    offsets = offsets_of(tokens, text)
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    parts: list[Sequence[int]] = []
    for start, end in offsets_of(tokens_of(text), text):
        first = bisect_right(ends, start)
        parts.append(range(first, min(len(tokens), max(first + 1, bisect_left(starts, end)))))
    return parts
