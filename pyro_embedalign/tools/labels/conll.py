"""CoNLL files: a token and its tags on each line, and an empty line after each sentence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.records import SAMPLE_RECORDS
from pyro_embedalign.formats.source import Source
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.tokenizers import split
from pyro_embedalign.tools.labels import conllu
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.tags import Column, is_span_tag

CONLLU_WIDTH = 10
NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # the id of a multiword token or an empty node, in CoNLL-U
_KEY = re.compile(r"# \S+ ?=")
_NUMBER = re.compile(r"[0-9]{1,9}")


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]


class Layout(NamedTuple):
    """Columns count from 0, and -1 is the last. A numbered file has the `first` number of a sentence."""

    token: int
    tags: tuple[int, ...]
    marks_spans: bool
    first: int | None = None
    is_conllu: bool = False

    def fits(self, row: Row) -> bool:
        return len(row.cells) > max(1, self.token, *self.tags) and bool(row.cells[self.token])

    def comment_count(self, rows: Sequence[Row]) -> int:
        """Comments stand before their sentence. The token # and a hashtag have a tag, and no "key ="."""
        for count, row in enumerate(rows):
            if not row.text.startswith("#") or (not _KEY.match(row.text) and self._is_token(row, rows[-1])):
                return count
        return len(rows)

    def _is_token(self, row: Row, last: Row) -> bool:
        if self.first is not None or not self.fits(row):
            return False
        if self.marks_spans:
            return is_span_tag(row.cells[self.tags[-1]])
        return len(row.cells) == len(last.cells) and ("\t" in row.text) == ("\t" in last.text)


def read_blocks(source: Source) -> Iterator[list[Row]]:
    """The rows between empty lines."""
    rows: list[Row] = []
    for number, line in enumerate(chain(source.lines(), [""]), 1):
        if line is None:
            raise source.error(number, "too long to be a token and its tag")
        # With tabs between the columns, a token may hold a space.
        text = line.strip(" \t")
        cells = [cell.strip(" ") for cell in text.split("\t")] if "\t" in text else split(text)
        if cells and cells[0] != "-DOCSTART-":
            rows.append(Row(number, line, cells))
        elif rows:
            yield rows
            rows = []


def layout_of(blocks: Sequence[Sequence[Row]], columns: Sequence[int] | None, name: str) -> Layout:
    """From a file's first `blocks`. `columns` are the user's, which count from 1."""
    sentences = [[row for row in rows if not row.text.startswith("#")] for rows in blocks]
    sentences = [[row for row in rows if not _is_multiword(row)] for rows in sentences]
    rows = list(chain.from_iterable(sentences))
    if columns:
        return Layout(columns[0] - 1, (columns[1] - 1,), _holds_spans(rows, columns[1] - 1))
    width, first = max((len(row.cells) for row in rows), default=0), _first_number(sentences)
    if first == 1 and width == CONLLU_WIDTH and not _holds_spans(rows, -1):
        return Layout(1, (), False, first, is_conllu=True)
    if first is not None and width > 2 and len(rows) > 1:
        spans = tuple(k for k in range(2, width) if _holds_spans(rows, k))
        if not spans and width > 3:
            raise InputError(f"{name} numbers its tokens, and has no BIO tags; choose a column with --columns 2 TAG")
        return Layout(1, spans or (2,), bool(spans), first)
    if _holds_spans(rows, -1):
        return Layout(0, (-1,), True)
    if first is not None and len(rows) > 1:
        raise InputError(f"{name} has numbers in its first column, and no tags after its words; see --columns")
    tag = next((k for k in reversed(range(1, width)) if _holds_spans(rows, k)), None)
    return Layout(0, (tag or -1,), tag is not None)


def _is_multiword(row: Row) -> bool:
    return len(row.cells) == CONLLU_WIDTH and bool(NOT_A_WORD.fullmatch(row.cells[0]))


def _holds_spans(rows: Sequence[Row], column: int) -> bool:
    """Most of the tags decide, so that a mistake among them is reported as one."""
    tags = [row.cells[column] for row in rows if len(row.cells) > max(1, column)]
    return 2 * sum(map(is_span_tag, tags)) > len(tags) or not rows


