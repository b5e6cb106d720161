"""CoNLL and CoNLL-U files: a token and its tags on each line, and an empty line after each sentence."""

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
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.tags import Column, is_span_tag, project_bio, project_words
from pyro_embedalign.tools.labels.trees import ROOT, Arc, project_tree

CONLLU_WIDTH = 10
NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # the id of a multiword token or an empty node, in CoNLL-U
_COMMENT_KEY = re.compile(r"# \S+ ?=")
_NUMBER = re.compile(r"[0-9]{1,9}")
_LABEL_STUDIO_ROW = re.compile(r"(\S.*?) (-X-) (_) (\S.*)")  # its tag may hold a space
_EMPTY = "-EMPTY-"  # the token for an empty translation, so that later sentences keep their positions

_UPOS, _HEAD, _DEPREL, _MISC = 3, 6, 7, 9
_GUESSED_HEAD = "GuessedHead=Yes"  # in MISC
_L1_TEXT_COMMENT = re.compile(r"#\s*(text|translit)\s*[=:]")
_ENTITY_KEYS = ("ne", "ner", "name", "entity")


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]


class Layout(NamedTuple):
    """Which columns hold the token and its tags. They count from 0, and -1 is the last.

    If the first column numbers the tokens, `first` is the number that each sentence starts with.
    """

    token: int
    tags: tuple[int, ...]
    marks_spans: bool
    first: int | None = None
    is_conllu: bool = False

    def fits(self, row: Row) -> bool:
        return len(row.cells) > max(1, self.token, *self.tags) and bool(row.cells[self.token])

    def comment_count(self, rows: Sequence[Row]) -> int:
        """How many of a sentence's first rows are comments.

        A row that starts with # may also be the token # or a hashtag. Such a row has a tag, and no "key =".
        """
        for count, row in enumerate(rows):
            if not row.text.startswith("#") or (not _COMMENT_KEY.match(row.text) and self._is_token(row, rows[-1])):
                return count
        return len(rows)

    def _is_token(self, row: Row, last: Row) -> bool:
        if self.first is not None or not self.fits(row):
            return False
        if self.marks_spans:
            return is_span_tag(row.cells[self.tags[-1]])
        return len(row.cells) == len(last.cells) and ("\t" in row.text) == ("\t" in last.text)


def read_blocks(source: Source) -> Iterator[list[Row]]:
    """Yields each block of rows between empty lines."""
    rows: list[Row] = []
    for number, line in enumerate(chain(source.lines(), [""]), 1):
        if line is None:
            raise source.error(number, "too long to be a token and its tag")
        # With tabs between the columns, a token may hold a space.
        text = line.strip(" \t")
        if "\t" in text:
            cells = [cell.strip(" ") for cell in text.split("\t")]
        elif (row := _LABEL_STUDIO_ROW.fullmatch(text)) and _is_one_tag(row[4]):
            cells = list(row.groups())
        else:
            cells = split(text)
        if cells and cells[0] != "-DOCSTART-":
            rows.append(Row(number, line, cells))
        elif rows:
            yield rows
            rows = []


def _is_one_tag(text: str) -> bool:
    """Not two columns, such as B-NP B-PER."""
    return is_span_tag(text) and not any(word == "O" or "-" in word and is_span_tag(word) for word in split(text)[1:])


def infer_layout(blocks: Sequence[Sequence[Row]], columns: Sequence[int] | None, name: str) -> Layout:
    """Infers the layout from a file's first `blocks`, unless the user gave `columns`, which count from 1."""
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
    """Whether most of a column's cells are BIO tags. A majority is enough, so that a typo is reported as a typo."""
    tags = [row.cells[column] for row in rows if len(row.cells) > max(1, column)]
    return 2 * sum(map(is_span_tag, tags)) > len(tags) or not rows


