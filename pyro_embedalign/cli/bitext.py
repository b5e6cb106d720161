"""The flags that name a bitext, for every command that reads one."""

import argparse
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from pyro_embedalign.errors import require
from pyro_embedalign.formats import FORMATS, Record, Records, open_records
from pyro_embedalign.hints.user_hints import Knowledge, Texts
from pyro_embedalign.text.bitext import Pair, Sentence, read_parallel, tokenized, tokens_of
from pyro_embedalign.text.lines import describe, new_file
from pyro_embedalign.text.tokenizers import PIECE_SCHEMES, Tokenizer, pieces_joined, split, tokenizer

if TYPE_CHECKING:
    from pyro_embedalign.config.schema import Config

log = logging.getLogger(__name__)

UTF8 = "utf-8-sig"
_GAP = re.compile(r"[ \t\n]|^$")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input, plain or .gz, .xz, .bz2 or .zst; - is standard input").add_argument
    add("-i", "--input", metavar="FILE", help="L1 ||| L2 lines, or TSV, CSV, JSON, Parquet, TMX, XLIFF or PO")
    add("-s", "--l1", metavar="FILE", help="L1 sentences, with -t")
    add("-t", "--l2", metavar="FILE", help="their translations, line by line")
    add("--input-format", choices=FORMATS, metavar="FORMAT", help=f"{', '.join(FORMATS)} (default: by the file's name)")
    add("--fields", nargs=2, metavar=("A", "B"), help="the sides of -i: by name, number from 1, dotted key or language")
    add("--encoding", default=UTF8, help="default: UTF-8, or what the file declares")
    add("--link-encoding", metavar="ENCODING", help="of any files of links (default: that of the text)")
    add("--raw", action="store_true", help="find the words of ordinary text in any script; links then index those")
    add("--tokenize", action="store_true", help="or split it as Moses does")
    add("--languages", nargs=2, metavar=("L1", "L2"), help="such as en fr, to refine --raw or --tokenize")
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
    require(bool(args.input) or not (args.fields or args.input_format), "--fields and --input-format are for -i")
    require(not (args.raw and args.tokenize), "choose one of --raw and --tokenize")
    cut = "--raw" if args.raw else args.tokenize and "--tokenize"
    require(not (cut and args.join_pieces), f"text in pieces is tokenised already, so it takes no {cut}")


def given_encoding(args: argparse.Namespace) -> str | None:
    """None for the default, which a file that declares its own overrules."""
    return None if args.encoding == UTF8 else args.encoding


def open_input(args: argparse.Namespace) -> Records:
    """-i, or -s and -t. On a pipe, it waits for the first line."""
    if not args.input:
        return Records("pairs", (Record(x, y) for x, y in read_parallel(args.l1, args.l2, args.encoding)))
    return open_records(args.input, fields=args.fields, input_format=args.input_format, encoding=given_encoding(args))


class Cutter:
    """How the text becomes tokens, by the flags, the file's format and any model's `config`, which then records it."""

    def __init__(self, args: argparse.Namespace, records: Records | None, config: "Config | None") -> None:
        self.args, self.config = args, config
        raw = args.raw or bool(records and records.is_raw and not (args.tokenize or args.join_pieces))
        require(raw or args.tokenize or not args.languages, "--languages is for --tokenize or --raw")
        languages = args.languages or (records.languages if records else None)
        self.keeps_spaces = not (raw or args.tokenize or args.join_pieces)
        self.tokenizers: list[Tokenizer] = [pieces_joined(args.join_pieces) if args.join_pieces else split] * 2
        if config and (raw or args.tokenize):
            self.config = config.tokenizing(languages, raw)
            self.tokenizers = self.config.data.tokenizers(raw=raw)
        elif raw or args.tokenize:
            self.tokenizers = [tokenizer(language, raw) for language in languages or (None, None)]
        trained = config and ("--raw" if config.data.raw else config.data.tokenize and "--tokenize")
        if trained and not (raw or args.tokenize):
            log.warning("the model was trained with %s; add it unless this text is tokenised already", trained)

    def texts(
        self,
        records: Iterable[Record],
        knowledge: Knowledge,
        names: tuple[str, str],
        keep: Callable[[Record], None] | None = None,
    ) -> Texts:
        with self.pairs(records, keep) as pairs:
            return knowledge.texts(pairs, self.tokenizers, names)

    @contextmanager
    def pairs(
        self, records: Iterable[Record], keep: Callable[[Record], None] | None = None
    ) -> Iterator[Iterable[Pair]]:
        """Reads each pair only when it is asked for. `keep` is given each record as it was."""
        found: Iterable[Pair] = _sides(records, keep)
        if not self.keeps_spaces:
            found = tokenized(found, *self.tokenizers)
        if not self.args.write_tokens:
            yield found
            return
        with new_file(Path(self.args.write_tokens)) as file:  # a refusal leaves no file of tokens behind
            yield _written(found, file)


def names(args: argparse.Namespace) -> tuple[str, str]:
    """Of the two sides, in a message."""
    if args.input:
        return f"{describe(args.input)} (L1)", f"{describe(args.input)} (L2)"
    return describe(args.l1), describe(args.l2)


def _sides(records: Iterable[Record], keep: Callable[[Record], None] | None) -> Iterator[Pair]:
    for record in records:
        if keep:
            keep(record)
        yield record.l1, record.l2


def _written(pairs: Iterable[Pair], file: TextIO) -> Iterator[Pair]:
    for pair in pairs:
        print(*map(_readable, pair), sep=" ||| ", file=file)
        yield pair


def _readable(side: Sentence | None) -> str:
    """So that it reads back as the same number of tokens: a no-break space, and a word joiner between bars."""
    tokens = tokens_of(side)
    line = " ".join(tokens)
    if "\n" in line or len(split(line)) != len(tokens) or not all(tokens):
        line = " ".join(_GAP.sub("\xa0", token) for token in tokens)
    return re.sub(r"\|(?=\|\|)", "|\u2060", line) if "|||" in line else line
