"""`project --format markup`: puts the inline tags of L1 segments into their translations."""

import argparse
import json
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, TextIO

from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linked
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import Record, Records
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.bitext import read_parallel
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS, describe, new_file
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.tools.markup.projection import WEAKEST_LINK, Outcome, carry, check, has_same_tags
from pyro_embedalign.tools.markup.segments import Segment, read_tagged, read_translation
from pyro_embedalign.tools.markup.xliff import Document

log = logging.getLogger(__name__)

MIN_SCORE = 0.5
_LISTED = 20  # doubtful tags that are named in warnings


class _Pair(NamedTuple):
    """As written. One that `is_left` as it is still helps to learn the links."""

    line: int
    l1: str
    l2: str
    is_left: bool
    id: str | None = None


def run(args: argparse.Namespace) -> None:
    _check(args)
    args.raw = not args.tokenize
    text.check_options(args)
    source = linked.Source(args)
    _keep_weak_links(source)
    with new_file(Path(args.unplaced)) if args.unplaced else nullcontext() as report:
        document = None if args.l2 else Document(args.labels, text.given_encoding(args))
        doubts = _Doubts(args, report)
        # Nothing is printed until any file of links has been read to its end.
        translations = Spool(_translations(source, document, doubts))
        if document:
            sys.stdout.flush()
            sys.stdout.buffer.write(document.with_targets(translations))
        else:
            sys.stdout.writelines(line + "\n" for line in translations)
    doubts.warn()


def _check(args: argparse.Namespace) -> None:
    require(not (args.input or args.l1), "markup takes no -i or -s: give L1 -t L2, or an XLIFF file alone")
    require(not args.columns, "--columns is for CoNLL files")
    require(not args.join_pieces, "markup is raw text, so it takes no --join-pieces")
    require(args.min_score is None or 0 <= args.min_score <= 1, "--min-score is from 0 to 1")


def _keep_weak_links(source: linked.Source) -> None:
    if (linker := source.linker) and source.args.threshold is None and linker.config.decode.method == "posterior":
        linker.config = linker.config.decoding_by(None, WEAKEST_LINK)


def _translations(source: linked.Source, document: Document | None, doubts: "_Doubts") -> Iterator[str]:
    args, name = source.args, describe(source.args.labels)
    pairs = Spool(_units(document) if document else _lines(args))
    cutter = source.cutter(Records("xliff", iter(()), document.languages) if document else None)

    def records() -> Iterator[Record]:
        for pair in pairs:
            l1, l2 = _segments(pair, bool(document))
            try:
                check(l1, l2)  # before the training
            except InputError as error:
                raise InputError(f"{name}, line {pair.line}: {error}") from None
            source.keep(Record(l1.text, l2.text), cutter)
            yield Record(l1.text, l2.text)

    texts = source.texts(records(), cutter, (name, describe(args.l2 or args.labels)))
    for pair, alignment in zip(pairs, source.alignments(texts), strict=True):
        l1, l2 = _segments(pair, bool(document))
        if pair.is_left:
            doubts.add(pair, _missing(l1, l2))
            yield pair.l2
            continue
        if not (alignment.l1 and alignment.l2):  # a side is empty, or past the limits
            alignment = Alignment({}).of(cutter.tokenizers[0](l1.text), cutter.tokenizers[1](l2.text))
        translation, outcomes = carry(l1, l2, alignment)
        doubts.add(pair, _with_escaped(outcomes, pair.l2))
        yield translation


def _lines(args: argparse.Namespace) -> Iterator[_Pair]:
    for line, (l1, l2) in enumerate(read_parallel(args.labels, args.l2, args.encoding), 1):
        if not isinstance(l1, str) or not isinstance(l2, str):
            name = describe(args.labels if l1 is None else args.l2)
            raise InputError(f"{name}, line {line}: a segment of over {MAX_LINE_CHARACTERS:,} characters")
        is_document = line == 1 and l1.lstrip().startswith(("<?xml", "<xliff"))
        require(not is_document, f"{describe(args.labels)}, line 1: a whole XML file; if it is XLIFF, give it no -t")
        yield _Pair(line, l1, l2, has_same_tags(read_tagged(l1), l2))


def _units(document: Document) -> Iterator[_Pair]:
    """An empty target waits for a translator, and tags would make it look done."""
    for unit in document.units:
        yield _Pair(unit.line, unit.source, unit.target, unit.target_has_tags or not unit.target.strip(), unit.id)


def _segments(pair: _Pair, is_xml: bool) -> tuple[Segment, Segment]:
    l1 = read_tagged(pair.l1)
    if is_xml:  # a comment there is about the file, and no part of the message
        l1.tags = [tag for tag in l1.tags if tag.name]
    return l1, read_tagged(pair.l2) if pair.is_left else read_translation(pair.l2, is_xml=is_xml)


def _with_escaped(outcomes: list[Outcome], translation: str) -> list[Outcome]:
    """A line that has only some of the tags is taken for plain text, which its writer may not have meant."""
    cause = "was also in the translation, where it is now escaped"
    return [found._replace(score=0.0, cause=cause) if found.tag in translation else found for found in outcomes]


def _missing(l1: Segment, l2: Segment) -> list[Outcome]:
    """The tags that a target with some of its own lacks. Attributes such as `alt` may have been translated."""
    spare = [tag.name for tag in l2.tags if not tag.written.startswith("</")]
    given = {tag.written for tag in l2.tags}
    missing = []
    for tag in sorted(l1.tags if spare else [], key=lambda tag: tag.written not in given):
        if tag.written.startswith("</"):
            continue
        if tag.name in spare:
            spare.remove(tag.name)
        else:
            missing.append(Outcome(tag.written, "", "", 0.0, "is not put in, since the target has other tags"))
    return missing


class _Doubts:
    """Lists the tags that score under --min-score, in `report` or else as warnings."""

    def __init__(self, args: argparse.Namespace, report: TextIO | None) -> None:
        self.args, self.report = args, report
        self.min_score = MIN_SCORE if args.min_score is None else args.min_score
        self.listed: list[tuple[int, Outcome]] = []
        self.count = self.total = 0

    def add(self, pair: _Pair, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self.total += 1
            if outcome.score >= self.min_score:
                continue
            self.count += 1
            if self.report:
                tag, held, translation, score, cause = outcome
                place = {"line": pair.line} if pair.id is None else {"line": pair.line, "id": pair.id}
                found = {"tag": tag, "text": held, "translation": translation, "projection_score": round(score, 4)}
                print(json.dumps({**place, **found, "cause": cause}), file=self.report)
            elif len(self.listed) < _LISTED:
                self.listed.append((pair.line, outcome))

    def warn(self) -> None:
        for line, outcome in self.listed:
            held = f" {outcome.text!r}" if outcome.text else ""
            log.warning("%s, line %d: %s%s %s", describe(self.args.labels), line, outcome.tag, held, outcome.cause)
        if self.count:
            where = self.args.unplaced or "--unplaced FILE"
            log.warning("%d of %d tags are doubtful; %s lists them all", self.count, self.total, where)
