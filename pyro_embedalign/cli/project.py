"""Carry labels from L1 sentences to their translations: BIO tags in a CoNLL file, or spans in JSON Lines."""

import argparse
import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked
from pyro_embedalign.errors import require
from pyro_embedalign.labels.conll import TaggedSentence, read_conll
from pyro_embedalign.labels.json_lines import Record, read_records
from pyro_embedalign.labels.projection import Span, project
from pyro_embedalign.text.bitext import read_joined, read_parallel
from pyro_embedalign.text.lines import describe, new_file, read_lines
from pyro_embedalign.text.tokens import Tokenizer

log = logging.getLogger(__name__)

Labelled = TaggedSentence | Record
_LISTED = 20  # spans without a place that are named in warnings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="the L1 sentences with their labels; -t FILE translates them")
    linked.configure(parser)
    add = parser.add_argument_group("labels").add_argument
    add("--format", choices=("conll", "jsonl"), help="default: jsonl if the name has .json or .jsonl, else conll")
    add("--columns", nargs=2, type=int, metavar=("TOKEN", "TAG"), help="in CoNLL, from 1 (default: first and last)")
    add("--unplaced", metavar="FILE", help="write every span that found no place to a new file, as JSON Lines")


def run(args: argparse.Namespace) -> None:
    require(bool(args.input) != bool(args.l2) and not (args.input and args.l1), "give either -t L2, or -i FILE")
    require(min(args.columns or [1]) > 0, "--columns count from 1")
    text.check_options(args)
    source = linked.Source(args)
    l1_tokens, l2_tokens = text.tokenizers(args, source.languages)
    sentences = list(_read_labels(args, l1_tokens))
    translations = _read_translations(args, sentences, l1_tokens)
    tokens = [l2_tokens(line) for line in translations]

    with ExitStack() as stack:
        report = stack.enter_context(new_file(Path(args.unplaced))) if args.unplaced else None
        pairs = stack.enter_context(text.tokens_written(args, zip((s.tokens for s in sentences), tokens, strict=True)))
        texts = source.texts(pairs, (describe(args.labels), describe(args.input or args.l2)))
        alignments, unplaced = list(source.alignments(texts)), []
        for number, (sentence, alignment) in enumerate(zip(sentences, alignments, strict=True)):
            placed = _place(sentence, alignment)
            sys.stdout.write(sentence.translated(translations[number], tokens[number], placed))
            unplaced += [
                _describe(number + 1, sentence, span, alignment)
                for span, target in zip(sentence.spans, placed, strict=True)
                if not target
            ]
        if report:
            report.writelines(json.dumps(span) + "\n" for span in unplaced)
    for span in [] if report else unplaced[:_LISTED]:
        log.warning("%s, line %d: %s %r %s", describe(args.labels), *map(span.get, ("line", "label", "text", "cause")))
    if unplaced:
        total, where = sum(len(sentence.spans) for sentence in sentences), args.unplaced or "--unplaced FILE"
        log.warning("%d of %d spans found no place; %s lists them all", len(unplaced), total, where)


def _read_labels(args: argparse.Namespace, tokenize: Tokenizer) -> Iterator[Labelled]:
    by_name = "jsonl" if re.search(r"\.(nd)?jsonl?(\.\w+)?$", args.labels.lower()) else "conll"
    if (args.format or by_name) == "jsonl":
        require(not args.columns, "--columns is for CoNLL files")
        return read_records(args.labels, args.encoding, tokenize)
    return read_conll(args.labels, args.encoding, args.columns or (1, 0))


def _read_translations(args: argparse.Namespace, sentences: list[Labelled], tokenize: Tokenizer) -> list[str]:
    """Any L1 text is only checked: links that were made from it must index the labelled tokens."""
    if args.input or args.l1:
        pairs = read_joined(args.input, args.encoding) if args.input else read_parallel(args.l1, args.l2, args.encoding)
        lines = [(x, y.strip(" \t") if isinstance(y, str) and args.input else y) for x, y in pairs]
    else:
        lines = [(None, y) for y in read_lines(args.l2, args.encoding)]
    name, labels = describe(args.input or args.l1 or args.l2), describe(args.labels)
    require(len(lines) == len(sentences), f"{labels} has {len(sentences)} sentences but {name} has {len(lines)} lines")
    for number, ((x, _), sentence) in enumerate(zip(lines, sentences, strict=True), 1):
        count = len(tokenize(x)) if isinstance(x, str) and args.links else len(sentence.tokens)
        require(
            count == len(sentence.tokens),
            f"{name}, line {number} has {count} L1 tokens, but {labels}, line {sentence.line} has "
            f"{len(sentence.tokens)}, so the links do not index them; use --model in place of --links",
        )
    return [str(y or "") for _, y in lines]


def _place(sentence: Labelled, alignment: Alignment) -> list[Span | None]:
    found = iter(project([s for s in sentence.spans if s.start < s.end], alignment, overlap=sentence.may_overlap))
    return [next(found) if span.start < span.end else None for span in sentence.spans]


def _describe(number: int, sentence: Labelled, span: Span, alignment: Alignment) -> dict[str, object]:
    has_links = any(span.start <= i < span.end for i, _ in alignment)
    cause = "is linked only to the words of another span" if has_links else "has no links"
    words = " ".join(sentence.tokens[span.start : span.end])
    return {"sentence": number, "line": sentence.line, **span._asdict(), "text": words, "cause": cause}
