"""Links that are not written as Pharaoh: GIZA++'s A3.final, and our own JSON Lines. Each becomes Pharaoh lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.giza import COMMENT
from pyro_embedalign.text.tokenizers import split

Size = tuple[int, ...]  # the tokens of L1 and of L2

_LINKED_WORD = re.compile(r"[ \t]*[^ \t]+[ \t]+\(\{((?:[ \t]+\d{1,9})*)[ \t]*\}\)")


def from_giza(lines: Iterable[str], name: str) -> Iterator[str]:
    """A pair has a comment, L2, and then NULL and each L1 word with the L2 positions that it has, counted from 1."""
    numbered = enumerate(lines, 1)
    for number, comment in numbered:
        if not comment:
            continue
        require(bool(COMMENT.match(comment)), f"{name}, line {number}: expected GIZA++'s comment, # Sentence pair")
        (_, l2), (number, l1) = next(numbered, (number, "")), next(numbered, (number, ""))
        is_whole = l1.startswith("NULL") and not _LINKED_WORD.sub("", l1)
        require(is_whole, f"{name}, line {number}: expected words with their links, as in NULL ({{ }}) word ({{ 1 }})")
        links = [(i, int(j) - 1) for i, places in enumerate(_LINKED_WORD.findall(l1)[1:]) for j in places.split()]
        fits = all(0 <= j < len(split(l2)) for _, j in links)
        require(fits, f"{name}, line {number}: a link is outside the sentence on the line before")
        yield " ".join(f"{i}-{j}" for i, j in links)


def from_json_lines(lines: Iterable[str], name: str) -> Iterator[tuple[str, Size | None]]:
    """As `--output-format jsonl` writes them. Each comes with the size of its pair, if it has the tokens."""
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        try:
            record = json.loads(line)
            links = [f"{_index(i)}-{_index(j)}" for i, j in record["links"]]
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            raise InputError(f'{name}, line {number}: expected an object with "links", as [[0, 0], [1, 2]]') from None
        scores = record.get("scores") or [1] * len(links)
        is_scored = isinstance(scores, list) and len(scores) == len(links) and all(map(_is_score, scores))
        require(is_scored, f'{name}, line {number}: "scores" must have a number from 0 to 1 for each link')
        l1, l2 = record.get("l1"), record.get("l2")
        size = (len(l1), len(l2)) if isinstance(l1, list) and isinstance(l2, list) else None
        yield " ".join(f"{link}:{score}" for link, score in zip(links, scores, strict=True)), size


def _index(value: Any) -> int:
    """A data frame may have made it 2.0, or "2"."""
    if not (index := float(value)).is_integer() or index < 0:
        raise ValueError(value)
    return int(index)


def _is_score(value: Any) -> bool:
    try:
        return 0 <= float(value) <= 1
    except (ValueError, TypeError, OverflowError):
        return False
