"""Train on a bitext and print its word links: Pharaoh, 0-based, L1 index first, one line for each input line."""

import argparse
import logging
from collections import deque
from contextlib import nullcontext
from pathlib import Path
from typing import TextIO

from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linking, output, training
from pyro_embedalign.errors import require
from pyro_embedalign.formats import Record
from pyro_embedalign.hints.known_links import Glossary
from pyro_embedalign.text import odd_tokens
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import new_file
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.training import ranks

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    text.configure(parser)
    output.configure(parser)
    linking.configure(parser)
    training.configure(parser)

    add = parser.add_argument_group("as in fast_align").add_argument
    add("-r", dest="method", action="store_const", const="reverse", help="--method reverse")
    add("-d", "-o", "-v", dest="ignored", action="store_true", help="accepted, and change nothing")


def run(args: argparse.Namespace) -> None:
    text.check(args)
    linking.check(args)
    trains = not (args.model or args.no_train)
    if args.line_buffered:
        require(not trains, "--line-buffered needs --model or --no-train: training reads every line first")
        require(not args.known_links, "--line-buffered takes no --known-links")
        require(not args.partial_links, "--line-buffered takes no --partial-links")
    if ranks.size() > 1:
        require(trains, f"torchrun is for training; run {'--model' if args.model else '--no-train'} on its own")
        require("-" not in (args.input, args.l1, args.l2), "under torchrun, the text must be in files")
        if ranks.rank() > 0:
            args.write_tokens = args.sentence_scores = None
    if args.resume:
        _take_over_files(args)
    with new_file(Path(args.sentence_scores)) if args.sentence_scores else nullcontext() as scores:
        _align(args, scores)


def _take_over_files(args: argparse.Namespace) -> None:
    """The run that stopped had written its tokens, and if it was killed, it left an empty file for its scores."""
    if args.write_tokens and Path(args.write_tokens).exists():
        log.warning("%s exists, and is left as it is", args.write_tokens)
        args.write_tokens = None
    if args.sentence_scores and (scores := Path(args.sentence_scores)).is_file() and not scores.stat().st_size:
        scores.unlink()


def _align(args: argparse.Namespace, scores: TextIO | None) -> None:
    linker = linking.Linker(args)
    require(linker.config.directions == "both" or not scores, "--sentence-scores needs both directions")
    printer = output.Printer(args, scores)
    if args.line_buffered:
        _answer_each_line(linker, printer)
        return
    records, kept = text.open_input(args), Spool[Record]()
    keep = kept.append if printer.needs_records else None
    corpus, whole = linker.cutter(records).texts(records, linker.knowledge, text.names(args), keep)
    if not linker.training:
        printer(linker.aligner, corpus, kept)
    elif not corpus.complete.any() and not args.save:  # every line is empty, whatever is trained
        printer(None, corpus, kept)
    else:
        aligner = linker.training.run(whole)
        if ranks.rank() == 0:
            with training.saved(args, linker.training, aligner):
                printer(aligner, corpus, kept)


def _answer_each_line(linker: linking.Linker, printer: output.Printer) -> None:
    assert linker.aligner
    linker.aligner.align([("a", "a")])  # the first line need not wait for set-up
    hints = [Glossary.of(linker.knowledge.glossary)] if linker.knowledge.glossary else []
    records, latest = text.open_input(linker.args), deque[Record](maxlen=1)
    with linker.cutter(records).pairs(records, latest.append) as pairs, odd_tokens.each_warning_once():
        for number, pair in enumerate(pairs, 1):
            printer(
                linker.aligner, Bitext.from_pairs([pair], text.names(linker.args), number).with_hints(*hints), latest
            )
            printer.flush()
