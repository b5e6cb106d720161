"""Sentence pairs, from one file, two files or lists of strings. Pair k is always line k + 1."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Protocol

import numpy as np

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS, PathLike, describe, read_lines
from pyro_embedalign.text.odd_tokens import check_tokens
from pyro_embedalign.text.sentences import Sentences, SentencesBuilder, scrambled
from pyro_embedalign.text.tokenizers import Pair, Sentence, split

log = logging.getLogger(__name__)

MAX_TOKENS = 2_000
_RANGE = "<range>"  # eBible's line for a verse whose text is in the line before


class Hint(Protocol):
    """Outside knowledge of the links. Its `repr` tells it from other hints, in a checkpoint's fingerprint."""

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        """Adds a log weight for each link of some pairs to `grids` [pairs, 1 + m, 1 + n], where 0 is NULL."""


@dataclass(frozen=True)
class Bitext:
    """`others` are translations of L1 into more languages. A sentence that a language lacks is empty there."""

    l1: Sentences
    l2: Sentences
    others: Mapping[str, Sentences] = field(default_factory=dict)
    hints: tuple[Hint, ...] = ()
    is_flipped: bool = False  # since the hints were given
    other_hints: Mapping[str, tuple[Hint, ...]] = field(default_factory=dict)  # of the links to each other language

    @classmethod
    def from_pairs(cls, pairs: Iterable[Pair], names: tuple[str, str] = ("L1", "L2"), first: int = 1) -> "Bitext":
        """Numbers the pairs' words, of which the first is on line `first`.

        A pair past the limits becomes an empty one, with a warning.
        """
        l1, l2 = SentencesBuilder(), SentencesBuilder()
        empty: list[int] = []
        too_long: list[int] = []
        spaced = [False, False]  # whether each side came as lines, and not as tokens
        for number, pair in enumerate(pairs, first):
            if isinstance(pair, str) or len(pair) != 2:
                raise InputError(f"pair {number} is not an (L1 sentence, L2 sentence) pair")
            x, y = map(tokens_of, pair)
            if None in pair or max(len(x), len(y)) > MAX_TOKENS:
                too_long.append(number)
                x = y = ()
            elif not (x and y):
                empty.append(number)
            elif not any(spaced):
                spaced = [isinstance(side, str) for side in pair]
            l1.add(x)
            l2.add(y)
        _warn_of_lines(empty, "an empty side")
        _warn_of_lines(too_long, f"over {MAX_TOKENS:,} tokens a side or {MAX_LINE_CHARACTERS:,} characters")
        bitext = cls(l1.finish(), l2.finish())
        sides = bitext.l1, bitext.l2
        for side, other, name, is_spaced in zip(sides, sides[::-1], names, spaced, strict=True):
            check_tokens(side.words, side.counts().tolist(), name, not is_spaced, other.offsets[-1])
        return bitext

    def __len__(self) -> int:
        return len(self.l1)

    @property
    def complete(self) -> np.ndarray:
        """A mask of the pairs that have words on both sides."""
        return (self.l1.lengths > 0) & (self.l2.lengths > 0)

    @property
    def translated(self) -> np.ndarray:
        """A mask of the L1 sentences that have a translation in any language."""
        return (self.l1.lengths > 0) & (self.languages > 0)

    @cached_property
    def longest_translation(self) -> np.ndarray:
        return np.max([side.lengths for side in (self.l2, *self.others.values())], 0)

    @cached_property
    def languages(self) -> np.ndarray:
        """For each pair, a number whose bits say which of L2 and the others it has."""
        return np.sum([(side.lengths > 0) << k for k, side in enumerate([self.l2, *self.others.values()])], 0)

    @cached_property
    def hashes(self) -> np.ndarray:
        """[pairs]: 64 bits that are equal for copies of a pair."""
        found = np.zeros(len(self), np.uint64)
        for side in (self.l1, self.l2, *self.others.values()):
            found = scrambled(found) + side.hashes()
        return found

    def with_hints(self, *hints: Hint) -> "Bitext":
        return replace(self, hints=self.hints + hints)

    def hint_grids(self, indices: np.ndarray, m: int, n: int) -> np.ndarray:
        """The sum of the hints for some pairs, [pairs, 1 + m, 1 + n]."""
        grids = np.zeros((len(indices), 1 + m, 1 + n), np.float32)
        view = (grids.swapaxes(1, 2), self.l2, self.l1) if self.is_flipped else (grids, self.l1, self.l2)
        for hint in self.hints:
            hint.add(*view, indices)
        return grids

    def fingerprint(self) -> str:
        """Tells texts apart, so that a run is never resumed on another."""
        digest = hashlib.sha256("".join(map(repr, self.hints)).encode())
        for side in (self.l1, self.l2, *self.others.values()):
            for part in (side.tokens.array.data, side.offsets.data, json.dumps(side.forms).encode()):
                digest.update(part)
        return digest.hexdigest()

    def into(self, language: str) -> "Bitext":
        """L1 with one of the `others` as its L2."""
        return Bitext(self.l1, self.others[language], hints=self.other_hints.get(language, ()))

    def flipped(self) -> "Bitext":
        return Bitext(self.l2, self.l1, hints=self.hints, is_flipped=not self.is_flipped)


