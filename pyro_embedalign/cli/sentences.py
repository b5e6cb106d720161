"""The flags of the commands that read L1 text for a saved model."""

import argparse
from typing import TYPE_CHECKING

from pyro_embedalign.cli.bitext import warn_if_untokenized
from pyro_embedalign.text.tokens import Tokenizer, moses, split

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="DIR", help="a saved model")
    parser.add_argument("--encoding", default="utf-8-sig", help="of the input (default: UTF-8)")
    parser.add_argument("--tokenize", action="store_true", help="split punctuation from words first")
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")


def tokenizer(args: argparse.Namespace, aligner: "Aligner") -> Tokenizer:
    warn_if_untokenized(args, aligner.config.data.tokenize)
    return moses(aligner.config.data.languages[0]) if args.tokenize else split
