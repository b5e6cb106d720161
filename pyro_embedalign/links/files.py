"""Link files: Pharaoh, with or without possible links, and NAACL."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats import giza
from pyro_embedalign.links.to_pharaoh import Size, from_giza, from_json_lines
from pyro_embedalign.text.lines import PathLike, describe, read_lines
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.text.tokenizers import split

Link = tuple[int, int]  # 0-based: the L1 index, then the L2 index

RULED_OUT = -1e4  # far below any log probability, yet single precision still has room for one beside it

_PHARAOH = re.compile(r"(\d{1,9})([-?p])(\d{1,9})(?::(\d*\.?\d+(?:[eE][-+]?\d{1,3})?))?")
_NAACL = re.compile(r"(\d{1,7})\s+(\d{1,9})\s+(\d{1,9})(?:\s+([SP]))?(?:\s+\d*\.?\d+)?")


@dataclass(frozen=True)
class Gold:
    """The links of one pair. `possible` includes `sure`."""

    sure: frozenset[Link]
    possible: frozenset[Link]
    is_unlinked: bool = field(default=False, compare=False, repr=False, kw_only=True)  # known to have no links

    @property
    def is_known(self) -> bool:
        return bool(self.possible) or self.is_unlinked

    def flipped(self) -> "Gold":
        return Gold(*(frozenset((j, i) for i, j in links) for links in (self.sure, self.possible)))


def format_links(links: Iterable[Link], scores: Mapping[Link, float] | None = None) -> str:
    """One Pharaoh line: `0-0 1-2`, or with scores `0-0:0.998 1-2:0.731`."""
    if scores is None:
        return " ".join(map(_pharaoh, sorted(links)))
    return " ".join(f"{_pharaoh(link)}:{scores[link]:.3f}" for link in sorted(links))


def format_gold(gold: Gold) -> str:
    """One Pharaoh line, in which `1?2` is a link that is only possible."""
    return " ".join(f"{i}{'-' if (i, j) in gold.sure else '?'}{j}" for i, j in sorted(gold.possible))


@lru_cache(2**14)  # a corpus has millions of links, but few distinct ones
def _pharaoh(link: Link) -> str:
    return f"{link[0]}-{link[1]}"


def read_links(
    path: PathLike, flip: bool = False, one_based: bool = False, encoding: str = "utf-8-sig", *, count: int = 0
) -> list[Gold]:
    """Reads Pharaoh, GIZA++'s A3.final, our JSON Lines, or NAACL, which is always 1-based. The first line tells which.

    NAACL cannot show that its last pairs have no links, so it is padded to `count` pairs.
    """
    return list(stream_gold(path, flip, one_based, encoding, count))


def stream_gold(path: PathLike, flip: bool, one_based: bool, encoding: str, count: int = 0) -> Iterator[Gold]:
    """As `read_links`, a pair at a time. NAACL may be in any order, so it is read whole."""
    first, lines = _peeked(link_lines(path, encoding))
    pairs: Iterable[list[tuple[int, int, bool]]]
    if _NAACL.fullmatch(first):
        pairs = _parse_naacl(lines, describe(path))
        pairs += [[]] * (count - len(pairs))
    else:
        pairs = (_parse_pharaoh(line, one_based, f"{describe(path)}, line {k}") for k, line in enumerate(lines, 1))
    unlinked = _accepted_without_links(path)
    for number, links in enumerate(pairs, 1):
        if not links and number in unlinked:
            yield Gold(frozenset(), frozenset(), is_unlinked=True)
        else:
            yield _gold([(j, i, sure) for i, j, sure in links] if flip else links)


def _accepted_without_links(path: PathLike) -> set[int]:
    """The lines that a review of this file accepted so. In Pharaoh they look like those that nobody has seen."""
    notes = f"{os.path.realpath(path)}.review.json"
    if not os.path.isfile(notes):
        return set()
    try:
        return set(map(int, json.loads(Path(notes).read_bytes())["no_links"]))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{notes} is damaged: {error}") from None


def parse_links(line: str, place: str) -> Gold:
    """One line of 0-based Pharaoh. `place` names it in an error."""
    return _gold(_parse_pharaoh(line, False, place))


def stream_links(path: PathLike, encoding: str = "utf-8-sig") -> Iterator[dict[Link, float]]:
    """An aligner's output, a line at a time: 0-based Pharaoh. A link with no probability has 1."""
    return (links for links, _ in stream_sized_links(path, encoding))


