"""The flags of the commands that work from links, which come from a file, from a saved model or from training."""

import argparse
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from pyro_embedalign.alignment.links import stream_links
from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import describe

if TYPE_CHECKING:
    from pyro_embedalign.aligner.base import BaseAligner


def configure(parser: argparse.ArgumentParser) -> None:
    text.configure(parser)
    group = parser.add_argument_group("links; with neither --links nor --model, a model is trained on the text")
    add = group.add_mutually_exclusive_group().add_argument
    add("--links", metavar="FILE", help="from embedalign align or another aligner: 0-based Pharaoh, L1 index first")
    add("--model", metavar="DIR", help="align the text with a saved model")
    group.add_argument("--into", metavar="LANGUAGE", help="with a --model of several L2 languages: that of the text")
    group.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    group.add_argument("-q", "--quiet", action="store_true", help="show no progress")


class Source:
    """`languages` are those to tokenise by, unless the flags name others."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.languages = args, ["en", "en"]
        self.aligner: BaseAligner | None = None
        require(bool(args.model) or not args.into, "--into is for a --model of several L2 languages")
        if args.model:
            from pyro_embedalign import load

            whole = load(args.model, args.device)
            self.aligner = whole.into(args.into) if args.into else whole
            self.languages = self.aligner.config.data.languages
            text.warn_if_untokenized(args, self.aligner.config.data.tokenize)

    def alignments(self, bitext: Bitext) -> Iterator[Alignment]:
        """One for each pair, with its tokens."""
        if not (self.args.links or self.aligner):
            from pyro_embedalign.api import Training

            self.aligner = Training(device=self.args.device, progress=not self.args.quiet).run(bitext)
        found = self.aligner.align_bitext(bitext) if self.aligner else self._from_file(bitext)
        return (alignment.of(bitext.l1.written(k), bitext.l2.written(k)) for k, alignment in enumerate(found))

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
