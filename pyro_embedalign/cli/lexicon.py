"""Print a bilingual dictionary of words, phrases or your own terms as TSV, or a table for Marian or Moses."""

import argparse
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked
from pyro_embedalign.cli.table import SPREADSHEET_HELP, write_table
from pyro_embedalign.errors import require
from pyro_embedalign.hints.user_hints import Texts
from pyro_embedalign.text.lines import STANDARD_INPUT, new_file
from pyro_embedalign.tools.lexicon import Entry, l1_given_l2, l2_given_l1, lexical_table, lexicon
from pyro_embedalign.tools.terms import Wording, joined, phrase_pairs, read_terms, usages

log = logging.getLogger(__name__)

Rows = Iterator[Sequence[str]]

_HEADER = ("l1", "l2", "count", *Entry._fields[3:])
_TERMS_HEADER = (*_HEADER[:4], "line", "l1_example", "l2_example")


def configure(parser: argparse.ArgumentParser) -> None:
    linked.configure(parser)
    add = parser.add_argument_group("entries").add_argument
    add("--phrases", type=int, metavar="N", help="list pairs of up to N words a side, the likeliest terms first")
    add("--terms", metavar="FILE", help="or the translations of these L1 terms, one a line, with an example of each")
    add("--min-count", type=int, default=1, metavar="N", help="keep pairs that are linked this often (default: 1)")
    add("--min-probability", type=float, default=0.0, metavar="P", help="and this probable, both ways (default: 0)")
    add("--keep-case", action="store_true", help="count The and the apart")

    add = parser.add_argument_group("output").add_argument
    add("--format", choices=("tsv", "marian", "moses"), default="tsv", help="marian: a shortlist; moses: lex tables")
    add("--output-prefix", metavar="PREFIX", help="for --format moses: write the new files PREFIX.f2e and PREFIX.e2f")
    add("--spreadsheet", action="store_true", help=SPREADSHEET_HELP)


def run(args: argparse.Namespace) -> None:
    text.check(args)
    _check(args)
    terms = read_terms(args.terms, text.given_encoding(args)) if args.terms else None
    source = linked.Source(args)
    if args.format != "tsv":
        _write_lexical_tables(source)
        return
    texts = source.read()
    if terms:
        rows = _term_rows(source, texts, terms)
    else:
        rows = _phrase_rows(source, texts) if args.phrases else _word_rows(source, texts)
    write_table(sys.stdout, rows, args.spreadsheet)


def _check(args: argparse.Namespace) -> None:
    has_phrases, has_terms = args.phrases is not None, args.terms is not None
    is_pruned = args.min_count > 1 or args.min_probability > 0
    require(0 <= args.min_probability <= 1, "--min-probability must be between 0 and 1")
    require(not has_phrases or args.phrases > 0, "--phrases must be at least 1")
    require(not (has_phrases and has_terms), "choose one of --phrases and --terms")
    require(args.terms != "", "--terms needs the name of a file")
    require(
        not (has_terms and is_pruned),
        "--terms shows rare translations too, so it takes no --min-count or --min-probability",
    )
    inputs = sum(value == STANDARD_INPUT for value in vars(args).values())
    require(args.terms != STANDARD_INPUT or inputs == 1, "two files cannot both be standard input")
    if args.format != "tsv":
        message = f"--format {args.format} is a table of words, so it takes no --phrases, --terms or --spreadsheet"
        require(not (has_phrases or has_terms or args.spreadsheet), message)
    if args.format == "moses":
        require(
            bool(args.output_prefix), "--format moses writes two files; name them with --output-prefix, as in model/lex"
        )
        require(not is_pruned, "--format moses has every pair, so it takes no --min-count or --min-probability")
    else:
        require(not args.output_prefix, "--output-prefix is for --format moses; the other formats are printed")


def _write_lexical_tables(source: linked.Source) -> None:
    args = source.args
    with ExitStack() as stack:
        paths = [Path(f"{args.output_prefix}.{end}") for end in ("f2e", "e2f")] if args.output_prefix else []
        files = [stack.enter_context(new_file(path)) for path in paths]  # before any training
        entries = lexical_table(source.alignments(source.read()), args.min_count, args.min_probability)
        for file, lines in zip(files or [sys.stdout], (l2_given_l1, l1_given_l2), strict=False):
            file.writelines(lines(entries))


def _word_rows(source: linked.Source, texts: Texts) -> Rows:
    args, normalizations = source.args, _normalizations(source, texts)
    entries = lexicon(
        source.alignments(texts),
        min_count=args.min_count,
        min_probability=args.min_probability,
        keep_case=args.keep_case,
        normalizations=normalizations,
    )
    yield _HEADER
    yield from map(_cells, entries)


def _phrase_rows(source: linked.Source, texts: Texts) -> Rows:
    args, wordings = source.args, _wordings(source, texts)
    ranked = phrase_pairs(source.alignments(texts), args.phrases, wordings, args.min_count, args.min_probability)
    yield *_HEADER, "score"
    for entry, score in ranked:
        yield *_cells(entry), f"{score:.4g}"


def _term_rows(source: linked.Source, texts: Texts, terms: list[str]) -> Rows:
    found = usages(source.alignments(texts), terms, _wordings(source, texts))
    if missing := [usage.term for usage in found if not usage.counts]:
        advice = "a term must match whole tokens, so raw text needs --raw"
        log.warning("%d of %d terms are not in L1, such as %r; %s", len(missing), len(found), missing[0], advice)
    yield _TERMS_HEADER
    for usage in found:
        if not usage.counts:
            yield usage.term, "", "0", "", "", "", ""
        for translation, count in usage.counts.most_common():
            k = usage.examples[translation]
            example = (joined(side.written(k)) for side in (texts.corpus.l1, texts.corpus.l2))
            yield usage.term, translation, str(count), f"{count / usage.counts.total():.4g}", str(k + 1), *example


def _cells(entry: Entry) -> tuple[str, ...]:
    return entry.l1, entry.l2, str(entry.links), f"{entry.p_l2_given_l1:.4g}", f"{entry.p_l1_given_l2:.4g}"


def _normalizations(source: linked.Source, texts: Texts) -> Sequence[str | None]:
    words = getattr(source.aligner(texts), "vocabularies", None)  # a file's links have none, nor has an encoder alone
    return words.normalizations if words else (None, None)


def _wordings(source: linked.Source, texts: Texts) -> list[Wording]:
    sides = zip(_normalizations(source, texts), (texts.corpus.l1, texts.corpus.l2), strict=False)
    return [Wording(name or side.normalization, source.args.keep_case) for name, side in sides]
