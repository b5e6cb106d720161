"""`embedalign project`, for tags in CoNLL and spans in JSON. Inline markup is in project_markup.py."""

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Annotated, Any, Literal, NamedTuple, TextIO

from cyclopts import Parameter

from pyro_embedalign import formats
from pyro_embedalign.cli.flags import FILE, INTEGER, HintFlags, LinkFileFlags, ModelFlags, TextFlags
from pyro_embedalign.cli.link_source import LinkSource
from pyro_embedalign.cli.project_markup import project_markup
from pyro_embedalign.cli.reading import open_input
from pyro_embedalign.cli.writing import new_file_or_none
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.two_files import lines_of
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.bitext import Sentence
from pyro_embedalign.text.lines import describe, is_pipe
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.text.tokenizers import Tokenization, Tokenizer
from pyro_embedalign.tools.labels.conll import ConllFile, TaggedSentence, read_conll
from pyro_embedalign.tools.labels.json_files import Labelled, RecordFile, read_records, read_translations
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.record import one_line

log = logging.getLogger(__name__)

_XLIFF_NAME = re.compile(r"\.(xlf2?|(sdl|mq|m)?xliff)(\.(gz|xz|bz2|zst))?$")
_MARKDOWN_NAME = re.compile(r"\.(md|markdown)(\.(gz|xz|bz2|zst))?$")
_JSON_NAME = re.compile(r"\.(nd)?jsonl?(\.\w+)?$")
_JSON_OBJECT_START = re.compile(r'\s*(?:\[\s*){0,2}(?:"(?:[^"\\]|\\.)*+"\s*,\s*)?\{\s*"[^"\n]*"\s*:')  # or spaCy's list
_JSON_VALUE_START = re.compile(r'\s*[\[{"]')
_MAX_WARNINGS = 20  # that name a span or relation without a place


class _TranslatedText(NamedTuple):
    """One line or record of the translations. Only -i and -s give `l1`, and only SQuAD has `questions`."""

    l1: Sentence | None
    l2: Sentence | None
    questions: dict[str, str]


class _LabelledPair(NamedTuple):
    sentence: TaggedSentence | Labelled
    l2: Sentence
    questions: dict[str, str]


def project(
    labels: str | None = None,
    /,
    *,
    text: TextFlags = TextFlags(),
    link_file: LinkFileFlags = LinkFileFlags(),
    model: ModelFlags = ModelFlags(),
    hints: HintFlags = HintFlags(),
    format: Literal["conll", "jsonl", "markup", "markdown"] | None = None,
    columns: Annotated[
        tuple[Annotated[int, INTEGER], Annotated[int, INTEGER]] | None, Parameter(metavar="TOKEN TAG")
    ] = None,
    utf16_offsets: Annotated[bool | None, Parameter(name="--utf16-offsets", negative="--no-utf16-offsets")] = None,
    min_score: Annotated[float | None, Parameter(metavar="P")] = None,
    unplaced: Annotated[str | None, FILE] = None,
) -> None:
    """Prints the translations with the labels of their L1 sentences.

    Args:
        labels: the L1 sentences with their labels; -t FILE translates them
        format: conll is also CoNLL-U, jsonl any JSON, and markup HTML, XLIFF, USFM or subtitles
        columns: in CoNLL, from 1 (default: by the first lines)
        utf16_offsets: whether JSON offsets count UTF-16, as in JavaScript (default: Doccano's do)
        min_score: drop the spans whose projection_score, from 0 to 1, is lower
        unplaced: write every span that found no place to a new file, as JSON Lines
    """
    # Checked here, since cyclopts would report it before an --encoder that took the file for its name.
    if labels is None:
        raise InputError("give the file of LABELS (see embedalign project --help)")
    require(min_score is None or 0 <= min_score <= 1, "--min-score is from 0 to 1")
    markdown = format == "markdown" or (not format and bool(_MARKDOWN_NAME.search(labels.lower())))
    if markdown or format == "markup" or (not format and _XLIFF_NAME.search(labels.lower())):
        require(not markdown or bool(text.l2), "Markdown needs -t, with the translation of each line")
        require(not (text.input or text.l1), "markup takes no -i or -s: give L1 -t L2, or an XLIFF file alone")
        require(not columns, "--columns is for CoNLL files")
        require(not text.join_pieces, "markup is raw text, so it takes no --join-pieces")
        source = LinkSource(replace(text, raw=not text.tokenize), link_file, model, hints, other_files=[labels])
        project_markup(labels, source, min_score, unplaced, markdown)
        return

    require(bool(text.input) != bool(text.l2) and not (text.input and text.l1), "give either -t L2, or -i FILE")
    require(not columns or min(columns) > 0, "--columns count from 1")
    source = LinkSource(text, link_file, model, hints, other_files=[labels])
    records = open_input(text) if text.input or text.l1 else None
    tokenization = source.tokenization(records)
    tokenize_l1, tokenize_l2 = tokenization.l1, tokenization.l2

    label_file: ConllFile | RecordFile
    if format == "jsonl" or (not format and _looks_like_json(labels, text)):
        require(not columns, "--columns is for CoNLL files")
        label_file = read_records(labels, text.given_encoding, tokenize_l1, utf16_offsets)
    else:
        require(utf16_offsets is None, "--utf16-offsets is for JSON files")
        label_file = read_conll(labels, text.given_encoding, columns)

    pairs = Spool[_LabelledPair]()
    to_align = _pair_up(label_file, describe(labels), records, source, tokenization, pairs)
    source.read(to_align, tokenization, (describe(labels), describe(text.input or text.l2 or "-t")))
    with new_file_or_none(unplaced) as unplaced_file:
        report = _UnplacedReport(unplaced_file)
        translations = _translations(pairs, source.alignments(), tokenize_l2, min_score or 0, report)
        # Nothing is printed until any file of links has been read to its end.
        sys.stdout.writelines(Spool(label_file.write(translations)))
    report.warn(describe(labels), unplaced or "--unplaced FILE")


