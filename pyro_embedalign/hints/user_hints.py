"""Adding all of a user's hints to a corpus. They may include gold pairs from outside it."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.cells import Cells
from pyro_embedalign.formats.source import Source
from pyro_embedalign.hints.glossary import Glossary
from pyro_embedalign.hints.known_links import GivenLinks, KnownLinks, checked_links, known_pairs
from pyro_embedalign.hints.partial_links import Choices, PartialLinks, partial_pairs
from pyro_embedalign.links.counting import LinkedPair, first_counted_as_written
from pyro_embedalign.links.files import Gold, Link, parse_links
from pyro_embedalign.text.bitext import MAX_TOKENS, Bitext, separator_of, tokens_of
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.text.tokenizers import Pair, Sentence, Tokenization, Tokens, split

log = logging.getLogger(__name__)

KnownPair = Pair | tuple[Sentence | None, Sentence | None, GivenLinks]


class Texts(NamedTuple):
    """Each has its hints. `training` is `corpus`, followed by any known text."""

    corpus: Bitext
    training: Bitext


@dataclass(frozen=True)
class UserHints:
    """With `known_text`, `known_links` are the links of its pairs and not of the corpus. The names are for errors."""

    known_links: Sequence[GivenLinks] | None = None
    partial_links: Sequence[Choices | None] | None = None
    glossary: Iterable[tuple[str, str]] | None = None
    known_text: Iterable[KnownPair] | None = None
    links_name: str = "known_links"
    partial_name: str = "partial_links"
    text_name: str = "known_text"

    def texts(self, pairs: Iterable[Pair], tokenization: Tokenization, names: tuple[str, str] = ("L1", "L2")) -> Texts:
        """Reads `pairs` once. They are tokenised already, and `tokenization` does the same to the known text."""
        written = Spool[Pair]()
        if tokenization.method != "spaces":
            pairs = _keeping_written(pairs, max(len(self.known_links or ()), len(self.partial_links or ())), written)
        if self.known_text is None:
            corpus = self.added_to(Bitext.from_pairs(pairs, names))
            self._check_counting(corpus, written)
            return Texts(_with_links_of_copies(corpus, corpus), corpus)
        known, gold = self._read_known_text(self.known_text, tokenization)
        whole = Bitext.from_pairs(chain(pairs, known), names)
        size = len(whole) - len(known)
        l1, l2 = (replace(side, offsets=side.offsets[: size + 1]) for side in (whole.l1, whole.l2))
        corpus = replace(self, known_links=None).added_to(Bitext(l1, l2))
        self._check_counting(corpus, written)
        links = KnownLinks({size + k: pair for k, pair in gold.items()})
        training = whole.with_hints(links, *corpus.hints)
        return Texts(_with_links_of_copies(corpus, training), training)

    def added_to(self, corpus: Bitext) -> Bitext:
        """All but any known text."""
        if self.known_links is not None:
            corpus = corpus.with_hints(KnownLinks.of(self.known_links, corpus, self.links_name))
        if self.glossary is not None:
            glossary = Glossary(self.glossary)
            glossary.warn_if_unmatched(corpus)
            corpus = corpus.with_hints(glossary)
        if self.partial_links is not None:
            partial = PartialLinks.of(self.partial_links, corpus, known_pairs(corpus), self.partial_name)
            corpus = corpus.with_hints(partial)
        return corpus

    def _check_counting(self, corpus: Bitext, written: Spool[Pair]) -> None:
        """`written` has the first pairs of the `corpus`, as they were before tokenising."""

        def linked(links: Mapping[int, Collection[Link]]) -> Iterator[tuple[int, LinkedPair]]:
            for k, pair in enumerate(written):
                if k in links:
                    yield k, LinkedPair(links[k], pair, corpus.l1.written(k), corpus.l2.written(k))

        known = {k: gold.possible for k, gold in known_pairs(corpus).items()}
        _require_count_of_tokens(linked(known), self.links_name, are_complete=True)
        # A forbidden link may well join a word to a mark, so it is no sign of anything.
        required = {k: [link for link in some if some[link]] for k, some in partial_pairs(corpus).items()}
        _require_count_of_tokens(linked(required), self.partial_name, are_complete=False)

    def _read_known_text(
        self, text: Iterable[KnownPair], tokenization: Tokenization
    ) -> tuple[list[Pair], dict[int, Gold]]:
        """The known pairs that can be trained on, and the links of those that have any."""
        pairs, links = self._separated(text)
        tokens = [(tokens_of(x), tokens_of(y)) for x, y in tokenization(pairs)]
        m, n = np.array([(len(x), len(y)) for x, y in tokens], int).reshape(-1, 2).T
        if self.known_links is None:
            gold = checked_links(links, m, n, self.text_name, unit="line")
        else:
            gold = checked_links(links, m, n, f"{self.links_name} (for {self.text_name})")
        if tokenization.method != "spaces":
            linked = ((k, LinkedPair(some.possible, pairs[k], *tokens[k])) for k, some in gold.items())
            _require_count_of_tokens(linked, self.text_name, are_complete=True)

        kept = np.flatnonzero((np.minimum(m, n) > 0) & (np.maximum(m, n) <= MAX_TOKENS)).tolist()
        unread = {k for k, pair in enumerate(pairs) if pair[0] is None}
        if lost := sorted({*gold, *unread} - set(kept)):
            message = "%s, line %d: an empty or too long pair is left out (%d in all)"
            log.warning(message, self.text_name, lost[0] + 1, len(lost))
        kept_gold = {place: gold[k] for place, k in enumerate(kept) if k in gold}
        require(bool(kept_gold), f"{self.text_name} has no links: give them in a third column, or in {self.links_name}")
        return [tokens[k] for k in kept], kept_gold

    def _separated(self, text: Iterable[KnownPair]) -> tuple[list[Pair], Sequence[GivenLinks]]:
        pairs: list[Pair] = []
        links: list[GivenLinks] = []
        for number, row in enumerate(text, 1):
            place = f"{self.text_name}, line {number}"
            is_row = isinstance(row, Sequence) and not isinstance(row, str) and len(row) in (2, 3)
            require(is_row, f"{place}: expected (L1, L2), or (L1, L2, links)")
            require(len(row) == 2 or self.known_links is None, f"{place} has links, and so has {self.links_name}")
            pairs.append((row[0], row[1]))
            links.append(row[2] if len(row) == 3 else None)
        return pairs, links if self.known_links is None else self.known_links


def read_known_text(path: PathLike, encoding: str = "utf-8-sig") -> Iterator[KnownPair]:
    """Reads `L1 ||| L2 ||| links` lines or, if the first line with text has no bars, the same between tabs."""
    source = Source(path, encoding)
    source.look_for_text()
    separator = separator_of(source.first_line)
    for number, cells in Cells(source, "tsv" if separator == "\t" else "pairs", [separator]):
        if cells is None or (len(cells) == 1 or separator == "\t") and not any(map(split, cells)):
            yield (None, None) if cells is None else ("", "")
            continue
        place = f"{source.name}, line {number}"
        between = "tabs" if separator == "\t" else separator
        # A pair with no links may have lost its last tab to an editor.
        is_row = len(cells) >= 2 and not any(map(split, cells[3:]))
        require(
            is_row, f"{place}: expected L1, L2 and their links with {between} between, found {len(cells)} column(s)"
        )
        yield (
            cells[0].replace("\n", " "),
            cells[1].replace("\n", " "),
            parse_links(" ".join(cells[2:]), f"{place}, column 3"),
        )


def _with_links_of_copies(corpus: Bitext, training: Bitext) -> Bitext:
    """A pair is decoded without what its copies taught, so one with no hints takes a copy's known links."""
    known = known_pairs(training)
    if not known:
        return corpus
    votes = Counter((training.hashes[k], gold) for k, gold in known.items())
    by_hash = dict(vote for vote, _ in reversed(votes.most_common()))  # where copies differ, the most common wins
    hashes, has_hints = training.hashes[: len(corpus)], {*known, *partial_pairs(corpus)}
    copies = np.flatnonzero(np.isin(hashes, list(by_hash))).tolist()
    links = {k: by_hash[hashes[k]] for k in copies if k not in has_hints}
    return corpus.with_hints(KnownLinks(links)) if links else corpus


def _keeping_written(pairs: Iterable[Pair], count: int, written: Spool[Pair]) -> Iterator[Pair]:
    """Adds the first `count` pairs to `written`, as they were before tokenising."""
    for k, pair in enumerate(pairs):
        if k < count:
            x, y = (side.line if isinstance(side, Tokens) else side for side in pair)
            written.append((x, y))
        yield pair


def _require_count_of_tokens(pairs: Iterable[tuple[int, LinkedPair]], name: str, are_complete: bool) -> None:
    """Gold links are mostly made on other tokens, and cutting those again would shift the links in silence."""
    if (k := first_counted_as_written(pairs, are_complete)) is not None:
        raise InputError(
            f"{name}, line {k + 1}: tokenising cuts this pair further, but its links seem to count the words as "
            "written; make them count the tokens, which --write-tokens shows, or give text that is tokenised as "
            "they count it, with no --raw or --tokenize"
        )
