"""`embedalign align`."""

import json
import logging
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, TextIO

from cyclopts import Group, Parameter

from pyro_embedalign.cli.flags import FILE, HintFlags, ModelFlags, TextFlags, TrainingFlags, check_source_of_links
from pyro_embedalign.cli.models import Model
from pyro_embedalign.cli.reading import keeping, open_input, side_names
from pyro_embedalign.cli.writing import new_file_or_none
from pyro_embedalign.errors import require
from pyro_embedalign.formats import Record
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import format_links
from pyro_embedalign.links.retokenizing import on_pieces
from pyro_embedalign.system.progress import progress_bar
from pyro_embedalign.text import odd_tokens
from pyro_embedalign.text.bitext import Bitext, tokens_of
from pyro_embedalign.text.lines import STANDARD_INPUT
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.training import cluster

log = logging.getLogger(__name__)

_FAST_ALIGN = Group("As in fast_align", sort_key=7)


def align(
    *,
    text: TextFlags = TextFlags(),
    model: ModelFlags = ModelFlags(),
    hints: HintFlags = HintFlags(),
    training: TrainingFlags = TrainingFlags(),
    output_format: Literal["pharaoh", "jsonl"] = "pharaoh",
    links_count: Literal["tokens", "pieces"] = "tokens",
    scores: bool = False,
    sentence_scores: Annotated[str | None, FILE] = None,
    line_buffered: bool = False,
    reverse: Annotated[bool, Parameter(name="-r", group=_FAST_ALIGN)] = False,
    ignored: Annotated[bool, Parameter(name=("-d", "-o", "-v"), group=_FAST_ALIGN)] = False,
) -> None:
    """Prints the links of a bitext.

    Args:
        output_format: jsonl has tokens and offsets too (default: pharaoh)
        links_count: pieces, with --join-pieces: align whole words, and print links between their pieces
        scores: add each link's probability, as 0-1:0.987
        sentence_scores: write a score from 0 to 1 for each pair, low if it is no translation
        line_buffered: with --model or --no-train, answer each line as it arrives
        reverse: --method reverse
        ignored: accepted, and change nothing
    """
    if reverse:
        require(model.method in (None, "reverse"), f"choose one of -r and --method {model.method}")
        model = replace(model, method="reverse")
    text.require_bitext()
    text.check(*hints.files)
    check_source_of_links(model, hints, training)
    if links_count == "pieces":
        require(bool(text.join_pieces), "--links-count pieces needs --join-pieces")
        require(not text.write_tokens, "--links-count pieces indexes the text itself, so it takes no --write-tokens")
    if line_buffered:
        require(not model.trains, "--line-buffered needs --model or --no-train: training reads every line first")
        require(not hints.known_links, "--line-buffered takes no --known-links")
        require(not hints.partial_links, "--line-buffered takes no --partial-links")
    if cluster.size() > 1:
        require(model.trains, f"torchrun is for training; run {'--model' if model.model else '--no-train'} on its own")
        require(STANDARD_INPUT not in (text.input, text.l1, text.l2), "under torchrun, the text must be in files")
    if cluster.rank() > 0:
        text = replace(text, write_tokens=None)
        sentence_scores = None
    if training.resume:
        text = _take_over_files(text, sentence_scores)
    if training.save:
        _require_outside(training.save, "--write-tokens", text.write_tokens)
        _require_outside(training.save, "--checkpoint", training.checkpoint)
        _require_outside(training.save, "--sentence-scores", sentence_scores)

    with new_file_or_none(sentence_scores) as scores_file:
        aligner = Model(text, model, hints, training)
        require(aligner.config.directions == "both" or not scores_file, "--sentence-scores needs both directions")
        shows_progress = not (model.quiet or line_buffered or sys.stdout.isatty())
        piece_scheme = text.join_pieces if links_count == "pieces" else None
        printer = _Printer(output_format == "jsonl", scores, scores_file, shows_progress, piece_scheme)
        if line_buffered:
            _align_each_line(text, aligner, printer)
        else:
            _align_whole_text(text, aligner, printer)


def _take_over_files(text: TextFlags, sentence_scores: str | None) -> TextFlags:
    """The run that stopped had written its tokens, and if it was killed, it left an empty file for its scores."""
    if sentence_scores and Path(sentence_scores).is_file() and Path(sentence_scores).stat().st_size == 0:
        Path(sentence_scores).unlink()
    if text.write_tokens and Path(text.write_tokens).exists():
        log.warning("%s exists, and is left as it is", text.write_tokens)
        return replace(text, write_tokens=None)
    return text


