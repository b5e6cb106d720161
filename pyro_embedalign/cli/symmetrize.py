"""Join the links of two directions, from any aligner, as fast_align's atools does."""

import argparse
import shutil
import sys
import tempfile
from itertools import zip_longest

from pyro_embedalign.errors import require
from pyro_embedalign.links.formats import format_links, stream_links
from pyro_embedalign.links.symmetrize import SYMMETRIZERS, symmetrize
from pyro_embedalign.text.lines import describe


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("forward", metavar="FORWARD", help="0-based Pharaoh, L1 index first")
    add("reverse", metavar="REVERSE", help="likewise, as fast_align -r and eflomal write it")
    methods = f"{', '.join(SYMMETRIZERS)} (the default)"
    add("-c", "--method", choices=SYMMETRIZERS, default="grow-diag-final-and", metavar="METHOD", help=methods)
    add("--flip", action="store_true", help="REVERSE has the L2 index first")
    add("--encoding", "--link-encoding", default="utf-8-sig", help="of the files (default: UTF-8)")


def run(args: argparse.Namespace) -> None:
    require([args.forward, args.reverse] != ["-", "-"], "two files cannot both be standard input")
    counts = [0, 0]
    # Nothing is printed until both files have been read to their ends.
    with tempfile.TemporaryFile("w+") as joined:
        for forward, reverse in zip_longest(*(stream_links(f, args.encoding) for f in (args.forward, args.reverse))):
            counts = [counts[0] + (forward is not None), counts[1] + (reverse is not None)]
            theirs = ((j, i) if args.flip else (i, j) for i, j in reverse or ())
            print(format_links(symmetrize(forward or (), theirs, args.method)), file=joined)
        sizes = f"{describe(args.forward)} has {counts[0]} lines but {describe(args.reverse)} has {counts[1]}"
        require(counts[0] == counts[1], f"{sizes}; they must be equal")
        joined.seek(0)
        shutil.copyfileobj(joined, sys.stdout)
