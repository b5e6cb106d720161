"""Write one HTML page that draws the links of some pairs as grids."""

import argparse
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from pyro_embedalign.alignment.links import check_fits, read_links
from pyro_embedalign.alignment.page import grid, page, section
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked
from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import describe, new_file
from pyro_embedalign.text.sentences import Sentences

log = logging.getLogger(__name__)

_FAINTEST = 0.02  # the least probability that is shaded
_DEFAULT_PAIRS = 100


def configure(parser: argparse.ArgumentParser) -> None:
    linked.configure(parser)
    add = parser.add_argument_group("the page").add_argument
    add("-o", "--output", metavar="FILE", help="a new file (default: standard output)")
    add("--lines", metavar="A-B", help=f"the lines to draw, counting from 1 (default: 1-{_DEFAULT_PAIRS})")
    add("--gold", metavar="FILE", help="gold links to draw as frames, for the first lines of the text")
    add("--flip", action="store_true", help="--gold has the L2 index first")
    add("--one-based", action="store_true", help="a Pharaoh --gold counts from 1")


def run(args: argparse.Namespace) -> None:
    text.check(args)
    with new_file(Path(args.output)) if args.output not in (None, "-") else nullcontext(sys.stdout) as file:
        file.writelines(_page(args))


def _page(args: argparse.Namespace) -> Iterator[str]:
    source = linked.Source(args)
    bitext = text.read(args, source.languages)
    shown = _lines(args.lines, len(bitext))
    gold = read_links(args.gold, args.flip, args.one_based, args.link_encoding or args.encoding) if args.gold else []
    m, n = (side.lengths[: len(gold)].tolist() for side in (bitext.l1, bitext.l2))
    check_fits(gold, m, n, describe(args.gold))

    l1, l2 = (Sentences.from_tokens(map(side.written, shown)) for side in (bitext.l1, bitext.l2))
    drawn = Bitext(l1, l2)
    if source.aligner:  # it need not align the rest
        alignments = list(source.alignments(drawn))
    else:
        alignments = [alignment for k, alignment in enumerate(source.alignments(bitext)) if k in shown]
    faint = (
        source.aligner.align_bitext(drawn, method="posterior", threshold=_FAINTEST) if source.aligner else alignments
    )
    sections = (
        section(f"Line {k + 1}", a.l1, a.l2, grid(a.l1, a.l2, a.scores, b.scores, gold[k] if k < len(gold) else None))
        for k, a, b in zip(shown, alignments, faint, strict=True)
    )
    return page(sections, bool(gold))


def _lines(given: str | None, count: int) -> range:
    if not given and count > _DEFAULT_PAIRS:
        log.warning("drawing the first %d of %d pairs; --lines chooses others", _DEFAULT_PAIRS, count)
    match = re.fullmatch(r"(\d{1,12})(?:-(\d{1,12}))?", given or f"1-{_DEFAULT_PAIRS}")
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    require(1 <= first <= min(last, count), f"--lines must be A-B or one number, within the text's {count} lines")
    return range(first - 1, min(last, count))
