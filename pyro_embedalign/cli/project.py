"""Carry labels from L1 sentences to their translations: tags in CoNLL, spans in JSON, or inline markup."""

import argparse
import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from pyro_embedalign import formats
from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked, markup
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.source import Source
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.bitext import Sentence
from pyro_embedalign.text.lines import describe, is_pipe, new_file, read_lines
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.tools.labels.conll import ConllFile, TaggedSentence, read_conll
from pyro_embedalign.tools.labels.json_lines import RecordFile, read_records, read_translations
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.record import Record, one_line
from pyro_embedalign.tools.labels.squad import Paragraph

log = logging.getLogger(__name__)

_XLIFF = re.compile(r"\.(xlf2?|(sdl|mq|m)?xliff)(\.(gz|xz|bz2|zst))?$")
_JSON = re.compile(r"\.(nd)?jsonl?(\.\w+)?$")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_LISTED = 20  # spans and relations without a place that are named in warnings


class _Pair(NamedTuple):
    sentence: TaggedSentence | Record | Paragraph
    l2: Sentence
    questions: dict[str, str]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labels", metavar="LABELS", help="the L1 sentences with their labels; -t FILE translates them")
    linked.configure(parser)
    add = parser.add_argument_group("labels").add_argument
    add("--format", choices=("conll", "jsonl", "markup"), help="conll is also CoNLL-U, and jsonl any JSON")
    add("--columns", nargs=2, type=int, metavar=("TOKEN", "TAG"), help="in CoNLL, from 1 (default: by the first lines)")
    add("--utf16-offsets", action="store_true", help="in JSON, read and write offsets as JavaScript counts them")
    add("--min-score", type=float, metavar="P", help="drop the spans whose projection_score, from 0 to 1, is lower")
    add("--unplaced", metavar="FILE", help="write every span that found no place to a new file, as JSON Lines")


def run(args: argparse.Namespace) -> None:
    if args.format == "markup" or (not args.format and _XLIFF.search(args.labels.lower())):
        markup.run(args)
        return
    require(bool(args.input) != bool(args.l2) and not (args.input and args.l1), "give either -t L2, or -i FILE")
    require(min(args.columns or [1]) > 0, "--columns count from 1")
    require(0 <= (args.min_score or 0) <= 1, "--min-score is from 0 to 1")
    text.check_options(args)
    source = linked.Source(args)
    records = text.open_input(args) if args.input or args.l1 else None
    cutter, kept = source.cutter(records), Spool[_Pair]()
    labels = _open_labels(args, cutter.tokenizers[0])
    names = describe(args.labels), describe(args.input or args.l2)
    texts = source.texts(_paired(labels, source, records, cutter, kept), cutter, names)

    with new_file(Path(args.unplaced)) if args.unplaced else nullcontext() as file:
        report = _Report(args, file)
        pairs = _translations(kept, source.alignments(texts), cutter.tokenizers[1], report)
        # Nothing is printed until any file of links has been read to its end.
        sys.stdout.writelines(Spool(labels.write(pairs)))
    report.warn()


def _open_labels(args: argparse.Namespace, tokenize: Tokenizer) -> ConllFile | RecordFile:
    path, encoding = args.labels, text.given_encoding(args)
    if args.format:
        is_json = args.format == "jsonl"
    else:
        is_json = bool(_JSON.search(path.lower()) or (not is_pipe(path) and _JSON_START.match(_start(path, args))))
    if is_json:
        require(not args.columns, "--columns is for CoNLL files")
        return read_records(path, encoding, tokenize, args.utf16_offsets)
    require(not args.utf16_offsets, "--utf16-offsets is for JSON files")
    return read_conll(path, encoding, args.columns)


def _start(path: str, args: argparse.Namespace) -> str:
    return Source(path, text.given_encoding(args)).start


def _given(args: argparse.Namespace, records: formats.Records | None) -> Iterator[tuple[Any, Any, dict[str, str]]]:
    """Any L1 text, the translation, and any translated questions."""
    if records:
        is_spaced = args.input and records.format == "pairs"
        return ((x, y.strip(" \t") if is_spaced and isinstance(y, str) else y, {}) for x, y, _ in records)
    if _JSON.search(args.l2.lower()) and not is_pipe(args.l2) and re.match(r'\s*[\[{"]', _start(args.l2, args)):
        return ((None, y, questions) for y, questions in read_translations(args.l2, text.given_encoding(args)))
    return ((None, y, {}) for y in read_lines(args.l2, args.encoding))


