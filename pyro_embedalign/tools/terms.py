"""Terminology: phrases that translate each other, and how given L1 terms are translated in a text."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import Link
from pyro_embedalign.text.normalization import FOLDED, NORMALIZERS, bare
from pyro_embedalign.text.phrases import Phrase, atoms, end_of, phrases_of
from pyro_embedalign.text.scripts import UNSPACED
from pyro_embedalign.text.tokenizers import is_word
from pyro_embedalign.tools.lexicon import Entry, make_entries

_SPACE_IN_UNSPACED = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


class Wording:
    """How one language's tokens are normalised. `word` gives the form that a model with this `normalization` uses."""

    def __init__(self, normalization: str = FOLDED, keep_case: bool = False) -> None:
        self.normalize = NORMALIZERS[normalization]
        self.word: Callable[[str], str] = cache(lambda token: bare(self.normalize(token)))
        self.keep_case = keep_case

    def for_output(self, tokens: Sequence[str]) -> list[str]:
        """The tokens as the output shows them."""
        return list(map(bare if self.keep_case else self.word, tokens))


def joined(tokens: Sequence[str]) -> str:
    """Joins tokens with spaces, except in a script that has none, so that two tokenisations of a phrase are equal."""
    text = " ".join(tokens)
    return text if text.isascii() else _SPACE_IN_UNSPACED.sub("", text)


_FUNCTION_WORD_SHARE = 0.003  # a word with this share of the tokens is as likely as not to be a function word
_MIN_FUNCTION_WORD_COUNT = 3  # the least count that stands for that share, in a very short text
_CLAUSE_BREAKS = frozenset(',;:.!?()[]{}"“”„«»，、；：。！？（）「」')


def phrase_pairs(
    alignments: Iterable[Alignment],
    longest: int,
    wordings: Sequence[Wording],
    min_count: int = 1,
    min_probability: float = 0.0,
) -> list[tuple[Entry, float]]:
    """Pairs of up to `longest` words a side, each with its score, the best first.

    A pair scores high if it is frequent, is the usual translation both ways, and starts and ends with content words.
    """
    l1, l2 = _WordCounts(wordings[0]), _WordCounts(wordings[1])
    pairs: Counter[tuple[str, str]] = Counter()
    for alignment in alignments:
        l1.count(alignment.l1, {i for i, _ in alignment.scores})
        l2.count(alignment.l2, {j for _, j in alignment.scores})
        x, y = l1.wording.for_output(alignment.l1), l2.wording.for_output(alignment.l2)
        for l1_span, l2_span in linked_spans(alignment.scores, len(x), len(y), longest):
            if _may_be_term(alignment.l1[l1_span]) and _may_be_term(alignment.l2[l2_span]):
                pairs[l1.phrase(x[l1_span]), l2.phrase(y[l2_span])] += 1
    scored = [(entry, _score(entry, l1, l2)) for entry in make_entries(pairs, min_count, min_probability)]
    return sorted(scored, key=lambda item: (-item[1], item[0]))


def linked_spans(links: Iterable[Link], m: int, n: int, longest: int) -> Iterator[tuple[slice, slice]]:
    """Yields the phrase pairs that are consistent with the links, and whose first and last words are linked.

    A pair is consistent if no link joins a word inside it to a word outside. The sentences have `m` and `n` words.
    """
    min_j, max_j = [n] * m, [-1] * m  # for each L1 word, the range of the L2 words that it is linked to
    min_i, max_i = [m] * n, [-1] * n  # the same for each L2 word
    for i, j in links:
        min_j[i], max_j[i] = min(min_j[i], j), max(max_j[i], j)
        min_i[j], max_i[j] = min(min_i[j], i), max(max_i[j], i)
    for start in range(m):
        if max_j[start] < 0:
            continue
        low, high = n, -1
        for i in range(start, min(start + longest, m)):
            if max_j[i] < 0:
                continue
            low, high = min(low, min_j[i]), max(high, max_j[i])
            if high - low >= longest or min(min_i[low : high + 1]) < start:
                break
            if max(max_i[low : high + 1]) <= i:
                yield slice(start, i + 1), slice(low, high + 1)


