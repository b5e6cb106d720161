"""The flags that name a bitext, for every command that reads one."""

import argparse
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import Bitext, Pair, read_joined, read_parallel, tokenized, tokens_of
from pyro_embedalign.text.lines import describe, new_file
from pyro_embedalign.text.tokens import PIECE_SCHEMES, Tokenizer, moses, pieces_joined, split

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input, plain or .gz, .xz or .bz2; - is standard input").add_argument
    add("-i", "--input", metavar="FILE", help="one pair a line: L1 ||| L2, or L1 <tab> L2")
    add("-s", "--l1", metavar="FILE", help="L1 sentences, with -t")
    add("-t", "--l2", metavar="FILE", help="their translations, line by line")
    add("--encoding", default="utf-8-sig", help="default: UTF-8")
    add("--link-encoding", metavar="ENCODING", help="of any files of links (default: that of the text)")
    add("--tokenize", action="store_true", help="split punctuation from words first; links then index those tokens")
    add("--languages", nargs=2, metavar=("L1", "L2"), help="codes such as en fr, for the rules of --tokenize")
    add("--join-pieces", choices=PIECE_SCHEMES, help="the text is in subword pieces; links then index whole words")
    add("--write-tokens", metavar="FILE", help="write the tokens that the links index to a new file, as L1 ||| L2")


def check(args: argparse.Namespace) -> None:
    require(
        (bool(args.input), bool(args.l1), bool(args.l2)) in ((True, False, False), (False, True, True)),
        "give either -i FILE, or both -s L1 and -t L2",
    )
    check_options(args)


def check_options(args: argparse.Namespace) -> None:
    knowledge = ("known_links", "partial_links", "known_text", "glossary")
    files = [getattr(args, name, None) for name in ("input", "l1", "l2", "links", "gold", "labels", *knowledge)]
    require(files.count("-") < 2, "two files cannot both be standard input")
    require(args.tokenize or not args.languages, "--languages is for --tokenize")
    require(not (args.tokenize and args.join_pieces), "text in pieces is tokenised already, so it takes no --tokenize")


def tokenizers(args: argparse.Namespace, languages: Sequence[str]) -> list[Tokenizer]:
    """For L1 and L2. `languages` apply unless the flags name others."""
    if args.tokenize:
        return list(map(moses, args.languages or languages))
    return [pieces_joined(args.join_pieces) if args.join_pieces else split] * 2


@contextmanager
def pairs(args: argparse.Namespace, languages: Sequence[str]) -> Iterator[Iterable[Pair]]:
    """Reads each pair only when it is asked for."""
    found = read_joined(args.input, args.encoding) if args.input else read_parallel(args.l1, args.l2, args.encoding)
    if args.tokenize or args.join_pieces:
        found = tokenized(found, *tokenizers(args, languages))
    with tokens_written(args, found) as found_too:
        yield found_too


@contextmanager
def tokens_written(args: argparse.Namespace, found: Iterable[Pair]) -> Iterator[Iterable[Pair]]:
    if not args.write_tokens:
        yield found
        return
    with new_file(Path(args.write_tokens)) as file:
        yield _written(found, file)


def read(args: argparse.Namespace, languages: Sequence[str]) -> Bitext:
    with pairs(args, languages) as found:
        return Bitext.from_pairs(found, names(args))


def names(args: argparse.Namespace) -> tuple[str, str]:
    """Of the two sides, in a message."""
    if args.input:
        return f"{describe(args.input)} (L1)", f"{describe(args.input)} (L2)"
    return describe(args.l1), describe(args.l2)


def _written(pairs: Iterable[Pair], file: TextIO) -> Iterator[Pair]:
    for pair in pairs:
        print(*(" ".join(tokens_of(side)) for side in pair), sep=" ||| ", file=file)
        yield pair


def warn_if_untokenized(args: argparse.Namespace, trained_with_tokenize: bool) -> None:
    if trained_with_tokenize and not args.tokenize:
        log.warning("the model was trained with --tokenize; add it unless this text is tokenised already")
