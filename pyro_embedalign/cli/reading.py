"""Reading the bitext that the flags name, as pairs of tokens."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pyro_embedalign.cli.flags import TextFlags
from pyro_embedalign.formats import Record, Records
from pyro_embedalign.formats.readers import reader_of
from pyro_embedalign.formats.source import Source
from pyro_embedalign.formats.two_files import open_two_files
from pyro_embedalign.text.bitext import Bitext, tokens_of
from pyro_embedalign.text.lines import describe, new_file
from pyro_embedalign.text.tokenizers import Pair, Sentence, Tokenization, split

_SPACE_OR_EMPTY = re.compile(r"[ \t\n]|^$")


def input_file(text: TextFlags) -> Source | None:
    return Source(text.input, text.given_encoding, text.input_format, text.header, text.fields) if text.input else None


def open_input(text: TextFlags) -> Records:
    """Opens -i, or -s and -t. On a pipe, it waits for the first line."""
    if file := input_file(text):
        return reader_of(file).read(file)
    assert text.l1 and text.l2
    return open_two_files(text.l1, text.l2, text.given_encoding)


def side_names(text: TextFlags) -> tuple[str, str]:
    """What a message calls the two sides."""
    if text.input:
        return f"{describe(text.input)} (L1)", f"{describe(text.input)} (L2)"
    assert text.l1 and text.l2
    return describe(text.l1), describe(text.l2)


def keeping(records: Iterable[Record], keep: Callable[[Record], None]) -> Iterator[Record]:
    """Gives each record to `keep` as it is read."""
    for record in records:
        keep(record)
        yield record


@contextmanager
def token_pairs(text: TextFlags, records: Iterable[Record], tokenization: Tokenization) -> Iterator[Iterable[Pair]]:
    """Reads each pair only when it is asked for, and writes it to any --write-tokens."""
    pairs = tokenization((record.l1, record.l2) for record in records)
    if not text.write_tokens:
        yield pairs
        return
    with new_file(Path(text.write_tokens)) as file:  # bad input leaves no file of tokens behind
        yield _writing(pairs, file)


def read_bitext(
    text: TextFlags, records: Iterable[Record], tokenization: Tokenization, names: tuple[str, str]
) -> Bitext:
    with token_pairs(text, records, tokenization) as pairs:
        return Bitext.from_pairs(pairs, names)


def _writing(pairs: Iterable[Pair], file: TextIO) -> Iterator[Pair]:
    for pair in pairs:
        print(*map(_escaped_line, pair), sep=" ||| ", file=file)
        yield pair


def _escaped_line(side: Sentence | None) -> str:
    """A line that reads back as the same number of tokens.

    A space inside a token becomes a no-break space.
    """
    tokens = tokens_of(side)
    line = " ".join(tokens)
    if "\n" in line or len(split(line)) != len(tokens) or not all(tokens):
        line = " ".join(_SPACE_OR_EMPTY.sub("\xa0", token) for token in tokens)
    return without_separator(line)


def without_separator(line: str) -> str:
    """A word joiner parts three bars."""
    return re.sub(r"\|(?=\|\|)", "|\u2060", line) if "|||" in line else line
