"""Train on a bitext and print its word links: Pharaoh, 0-based, L1 index first, one line for each input line."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from pyro_embedalign.alignment.hints import Glossary
from pyro_embedalign.alignment.links import format_links
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linking, training
from pyro_embedalign.errors import require
from pyro_embedalign.progress import progress_bar
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import new_file
from pyro_embedalign.training import ranks

if TYPE_CHECKING:
    from pyro_embedalign.aligner.base import BaseAligner
    from pyro_embedalign.alignment.knowledge import Texts
    from pyro_embedalign.api import Training

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    text.configure(parser)

    add = parser.add_argument_group("output").add_argument
    add("--scores", action="store_true", help="add each link's probability, as 0-1:0.987")
    add(
        "--sentence-scores", metavar="FILE", help="write a score from 0 to 1 for each pair, low if it is no translation"
    )
    add("--line-buffered", action="store_true", help="with --model or --no-train: answer each line as it arrives")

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
    if linker.training:
        _train(linker.training, linker.read(), args, scores)
        return
    assert linker.aligner
    if args.line_buffered:
        hints = [Glossary.of(linker.knowledge.glossary)] if linker.knowledge.glossary else []
        _answer_each_line(linker.aligner, hints, args, scores)
    else:
        _print_links(linker.aligner, linker.read().corpus, args, scores, not args.quiet)


def _answer_each_line(
    aligner: "BaseAligner", hints: list[Glossary], args: argparse.Namespace, scores: TextIO | None
) -> None:
    aligner.align([("a", "a")])  # the first line need not wait for set-up
    with text.pairs(args, aligner.config.data.languages) as pairs:
        for number, pair in enumerate(pairs, 1):
            _print_links(aligner, Bitext.from_pairs([pair], text.names(args), number).with_hints(*hints), args, scores)
            for file in (scores, sys.stdout) if scores else (sys.stdout,):
                file.flush()


def _train(job: "Training", texts: "Texts", args: argparse.Namespace, scores: TextIO | None) -> None:
    if not texts.corpus.complete.any() and not args.save:  # every line is empty, whatever is trained
        print("\n" * len(texts.corpus), end="")
        if scores:
            scores.write("0.0000\n" * len(texts.corpus))
        return
    aligner = job.run(texts.training)
    if ranks.rank() == 0:
        with training.saved(args, job, aligner):
            _print_links(aligner, texts.corpus, args, scores, not args.quiet)


def _print_links(
    aligner: "BaseAligner", bitext: Bitext, args: argparse.Namespace, scores: TextIO | None, progress: bool = False
) -> None:
    lines = _scored_lines(aligner, bitext, args, scores) if args.scores or scores else aligner.pharaoh_lines(bitext)
    with progress_bar("aligning", len(bitext), "pair", progress and not sys.stdout.isatty()) as bar:
        for line in lines:
            sys.stdout.write(line + "\n")
            bar.update()


def _scored_lines(
    aligner: "BaseAligner", bitext: Bitext, args: argparse.Namespace, scores: TextIO | None
) -> Iterator[str]:
    for alignment in aligner.align_bitext(bitext):
        if scores:
            print(f"{alignment.sentence_score:.4f}", file=scores)
        yield format_links(alignment.scores, alignment.scores if args.scores else None)
