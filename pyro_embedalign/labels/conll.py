"""CoNLL files: a token and its tag on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

from pyro_embedalign.errors import InputError
from pyro_embedalign.labels.projection import Span
from pyro_embedalign.text.lines import PathLike, describe, read_lines
from pyro_embedalign.text.tokens import split

_TAG = re.compile(r"O|[BIESLU](-\S+)?")


@dataclass(frozen=True)
class TaggedSentence:
    line: int
    tokens: list[str]
    spans: list[Span]
    may_overlap: ClassVar[bool] = False

    @property
    def written(self) -> list[str]:
        return self.tokens

    def translated(self, text: str, tokens: Sequence[str], placed: Sequence[Span | None]) -> str:
        """The lines for the L2 `tokens`, with the empty one that ends them."""
        tokens = tokens or ["-EMPTY-"]  # or every later sentence would move up by one
        tags = bio_tags([span for span in placed if span], len(tokens))
        return "".join(f"{token}\t{tag}\n" for token, tag in zip(tokens, tags, strict=True)) + "\n"


def read_conll(
    path: PathLike, encoding: str = "utf-8-sig", columns: Sequence[int] = (1, 0)
) -> Iterator[TaggedSentence]:
    """`columns` are those of the token and the tag, counting from 1, where 0 is the last."""
    rows: list[tuple[int, str, str]] = []
    for number, line in enumerate(chain(read_lines(path, encoding), [""]), 1):
        place = f"{describe(path)}, line {number}"
        if line is None:
            raise InputError(f"{place}: too long to be a token and its tag")
        # With tabs between the columns, a token may hold a space.
        cells = (
            [cell.strip(" ") for cell in line.strip(" \t").split("\t")] if "\t" in line.strip(" \t") else split(line)
        )
        if not cells or cells[0] == "-DOCSTART-":
            if rows:
                yield TaggedSentence(rows[0][0], [row[1] for row in rows], spans_of([row[2] for row in rows]))
            rows = []
            continue
        token, tag = (cells[k - 1] if len(cells) >= max(2, *columns) else "" for k in columns)
        is_token = bool(token and _TAG.fullmatch(tag))
        # A comment stands before its sentence. The token # and a hashtag have a tag, and no "key =".
        if not rows and line.startswith("#") and (not is_token or re.match(r"# \S+ ?=", line)):
            continue
        if not is_token:
            found = f"{tag[:30]!r} is not a tag such as O or B-PER" if token else "expected a token and a tag"
            raise InputError(f"{place}: {found}; --columns says where they are")
        rows.append((number, token, tag))


def spans_of(tags: Sequence[str]) -> list[Span]:
    """Reads BIO, BIOES and BILOU. An I that continues nothing starts a span, as in CoNLL 2003."""
    spans: list[Span] = []
    previous = "O"
    for k, tag in enumerate(tags):
        if tag[0] in "IEL" and previous[0] in "BI" and previous[2:] == tag[2:]:
            spans[-1] = spans[-1]._replace(end=k + 1)
        elif tag != "O":
            spans.append(Span(k, k + 1, tag[2:]))
        previous = tag
    return spans


def bio_tags(spans: Sequence[Span], length: int) -> list[str]:
    """The spans must not overlap."""
    tags = ["O"] * length
    for start, end, label in spans:
        suffix = f"-{label}" if label else ""
        tags[start:end] = [f"B{suffix}"] + [f"I{suffix}"] * (end - start - 1)
    return tags
