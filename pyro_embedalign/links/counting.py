"""Telling whether links count a text's tokens, or the stretches between its spaces as it was written."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pyro_embedalign.links.files import Link
from pyro_embedalign.links.retokenizing import moved
from pyro_embedalign.links.to_pharaoh import Size
from pyro_embedalign.text.bitext import tokens_of
from pyro_embedalign.text.tokenizers import Pair, is_word

Counting = Literal["tokens", "written"]

_ENOUGH_PAIRS = 20  # links that had the longer counting would pass the end of the shorter in one of so many


@dataclass(frozen=True)
class LinkedPair:
    """A pair as it was `written`, its tokens, and links that may count either."""

    links: Collection[Link]
    written: Pair
    l1: Sequence[str]
    l2: Sequence[str]
    stated_size: Size | None = None  # of the pair that the links were made on

    @cached_property
    def sizes(self) -> dict[Counting, Size]:
        x, y = map(tokens_of, self.written)
        return {"tokens": (len(self.l1), len(self.l2)), "written": (len(x), len(y))}

    @property
    def shorter(self) -> Counting:
        return "written" if sum(self.sizes["written"]) < sum(self.sizes["tokens"]) else "tokens"

    def fits(self, counting: Counting) -> bool:
        size = self.sizes[counting]
        return self.stated_size in (None, size) and first_outside(self.links, size) is None

    def readings_differ(self) -> bool:
        """Whether the two countings, which must both fit, link different words."""
        as_written = moved(dict.fromkeys(self.links, 1.0), self.written, self.l1, self.l2)
        return self._between_words(as_written) != self._between_words(self.links)

    def reaches_end(self, counting: Counting) -> bool:
        """Whether the last position has a link, on each side where the countings have different sizes."""
        sides = [side for side in (0, 1) if self.sizes["tokens"][side] != self.sizes["written"][side]]
        ends = [max(link[side] for link in self.links) + 1 == self.sizes[counting][side] for side in sides]
        return bool(ends) and all(ends)

    def joins_word_to_mark(self) -> bool:
        """If the links count tokens."""
        return any(is_word(self.l1[i]) != is_word(self.l2[j]) for i, j in self.links)

    def _between_words(self, links: Iterable[Link]) -> set[Link]:
        return {(i, j) for i, j in links if is_word(self.l1[i]) and is_word(self.l2[j])}


def first_outside(links: Iterable[Link], size: Size) -> Link | None:
    return next(((i, j) for i, j in links if i >= size[0] or j >= size[1]), None)


def counting_of(pairs: Iterable[LinkedPair]) -> Counting | None:
    """That of an aligner's links, or None if both fit and they link different words.

    The first pair that rules out one counting decides, so the caller must still check the links against the other.
    """
    differing = 0
    reaching = Counter[Counting]()
    for pair in pairs:
        if not pair.links:
            continue
        if not pair.fits("written"):
            return "tokens"
        if not pair.fits("tokens"):
            return "written"
        if pair.readings_differ():
            differing += 1
            reaching[pair.shorter] += pair.reaches_end(pair.shorter)
    if not differing:
        return "tokens"
    # Links of the shorter counting always fit the longer. They show themselves by stopping just at its end.
    counting, count = reaching.most_common(1)[0]
    return counting if differing >= _ENOUGH_PAIRS and count > differing / 2 else None


def first_counted_as_written(pairs: Iterable[tuple[int, LinkedPair]], are_complete: bool) -> int | None:
    """The number of a pair which shows that a user's links, which should count tokens, do not.

    They are often too few to rule out either counting, so this asks for a sign of the wrong one. Only links that
    `are_complete` for their pairs are expected to reach the end.
    """
    first = None
    for number, pair in pairs:
        if not (pair.links and pair.fits("tokens")):  # a link outside its sentence has an error of its own
            continue
        if not pair.fits("written"):
            return None
        has_sign = pair.joins_word_to_mark() or (are_complete and pair.reaches_end("written"))
        if first is None and has_sign and pair.readings_differ():
            first = number
    return first
