"""Train on a bitext and print its word links: Pharaoh, 0-based, L1 index first, one line for each input line."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from pyro_embedalign.alignment.hints import Glossary, read_glossary, with_knowledge
from pyro_embedalign.alignment.links import format_links, read_links
from pyro_embedalign.alignment.symmetrize import METHODS
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import training
from pyro_embedalign.errors import require
from pyro_embedalign.progress import progress_bar
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import describe, new_file
from pyro_embedalign.training import ranks

if TYPE_CHECKING:
    from pyro_embedalign.aligner.base import BaseAligner
    from pyro_embedalign.config.schema import Config

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    text.configure(parser)

    add = parser.add_argument_group("links").add_argument
    add("--method", choices=METHODS, metavar="METHOD", help=f"{', '.join(METHODS)} (default: posterior)")
    add("--threshold", type=float, metavar="P", help="for posterior: keep the links more probable than this")
    add("--scores", action="store_true", help="add each link's probability, as 0-1:0.987")
    add(
        "--sentence-scores", metavar="FILE", help="write a score from 0 to 1 for each pair, low if it is no translation"
    )
    add("--known-links", metavar="FILE", help="a Pharaoh line for each pair, empty where its links are not known")
    add("--glossary", metavar="FILE", help="L1 <tab> L2 words or phrases, whose links are favoured")

    training.configure(parser)

    add = parser.add_argument_group("running").add_argument
    add("--model", metavar="DIR", help="use a saved model, and do not train")
    add("--into", metavar="LANGUAGE", help="with a --model of several L2 languages: the one that the text has")
    add("--line-buffered", action="store_true", help="with --model: answer each line as it arrives")
    add("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    add("--threads", type=int, metavar="N", help="use at most this many cores (default: all)")
    add("-q", "--quiet", action="store_true", help="show no progress")

    add = parser.add_argument_group("as in fast_align").add_argument
    add("-r", dest="method", action="store_const", const="reverse", help="--method reverse")
    add("-d", "-o", "-v", dest="ignored", action="store_true", help="accepted, and change nothing")


def run(args: argparse.Namespace) -> None:
    text.check(args)
    given = training.flags_given(args)
    require(not (args.model and given), f"--model does not train, so it takes no {', '.join(given)}")
    require(
        bool(args.model) or not args.line_buffered, "--line-buffered needs --model: training reads every line first"
    )
    require(bool(args.model) or not args.into, "--into is for a --model of several L2 languages")
    require(not (args.line_buffered and args.known_links), "--line-buffered takes no --known-links")
    if ranks.size() > 1:
        require(not args.model, "torchrun is for training; run --model on its own")
        require("-" not in (args.input, args.l1, args.l2), "under torchrun, the text must be in files")
        if ranks.rank() > 0:
            args.write_tokens = args.sentence_scores = None
    if args.resume:
        _take_over_files(args)
    with new_file(Path(args.sentence_scores)) if args.sentence_scores else nullcontext() as scores:
        (_use_model if args.model else _train)(args, scores)


def _take_over_files(args: argparse.Namespace) -> None:
    """The run that stopped had written its tokens, and if it was killed, it left an empty file for its scores."""
    if args.write_tokens and Path(args.write_tokens).exists():
        log.warning("%s exists, and is left as it is", args.write_tokens)
        args.write_tokens = None
    if args.sentence_scores and (scores := Path(args.sentence_scores)).is_file() and not scores.stat().st_size:
        scores.unlink()


def _use_model(args: argparse.Namespace, scores: TextIO | None) -> None:
    from pyro_embedalign import load

    aligner = load(args.model, args.device, counts_only=args.counts_only)
    aligner = aligner.into(args.into) if args.into else aligner
    aligner.config = _with_flags(aligner.config, args)
    if not args.line_buffered:
        _print_links(aligner, _read(args, aligner.config), args, scores, not args.quiet)
        return
    hints = [Glossary.of(read_glossary(args.glossary, args.encoding))] if args.glossary else []
    aligner.align([(aligner.l1.words[:1], aligner.l2.words[:1])])  # the first line need not wait for set-up
    with text.pairs(args, aligner.config.data.languages) as pairs:
        for number, pair in enumerate(pairs, 1):
            _print_links(aligner, Bitext.from_pairs([pair], text.names(args), number).with_hints(*hints), args, scores)
            for file in (scores, sys.stdout) if scores else (sys.stdout,):
                file.flush()


def _train(args: argparse.Namespace, scores: TextIO | None) -> None:
    job = training.prepare(args)
    job.config = _with_flags(job.config, args)
    bitext = _read(args, job.config)
    if not bitext.complete.any() and not args.save:  # nothing to train on, and every line is empty
        print("\n" * len(bitext), end="")
        if scores:
            scores.write("0.0000\n" * len(bitext))
        return
    aligner = job.run(bitext)
    if ranks.rank() == 0:
        with training.saved(args, job, aligner):
            _print_links(aligner, bitext, args, scores, not args.quiet)


def _read(args: argparse.Namespace, config: "Config") -> Bitext:
    known = read_links(args.known_links, encoding=args.link_encoding or args.encoding) if args.known_links else None
    glossary = list(read_glossary(args.glossary, args.encoding)) if args.glossary else None
    with text.pairs(args, config.data.languages) as pairs:  # a refusal leaves no file of tokens behind
        return with_knowledge(Bitext.from_pairs(pairs, text.names(args)), known, glossary, describe(args.known_links))


def _with_flags(config: "Config", args: argparse.Namespace) -> "Config":
    config = config.decoding_by(args.method, args.threshold)
    require(args.threshold is None or config.decode.method == "posterior", "--threshold is for --method posterior")
    require(config.directions == "both" or not args.sentence_scores, "--sentence-scores needs both directions")
    if args.threads is not None:
        config = replace(config, threads=args.threads)
    if args.tokenize:
        return config.tokenizing(args.languages or config.data.languages)
    text.warn_if_untokenized(args, config.data.tokenize)
    return config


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
