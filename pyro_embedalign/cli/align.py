"""Train on a bitext and print its word links: Pharaoh, 0-based, L1 index first, one line for each input line."""

import argparse
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from pyro_embedalign.alignment.links import format_links
from pyro_embedalign.alignment.symmetrize import METHODS
from pyro_embedalign.console import progress_bar
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.bitext import Bitext, Pair, read_joined, read_parallel, tokenized, tokens_of
from pyro_embedalign.text.lines import describe, new_file
from pyro_embedalign.text.tokens import moses

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner
    from pyro_embedalign.config import Config

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input, plain or .gz, .xz or .bz2; - is standard input").add_argument
    add("-i", "--input", metavar="FILE", help="one pair a line: L1 ||| L2, or L1 <tab> L2")
    add("-s", "--l1", metavar="FILE", help="L1 sentences, with -t")
    add("-t", "--l2", metavar="FILE", help="their translations, line by line")
    add("--encoding", default="utf-8-sig", help="default: UTF-8")
    add("--tokenize", action="store_true", help="split punctuation from words first; links then index those tokens")
    add("--languages", nargs=2, metavar=("L1", "L2"), help="codes such as en fr, for the rules of --tokenize")
    add("--write-tokens", metavar="FILE", help="write the tokens that the links index to a new file, as L1 ||| L2")

    add = parser.add_argument_group("links").add_argument
    add("--method", choices=METHODS, metavar="METHOD", help=f"{', '.join(METHODS)} (default: posterior)")
    add("--threshold", type=float, metavar="P", help="for posterior: keep the links more probable than this")
    add("--scores", action="store_true", help="add each link's probability, as 0-1:0.987")

    add = parser.add_argument_group("model").add_argument
    add("--save", metavar="DIR", help="keep the trained model in this new folder")
    add("--model", metavar="DIR", help="use a saved model, and do not train")
    add("--seed", type=int, help="default: 0")
    add("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a config key, as trainer.epochs=3")
    add("-q", "--quiet", action="store_true", help="show no progress")

    add = parser.add_argument_group("as in fast_align").add_argument
    add("-r", dest="method", action="store_const", const="reverse", help="--method reverse")
    add("-d", "-o", "-v", dest="ignored", action="store_true", help="accepted, and change nothing")


def run(args: argparse.Namespace) -> None:
    require(
        (bool(args.input), bool(args.l1), bool(args.l2)) in ((True, False, False), (False, True, True)),
        "give either -i FILE, or both -s L1 and -t L2",
    )
    require([args.l1, args.l2] != ["-", "-"], "-s and -t cannot both be standard input; use -i -")
    require(args.tokenize or not args.languages, "--languages is for --tokenize")
    require(
        not args.model or not (args.save or args.set or args.seed is not None),
        "--model does not train, so it takes no --save, --set or --seed",
    )
    from pyro_embedalign import load, storage
    from pyro_embedalign.devices import choose_device
    from pyro_embedalign.settings import aligner_config
    from pyro_embedalign.training.trainer import Trainer

    choose_device(args.device)
    if args.save:
        storage.check_can_save(Path(args.save))
        inside = args.write_tokens and Path(args.write_tokens).resolve().is_relative_to(Path(args.save).resolve())
        require(not inside, "--write-tokens cannot write inside the folder of --save")
    aligner = load(args.model, args.device) if args.model else None
    config = aligner.config if aligner else aligner_config(args.set, args.seed, args.device)
    config = config.decoding_by(args.method, args.threshold)
    require(args.threshold is None or config.decode.method == "posterior", "--threshold is for --method posterior")
    if args.tokenize:
        config = replace(
            config, data=replace(config.data, tokenize=True, languages=args.languages or config.data.languages)
        )
    elif config.data.tokenize:
        log.warning("the model was trained with --tokenize; add it unless this text is tokenised already")

    bitext = _read(args, config)
    if not aligner:
        if not bitext.complete.any() and not args.save:  # nothing to train on, and every line is empty
            print("\n" * len(bitext), end="")
            return
        aligner = Trainer(config, bitext, progress=not args.quiet).train()
        if args.save:
            try:
                aligner.save(args.save)
            except (InputError, OSError):
                _print_links(aligner, bitext, args)  # the training was not for nothing
                raise
    _print_links(aligner, bitext, args)


def _print_links(aligner: "Aligner", bitext: Bitext, args: argparse.Namespace) -> None:
    alignments = aligner.align_bitext(bitext, method=args.method, threshold=args.threshold)
    with progress_bar("aligning", len(bitext), "pair", not args.quiet and not sys.stdout.isatty()) as bar:
        for alignment in alignments:
            print(format_links(alignment.scores, alignment.scores if args.scores else None))
            bar.update()


def _read(args: argparse.Namespace, config: "Config") -> Bitext:
    if args.input:
        pairs, names = (
            read_joined(args.input, args.encoding),
            [f"{describe(args.input)} ({side})" for side in ("L1", "L2")],
        )
    else:
        pairs, names = read_parallel(args.l1, args.l2, args.encoding), [describe(args.l1), describe(args.l2)]
    if args.tokenize:
        pairs = tokenized(pairs, *map(moses, config.data.languages))
    with ExitStack() as stack:
        if args.write_tokens:
            pairs = _written(pairs, stack.enter_context(new_file(Path(args.write_tokens))))
        return Bitext.from_pairs(pairs, (names[0], names[1]))


def _written(pairs: Iterable[Pair], file: TextIO) -> Iterator[Pair]:
    for pair in pairs:
        print(*(" ".join(tokens_of(side)) for side in pair), sep=" ||| ", file=file)
        yield pair
