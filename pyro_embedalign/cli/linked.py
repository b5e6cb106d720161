"""The flags of the commands that work from links, which come from a file or as in `align`."""

import argparse
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from pyro_embedalign.alignment.knowledge import Knowledge, Texts
from pyro_embedalign.alignment.links import stream_links
from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linking, training
from pyro_embedalign.errors import InputError
from pyro_embedalign.text.bitext import Bitext, Pair
from pyro_embedalign.text.lines import describe

if TYPE_CHECKING:
    from pyro_embedalign.aligner.base import BaseAligner


def configure(parser: argparse.ArgumentParser) -> None:
    text.configure(parser)
    add = parser.add_argument_group("links from a file, in place of aligning the text").add_argument
    add("--links", metavar="FILE", help="from embedalign align or another aligner: 0-based Pharaoh, L1 index first")
    linking.configure(parser)
    parser.set_defaults(**training.FLAGS)


class Source:
    """`languages` are those to tokenise by, unless the flags name others."""

    def __init__(self, args: argparse.Namespace) -> None:
        linking.check(args)
        self.args = args
        self.linker = None if args.links else linking.Linker(args)
        self.languages = self.linker.config.data.languages if self.linker else ["en", "en"]

    def texts(self, pairs: Iterable[Pair], names: tuple[str, str]) -> Texts:
        """`pairs` are tokenised already."""
        return self.linker.texts(pairs, names) if self.linker else Knowledge().texts(pairs, names=names)

    def read(self) -> Texts:
        with text.pairs(self.args, self.languages) as pairs:
            return self.texts(pairs, text.names(self.args))

    def aligner(self, texts: Texts) -> "BaseAligner | None":
        """Trains it if need be. There is none for links from a file, or for a text in which nothing can be linked."""
        if not self.linker or not texts.corpus.complete.any():
            return None
        if self.linker.training and not self.linker.aligner:
            self.linker.aligner = self.linker.training.run(texts.training)
        return self.linker.aligner

    def alignments(self, texts: Texts) -> Iterator[Alignment]:
        """One for each pair of the corpus, with its tokens."""
        corpus = texts.corpus
        if self.args.links:
            found = self._from_file(corpus)
        elif aligner := self.aligner(texts):
            found = aligner.align_bitext(corpus)
        else:
            found = (Alignment({}) for _ in range(len(corpus)))
        return (alignment.of(corpus.l1.written(k), corpus.l2.written(k)) for k, alignment in enumerate(found))

    def _from_file(self, bitext: Bitext) -> Iterator[Alignment]:
        name, lines = (
            describe(self.args.links),
            stream_links(self.args.links, self.args.link_encoding or self.args.encoding),
        )
        sizes = zip(bitext.l1.lengths.tolist(), bitext.l2.lengths.tolist(), strict=True)
        for number, (links, size) in enumerate(zip_longest(lines, sizes), 1):
            if links is None and size == (0, 0):  # an editor may add or drop empty lines at a file's end
                links = {}
            if size is None and not links:
                continue
            if links is None or size is None:
                count = number - 1 if links is None else number + sum(1 for _ in lines)
                raise InputError(f"{name} has {count} lines, but the text has {len(bitext)} pairs")
            for i, j in links if any(size) else ():  # a pair past the limits has no tokens here
                if i >= size[0] or j >= size[1]:
                    raise InputError(
                        f"{name}, line {number}: link {i}-{j} is outside sentences of {size[0]} and {size[1]} tokens; "
                        "links count from 0, with the L1 index first, and need the same --tokenize as when aligning"
                    )
            yield Alignment(links if any(size) else {})