def _paired(
    labels: ConllFile | RecordFile,
    source: linked.Source,
    records: formats.Records | None,
    cutter: text.Cutter,
    kept: Spool[_Pair],
) -> Iterator[formats.Record]:
    """Each labelled sentence with its translation, both of which are `kept`. Any L1 text is only checked."""
    args = source.args
    sentences, given, name = iter(labels), _given(args, records), describe(args.input or args.l1 or args.l2)
    for number, (sentence, record) in enumerate(zip_longest(sentences, given), 1):
        if sentence is None or record is None:
            ours = number - (sentence is None) + sum(1 for _ in sentences)
            theirs = number - (record is None) + sum(1 for _ in given)
            raise InputError(f"{describe(args.labels)} has {ours} sentences but {name} has {theirs} lines")
        l1, l2, questions = record
        if args.links and isinstance(l1, str) and args.links_count in (None, "tokens"):
            count = len(cutter.tokenizers[0](l1))
            require(
                count == len(sentence.tokens),
                f"{name}, line {number} has {count} L1 tokens, but {describe(args.labels)}, line {sentence.line} has "
                f"{len(sentence.tokens)}, so the links do not index them; "
                "use --links-count spaces, or --model in place of --links",
            )
        l2 = l2 or ""
        kept.append(_Pair(sentence, l2, questions))
        l2 = l2 if records else _as_line(l2)
        source.keep(formats.Record(l1 or sentence.written, l2), cutter)
        yield formats.Record(sentence.tokens, l2)


def _as_line(l2: Sentence) -> Sentence:
    """A lone CR in a line is part of its token, as in every other command."""
    return one_line(l2) if isinstance(l2, str) and "\n" in l2 else l2


def _translations(
    kept: Spool[_Pair], alignments: Iterator[Alignment], tokenize: Tokenizer, report: "_Report"
) -> Iterator[tuple[Any, Translation]]:
    for number, (alignment, (sentence, l2, questions)) in enumerate(zip(alignments, kept, strict=True), 1):
        line = _as_line(l2)
        tokens = alignment.l2 or (tokenize(line) if isinstance(line, str) else line)  # past the limits
        whole = l2 if isinstance(l2, str) else " ".join(l2)
        translation = Translation(sentence.tokens, whole, tokens, alignment, report.args.min_score or 0, questions)
        yield sentence, translation
        report.add(number, sentence.line, translation)  # which has been written by now


class _Report:
    """Of what found no place: all of it in any `file`, or else the first few in warnings."""

    def __init__(self, args: argparse.Namespace, file: TextIO | None) -> None:
        self.args, self.file = args, file
        self.listed: list[dict[str, Any]] = []
        self.counts = Counter[str]()

    def add(self, number: int, line: int, translation: Translation) -> None:
        spans, relations = translation.lost_spans, translation.lost_relations
        self.counts.update(spans=translation.span_count, lost=len(spans), relations=len(relations))
        self.counts.update(words=len(translation.tokens), untagged=len(translation.untagged))
        lost = [{"sentence": number, "line": line} | item for item in spans + relations]
        if self.file:
            self.file.writelines(json.dumps(item) + "\n" for item in lost)
        else:
            self.listed += lost[: _LISTED - len(self.listed)]

    def warn(self) -> None:
        name, counts, where = describe(self.args.labels), self.counts, self.args.unplaced or "--unplaced FILE"
        for item in self.listed:
            log.warning("%s, line %d: %s %r %s", name, *map(item.get, ("line", "label", "text", "cause")))
        if counts["lost"]:
            log.warning("%d of %d spans found no place; %s lists them all", counts["lost"], counts["spans"], where)
        if counts["relations"]:
            log.warning("%d relation(s) were dropped with their spans; %s lists them all", counts["relations"], where)
        if counts["untagged"]:
            log.warning("%d of %d words have no link to take a tag from", counts["untagged"], counts["words"])