def stream_sized_links(path: PathLike, encoding: str) -> Iterator[tuple[dict[Link, float], Size | None]]:
    """As `stream_links`, with the size of the pair that they were made on, where the file says."""
    for number, (line, size) in enumerate(_sized_lines(path, encoding), 1):
        matches = _matches(line, f"{describe(path)}, line {number}")
        yield {(int(match[1]), int(match[3])): float(match[4] or 1) for match in matches}, size


def check_fits(
    gold: Sequence[Gold] | Spool[Gold],
    l1_lengths: Sequence[int],
    l2_lengths: Sequence[int],
    name: str,
    flags: bool = True,
    unit: str = "pair",
) -> None:
    """Refuses links that cannot belong to the sentences. If there are `flags`, guesses which would make them fit."""
    if len(gold) != len(l1_lengths):
        raise InputError(f"{name} has links for {len(gold)} pairs, but the text has {len(l1_lengths)}")

    def links() -> Iterator[tuple[int, int, int, int, int]]:
        for number, (pair, m, n) in enumerate(zip(gold, l1_lengths, l2_lengths, strict=True), 1):
            if m or n:  # a pair past the limits has no tokens here
                yield from ((number, i, j, m, n) for i, j in sorted(pair.possible))

    for number, i, j, m, n in links():
        if not (0 <= i < m and 0 <= j < n):
            if not flags:
                hint = "links count from 0, with the L1 index first"
            elif all(0 < i <= m and 0 < j <= n for _, i, j, m, n in links()):
                hint = "they look 1-based: use --one-based (one_based=true in a config)"
            elif all(j < m and i < n for _, i, j, m, n in links()):
                hint = "they look flipped: add or drop --flip (flip=true in a config)"
            else:
                hint = "check the tokenisation, --flip and --one-based"
            place = f"{name}, {unit} {number}"
            raise InputError(f"{place}: link {i}-{j} is outside sentences of {m} and {n} tokens; {hint}")


def link_lines(path: PathLike, encoding: str) -> Iterator[str]:
    """Those of a file from GIZA++, or of JSON Lines, come as Pharaoh."""
    return (line for line, _ in _sized_lines(path, encoding))


def _sized_lines(path: PathLike, encoding: str) -> Iterator[tuple[str, Size | None]]:
    first, lines = _peeked(_lines(path, encoding))
    if first.startswith("["):
        raise InputError(f"{describe(path)} looks like a JSON array; links in JSON need one object on each line")
    if first.startswith("{"):
        return from_json_lines(lines, describe(path))
    return zip(from_giza(lines, describe(path)) if giza.COMMENT.match(first) else lines, repeat(None))


def _peeked(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The first line with text, and all of the lines."""
    empty = 0
    for line in lines:
        if line:
            return line, chain(repeat("", empty), [line], lines)
        empty += 1
    return "", repeat("", empty)


def _lines(path: PathLike, encoding: str) -> Iterator[str]:
    for number, line in enumerate(read_lines(path, encoding, "--encoding, or --link-encoding for links alone"), 1):
        if line is None:
            raise InputError(f"{describe(path)}, line {number}: too long to be the links of one pair")
        yield line.strip()


def _gold(links: list[tuple[int, int, bool]]) -> Gold:
    return Gold(frozenset((i, j) for i, j, sure in links if sure), frozenset((i, j) for i, j, _ in links))


def _matches(line: str, place: str) -> Iterator[re.Match[str]]:
    for item in split(line):
        if not (match := _PHARAOH.fullmatch(item)):
            raise InputError(f"{place}: {item[:30]!r} is not a link such as 0-1, 0?1 or 0p1")
        yield match


def _parse_pharaoh(line: str, one_based: bool, place: str) -> list[tuple[int, int, bool]]:
    links = []
    for match in _matches(line, place):
        i, j = int(match[1]) - one_based, int(match[3]) - one_based
        if min(i, j) < 0:
            raise InputError(f"{place}: {match[0]} has an index of 0, so the links are not 1-based; drop --one-based")
        links.append((i, j, match[2] == "-"))
    return links


def _parse_naacl(lines: Iterable[str], name: str) -> list[list[tuple[int, int, bool]]]:
    pairs: list[list[tuple[int, int, bool]]] = []
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        if not (match := _NAACL.fullmatch(line)) or int(match[1]) == 0:
            raise InputError(f"{name}, line {number}: expected `sentence i j S` or `sentence i j P`, counting from 1")
        sentence, i, j = (int(match[k]) - 1 for k in (1, 2, 3))
        pairs.extend([] for _ in range(sentence + 1 - len(pairs)))
        if min(i, j) >= 0:  # position 0 is NULL, whose links are not scored
            pairs[sentence].append((i, j, match[4] != "P"))
    return pairs
