"""Train on a bitext and print its word links: Pharaoh, 0-based, L1 index first, one line for each input line."""

import argparse
import logging
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from pyro_embedalign.alignment.links import format_links
from pyro_embedalign.alignment.symmetrize import METHODS
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import training
from pyro_embedalign.console import progress_bar
from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import Bitext

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner
    from pyro_embedalign.config import Config

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    text.configure(parser)

    add = parser.add_argument_group("links").add_argument
    add("--method", choices=METHODS, metavar="METHOD", help=f"{', '.join(METHODS)} (default: posterior)")
    add("--threshold", type=float, metavar="P", help="for posterior: keep the links more probable than this")
    add("--scores", action="store_true", help="add each link's probability, as 0-1:0.987")

    training.configure(parser)

    add = parser.add_argument_group("running").add_argument
    add("--model", metavar="DIR", help="use a saved model, and do not train")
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
    from pyro_embedalign.devices import choose_device
    from pyro_embedalign.training import cluster

    choose_device(args.device)
    if cluster.size() > 1:
        require(not args.model, "torchrun is for training; run --model on its own")
        require("-" not in (args.input, args.l1, args.l2), "under torchrun, the text must be in files")
        args.write_tokens = None if cluster.rank() else args.write_tokens
    (_use_model if args.model else _train)(args)


def _use_model(args: argparse.Namespace) -> None:
    from pyro_embedalign import load

    aligner = load(args.model, args.device)
    aligner.config = _with_flags(aligner.config, args)
    if not args.line_buffered:
        _print_links(aligner, text.read(args, aligner.config.data.languages), args, not args.quiet)
        return
    aligner.align([(aligner.l1.words[:1], aligner.l2.words[:1])])  # the first line need not wait for set-up
    with text.pairs(args, aligner.config.data.languages) as pairs:
        for number, pair in enumerate(pairs, 1):
            _print_links(aligner, Bitext.from_pairs([pair], text.names(args), number), args, False)
            sys.stdout.flush()


def _train(args: argparse.Namespace) -> None:
    config, start = training.prepare(args)
    config = _with_flags(config, args)
    bitext = text.read(args, config.data.languages)
    if not bitext.complete.any() and not args.save:  # nothing to train on, and every line is empty
        print("\n" * len(bitext), end="")
        return
    with training.trained(args, config, bitext, start) as aligner:
        if aligner:
            _print_links(aligner, bitext, args, not args.quiet)


def _with_flags(config: "Config", args: argparse.Namespace) -> "Config":
    config = config.decoding_by(args.method, args.threshold)
    require(args.threshold is None or config.decode.method == "posterior", "--threshold is for --method posterior")
    if args.threads is not None:
        config = replace(config, threads=args.threads)
    if args.tokenize:
        languages = args.languages or config.data.languages
        return replace(config, data=replace(config.data, tokenize=True, languages=languages))
    if config.data.tokenize:
        log.warning("the model was trained with --tokenize; add it unless this text is tokenised already")
    return config


def _print_links(aligner: "Aligner", bitext: Bitext, args: argparse.Namespace, progress: bool) -> None:
    alignments = aligner.align_bitext(bitext)
    with progress_bar("aligning", len(bitext), "pair", progress and not sys.stdout.isatty()) as bar:
        for alignment in alignments:
            print(format_links(alignment.scores, alignment.scores if args.scores else None))
            bar.update()
