"""`embedalign show`."""

import logging
import re
from typing import Annotated

from cyclopts import Parameter

from pyro_embedalign.cli.flags import FILE, HintFlags, LinkFileFlags, ModelFlags, OutputFile, TextFlags
from pyro_embedalign.cli.link_source import LinkSource
from pyro_embedalign.cli.writing import new_file_or_stdout
from pyro_embedalign.errors import require
from pyro_embedalign.links.end_marks import without_end_marks
from pyro_embedalign.links.files import Gold, check_fits, read_links
from pyro_embedalign.links.page import grid, page, section
from pyro_embedalign.text.lines import describe

log = logging.getLogger(__name__)

_MIN_SHADED_PROBABILITY = 0.02
_DEFAULT_PAIRS = 100


def show(
    *,
    text: TextFlags = TextFlags(),
    link_file: LinkFileFlags = LinkFileFlags(),
    model: ModelFlags = ModelFlags(),
    hints: HintFlags = HintFlags(),
    output: OutputFile = None,
    lines: Annotated[str | None, Parameter(metavar="A-B")] = None,
    gold: Annotated[str | None, FILE] = None,
    flip: bool = False,
    one_based: bool = False,
) -> None:
    """Writes a page of link grids.

    Args:
        output: a new file (default: standard output)
        lines: the lines to draw, counting from 1 (default: 1-100)
        gold: gold links to draw as frames, for the first lines of the text
        flip: --gold has the L2 index first
        one_based: a Pharaoh --gold counts from 1
    """
    text.require_bitext()
    with new_file_or_stdout(output) as file:
        source = LinkSource(text, link_file, model, hints, other_files=[gold])
        corpus = source.read_input()
        shown = _parse_lines(lines, len(corpus))
        gold_links = read_links(gold, flip, one_based, text.encoding_of_links) if gold else []
        l1_lengths, l2_lengths = (side.lengths[: len(gold_links)].tolist() for side in (corpus.l1, corpus.l2))
        gold_links = list(without_end_marks(gold_links, l1_lengths, l2_lengths))
        check_fits(gold_links, l1_lengths, l2_lengths, describe(gold or "--gold"))
        file.writelines(page(_sections(source, shown, gold_links), bool(gold_links)))


def _sections(source: LinkSource, shown: range, gold: list[Gold]) -> list[str]:
    if model := source.trained_model():
        chosen = model.align_lines(shown)
        shaded = model.align_lines(shown, threshold=_MIN_SHADED_PROBABILITY)
    else:
        chosen = shaded = [alignment for k, alignment in enumerate(source.alignments()) if k in shown]
    sections = []
    for k, chosen_links, shaded_links in zip(shown, chosen, shaded, strict=True):
        l1, l2 = source.corpus.l1.written(k), source.corpus.l2.written(k)
        cells = grid(l1, l2, chosen_links.scores, shaded_links.scores, gold[k] if k < len(gold) else None)
        sections.append(section(f"Line {k + 1}", l1, l2, cells))
    return sections


def _parse_lines(given: str | None, count: int) -> range:
    """The indices that --lines names, in a text of `count` pairs."""
    if not given and count > _DEFAULT_PAIRS:
        log.warning("drawing the first %d of %d pairs; --lines chooses others", _DEFAULT_PAIRS, count)
    match = re.fullmatch(r"(\d{1,12})(?:-(\d{1,12}))?", given or f"1-{_DEFAULT_PAIRS}")
    first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    require(1 <= first <= min(last, count), f"--lines must be A-B or one number, within the text's {count} lines")
    return range(first - 1, min(last, count))