class _WordCounts:
    """Counts of one language's words. They tell content words from function words, with no list of stop words."""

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
        """Joins tokens into a phrase, and remembers its normalised words in `phrases`."""
        text = joined(tokens)
        if text not in self.phrases:
            self.phrases[text] = tuple(map(self.wording.word, tokens))
        return text

    def content_score(self, word: str) -> float:
        """How much a word is like a content word, from 0 to 1. Function words are frequent, and often have no link."""
        common = max(_FUNCTION_WORD_SHARE * self.size, _MIN_FUNCTION_WORD_COUNT)
        rarity = 1 / (1 + (self.seen[word] / common) ** 2)
        return rarity * (self.linked[word] / self.seen[word]) ** 2


def _score(entry: Entry, l1: _WordCounts, l2: _WordCounts) -> float:
    x, y = l1.phrases[entry.l1], l2.phrases[entry.l2]
    edge_content = min(l1.content_score(x[0]), l1.content_score(x[-1]), l2.content_score(y[0]), l2.content_score(y[-1]))
    probability = math.sqrt(entry.p_l2_given_l1 * entry.p_l1_given_l2)
    # A phrase is rarer than its words, so without a bonus it would always rank below them.
    phrase_bonus = math.log2(1 + min(max(len(x), len(y)), 2))
    return math.log2(1 + entry.links) * probability * edge_content * phrase_bonus


def _may_be_term(tokens: Sequence[str]) -> bool:
    """No term starts or ends with punctuation, or runs over the end of a clause."""
    if not (is_word(tokens[0]) and is_word(tokens[-1]) and _CLAUSE_BREAKS.isdisjoint(tokens)):
        return False
    return all(left.endswith(bare(left)) and right.startswith(bare(right)) for left, right in pairwise(tokens))


_MAX_GAP = 3  # the most unlinked words in a row inside a translation, such as `de la` in `chef de la délégation`
_GAP = "…"


@dataclass
class Usage:
    """A term's translations, where "" stands for no link. `examples` has the first pair with each, counted from 0."""

    term: str
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, int] = field(default_factory=dict)


def usages(alignments: Iterable[Alignment], terms: Iterable[str], wordings: Sequence[Wording]) -> list[Usage]:
    """Counts how each distinct term is translated, in the terms' order. Matching ignores case and tokenisation."""
    l1, l2 = wordings
    found: dict[Phrase, Usage] = {}
    starting_with = defaultdict(list)
    for term in terms:
        spellings = phrases_of(map(l1.normalize, term.split()))
        if spellings[0] not in found:
            found[spellings[0]] = Usage(term)
            for first in {phrase[0] for phrase in spellings}:
                starting_with[first].append((spellings, found[spellings[0]]))

    for k, alignment in enumerate(alignments):
        words = [atoms(l1.word(token)) for token in alignment.l1]
        for start, word in enumerate(words):
            for spellings, usage in starting_with.get(word[0], ()):
                if end := max(end_of(phrase, words, start) or 0 for phrase in spellings):
                    translation = joined(l2.for_output(_translation_of(alignment, range(start, end))))
                    usage.counts[translation] += 1
                    usage.examples.setdefault(translation, k)
    return list(found.values())


def _translation_of(alignment: Alignment, term: range) -> list[str]:
    """The L2 words that are linked to the term, with any short unlinked gaps between them. Other gaps become "…"."""
    own = sorted({j for i, j in alignment.scores if i in term})
    taken = {j for _, j in alignment.scores}
    tokens = [alignment.l2[j] for j in own[:1]]
    for before, j in pairwise(own):
        between = range(before + 1, j)
        is_inside = len(between) <= _MAX_GAP and taken.isdisjoint(between)
        tokens += alignment.l2[before + 1 : j + 1] if is_inside else [_GAP, alignment.l2[j]]
    return tokens
