"""`--links`: a file's links, checked against the text and moved onto its tokens."""

import argparse
import logging
from collections.abc import Iterator, Mapping
from itertools import repeat

from pyro_embedalign.errors import InputError
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.foreign import Size
from pyro_embedalign.links.formats import Link, stream_sized_links
from pyro_embedalign.links.retokenizing import moved
from pyro_embedalign.text.bitext import Bitext, Pair, tokens_of
from pyro_embedalign.text.lines import describe
from pyro_embedalign.text.spool import Spool

log = logging.getLogger(__name__)

COUNTS = ("tokens", "spaces", "pieces")
_TELLING = 20  # links made on pieces would not fit the words of this many pairs


class LinkFile:
    """`written` has every pair as it was before it was cut, or none if the links can only count its tokens."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.name, self.written = args, describe(args.links), Spool[Pair]()

    def alignments(self, bitext: Bitext) -> Iterator[Alignment]:
        texts: Iterator[Pair | None] = iter(self.written) if len(self.written) else repeat(None)
        doubtful, may_count_spaces = 0, True
        for k, ((links, made_on), text) in enumerate(zip(self._lines(bitext), texts, strict=False)):
            size: Size = int(bitext.l1.lengths[k]), int(bitext.l2.lengths[k])
            spaces = tuple(len(tokens_of(side)) for side in text) if text else size
            if not any(size):  # a pair past the limits has no tokens here
                links = {}
            elif text and self.args.links_count:
                self._check(links, made_on, spaces, k)
                links = moved(links, text, bitext.l1.written(k), bitext.l2.written(k))
            else:
                self._check(links, made_on, size, k)
                doubtful += bool(links) and spaces != size and not made_on
                may_count_spaces &= spaces == size or not _outside(links, spaces)
            yield Alignment(links)
        if doubtful and may_count_spaces and (doubtful < _TELLING or not self.args.join_pieces):
            other = "pieces" if self.args.join_pieces else "spaces"
            log.warning(
                "%s is read as counting our tokens, but may count %s; say which with --links-count tokens or %s",
                *(self.name, other, other),
            )

    def _lines(self, bitext: Bitext) -> Iterator[tuple[dict[Link, float], Size | None]]:
        """One for each pair. An editor may add or drop empty lines at a file's end."""
        lines, count = stream_sized_links(self.args.links, self.args.link_encoding or self.args.encoding), 0
        for count, (links, size) in enumerate(lines, 1):  # noqa: B020
            if count <= len(bitext):
                yield links, size
            elif links:
                raise self._mismatch(count + sum(1 for _ in lines), bitext)
        if bitext.l1.lengths[count:].any() or bitext.l2.lengths[count:].any():
            raise self._mismatch(count, bitext)
        yield from (({}, None) for _ in range(count, len(bitext)))

    def _mismatch(self, count: int, bitext: Bitext) -> InputError:
        return InputError(f"{self.name} has {count} lines, but the text has {len(bitext)} pairs")

    def _check(self, links: Mapping[Link, float], made_on: Size | None, size: Size, k: int) -> None:
        if links and made_on and made_on != size:
            raise InputError(
                f"{self.name}, line {k + 1}: its links count {made_on[0]} and {made_on[1]} tokens, but the text has "
                f"{size[0]} and {size[1]}; give the same --tokenize or --raw as when aligning, or else --links-count"
            )
        if link := _outside(links, size):
            raise InputError(
                f"{self.name}, line {k + 1}: link {link[0]}-{link[1]} is outside sentences of {size[0]} and {size[1]} "
                "tokens; links count from 0, with the L1 index first, and need the same --tokenize or --raw as when "
                "aligning, or else --links-count"
            )


def _outside(links: Mapping[Link, float], size: Size) -> Link | None:
    return next(((i, j) for i, j in links if i >= size[0] or j >= size[1]), None)
