"""Print a bilingual dictionary as TSV: linked words, their count, and its share of each word's links."""

import argparse
import csv
import sys

from pyro_embedalign.alignment.dictionary import Entry, lexicon
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked
from pyro_embedalign.errors import require

_HEADER = ("l1", "l2", "count", *Entry._fields[3:])


def configure(parser: argparse.ArgumentParser) -> None:
    linked.configure(parser)
    add = parser.add_argument_group("entries").add_argument
    add("--min-count", type=int, default=1, metavar="N", help="keep pairs that are linked this often (default: 1)")
    add("--min-probability", type=float, default=0.0, metavar="P", help="and this probable, both ways (default: 0)")
    add("--keep-case", action="store_true", help="count The and the apart")
    add("--spreadsheet", action="store_true", help="put ' before a word that a spreadsheet would take for a formula")


def run(args: argparse.Namespace) -> None:
    text.check(args)
    require(0 <= args.min_probability <= 1, "--min-probability must be between 0 and 1")
    source = linked.Source(args)
    texts = source.read()
    aligner = source.aligner(texts)
    words = getattr(aligner, "vocabularies", None)  # a file's links have none, nor has an encoder alone
    entries = lexicon(
        source.alignments(texts),
        min_count=args.min_count,
        min_probability=args.min_probability,
        keep_case=args.keep_case,
        normalizations=words.normalizations if words else (None, None),
    )
    rows = [_HEADER, *((x, y, str(count), f"{p:.4g}", f"{q:.4g}") for x, y, count, p, q in entries)]
    if args.spreadsheet:
        csv.writer(sys.stdout, "excel-tab").writerows([_as_text(x), _as_text(y), *rest] for x, y, *rest in rows)
    else:
        sys.stdout.writelines("\t".join(row) + "\n" for row in rows)


def _as_text(word: str) -> str:
    return f"'{word}" if word.startswith(("=", "+", "-", "@", "'", "\r")) else word