def _first_number(sentences: Sequence[Sequence[Row]]) -> int | None:
    """The number that sentences start with, 0 or 1, if the first column numbers the tokens of most of them."""
    if not all(_NUMBER.fullmatch(row.cells[0]) for rows in sentences for row in rows):
        return None
    numbers = [[int(row.cells[0]) for row in rows] for rows in sentences if rows]
    consecutive = [ids for ids in numbers if ids == list(range(ids[0], ids[0] + len(ids)))]
    numbered = [ids for ids in consecutive if len(ids) > 1 or ids[0] < 2]  # a lone 1984 is a token
    return min(1, numbered[0][0]) if 2 * len(numbered) > len(numbers) else None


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
    """Reads a CoNLL file, and writes its translation in the same layout. Iterate to the end once before `write`."""

    def __init__(self, source: Source, columns: Sequence[int] | None) -> None:
        self.source, blocks = source, read_blocks(source)
        sample = list(islice(blocks, SAMPLE_RECORDS))
        self.layout, self.blocks = infer_layout(sample, columns, source.name), chain(sample, blocks)
        self.columns = defaultdict[int, Column](Column)
        rows = [row for block in sample for row in block]
        is_label_studio = all(row.cells[1:-1] == ["-X-", "_"] and "\t" not in row.text for row in rows)
        self.separator = " -X- _ " if rows and is_label_studio and self.layout.first is None else "\t"
        has_header = self.separator != "\t" and source.first_line.startswith("-DOCSTART-")
        self.header = source.first_line.strip() + "\n" if has_header else ""

    def __iter__(self) -> Iterator[TaggedSentence]:
        for block in self.blocks:
            count = self.layout.comment_count(block)
            if rows := [row for row in block[count:] if self._is_word(row)]:
                for k in self.layout.tags:
                    self.columns[k].observe([row.cells[k] for row in rows], [row.line for row in rows])
                tokens, comments = [row.cells[self.layout.token] for row in rows], [row.text for row in block[:count]]
                yield TaggedSentence(rows[0].line, tokens, [row.cells for row in rows], comments)
        for column in self.columns.values():
            if column.first_bad_tag:
                line, tag = column.first_bad_tag
                cause = f"{tag[:30]!r} is not a tag such as O or B-PER; --columns says where they are"
                raise self.source.error(line, cause)

    def write(self, pairs: Iterable[tuple[TaggedSentence, Translation]]) -> Iterator[str]:
        yield self.header
        for sentence, translation in pairs:
            if self.layout.is_conllu:
                yield _format_conllu(sentence.comments, sentence.rows, translation)
            else:
                yield "".join(self.separator.join(row) + "\n" for row in self._l2_rows(sentence, translation)) + "\n"

    def _is_word(self, row: Row) -> bool:
        if self.layout.is_conllu and len(row.cells) != CONLLU_WIDTH:
            raise self.source.error(row.line, f"CoNLL-U has {CONLLU_WIDTH} columns, but this has {len(row.cells)}")
        if not self.layout.fits(row):
            raise self.source.error(row.line, "expected a token and a tag; --columns says where they are")
        is_multiword = len(row.cells) == CONLLU_WIDTH and self.layout.token == 1 and NOT_A_WORD.fullmatch(row.cells[0])
        return not is_multiword or any(is_span_tag(row.cells[k]) for k in self.layout.tags)

    def _l2_rows(self, sentence: TaggedSentence, translation: Translation) -> Iterator[Sequence[str]]:
        tokens, tags = translation.tokens or [_EMPTY], {}
        for k, column in self.columns.items():
            found = column.project([row[k] for row in sentence.rows], translation)
            tags[k] = found or ["O" if column.marks_spans else "_"]
        if self.layout.first is None:
            return zip(tokens, *tags.values(), strict=True)
        numbers = [str(self.layout.first + j) for j in range(len(tokens))]
        width = min(map(len, sentence.rows))
        others = [tags.get(k) or [_sentence_label(sentence, k)] * len(tokens) for k in range(2, width)]
        return zip(numbers, tokens, *others, strict=True)


def read_conll(path: PathLike, encoding: str | None = None, columns: Sequence[int] | None = None) -> ConllFile:
    """Opens a CoNLL file. `columns` has the column of the token and that of the tag, counting from 1."""
    return ConllFile(Source(path, encoding), columns)


def _sentence_label(sentence: TaggedSentence, column: int) -> str:
    """The column's value if all rows have the same, or else "_". Such a value, as an intent, labels the sentence."""
    cells = {row[column] for row in sentence.rows}
    return cells.pop() if len(cells) == 1 else "_"


def _format_conllu(comments: Sequence[str], words: Sequence[Sequence[str]], translation: Translation) -> str:
    """A CoNLL-U sentence for L2, with the empty line that ends it.

    Parts of speech, arcs and entities are projected. Lemmas and features describe the L1 words, so they are left out.
    """
    l1_tags = [word[_UPOS] for word in words]
    unknown_tag = "_" if set(l1_tags) == {"_"} else "X"  # UD forbids "_" among real tags
    tags = project_words(l1_tags, translation, unknown_tag) or [unknown_tag]
    misc = _project_misc(words, translation) or [[]]
    # A sentence that was never parsed has no tree to project, and a wholly guessed one would be of no use.
    l1_arcs = _read_arcs(words)
    arcs = project_tree(l1_arcs, translation) if l1_arcs else None

    text = " ".join(translation.text.split()) if translation.tokens else _EMPTY
    lines = [comment for comment in comments if not _L1_TEXT_COMMENT.match(comment)] + [f"# text = {text}"]
    for j, token in enumerate(translation.tokens or [_EMPTY]):
        head, relation = (str(arcs[j].head + 1), arcs[j].relation) if arcs else ("_", "_")
        items = [_GUESSED_HEAD, *misc[j]] if arcs and arcs[j].is_guessed else misc[j]
        lines.append(
            "\t".join([str(j + 1), token, "_", tags[j], "_", "_", head, relation, "_", "|".join(items) or "_"])
        )
    return "\n".join(lines) + "\n\n"


def _read_arcs(words: Sequence[Sequence[str]]) -> dict[int, Arc]:
    """The arc of each word that has a head, by the word's position."""
    positions = {word[0]: i for i, word in enumerate(words)} | {"0": ROOT}
    arcs = {}
    for i, word in enumerate(words):
        if word[_HEAD] in positions:
            relation = "dep" if word[_DEPREL] in ("", "_", "root") else word[_DEPREL]  # the root is named later
            arcs[i] = Arc(positions[word[_HEAD]], relation, _GUESSED_HEAD in word[_MISC].split("|"))
    return arcs


def _project_misc(words: Sequence[Sequence[str]], translation: Translation) -> list[list[str]]:
    """The items of each L2 word's MISC column: projected entity tags, and SpaceAfter."""
    l1_misc = [dict(part.partition("=")[::2] for part in word[_MISC].split("|")) for word in words]
    l2_misc: list[list[str]] = [[] for _ in translation.tokens]
    for key in sorted({key for misc in l1_misc for key in misc}):
        tags = [misc.get(key, "O") for misc in l1_misc]
        if all(map(is_span_tag, tags)) and (key.lower() in _ENTITY_KEYS or any("-" in tag for tag in tags)):
            writes_outside = all(key in misc for misc in l1_misc)
            for items, tag in zip(l2_misc, project_bio(tags, translation), strict=True):
                if writes_outside or tag != "O":
                    items.append(f"{key}={tag}")
    for items, has_space in zip(l2_misc[:-1], translation.spaces(), strict=False):
        if not has_space:
            items.append("SpaceAfter=No")
    return l2_misc
