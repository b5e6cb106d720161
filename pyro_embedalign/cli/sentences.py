"""The flags of the commands that read L1 text for a saved model."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pyro_embedalign.text.lines import describe
from pyro_embedalign.text.odd_tokens import warn_of_odd_tokens
from pyro_embedalign.text.tokenizers import Tokenizer, split

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, metavar="DIR", help="a saved model")
    parser.add_argument("--encoding", default="utf-8-sig", help="of the input (default: UTF-8)")
    cutting = parser.add_mutually_exclusive_group()
    cutting.add_argument("--raw", action="store_true", help="the text is as people write it, in any script")
    cutting.add_argument("--tokenize", action="store_true", help="split punctuation from words first, as Moses does")
    parser.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")


@contextmanager
def tokenizer(args: argparse.Namespace, aligner: "Aligner") -> Iterator[Tokenizer]:
    """At the end, warns of any odd tokens that it made."""
    data, is_cut = aligner.config.data, args.raw or args.tokenize
    trained_with = "--raw" if data.raw else "--tokenize" if data.tokenize else None
    if trained_with and not is_cut:
        log.warning("the model was trained with %s; add it unless this text is tokenised already", trained_with)
    elif trained_with and args.raw != data.raw:
        log.warning("the model was trained with %s, which cuts some words differently", trained_with)
    rules = data.tokenizers(data.languages[:1], args.raw)[0] if is_cut else split
    seen = Counter[str]()

    def tokenize(line: str) -> list[str]:
        seen.update(tokens := rules(line))
        return tokens

    yield tokenize
    warn_of_odd_tokens(list(seen), list(seen.values()), describe(args.input or "the sentence"), is_cut)
