"""Score links against gold links: AER, precision, recall and F1."""

import argparse
import json
import logging
from collections.abc import Iterator
from itertools import islice, tee

from pyro_embedalign.cli import bitext
from pyro_embedalign.errors import require
from pyro_embedalign.formats import FORMATS
from pyro_embedalign.links.formats import Gold, Link, check_fits, stream_gold
from pyro_embedalign.links.scores import score
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import describe
from pyro_embedalign.text.spool import Spool

log = logging.getLogger(__name__)

_SAMPLE = 2_000  # pairs that tell a wrong flag


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="Pharaoh (i-j sure, i?j or ipj possible), NAACL or GIZA++")
    parser.add_argument("links", metavar="LINKS", help="0-based Pharaoh, or - for standard input")
    parser.add_argument("--flip", action="store_true", help="GOLD has the L2 index first")
    parser.add_argument("--one-based", action="store_true", help="a Pharaoh GOLD counts from 1")
    parser.add_argument("--last", action="store_true", help="GOLD is for the last lines of LINKS, not the first")
    parser.add_argument("--skip-empty", action="store_true", help="score only the pairs that have links in GOLD")
    parser.add_argument("-i", "--input", metavar="FILE", help="the gold pairs' text, to check that the links fit it")
    parser.add_argument("--input-format", choices=FORMATS, metavar="FORMAT", help="of -i (default: by its name)")
    parser.add_argument("--fields", nargs=2, metavar=("A", "B"), help="the sides of -i, as in align")
    parser.add_argument("--raw", action="store_true", help="GOLD counts the tokens that --raw finds in -i")
    parser.add_argument("--tokenize", action="store_true", help="or those of Moses")
    parser.add_argument("--languages", nargs=2, metavar=("L1", "L2"), help="to refine --raw or --tokenize")
    parser.add_argument("--encoding", default=bitext.UTF8, help="of the files (default: UTF-8)")
    parser.add_argument("--link-encoding", metavar="ENCODING", help="of GOLD and LINKS alone")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(join_pieces=None, write_tokens=None)


def run(args: argparse.Namespace) -> None:
    encoding = args.link_encoding or args.encoding
    bitext.check_options(args)
    require(bool(args.input) or not (args.raw or args.tokenize), "--raw and --tokenize are for -i")
    text = _text(args) if args.input else None
    gold = Spool(stream_gold(args.gold, args.flip, args.one_based, encoding, len(text or ())))
    if text:
        check_fits(gold, text.l1.lengths.tolist(), text.l2.lengths.tolist(), describe(args.gold))
    found = Spool(pair.possible for pair in stream_gold(args.links, False, False, encoding))
    sizes = f"{describe(args.gold)} has {len(gold)} pairs and {describe(args.links)} has {len(found)}"
    require(len(found) >= len(gold), f"{sizes}; every gold pair needs a line of links")
    require(any(pair.possible for pair in gold), f"{describe(args.gold)} has no links")
    if len(found) > len(gold) and not args.last:
        log.warning("%s; scoring its first %d (--last takes the last)", sizes, len(gold))
    start = len(found) - len(gold) if args.last else 0

    def scored() -> Iterator[tuple[Gold, frozenset[Link]]]:
        pairs = zip(gold, islice(found, start, None), strict=False)
        return (pair for pair in pairs if pair[0].possible or not args.skip_empty)

    for_gold, for_found = tee(scored())
    scores = score((pair for pair, _ in for_gold), (links for _, links in for_found))
    # Without the sentences, a wrong flag shows only as a poor score that another reading would not get.
    sample = list(islice(scored(), _SAMPLE))
    some_gold, some_found = [pair for pair, _ in sample], [links for _, links in sample]
    as_given = score(some_gold, some_found)["aer"]
    for flag, other in {
        "--flip": _moved(some_gold, flip=True),
        "--one-based": _moved(some_gold, 1 if args.one_based else -1),
    }.items():
        if (aer := score(other, some_found)["aer"]) < as_given - 10:
            log.warning("check %s: read the other way, the gold links give an AER of %.1f", flag, aer)
    print(json.dumps(scores) if args.json else "\n".join(f"{name}\t{value:.2f}" for name, value in scores.items()))


def _text(args: argparse.Namespace) -> Bitext:
    records = bitext.open_input(args)
    with bitext.Cutter(args, records, None).pairs(records) as pairs:
        return Bitext.from_pairs(pairs, bitext.names(args))


def _moved(gold: list[Gold], shift: int = 0, flip: bool = False) -> list[Gold]:
    return [
        Gold(
            *(frozenset((j, i) if flip else (i + shift, j + shift) for i, j in links) for links in (g.sure, g.possible))
        )
        for g in gold
    ]
