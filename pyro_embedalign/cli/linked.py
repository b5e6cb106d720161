"""The flags of the commands that work from links, which come from a file or as in `align`."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linking, training
from pyro_embedalign.cli.link_file import COUNTS, LinkFile
from pyro_embedalign.errors import require
from pyro_embedalign.formats import Record, Records
from pyro_embedalign.hints.user_hints import Knowledge, Texts
from pyro_embedalign.links.alignment import Alignment

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner


def configure(parser: argparse.ArgumentParser) -> None:
    text.configure(parser)
    add = parser.add_argument_group("links from a file, in place of aligning the text").add_argument
    add("--links", metavar="FILE", help="from any aligner: 0-based Pharaoh with the L1 index first, or GIZA++ A3.final")
    add("--links-count", choices=COUNTS, help="what their indices count: our tokens (the default), spaces or pieces")
    linking.configure(parser)
    parser.set_defaults(**training.FLAGS)


class Source:
    """Making one checks the flags. `read` is `cutter`, and then `texts` with `keep`."""

    def __init__(self, args: argparse.Namespace) -> None:
        linking.check(args)
        require(bool(args.links) or not args.links_count, "--links-count is for --links")
        require(bool(args.join_pieces) or args.links_count != "pieces", "--links-count pieces needs --join-pieces")
        self.args = args
        self.linker = None if args.links else linking.Linker(args)
        self.file = LinkFile(args) if args.links else None

    def cutter(self, records: Records | None) -> text.Cutter:
        return self.linker.cutter(records) if self.linker else text.Cutter(self.args, records, None)

    def keep(self, written: Record, cutter: text.Cutter) -> None:
        """Takes each pair as it was before it was cut, which a file's links may count."""
        if self.file and self.args.links_count != "tokens" and (self.args.links_count or not cutter.keeps_spaces):
            self.file.written.append((written.l1, written.l2))

    def texts(
        self,
        records: Iterable[Record],
        cutter: text.Cutter,
        names: tuple[str, str],
        keep: Callable[[Record], None] | None = None,
    ) -> Texts:
        return cutter.texts(records, self.linker.knowledge if self.linker else Knowledge(), names, keep)

    def read(self) -> Texts:
        records = text.open_input(self.args)
        cutter = self.cutter(records)
        return self.texts(records, cutter, text.names(self.args), partial(self.keep, cutter=cutter))

    def aligner(self, texts: Texts) -> "Aligner | None":
        """Trains it if need be. There is none for links from a file, or for a text in which nothing can be linked."""
        if not self.linker or not texts.corpus.complete.any():
            return None
        if self.linker.training and not self.linker.aligner:
            self.linker.aligner = self.linker.training.run(texts.training)
        return self.linker.aligner

    def alignments(self, texts: Texts) -> Iterator[Alignment]:
        """One for each pair of the corpus, with its tokens."""
        corpus = texts.corpus
        if self.file:
            found = self.file.alignments(corpus)
        elif aligner := self.aligner(texts):
            found = aligner.align_bitext(corpus)
        else:
            found = (Alignment({}) for _ in range(len(corpus)))
        return (alignment.of(corpus.l1.written(k), corpus.l2.written(k)) for k, alignment in enumerate(found))
