"""The flags of the commands that read L1 text for a saved model."""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pyro_embedalign.cli.bitext import warn_if_untokenized
from pyro_embedalign.text.lines import describe
from pyro_embedalign.text.tokens import Tokenizer, moses, split, warn_of_odd_tokens

if TYPE_CHECKING:
    from pyro_embedalign.aligner.neural import Aligner


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="DIR", help="a saved model")
    parser.add_argument("--encoding", default="utf-8-sig", help="of the input (default: UTF-8)")
    parser.add_argument("--tokenize", action="store_true", help="split punctuation from words first")
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")


@contextmanager
def tokenizer(args: argparse.Namespace, aligner: "Aligner") -> Iterator[Tokenizer]:
    """At the end, warns of any odd tokens that it made."""
    warn_if_untokenized(args, aligner.config.data.tokenize)
    rules, seen = moses(aligner.config.data.languages[0]) if args.tokenize else split, Counter[str]()

    def tokenize(line: str) -> list[str]:
        seen.update(tokens := rules(line))
        return tokens

    yield tokenize
    warn_of_odd_tokens(list(seen), list(seen.values()), describe(args.input or "the sentence"))
