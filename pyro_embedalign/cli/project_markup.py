"""`embedalign project --format markup` or `markdown`: puts the inline tags of L1 segments into their translations."""

import json
import logging
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO, NamedTuple, TextIO

from pyro_embedalign.cli.link_source import LinkSource
from pyro_embedalign.cli.reading import keeping
from pyro_embedalign.cli.writing import new_file_or_none
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import Record, Records
from pyro_embedalign.formats.fields import codes
from pyro_embedalign.formats.readers import by_content, by_name
from pyro_embedalign.formats.records import warn_of_left_out
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.two_files import line_pairs
from pyro_embedalign.formats.xliff import entries_of, units_of
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import stream_sized_links
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS, describe, is_pipe
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.tools.markup.other_kinds import other_kinds
from pyro_embedalign.tools.markup.projection import (
    WEAKEST_LINK,
    Markdown,
    Markup,
    Outcome,
    Syntax,
    carry,
    check,
    lacking,
)
from pyro_embedalign.tools.markup.ruby import counts_readings, with_readings, without_readings
from pyro_embedalign.tools.markup.segments import Segment, read_tagged
from pyro_embedalign.tools.markup.xliff import TaggedEntry, carry_outer_codes

log = logging.getLogger(__name__)

_DEFAULT_MIN_SCORE = 0.5
_MAX_WARNINGS = 20  # that name a doubtful tag


class _Pair(NamedTuple):
    """Two segments as written. If the translation `stays_unchanged`, the pair still helps to learn the links."""

    line: int
    l1: str
    l2: str
    stays_unchanged: bool


def project_markup(
    path: str, source: LinkSource, min_score: float | None, unplaced: str | None, markdown: bool
) -> None:
    """`path` has the L1 segments of -t, one a line, or else it is an XLIFF file."""
    if source.model:
        source.model.set_default_threshold(WEAKEST_LINK)
    with new_file_or_none(unplaced) as unplaced_file:
        report = _DoubtfulTagReport(unplaced_file, _DEFAULT_MIN_SCORE if min_score is None else min_score)
        # Nothing is printed until any file of links has been read to its end.
        if source.text.l2:
            lines = Spool(_tagged_lines(path, source.text.l2, source, report, markdown))
            sys.stdout.writelines(line + "\n" for line in lines)
        else:
            with tempfile.TemporaryFile() as tagged:
                _tag_xliff(path, source, report, tagged)
                tagged.seek(0)
                sys.stdout.flush()
                shutil.copyfileobj(tagged, sys.stdout.buffer)
    report.warn(describe(path), unplaced or "--unplaced FILE")


def _tagged_lines(
    path: str, l2_path: str, source: LinkSource, report: "_DoubtfulTagReport", markdown: bool
) -> Iterator[str]:
    lines = Spool(_lines(path, l2_path, source.text.encoding))
    syntax: Syntax = Markdown() if markdown else _markup_of((l1 for l1, _ in lines), describe(path))
    pairs = Spool(_Pair(k, l1, l2, syntax.is_tagged(l2, syntax.source(l1))) for k, (l1, l2) in enumerate(lines, 1))
    tokenization = source.tokenization(None)
    tokenize_l1, tokenize_l2 = tokenization.l1, tokenization.l2
    has_readings = _links_count_readings(source, pairs, syntax, tokenize_l1)

    def untagged_records() -> Iterator[Record]:
        for pair in pairs:
            l1, l2 = _segments(pair, syntax)
            try:
                check(l1, l2)  # before the training
            except InputError as error:
                raise InputError(f"{describe(path)}, line {pair.line}: {error}") from None
            record = Record(with_readings(l1) if has_readings else l1.text, l2.text)
            source.keep_original(record, tokenization)
            yield record

    source.read(untagged_records(), tokenization, (describe(path), describe(l2_path)))
    for pair, alignment in zip(pairs, source.alignments(), strict=True):
        l1, l2 = _segments(pair, syntax)
        if pair.stays_unchanged:
            report.add(_missing_tags(l1, l2), pair.line)
            yield pair.l2
            continue
        if has_readings:
            alignment = without_readings(l1, alignment)
        if not (alignment.l1 and alignment.l2):  # a side is empty, or past the limits
            alignment = Alignment({}).of(tokenize_l1(l1.text), tokenize_l2(l2.text))
        translation, outcomes = carry(l1, l2, alignment)
        report.add(outcomes if markdown else _mark_escaped_tags(outcomes, pair.l2), pair.line)
        yield translation


def _lines(l1_path: str, l2_path: str, encoding: str) -> Iterator[tuple[str, str]]:
    pairs = line_pairs(Source(l1_path, encoding), Source(l2_path, encoding), has_tags=True)
    for line, (l1, l2) in enumerate(pairs, 1):
        if not isinstance(l1, str) or not isinstance(l2, str):
            name = describe(l1_path if l1 is None else l2_path)
            raise InputError(f"{name}, line {line}: a segment of over {MAX_LINE_CHARACTERS:,} characters")
        is_document = line == 1 and l1.lstrip().startswith("<?xml")
        require(not is_document, f"{describe(l1_path)}, line 1: a whole XML file, and not one segment a line")
        yield l1, l2