def _require_outside(model_folder: str, flag: str, path: str | None) -> None:
    is_inside = path and Path(path).resolve().is_relative_to(Path(model_folder).resolve())
    require(not is_inside, f"{flag} cannot write inside the folder of --save")


def _align_whole_text(text: TextFlags, model: Model, printer: "_Printer") -> None:
    records = open_input(text)
    originals = Spool[Record]()
    to_read = keeping(records, originals.append) if printer.needs_text else records
    corpus = model.read(to_read, model.tokenization(records), side_names(text))
    if model.flags.trains and not corpus.complete.any() and not model.training_flags.save:
        printer.print(None, corpus, originals)  # every line is empty, whatever is trained
        return
    model.train()
    if cluster.rank() == 0:
        with model.saving():
            printer.print(model, corpus, originals)


def _align_each_line(text: TextFlags, model: Model, printer: "_Printer") -> None:
    assert model.loaded
    model.loaded.align([("a", "a")])  # the first line need not wait for set-up
    records = open_input(text)
    tokenization = model.tokenization(records)
    model.train()
    latest = deque[Record](maxlen=1)
    pairs = model.read_each(keeping(records, latest.append), tokenization, side_names(text))
    with closing(pairs), odd_tokens.each_warning_once():
        for pair in pairs:
            printer.print(model, pair, latest)
            printer.flush()


@dataclass
class _Printer:
    as_json: bool
    with_link_scores: bool
    sentence_scores: TextIO | None
    shows_progress: bool
    piece_scheme: str | None  # if the links are to count pieces

    @property
    def needs_text(self) -> bool:
        """As it was before tokenising."""
        return self.as_json or bool(self.piece_scheme)

    def print(self, model: Model | None, bitext: Bitext, originals: Iterable[Record]) -> None:
        """With no `model`, no pair has a link."""
        needs_scores = self.needs_text or self.with_link_scores or self.sentence_scores
        if not model:
            lines = self._lines((Alignment({}, 0.0) for _ in range(len(bitext))), bitext, iter(originals))
        elif needs_scores:
            lines = self._lines(model.aligner.align_bitext(bitext), bitext, iter(originals))
        else:
            lines = model.aligner.pharaoh_lines(bitext)
        with progress_bar("aligning", len(bitext), "pair", self.shows_progress and bool(model)) as bar:
            for line in lines:
                sys.stdout.write(line + "\n")
                bar.update()

    def flush(self) -> None:
        if self.sentence_scores:
            self.sentence_scores.flush()
        sys.stdout.flush()

    def _lines(self, alignments: Iterable[Alignment], bitext: Bitext, originals: Iterator[Record]) -> Iterator[str]:
        for k, alignment in enumerate(alignments):
            if self.sentence_scores:
                self.sentence_scores.write(f"{alignment.sentence_score:.4f}\n")
            if self.needs_text:
                original = next(originals)
                alignment = alignment.of(bitext.l1.written(k), bitext.l2.written(k), (original.l1, original.l2))
            if self.piece_scheme:
                alignment = _between_pieces(alignment, self.piece_scheme)
            if self.as_json:
                yield _as_json(alignment, original.id)
            else:
                yield format_links(alignment.scores, alignment.scores if self.with_link_scores else None)


def _between_pieces(words: Alignment, scheme: str) -> Alignment:
    links = on_pieces(words.scores, words.text, words.l1, words.l2, scheme)
    return Alignment(links, words.sentence_score, tokens_of(words.text[0]), tokens_of(words.text[1]), words.text)


def _as_json(alignment: Alignment, record_id: object) -> str:
    """In ASCII, so that no character of the text can look like the end of a line."""
    links, score = alignment.links, alignment.sentence_score
    record = {
        "l1": alignment.l1,
        "l2": alignment.l2,
        "l1_offsets": alignment.l1_offsets if alignment.l1 else [],
        "l2_offsets": alignment.l2_offsets if alignment.l2 else [],
        "links": links,
        "scores": [round(alignment.scores[link], 4) for link in links],
        "sentence_score": None if score is None else round(score, 4),
    }
    return json.dumps(record if record_id is None else {"id": record_id} | record)
