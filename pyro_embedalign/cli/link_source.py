"""Links for the commands that work from them: those of a file, or else those of a model, as in `align`."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat

from pyro_embedalign.cli.flags import HintFlags, LinkFileFlags, ModelFlags, TextFlags, check_source_of_links
from pyro_embedalign.cli.models import Model, choose_tokenization
from pyro_embedalign.cli.reading import keeping, open_input, read_bitext, side_names
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import Record, Records
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import Link, stream_sized_links
from pyro_embedalign.links.retokenizing import moved
from pyro_embedalign.links.to_pharaoh import Size
from pyro_embedalign.text.bitext import Bitext, Pair, tokens_of
from pyro_embedalign.text.lines import describe
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.text.tokenizers import Tokenization

log = logging.getLogger(__name__)

_PAIRS_TO_RULE_OUT_PIECES = 20  # links that count pieces would not fit the words of this many pairs


class LinkSource:
    """Has either a `file` of links or a `model`. Read the text, and then ask for `alignments`.

    Making one checks the flags. `other_files` are the rest of what the command reads.
    """

    corpus: Bitext  # set by `read`

    def __init__(
        self,
        text: TextFlags,
        link_file: LinkFileFlags,
        model: ModelFlags,
        hints: HintFlags,
        other_files: Sequence[str | None] = (),
    ) -> None:
        links, links_count = link_file.links, link_file.links_count
        text.check(links, *hints.files, *other_files)
        check_source_of_links(model, hints, links=links)
        require(bool(links) or not links_count, "--links-count is for --links")
        require(bool(text.join_pieces) or links_count != "pieces", "--links-count pieces needs --join-pieces")
        self.text = text
        self.file = LinkFile(links, links_count, text) if links else None
        self.model = None if links else Model(text, model, hints)

    def read_input(self) -> Bitext:
        """Reads -i, or -s and -t. A command that makes its own records calls the next three methods instead."""
        records = open_input(self.text)
        tokenization = self.tokenization(records)
        keep = partial(self.keep_original, tokenization=tokenization)
        return self.read(keeping(records, keep), tokenization, side_names(self.text))

    def tokenization(self, records: Records | None) -> Tokenization:
        return self.model.tokenization(records) if self.model else choose_tokenization(self.text, records)

    def keep_original(self, record: Record, tokenization: Tokenization) -> None:
        """Takes each pair as it was before tokenising, since a file's links may count its words."""
        if not self.file or self.file.links_count == "tokens":
            return
        if self.file.links_count or tokenization.method != "spaces":
            self.file.originals.append((record.l1, record.l2))

    def read(self, records: Iterable[Record], tokenization: Tokenization, names: tuple[str, str]) -> Bitext:
        if self.model:
            self.corpus = self.model.read(records, tokenization, names)
        else:
            self.corpus = read_bitext(self.text, records, tokenization, names)
        return self.corpus

    def trained_model(self) -> Model | None:
        """Trains it if need be. There is none for links from a file, or for a text in which nothing can be linked."""
        if not self.model or not self.corpus.complete.any():
            return None
        self.model.train()
        return self.model

    def alignments(self) -> Iterator[Alignment]:
        """One for each pair of the text, with its tokens."""
        corpus = self.corpus
        if self.file:
            found = self.file.alignments(corpus)
        elif model := self.trained_model():
            found = model.aligner.align_bitext(corpus)
        else:
            found = (Alignment({}) for _ in range(len(corpus)))
        return (alignment.of(corpus.l1.written(k), corpus.l2.written(k)) for k, alignment in enumerate(found))


class LinkFile:
    """The file of --links, checked against the text and moved onto its tokens."""

    def __init__(self, path: str, links_count: str | None, text: TextFlags) -> None:
        self.path = path
        self.name = describe(path)
        self.links_count = links_count
        self.text = text
        self.originals = Spool[Pair]()  # every pair before tokenising, or none if the links can only count tokens

    def alignments(self, bitext: Bitext) -> Iterator[Alignment]:
        originals: Iterator[Pair | None] = iter(self.originals) if len(self.originals) else repeat(None)
        ambiguous_pairs = 0
        may_count_spaces = True
        for k, ((links, stated_size), original) in enumerate(zip(self._lines(bitext), originals, strict=False)):
            size: Size = int(bitext.l1.lengths[k]), int(bitext.l2.lengths[k])
            size_by_spaces = tuple(len(tokens_of(side)) for side in original) if original else size
            if not any(size):  # a pair past the limits has no tokens here
                links = {}
            elif original and self.links_count:
                self._check(links, stated_size, size_by_spaces, k + 1)
                links = moved(links, original, bitext.l1.written(k), bitext.l2.written(k))
            else:
                self._check(links, stated_size, size, k + 1)
                if links and size_by_spaces != size:
                    ambiguous_pairs += not stated_size
                    may_count_spaces &= not _first_outside(links, size_by_spaces)
            yield Alignment(links)
        if ambiguous_pairs and may_count_spaces:
            self._warn_of_ambiguity(ambiguous_pairs)

    def _warn_of_ambiguity(self, ambiguous_pairs: int) -> None:
        if self.text.join_pieces and ambiguous_pairs >= _PAIRS_TO_RULE_OUT_PIECES:
            return
        other = "pieces" if self.text.join_pieces else "spaces"
        message = "%s is read as counting our tokens, but may count %s; say which with --links-count tokens or %s"
        log.warning(message, self.name, other, other)

    def _lines(self, bitext: Bitext) -> Iterator[tuple[dict[Link, float], Size | None]]:
        """One for each pair. An editor may add or drop empty lines at a file's end."""
        lines = stream_sized_links(self.path, self.text.encoding_of_links)
        count = 0
        for links, stated_size in lines:
            count += 1
            if count <= len(bitext):
                yield links, stated_size
            elif links:
                raise self._wrong_length(count + sum(1 for _ in lines), bitext)
        if bitext.l1.lengths[count:].any() or bitext.l2.lengths[count:].any():
            raise self._wrong_length(count, bitext)
        for _ in range(count, len(bitext)):
            yield {}, None

    def _wrong_length(self, count: int, bitext: Bitext) -> InputError:
        return InputError(f"{self.name} has {count} lines, but the text has {len(bitext)} pairs")

    def _check(self, links: Mapping[Link, float], stated_size: Size | None, size: Size, line: int) -> None:
        if links and stated_size and stated_size != size:
            raise InputError(
                f"{self.name}, line {line}: its links count {stated_size[0]} and {stated_size[1]} tokens, but the text "
                f"has {size[0]} and {size[1]}; give the same --tokenize or --raw as when aligning, or else "
                "--links-count"
            )
        if link := _first_outside(links, size):
            raise InputError(
                f"{self.name}, line {line}: link {link[0]}-{link[1]} is outside sentences of {size[0]} and {size[1]} "
                "tokens; links count from 0, with the L1 index first, and need the same --tokenize or --raw as when "
                "aligning, or else --links-count"
            )


def _first_outside(links: Mapping[Link, float], size: Size) -> Link | None:
    return next(((i, j) for i, j in links if i >= size[0] or j >= size[1]), None)