def _looks_like_json(path: str, text: TextFlags) -> bool:
    return bool(_JSON_NAME.search(path.lower())) or _starts_with(_JSON_OBJECT_START, path, text)


def _starts_with(pattern: re.Pattern[str], path: str, text: TextFlags) -> bool:
    """A pipe never does, since it can be read only once."""
    return not is_pipe(path) and bool(pattern.match(Source(path, text.given_encoding).start))


def _translated_texts(text: TextFlags, records: formats.Records | None) -> Iterator[_TranslatedText]:
    if records:
        has_spaces_around_bars = text.input and records.format == "pairs"
        for l1, l2, _ in records:
            yield _TranslatedText(l1, l2.strip(" \t") if has_spaces_around_bars and isinstance(l2, str) else l2, {})
        return
    assert text.l2
    if _JSON_NAME.search(text.l2.lower()) and _starts_with(_JSON_VALUE_START, text.l2, text):
        for l2, questions in read_translations(text.l2, text.given_encoding):
            yield _TranslatedText(None, l2, questions)
    else:
        for l2 in lines_of(Source(text.l2, text.given_encoding)):
            yield _TranslatedText(None, l2, {})


def _pair_up(
    labels: ConllFile | RecordFile,
    labels_name: str,
    records: formats.Records | None,
    source: LinkSource,
    tokenization: Tokenization,
    pairs: Spool[_LabelledPair],
) -> Iterator[formats.Record]:
    """Each labelled sentence with its translation, which are also added to `pairs`. Any L1 text is only checked."""
    text = source.text
    text_name = describe(text.input or text.l1 or text.l2 or "-t")
    links_count_tokens = source.file and source.file.links_count in (None, "tokens")
    sentences, translations = iter(labels), _translated_texts(text, records)
    for number, (sentence, translation) in enumerate(zip_longest(sentences, translations), 1):
        if sentence is None or translation is None:
            sentence_count = number - (sentence is None) + sum(1 for _ in sentences)
            line_count = number - (translation is None) + sum(1 for _ in translations)
            raise InputError(f"{labels_name} has {sentence_count} sentences but {text_name} has {line_count} lines")
        if links_count_tokens and isinstance(translation.l1, str):
            token_count = len(tokenization.l1(translation.l1))
            require(
                token_count == len(sentence.tokens),
                f"{text_name}, line {number} has {token_count} L1 tokens, but {labels_name}, line {sentence.line} has "
                f"{len(sentence.tokens)}, so the links do not index them; "
                "use --links-count spaces, or --model in place of --links",
            )
        l2 = translation.l2 or ""
        pairs.append(_LabelledPair(sentence, l2, translation.questions))
        l2_line = l2 if records else _as_line(l2)
        source.keep_original(formats.Record(translation.l1 or sentence.written, l2_line), tokenization)
        yield formats.Record(sentence.tokens, l2_line)


def _as_line(l2: Sentence) -> Sentence:
    """A lone CR in a line is part of its token, as in every other command."""
    return one_line(l2) if isinstance(l2, str) and "\n" in l2 else l2


def _translations(
    pairs: Iterable[_LabelledPair],
    alignments: Iterator[Alignment],
    tokenize: Tokenizer,
    min_score: float,
    report: "_UnplacedReport",
) -> Iterator[tuple[Any, Translation]]:
    for number, (alignment, (sentence, l2, questions)) in enumerate(zip(alignments, pairs, strict=True), 1):
        tokens = alignment.l2
        if not tokens:  # the pair is empty, or past the limits
            line = _as_line(l2)
            tokens = tokenize(line) if isinstance(line, str) else line
        l2_text = l2 if isinstance(l2, str) else " ".join(l2)
        translation = Translation(sentence.tokens, l2_text, tokens, alignment, min_score, questions)
        yield sentence, translation
        report.add(number, sentence.line, translation)  # writing it has found what has no place


class _UnplacedReport:
    """Lists what found no place: all of it in any `file`, or else the first few in warnings."""

    def __init__(self, file: TextIO | None) -> None:
        self.file = file
        self.to_warn_of: list[dict[str, Any]] = []
        self.counts = Counter[str]()

    def add(self, number: int, line: int, translation: Translation) -> None:
        spans, relations = translation.lost_spans, translation.lost_relations
        self.counts.update(spans=translation.span_count, lost=len(spans), relations=len(relations))
        self.counts.update(words=len(translation.tokens), untagged=len(translation.untagged))
        lost = [{"sentence": number, "line": line} | item for item in spans + relations]
        if self.file:
            self.file.writelines(json.dumps(item) + "\n" for item in lost)
        else:
            self.to_warn_of += lost[: _MAX_WARNINGS - len(self.to_warn_of)]

    def warn(self, labels_name: str, full_list: str) -> None:
        counts = self.counts
        for item in self.to_warn_of:
            log.warning("%s, line %d: %s %r %s", labels_name, *map(item.get, ("line", "label", "text", "cause")))
        see = f"{full_list} lists them all"
        if counts["lost"]:
            log.warning("%d of %d spans found no place; %s", counts["lost"], counts["spans"], see)
        if counts["relations"]:
            log.warning("%d relation(s) were dropped with their spans; %s", counts["relations"], see)
        if counts["untagged"]:
            log.warning("%d of %d words have no link to take a tag from", counts["untagged"], counts["words"])
