"""Carry labels from L1 sentences to their translations: BIO tags in a CoNLL file, or spans in JSON Lines."""

import argparse
import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import zip_longest
from pathlib import Path

from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked, markup
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.labels.conll import TaggedSentence, read_conll
from pyro_embedalign.labels.json_lines import Record, read_records
from pyro_embedalign.labels.projection import Span, project
from pyro_embedalign.text import formats
from pyro_embedalign.text.bitext import Sentence
from pyro_embedalign.text.lines import describe, new_file, read_lines
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.text.tokens import Tokenizer

log = logging.getLogger(__name__)

Labelled = TaggedSentence | Record
_XLIFF = re.compile(r"\.(xlf2?|(sdl|mq|m)?xliff)(\.(gz|xz|bz2|zst))?$")
_LISTED = 20  # spans without a place that are named in warnings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="the L1 sentences with their labels; -t FILE translates them")
    linked.configure(parser)
    add = parser.add_argument_group("labels").add_argument
    add("--format", choices=("conll", "jsonl", "markup"), help="default: by the file's name, or else conll")
    add("--min-score", type=float, metavar="P", help="drop the spans whose projection_score, from 0 to 1, is lower")
    add("--columns", nargs=2, type=int, metavar=("TOKEN", "TAG"), help="in CoNLL, from 1 (default: first and last)")
    add("--unplaced", metavar="FILE", help="write every span that found no place to a new file, as JSON Lines")


def run(args: argparse.Namespace) -> None:
    if args.format == "markup" or (not args.format and _XLIFF.search(args.labels.lower())):
        markup.run(args)
        return
    require(bool(args.input) != bool(args.l2) and not (args.input and args.l1), "give either -t L2, or -i FILE")
    require(min(args.columns or [1]) > 0, "--columns count from 1")
    text.check_options(args)
    source = linked.Source(args)
    records = text.open_input(args) if args.input or args.l1 else None
    cutter, kept = source.cutter(records), Spool[tuple[Labelled, Sentence]]()
    names = describe(args.labels), describe(args.input or args.l2)
    texts = source.texts(_paired(source, records, cutter, kept), cutter, names)

    # Nothing is printed until any file of links has been read to its end.
    lines, listed, unplaced, total = Spool[str](), list[dict[str, object]](), 0, 0
    with new_file(Path(args.unplaced)) if args.unplaced else nullcontext() as report:
        for number, (alignment, (sentence, l2)) in enumerate(zip(source.alignments(texts), kept, strict=True), 1):
            placed = _place(sentence, alignment)
            tokens = alignment.l2 or (cutter.tokenizers[1](l2) if isinstance(l2, str) else l2)  # past the limits
            lines.append(sentence.translated(l2 if isinstance(l2, str) else " ".join(l2), tokens, placed))
            spans = zip(sentence.spans, placed, strict=True)
            lost = [_describe(number, sentence, span, alignment) for span, target in spans if not target]
            unplaced, total = unplaced + len(lost), total + len(placed)
            if report:
                report.writelines(json.dumps(span) + "\n" for span in lost)
            else:
                listed += lost[: _LISTED - len(listed)]
        sys.stdout.writelines(lines)
    for span in listed:
        log.warning("%s, line %d: %s %r %s", describe(args.labels), *map(span.get, ("line", "label", "text", "cause")))
    if unplaced:
        log.warning(
            "%d of %d spans found no place; %s lists them all", unplaced, total, args.unplaced or "--unplaced FILE"
        )


def _read_labels(args: argparse.Namespace, tokenize: Tokenizer) -> Iterator[Labelled]:
    by_name = "jsonl" if re.search(r"\.(nd)?jsonl?(\.\w+)?$", args.labels.lower()) else "conll"
    if (args.format or by_name) == "jsonl":
        require(not args.columns, "--columns is for CoNLL files")
        return read_records(args.labels, args.encoding, tokenize)
    return read_conll(args.labels, args.encoding, args.columns or (1, 0))


def _paired(
    source: linked.Source, records: formats.Records | None, cutter: text.Cutter, kept: Spool[tuple[Labelled, Sentence]]
) -> Iterator[formats.Record]:
    """Each labelled sentence with its translation, both of which are `kept`. Any L1 text is only checked."""
    args = source.args
    sentences, name = _read_labels(args, cutter.tokenizers[0]), describe(args.input or args.l1 or args.l2)
    given = iter(records or (formats.Record(None, y) for y in read_lines(args.l2, args.encoding)))
    for number, (sentence, record) in enumerate(zip_longest(sentences, given), 1):
        if sentence is None or record is None:
            ours = number - (sentence is None) + sum(1 for _ in sentences)
            theirs = number - (record is None) + sum(1 for _ in given)
            raise InputError(f"{describe(args.labels)} has {ours} sentences but {name} has {theirs} lines")
        l1, l2, _ = record
        if args.links and isinstance(l1, str) and args.links_count in (None, "tokens"):
            count = len(cutter.tokenizers[0](l1))
            require(
                count == len(sentence.tokens),
                f"{name}, line {number} has {count} L1 tokens, but {describe(args.labels)}, line {sentence.line} has "
                f"{len(sentence.tokens)}, so the links do not index them; "
                "use --links-count spaces, or --model in place of --links",
            )
        if isinstance(l2, str) and args.input and records and records.format == "pairs":
            l2 = l2.strip(" \t")
        kept.append((sentence, l2 or ""))
        source.keep(formats.Record(l1 or sentence.written, l2 or ""), cutter)
        yield formats.Record(sentence.tokens, l2 or "")


def _place(sentence: Labelled, alignment: Alignment) -> list[Span | None]:
    found = iter(project([s for s in sentence.spans if s.start < s.end], alignment, overlap=sentence.may_overlap))
    return [next(found) if span.start < span.end else None for span in sentence.spans]


def _describe(number: int, sentence: Labelled, span: Span, alignment: Alignment) -> dict[str, object]:
    has_links = any(span.start <= i < span.end for i, _ in alignment)
    cause = "is linked only to the words of another span" if has_links else "has no links"
    words = " ".join(sentence.tokens[span.start : span.end])
    return {"sentence": number, "line": sentence.line, **span._asdict(), "text": words, "cause": cause}
