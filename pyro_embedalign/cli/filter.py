"""Print the pairs that are not misaligned, copied, truncated or empty, in the input's own format."""

import argparse
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import compress
from pathlib import Path

from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked
from pyro_embedalign.cli.table import SPREADSHEET_HELP, write_table
from pyro_embedalign.errors import require
from pyro_embedalign.formats import Record, Records
from pyro_embedalign.formats.copying import Original
from pyro_embedalign.formats.fields import checked
from pyro_embedalign.formats.opening import read_source
from pyro_embedalign.formats.records import list_causes
from pyro_embedalign.text.bitext import MAX_TOKENS, Sentence
from pyro_embedalign.text.lines import new_file
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.tools.filtering import Verdicts, judge

log = logging.getLogger(__name__)

_TOO_LONG = "too long"
_HEADER = ("line", "reason", "score", "l1", "l2")


def configure(parser: argparse.ArgumentParser) -> None:
    linked.configure(parser)
    add = parser.add_argument_group("filtering").add_argument
    add("--min-score", type=float, metavar="S", help="a pair under this is misaligned (default: chosen from the text)")
    add("--rejected", metavar="FILE", help="write the other pairs to a new TSV file, each with its reason")
    add("--spreadsheet", action="store_true", help=f"in --rejected, {SPREADSHEET_HELP}")
    add("--kept", nargs=2, metavar=("L1", "L2"), help="with -s and -t: the two new files for the pairs that are kept")


def run(args: argparse.Namespace) -> None:
    text.check(args)
    _check(args)
    source = linked.Source(args)
    with ExitStack() as stack:  # a file that cannot be made is found before any training
        rejected = stack.enter_context(new_file(Path(args.rejected))) if args.rejected else None
        sides = [stack.enter_context(new_file(Path(path))) for path in args.kept or ()]
        original = Original(args.input, text.given_encoding(args)) if args.input else None
        records = read_source(original, checked(args.fields), args.input_format) if original else text.open_input(args)
        require(records.format != "parquet" or not sys.stdout.isatty(), "Parquet is not text; send it to a file with >")
        written = Spool[Record]()
        verdicts = _judged(source, records, written)
        if rejected:
            write_table(rejected, _rejected_rows(verdicts, written), args.spreadsheet)
        kept = [not reason for reason in verdicts.reasons]
        if original:
            original.copy(records.format, kept, sys.stdout.buffer)
        for side, file in enumerate(sides):
            file.writelines(f"{record[side]}\n" for record in compress(written, kept))
    causes = list_causes(Counter(filter(None, verdicts.reasons))) or "none"
    log.info("kept %d of %d pairs, at --min-score %g; rejected: %s", sum(kept), len(kept), verdicts.min_score, causes)


def _check(args: argparse.Namespace) -> None:
    require(args.min_score is None or 0 <= args.min_score <= 1, "--min-score must be between 0 and 1")
    require(bool(args.rejected) or not args.spreadsheet, "--spreadsheet is for --rejected; kept pairs are not changed")
    if args.input:
        require(not args.kept, "--kept is for -s and -t; what is kept of -i is printed")
    else:
        require(bool(args.kept), "-s and -t give two files; name their filtered copies with --kept L1 L2")


def _judged(source: linked.Source, records: Records, written: Spool[Record]) -> Verdicts:
    cutter = source.cutter(records)

    def noted() -> Iterator[Record]:
        for record in records:
            written.append(record)
            source.keep(record, cutter)
            yield record

    texts = source.texts(noted(), cutter, text.names(source.args))
    verdicts = judge(source.alignments(texts), source.args.min_score)
    # A pair past the limits has no tokens at all, but it is not empty.
    has_no_tokens = (texts.corpus.l1.lengths == 0) & (texts.corpus.l2.lengths == 0)
    for k, record in enumerate(written if has_no_tokens.any() else ()):
        if has_no_tokens[k] and any(map(_is_long, record[:2])):
            verdicts.reasons[k] = _TOO_LONG
    return verdicts


def _is_long(side: Sentence | None) -> bool:
    return side is None or len(_as_line(side).strip()) > MAX_TOKENS


def _rejected_rows(verdicts: Verdicts, records: Iterable[Record]) -> Iterator[Sequence[str]]:
    yield _HEADER
    for number, (reason, score, record) in enumerate(zip(verdicts.reasons, verdicts.scores, records, strict=True), 1):
        if reason:
            yield str(number), reason, f"{score:.4f}", _as_line(record.l1), _as_line(record.l2)


def _as_line(side: Sentence | None) -> str:
    return side if isinstance(side, str) else " ".join(side or ())
