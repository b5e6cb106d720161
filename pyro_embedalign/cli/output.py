"""What `embedalign align` prints."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TextIO

from pyro_embedalign.formats import Record
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.formats import format_links
from pyro_embedalign.system.progress import progress_bar
from pyro_embedalign.text.bitext import Bitext

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--output-format", choices=("pharaoh", "jsonl"), default="pharaoh", help="jsonl has tokens and offsets too")
    add("--scores", action="store_true", help="add each link's probability, as 0-1:0.987")
    add(
        "--sentence-scores", metavar="FILE", help="write a score from 0 to 1 for each pair, low if it is no translation"
    )
    add("--line-buffered", action="store_true", help="with --model or --no-train: answer each line as it arrives")


class Printer:
    """`scores` is the file of `--sentence-scores`."""

    def __init__(self, args: argparse.Namespace, scores: TextIO | None) -> None:
        self.args, self.scores, self.needs_records = args, scores, args.output_format == "jsonl"

    def __call__(self, aligner: "Aligner | None", bitext: Bitext, records: Iterable[Record]) -> None:
        """With no `aligner`, no pair has a link."""
        is_plain = not (self.args.scores or self.scores or self.needs_records)
        lines = aligner.pharaoh_lines(bitext) if aligner and is_plain else self._lines(aligner, bitext, iter(records))
        shown = not (self.args.quiet or self.args.line_buffered or sys.stdout.isatty())
        with progress_bar("aligning", len(bitext), "pair", shown and bool(aligner)) as bar:
            for line in lines:
                sys.stdout.write(line + "\n")
                bar.update()

    def flush(self) -> None:
        for file in (self.scores, sys.stdout) if self.scores else (sys.stdout,):
            file.flush()

    def _lines(self, aligner: "Aligner | None", bitext: Bitext, records: Iterator[Record]) -> Iterator[str]:
        found = aligner.align_bitext(bitext) if aligner else (Alignment({}, 0.0) for _ in range(len(bitext)))
        for k, alignment in enumerate(found):
            if self.scores:
                print(f"{alignment.sentence_score:.4f}", file=self.scores)
            if self.needs_records:
                l1, l2, name = next(records)
                yield _as_json(alignment.of(bitext.l1.written(k), bitext.l2.written(k), (l1, l2)), name)
            else:
                yield format_links(alignment.scores, alignment.scores if self.args.scores else None)


def _as_json(alignment: Alignment, name: object) -> str:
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
    return json.dumps(record if name is None else {"id": name} | record)
