"""CoNLL files: a token and its tags on each line, and an empty line after each sentence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from pyro_embedalign.labels import conllu
from pyro_embedalign.labels.conll_rows import CONLLU_WIDTH, NOT_A_WORD, Row, layout_of, read_blocks
from pyro_embedalign.labels.tags import Column, is_span_tag
from pyro_embedalign.labels.translation import Translation
from pyro_embedalign.text.formats.records import SAMPLE_RECORDS
from pyro_embedalign.text.formats.source import Source
from pyro_embedalign.text.lines import PathLike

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