def _first_number(sentences: Sequence[Sequence[Row]]) -> int | None:
    """Where the count starts, if the first column counts the tokens of most sentences."""
    if not all(_NUMBER.fullmatch(row.cells[0]) for rows in sentences for row in rows):
        return None
    numbers = [[int(row.cells[0]) for row in rows] for rows in sentences if rows]
    counting = [n for n in numbers if n == list(range(n[0], n[0] + len(n))) and (len(n) > 1 or n[0] < 2)]
    return min(1, counting[0][0]) if 2 * len(counting) > len(numbers) else None


_EMPTY = "-EMPTY-"  # stands for an empty translation, or every later sentence would move up by one


@dataclass(frozen=True)
class TaggedSentence:
    line: int
    tokens: list[str]
    rows: list[list[str]]
    comments: list[str]

    @property
    def written(self) -> list[str]:
        return self.tokens


class ConllFile:
    """It is read once, to its end, before anything is written."""

    def __init__(self, source: Source, columns: Sequence[int] | None) -> None:
        self.source, blocks = source, read_blocks(source)
        sample = list(islice(blocks, SAMPLE_RECORDS))
        self.layout, self.blocks = layout_of(sample, columns, source.name), chain(sample, blocks)
        self.columns = defaultdict[int, Column](Column)

    def __iter__(self) -> Iterator[TaggedSentence]:
        for block in self.blocks:
            count = self.layout.comment_count(block)
            if rows := [row for row in block[count:] if self._is_word(row)]:
                for k in self.layout.tags:
                    self.columns[k].see([row.cells[k] for row in rows], [row.line for row in rows])
                tokens, comments = [row.cells[self.layout.token] for row in rows], [row.text for row in block[:count]]
                yield TaggedSentence(rows[0].line, tokens, [row.cells for row in rows], comments)
        for column in self.columns.values():
            if column.mistake:
                line, tag = column.mistake
                cause = f"{tag[:30]!r} is not a tag such as O or B-PER; --columns says where they are"
                raise self.source.error(line, cause)

    def write(self, pairs: Iterable[tuple[TaggedSentence, Translation]]) -> Iterator[str]:
        for sentence, translation in pairs:
            if self.layout.is_conllu:
                yield conllu.translated(sentence.comments, sentence.rows, translation)
            else:
                yield "".join("\t".join(row) + "\n" for row in self._rows(sentence, translation)) + "\n"

    def _is_word(self, row: Row) -> bool:
        if self.layout.is_conllu and len(row.cells) != CONLLU_WIDTH:
            raise self.source.error(row.line, f"CoNLL-U has {CONLLU_WIDTH} columns, but this has {len(row.cells)}")
        if not self.layout.fits(row):
            raise self.source.error(row.line, "expected a token and a tag; --columns says where they are")
        is_part = len(row.cells) == CONLLU_WIDTH and self.layout.token == 1 and NOT_A_WORD.fullmatch(row.cells[0])
        return not is_part or any(is_span_tag(row.cells[k]) for k in self.layout.tags)

    def _rows(self, sentence: TaggedSentence, translation: Translation) -> Iterator[Sequence[str]]:
        tokens, tags = translation.tokens or [_EMPTY], {}
        for k, column in self.columns.items():
            found = column.project([row[k] for row in sentence.rows], translation)
            tags[k] = found or ["O" if column.marks_spans else "_"]
        if self.layout.first is None:
            return zip(tokens, *tags.values(), strict=True)
        numbers = [str(self.layout.first + j) for j in range(len(tokens))]
        width = min(map(len, sentence.rows))
        others = [tags.get(k) or [_shared_cell(sentence, k)] * len(tokens) for k in range(2, width)]
        return zip(numbers, tokens, *others, strict=True)


def read_conll(path: PathLike, encoding: str | None = None, columns: Sequence[int] | None = None) -> ConllFile:
    """`columns` are those of the token and the tag, counting from 1."""
    return ConllFile(Source(path, encoding), columns)


def _shared_cell(sentence: TaggedSentence, column: int) -> str:
    """A cell that is the same on every line, as an intent is, describes the whole sentence."""
    cells = {row[column] for row in sentence.rows}
    return cells.pop() if len(cells) == 1 else "_"
