"""Links for the commands that work from them: those of a file, or else those of a model, as in `align`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice, repeat

from pyro_embedalign.cli.flags import HintFlags, LinkFileFlags, ModelFlags, TextFlags, check_source_of_links
from pyro_embedalign.cli.models import Model, choose_tokenization
from pyro_embedalign.cli.reading import keeping, open_input, read_bitext, side_names
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import Record, Records
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.counting import Counting, LinkedPair, counting_of, first_outside
from pyro_embedalign.links.end_marks import SAMPLE_SIZE, has_end_marks, touches_end_mark
from pyro_embedalign.links.files import Link, stream_sized_links
from pyro_embedalign.links.retokenizing import moved
from pyro_embedalign.links.to_pharaoh import Size
from pyro_embedalign.text.bitext import Bitext, Pair, tokens_of
from pyro_embedalign.text.lines import describe
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.text.tokenizers import Tokenization

_Line = tuple[dict[Link, float], Size | None]  # a pair's links, and the size that the file states for the pair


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
        rest = self._lines(bitext)
        sample = list(islice(rest, SAMPLE_SIZE))
        lines: Iterable[_Line] = chain(sample, rest)
        marked = self._counting_with_end_marks(sample, bitext)
        counts_tokens = marked == "tokens" or not len(self.originals)
        if not (counts_tokens or marked or self.links_count):
            lines = Spool(lines)  # they are read twice, and may come from a pipe
            counts_tokens = self._counts_tokens(lines, bitext)
        originals: Iterable[Pair | None] = repeat(None) if counts_tokens else self.originals
        for k, ((links, stated_size), original) in enumerate(zip(lines, originals, strict=False)):
            size = _size(bitext, k, original)
            if not any(size):
                yield Alignment({})
                continue
            if marked:
                links = {link: score for link, score in links.items() if not touches_end_mark(link, size)}
            self._check(links, stated_size, size, k + 1)
            if original:
                links = moved(links, original, bitext.l1.written(k), bitext.l2.written(k), self.text.join_pieces)
            yield Alignment(links)

    def _counting_with_end_marks(self, sample: list[_Line], bitext: Bitext) -> Counting | None:
        """None if the links of the first pairs have no end marks, or fit the text without any."""
        sizes: dict[Counting, list[Size]] = {}
        if len(self.originals):
            sizes["written"] = [_size(bitext, k, pair) for k, pair in enumerate(islice(self.originals, len(sample)))]
        if not (sizes and self.links_count):
            sizes["tokens"] = [_size(bitext, k, None) for k in range(len(sample))]
        links = [some for some, _ in sample]
        readings = {counting: list(zip(links, sizes[counting], strict=False)) for counting in sizes}
        if any(all(not first_outside(some, size) for some, size in pairs if any(size)) for pairs in readings.values()):
            return None
        marked = [counting for counting, pairs in readings.items() if has_end_marks(pairs)]
        if len(marked) > 1:  # the two are alike so far
            return "written" if self.text.join_pieces else "tokens"
        return marked[0] if marked else None

    def _counts_tokens(self, lines: Iterable[_Line], bitext: Bitext) -> bool:
        """Or else the text as it was written. It is an error if the links do not show which."""
        counting = counting_of(
            LinkedPair(links, original, bitext.l1.written(k), bitext.l2.written(k), stated_size)
            for k, ((links, stated_size), original) in enumerate(zip(lines, self.originals, strict=False))
            if bitext.l1.lengths[k] or bitext.l2.lengths[k]
        )
        other = "pieces" if self.text.join_pieces else "spaces"
        require(
            counting is not None,
            f"{self.name} fits both our tokens and the text's {other}, which link different words; "
            f"say which it counts with --links-count tokens or --links-count {other}",
        )
        return counting == "tokens"

    def _lines(self, bitext: Bitext) -> Iterator[_Line]:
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
        if link := first_outside(links, size):
            raise InputError(
                f"{self.name}, line {line}: link {link[0]}-{link[1]} is outside sentences of {size[0]} and {size[1]} "
                "tokens; links count from 0, with the L1 index first, and need the same --tokenize or --raw as when "
                "aligning, or else --links-count"
            )


def _size(bitext: Bitext, k: int, original: Pair | None) -> Size:
    """Of pair k's tokens, or of its `original` text between spaces. A pair past the limits has none of either."""
    size = int(bitext.l1.lengths[k]), int(bitext.l2.lengths[k])
    return (len(tokens_of(original[0])), len(tokens_of(original[1]))) if original and any(size) else size
