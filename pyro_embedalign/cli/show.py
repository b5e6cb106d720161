"""Write one HTML page that draws the links of some pairs as grids."""

import argparse
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked
from pyro_embedalign.errors import require
from pyro_embedalign.hints.known_links import excerpt
from pyro_embedalign.links.formats import check_fits, read_links
from pyro_embedalign.links.page import grid, page, section
from pyro_embedalign.text.lines import describe, new_file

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
    texts = source.read()
    bitext = texts.corpus
    shown = _lines(args.lines, len(bitext))
    gold = read_links(args.gold, args.flip, args.one_based, args.link_encoding or args.encoding) if args.gold else []
    m, n = (side.lengths[: len(gold)].tolist() for side in (bitext.l1, bitext.l2))
    check_fits(gold, m, n, describe(args.gold))

    drawn = excerpt(bitext, shown)
    if aligner := source.aligner(texts):  # it need not align the rest
        alignments = list(aligner.align_bitext(drawn))
        faint = list(aligner.align_bitext(drawn, method="posterior", threshold=_FAINTEST))
    else:
        alignments = faint = [alignment for k, alignment in enumerate(source.alignments(texts)) if k in shown]
    sections = []
    for place, k in enumerate(shown):
        l1, l2 = drawn.l1.written(place), drawn.l2.written(place)
        cells = grid(l1, l2, alignments[place].scores, faint[place].scores, gold[k] if k < len(gold) else None)
        sections.append(section(f"Line {k + 1}", l1, l2, cells))
    return page(sections, bool(gold))


def _lines(given: str | None, count: int) -> range:
    if not given and count > _DEFAULT_PAIRS:
        log.warning("drawing the first %d of %d pairs; --lines chooses others", _DEFAULT_PAIRS, count)
    match = re.fullmatch(r"(\d{1,12})(?:-(\d{1,12}))?", given or f"1-{_DEFAULT_PAIRS}")
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    require(1 <= first <= min(last, count), f"--lines must be A-B or one number, within the text's {count} lines")
    return range(first - 1, min(last, count))
