"""Phrases that translate each other, ranked so that terms come before fragments of sentences."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pyro_embedalign.alignment.dictionary import Entry, entries_of
from pyro_embedalign.alignment.links import Link
from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.alignment.wording import Wording, joined
from pyro_embedalign.text.tokens import is_word

_COMMON = 0.003  # a word with this share of the tokens is as likely to be grammar as not
_FEWEST_COMMON = 3  # occurrences, in a text too short for that share to mean anything
_BREAKS = frozenset(',;:.!?()[]{}"“”„«»，、；：。！？（）「」')


def phrase_pairs(
    alignments: Iterable[Alignment],
    longest: int,
    wordings: Sequence[Wording],
    min_count: int = 1,
    min_probability: float = 0.0,
) -> list[tuple[Entry, float]]:
    """Pairs of up to `longest` words a side, each with its score, the best first.

    The score is high for a pair that is frequent, is the usual translation both ways, and has content at its edges.
    """
    l1, l2 = _Side(wordings[0]), _Side(wordings[1])
    pairs: Counter[tuple[str, str]] = Counter()
    for alignment in alignments:
        l1.count(alignment.l1, {i for i, _ in alignment.scores})
        l2.count(alignment.l2, {j for _, j in alignment.scores})
        x, y = l1.wording.shown(alignment.l1), l2.wording.shown(alignment.l2)
        for l1_span, l2_span in linked_spans(alignment.scores, len(x), len(y), longest):
            if _may_be_term(x[l1_span]) and _may_be_term(y[l2_span]):
                pairs[l1.phrase(x[l1_span]), l2.phrase(y[l2_span])] += 1
    scored = [(entry, _score(entry, l1, l2)) for entry in entries_of(pairs, min_count, min_probability)]
    return sorted(scored, key=lambda item: (-item[1], item[0]))


def linked_spans(links: Iterable[Link], m: int, n: int, longest: int) -> Iterator[tuple[slice, slice]]:
    """Stretches of the two sides whose links stay between them, and whose first and last words have links."""
    first, last, first_back, last_back = [n] * m, [-1] * m, [m] * n, [-1] * n
    for i, j in links:
        first[i], last[i] = min(first[i], j), max(last[i], j)
        first_back[j], last_back[j] = min(first_back[j], i), max(last_back[j], i)
    for start in range(m):
        if last[start] < 0:
            continue
        low, high = n, -1
        for i in range(start, min(start + longest, m)):
            if last[i] < 0:
                continue
            low, high = min(low, first[i]), max(high, last[i])
            if high - low >= longest or min(first_back[low : high + 1]) < start:
                break
            if max(last_back[low : high + 1]) <= i:
                yield slice(start, i + 1), slice(low, high + 1)


class _Side:
    """What the text shows of one language's words. It stands in for a list of stop words."""

    def __init__(self, wording: Wording) -> None:
        self.wording, self.size = wording, 0
        self.seen: Counter[str] = Counter()
        self.linked: Counter[str] = Counter()
        self.phrases: dict[str, tuple[str, ...]] = {}

    def count(self, tokens: Sequence[str], linked: Iterable[int]) -> None:
        words = list(map(self.wording.word, tokens))
        self.size += len(words)
        self.seen.update(words)
        self.linked.update(words[k] for k in linked)

    def phrase(self, tokens: Sequence[str]) -> str:
        text = joined(tokens)
        if text not in self.phrases:
            self.phrases[text] = tuple(map(self.wording.word, tokens))
        return text

    def content(self, word: str) -> float:
        """From 0 to 1. Words of grammar are frequent, and often have no link."""
        common = max(_COMMON * self.size, _FEWEST_COMMON)
        rarity = 1 / (1 + (self.seen[word] / common) ** 2)
        return rarity * (self.linked[word] / self.seen[word]) ** 2


def _score(entry: Entry, l1: _Side, l2: _Side) -> float:
    x, y = l1.phrases[entry.l1], l2.phrases[entry.l2]
    edges = min(l1.content(x[0]), l1.content(x[-1]), l2.content(y[0]), l2.content(y[-1]))
    usualness = math.sqrt(entry.p_l2_given_l1 * entry.p_l1_given_l2)
    length = math.log2(1 + min(max(len(x), len(y)), 2))  # a phrase is rarer than its words, and would sink below them
    return math.log2(1 + entry.links) * usualness * edges * length


def _may_be_term(tokens: Sequence[str]) -> bool:
    """No term starts or ends with punctuation, or runs over the end of a clause."""
    return is_word(tokens[0]) and is_word(tokens[-1]) and _BREAKS.isdisjoint(tokens)