def _markup_of(lines: Iterable[str], name: str) -> Markup:
    """Refuses a text with no tags, since what its writer takes for tags would be lost in silence."""
    has_text = has_tags = has_xml_tags = False
    first_lines: dict[str, int] = {}  # by kind of markup
    for number, line in enumerate(lines, 1):
        segment = read_tagged(line)
        has_text |= bool(line.strip())
        has_tags |= bool(segment.tags)
        has_xml_tags |= segment.has_xml_tags
        for kind in other_kinds(segment.text if segment.tags else line):
            first_lines.setdefault(kind, number)
    others = "".join(f"; line {number} seems to have {kind}" for kind, number in first_lines.items())
    require(has_tags or not has_text, f"{name} has no tags of HTML, XML, USFM or subtitles{others}")
    if others:
        log.warning("%s: only the tags of HTML, XML, USFM and subtitles are carried%s", name, others)
    return Markup(escapes=has_xml_tags)


def _links_count_readings(source: LinkSource, pairs: Iterable[_Pair], syntax: Syntax, tokenize: Tokenizer) -> bool:
    """Whether the links of a file fit the text only if the readings of ruby are left in it."""
    if not source.file or is_pipe(source.file.path) or not any("<rt" in pair.l1.lower() for pair in pairs):
        return False
    lines = zip(pairs, stream_sized_links(source.file.path, source.text.encoding_of_links), strict=False)
    return any(counts_readings(syntax.source(pair.l1), links, tokenize) for pair, (links, _) in lines)


def _segments(pair: _Pair, syntax: Syntax) -> tuple[Segment, Segment]:
    l1 = syntax.source(pair.l1)
    return l1, syntax.source(pair.l2) if pair.stays_unchanged else syntax.translation(pair.l2, l1)


def _tag_xliff(path: str, source: LinkSource, report: "_DoubtfulTagReport", output: IO[bytes]) -> None:
    """Reads the file once for its pairs, which are those that `align` finds, and again to write it with its tags."""
    file = Source(path, source.text.given_encoding)
    file.keep_copy()
    is_xliff = "xliff" in (by_name(file), by_content(file))
    require(is_xliff, f"{file.name} is not XLIFF, so it needs -t with its translations")
    records, languages, left_out = Spool[Record](), set(), Counter[str]()
    for entry in (entry for unit in units_of(file) for entry in entries_of(unit, left_out)):
        tagged = TaggedEntry(entry)
        try:
            check(tagged.l1, tagged.l2)  # before the training
        except InputError as error:
            raise file.error(entry.target.sourceline, str(error)) from None
        records.append(entry.record)
        languages.add(entry.tags)
    require(len(records) > 0, f"{file.name} has no unit with a target, so there is nothing to put tags into")
    warn_of_left_out(file.name, left_out)
    only_languages = codes(languages.pop()) if len(languages) == 1 else None
    tokenization = source.tokenization(Records("xliff", iter(()), only_languages))
    keep = partial(source.keep_original, tokenization=tokenization)
    source.read(keeping(records, keep), tokenization, (file.name, file.name))

    alignments = source.alignments()
    for unit in units_of(file, output):
        entries = list(entries_of(unit, Counter()))
        for entry, alignment in zip(entries, alignments, strict=False):
            tagged = TaggedEntry(entry)
            if not (alignment.l1 and alignment.l2):  # it is past the limits
                alignment = Alignment({}).of(tokenization.l1(tagged.l1.text), tokenization.l2(tagged.l2.text))
            outcomes = _missing_tags(tagged.l1, tagged.l2) if tagged.l2.tags else tagged.carry(alignment)
            report.add(outcomes, entry.target.sourceline, unit.get("id"))
        if entries:
            carry_outer_codes(unit)
    next(alignments, None)  # a file of links may have too many lines


def _mark_escaped_tags(outcomes: list[Outcome], translation: str) -> list[Outcome]:
    """A line that has only some of the tags is taken for plain text, which its writer may not have meant."""
    cause = "was also in the translation, where it is now escaped"
    escaped = {found.tag for found in outcomes if found.tag.startswith("<") and found.tag in translation}
    return [found._replace(score=0.0, cause=cause) if found.tag in escaped else found for found in outcomes]


def _missing_tags(l1: Segment, l2: Segment) -> list[Outcome]:
    """The tags that a target with some of its own lacks. A pair counts once."""
    missing = lacking(l1.tags, l2.tags) if l2.tags else []
    opening = [tag for tag in missing if not tag.written.startswith("</") and (not tag.role or tag.role[1])]
    return [Outcome(tag.written, "", "", 0.0, "is not put in, since the target has other tags") for tag in opening]


class _DoubtfulTagReport:
    """Lists the tags that score under `min_score`: all of them in any `file`, or else the first few in warnings."""

    def __init__(self, file: TextIO | None, min_score: float) -> None:
        self.file = file
        self.min_score = min_score
        self.to_warn_of: list[tuple[int, Outcome]] = []
        self.doubtful_count = self.tag_count = 0

    def add(self, outcomes: Iterable[Outcome], line: int, unit_id: str | None = None) -> None:
        for outcome in outcomes:
            self.tag_count += 1
            if outcome.score >= self.min_score:
                continue
            self.doubtful_count += 1
            if self.file:
                tag, text, translation, score, cause = outcome
                place = {"line": line} if unit_id is None else {"line": line, "id": unit_id}
                found = {"tag": tag, "text": text, "translation": translation, "projection_score": round(score, 4)}
                print(json.dumps({**place, **found, "cause": cause}), file=self.file)
            elif len(self.to_warn_of) < _MAX_WARNINGS:
                self.to_warn_of.append((line, outcome))

    def warn(self, labels_name: str, full_list: str) -> None:
        for line, outcome in self.to_warn_of:
            text = f" {outcome.text!r}" if outcome.text else ""
            log.warning("%s, line %d: %s%s %s", labels_name, line, outcome.tag, text, outcome.cause)
        if self.doubtful_count:
            message = "%d of %d tags are doubtful; %s lists them all"
            log.warning(message, self.doubtful_count, self.tag_count, full_list)
