"""Write one HTML page that draws a word's occurrences as Gaussians, grouped by sense."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from pyro_embedalign.cli import sentences
from pyro_embedalign.text.lines import describe, new_file, read_lines

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner

log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    sentences.configure(parser)
    add = parser.add_argument
    add("word", metavar="WORD", help="one token, in any case")
    add("-i", "--input", required=True, metavar="FILE", help="one sentence a line; - is standard input")
    add("-o", "--output", metavar="FILE", help="a new file (default: standard output)")
    add("--senses", type=int, metavar="K", help="the number of groups (default: chosen from the data)")
    add("--occurrences", type=int, default=300, metavar="N", help="the most that are sampled (default: 300)")
    add("--seed", type=int, default=0, help="of the sample and the grouping (default: 0)")


def run(args: argparse.Namespace) -> None:
    with new_file(Path(args.output)) if args.output not in (None, "-") else nullcontext(sys.stdout) as file:
        from pyro_embedalign.aligner import load_neural
        from pyro_embedalign.embeddings.senses import find_senses

        aligner = load_neural(args.model, args.device)
        options = {"senses": args.senses, "occurrences": args.occurrences, "seed": args.seed}
        file.write(find_senses(aligner, _read(args, aligner), args.word, **options).page())


def _read(args: argparse.Namespace, aligner: "Aligner") -> Iterator[list[str]]:
    """A line that cannot hold the word gets no tokens, since cutting it would take most of the time."""
    letters = args.word.lower() if args.word.isascii() and args.word.isalpha() else ""
    with sentences.tokenizer(args, aligner) as tokenize:
        for number, line in enumerate(read_lines(args.input, args.encoding), 1):
            if line is None:
                log.warning("%s, line %d: too long, so it is left out", describe(args.input), number)
            yield [] if not line or (line.isascii() and letters not in line.lower()) else tokenize(line)
