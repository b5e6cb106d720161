"""Single links that a user requires or forbids, in pairs whose other links are left to the model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.links.files import RULED_OUT, Gold, Link, link_lines
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import PathLike, describe
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.tokenizers import split

Choices = Mapping[Link, bool]  # of one pair: True requires a link, and False forbids it

_CHOICE = re.compile(r"(\d{1,9})([-!])(\d{1,9})(?::\d*\.?\d+)?")  # a line may be edited from one with --scores


@dataclass(frozen=True)
class PartialLinks:
    """A `text.bitext.Hint`. No word takes a forbidden link, and a word with required links takes one of them."""

    pairs: Mapping[int, Choices]

    @classmethod
    def of(
        cls, links: Sequence[Choices | None], bitext: Bitext, known: Mapping[int, Gold], name: str
    ) -> "PartialLinks":
        """`links` has an entry for each of the first pairs. It may not contradict the `known` links."""
        pairs = {}
        for k, choices in enumerate(links):
            place = f"{name}, line {k + 1}"
            require(choices is None or _is_well_formed(choices), f"{place}: expected {{(i, j): True or False}} or None")
            if not choices:
                continue
            require(k < len(bitext), f"{place} has links, but the text has {len(bitext)} pairs")
            m, n = int(bitext.l1.lengths[k]), int(bitext.l2.lengths[k])
            if m or n:  # a pair past the limits has no tokens here
                pairs[k] = {(int(i), int(j)): bool(wanted) for (i, j), wanted in sorted(choices.items())}
                _check(pairs[k], m, n, known.get(k), place)
        return cls(pairs)

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        for grid, k in zip(grids, indices.tolist(), strict=True):
            if choices := self.pairs.get(k):
                allowed = np.ones(grid.shape, bool)
                for (i, j), is_required in choices.items():
                    if is_required:
                        allowed[1 + i] = allowed[:, 1 + j] = False
                for (i, j), is_required in choices.items():
                    allowed[1 + i, 1 + j] = is_required
                grid[~allowed] += RULED_OUT

    def forbidding(self) -> "PartialLinks":
        """Without the required links."""
        return PartialLinks({k: {link: False for link in some if not some[link]} for k, some in self.pairs.items()})


def partial_pairs(bitext: Bitext) -> dict[int, Choices]:
    return {k: some for hint in bitext.hints if isinstance(hint, PartialLinks) for k, some in hint.pairs.items()}


def without_required_links(bitext: Bitext) -> Bitext:
    """The text to decode. A direction gives a word one link, so a required link would displace the word's others."""
    hints = (hint.forbidding() if isinstance(hint, PartialLinks) else hint for hint in bitext.hints)
    return replace(bitext, hints=tuple(hints))


def enforced(scores: Mapping[Link, float], choices: Choices) -> dict[Link, float]:
    """The links of `scores` that are not forbidden, and the required ones with a score of 1."""
    kept = {link: score for link, score in scores.items() if link not in choices}
    return kept | {link: 1.0 for link, is_required in choices.items() if is_required}


def read_partial_links(path: PathLike, encoding: str = "utf-8-sig") -> list[Choices | None]:
    """A line for each pair, on which `i-j` requires a link and `i!j` forbids one."""
    pairs: list[Choices | None] = []
    for number, line in enumerate(link_lines(path, encoding), 1):
        place = f"{describe(path)}, line {number}"
        choices: dict[Link, bool] = {}
        for item in split(line):
            if not (match := _CHOICE.fullmatch(item)):
                raise InputError(f"{place}: {item[:30]!r} is neither a required link, as 0-1, nor a forbidden one, 0!1")
            i, j, is_required = int(match[1]), int(match[3]), match[2] == "-"
            require(choices.get((i, j)) in (None, is_required), f"{place}: link {i}-{j} is both required and forbidden")
            choices[i, j] = is_required
        pairs.append(choices or None)
    return pairs


def _is_well_formed(choices: object) -> bool:
    def is_link(link: object) -> bool:
        return isinstance(link, tuple) and len(link) == 2 and all(isinstance(index, Integral) for index in link)

    return isinstance(choices, Mapping) and all(is_link(link) and choices[link] in (True, False) for link in choices)


def _check(choices: Choices, m: int, n: int, gold: Gold | None, place: str) -> None:
    for (i, j), is_required in choices.items():
        require(
            0 <= i < m and 0 <= j < n,
            f"{place}: link {i}-{j} is outside sentences of {m} and {n} tokens; "
            "links count from 0, with the L1 index first",
        )
        if gold and is_required:
            require((i, j) in gold.possible, f"{place}: link {i}-{j} is required, but the pair's known links lack it")
        elif gold:
            require((i, j) not in gold.sure, f"{place}: link {i}-{j} is forbidden, but the pair's known links have it")