def tokens_of(sentence: Sentence | None) -> Sequence[str]:
    if isinstance(sentence, str):  # perhaps from a file that the caller opened
        return split(sentence[:-1].removesuffix("\r") if sentence.endswith("\n") else sentence)
    return sentence or ()


def checked_tokens(sentences: Iterable[Sentence]) -> Iterator[list[str]]:
    """The tokens of each of a user's sentences, none of which may be past the limit."""
    require(not isinstance(sentences, str), "expected a list of sentences, not one string")
    for sentence in sentences:
        tokens = list(tokens_of(sentence))
        require(len(tokens) <= MAX_TOKENS, f"a sentence has over {MAX_TOKENS:,} tokens")
        yield tokens


def read_joined(path: PathLike, encoding: str = "utf-8-sig") -> Iterator[Pair]:
    """Reads `L1 ||| L2` lines or, if the first line with text has no bars, `L1 <tab> L2` lines."""
    return split_joined(read_lines(path, encoding), describe(path))


def split_joined(lines: Iterable[str | None], name: str) -> Iterator[Pair]:
    """What `read_joined` yields, from the lines of the file called `name`."""
    separator, first = "", 0
    for number, line in enumerate(lines, 1):
        if line is None or not line.strip(" \t"):
            yield line, line
            continue
        if not separator:
            separator, first = separator_of(line), number
        if separator == "\t" and "|||" in line:
            raise InputError(f"{name}, line {first}: no ||| between the sides, though line {number} has one")
        sides = line.split(separator)
        if len(sides) != 2:
            wanted = "tab" if separator == "\t" else separator
            raise InputError(f"{name}, line {number}: expected one {wanted} between the sides, found {len(sides) - 1}")
        x, y = sides
        if separator != "\t":  # the spaces beside the bars are no part of a side, whose offsets count from its start
            x, y = x.removesuffix(" "), y.removeprefix(" ")
        yield (without_range(x), without_range(y)) if _RANGE in line else (x, y)


def without_range(side: str) -> str:
    return "" if _RANGE in side and side.strip() == _RANGE else side


def separator_of(first_line: str) -> str:
    return "\t" if "\t" in first_line and "|||" not in first_line else "|||"


def read_parallel(l1: PathLike, l2: PathLike, encoding: str = "utf-8-sig") -> Iterator[Pair]:
    """Reads two files whose lines translate each other."""
    x, y = ((line and without_range(line) for line in read_lines(path, encoding)) for path in (l1, l2))
    return zip_lines(x, y, (describe(l1), describe(l2)))


def zip_lines(l1: Iterable[str | None], l2: Iterable[str | None], names: tuple[str, str]) -> Iterator[Pair]:
    rows = zip_longest(enumerate(l1, 1), enumerate(l2, 1))
    l1_count = l2_count = 0
    for x, y in rows:
        l1_count, l2_count = x[0] if x else l1_count, y[0] if y else l2_count
        if x and y:
            yield x[1], y[1]
    if l1_count != l2_count:
        sizes = f"{names[0]} has {l1_count} lines but {names[1]} has {l2_count}"
        raise InputError(f"{sizes}; they must be equal. If they are documents, `embedalign pair` pairs their sentences")


def _warn_of_lines(numbers: list[int], cause: str) -> None:
    if numbers:
        listed = ", ".join(map(str, numbers[:10])) + (", ..." if len(numbers) > 10 else "")
        log.warning("%d line(s) with %s get no links: line %s", len(numbers), cause, listed)
