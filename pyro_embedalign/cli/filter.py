"""`embedalign filter`."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from pyro_embedalign.cli.flags import FILE, HintFlags, LinkFileFlags, ModelFlags, TextFlags
from pyro_embedalign.cli.link_source import LinkSource
from pyro_embedalign.cli.models import Model
from pyro_embedalign.cli.reading import input_file, keeping, open_input, side_names
from pyro_embedalign.cli.writing import new_file_or_none
from pyro_embedalign.errors import require
from pyro_embedalign.formats import Record, Records
from pyro_embedalign.formats.own_tables import write_table
from pyro_embedalign.formats.po import Joined
from pyro_embedalign.formats.readers import reader_of
from pyro_embedalign.formats.records import list_causes
from pyro_embedalign.text.bitext import MAX_TOKENS, Bitext, Sentence
from pyro_embedalign.text.lines import new_file
from pyro_embedalign.text.spool import Spool
from pyro_embedalign.tools.filtering.decoys import Decoys
from pyro_embedalign.tools.filtering.judging import Verdicts, judge

log = logging.getLogger(__name__)

_HEADER = ("line", "reason", "score", "l1", "l2")
_REMEMBERED_TOKENS = 10_000_000
_SLIPS_SHOWN = 20


def filter(
    *,
    text: TextFlags = TextFlags(),
    link_file: LinkFileFlags = LinkFileFlags(),
    model: ModelFlags = ModelFlags(),
    hints: HintFlags = HintFlags(),
    min_score: Annotated[float | None, Parameter(metavar="S")] = None,
    rejected: Annotated[str | None, FILE] = None,
    kept: Annotated[tuple[str, str] | None, Parameter(metavar="L1 L2")] = None,
) -> None:
    """Prints the pairs that are worth keeping.

    Args:
        min_score: a pair under this is misaligned (default: chosen by mismatching pairs on purpose)
        rejected: write the other pairs to a new TSV file, each with its reason
        kept: with -s and -t, the two new files for the pairs that are kept
    """
    text.require_bitext()
    require(min_score is None or 0 <= min_score <= 1, "--min-score must be between 0 and 1")
    if text.input:
        require(not kept, "--kept is for -s and -t; what is kept of -i is printed")
    else:
        require(bool(kept), "-s and -t give two files; name their filtered copies with --kept L1 L2")
    if model.trains and not (link_file.links or model.fast or model.encoder):
        # A network memorises the bad pairs that it trains on. The counts can leave each pair's own links out.
        # The corrector drops doubtful links, and a free translation then looks truncated.
        settings = f"counts.memory={_REMEMBERED_TOKENS}", "corrector=none"
        model = replace(model, counts_only=True, set=(*settings, *model.set))
    source = LinkSource(text, link_file, model, hints)

    with ExitStack() as stack:  # a file that cannot be made is found before any training
        rejected_file = stack.enter_context(new_file_or_none(rejected))
        kept_files = [stack.enter_context(new_file(Path(path))) for path in kept or ()]
        if original := input_file(text):
            original.keep_copy()
        records = reader_of(original).read(original) if original else open_input(text)
        require(records.format != "parquet" or not sys.stdout.isatty(), "Parquet is not text; send it to a file with >")
        verdicts, originals = _judge(source, records, min_score)
        if rejected_file:
            write_table(rejected_file, _rejected_rows(verdicts, originals))
        is_kept = [not reason for reason in verdicts.reasons]
        if original:
            reader_of(original).write_kept(original, is_kept, sys.stdout.buffer)
        for side, file in enumerate(kept_files):
            if isinstance(records, Joined):
                records.write_kept(side, is_kept, file.buffer)
            else:
                file.writelines(f"{record[side]}\n" for record in compress(originals, is_kept))
    for slip in verdicts.slips[:_SLIPS_SHOWN]:
        log.warning("%s", slip)
    if verdicts.slips[_SLIPS_SHOWN:]:
        log.warning("lines have slipped in %d more places", len(verdicts.slips) - _SLIPS_SHOWN)
    if verdicts.slips:
        log.warning("`embedalign pair --lines` pairs slipped lines anew, from a file for each side")
    causes = list_causes(Counter(reason for reason in verdicts.reasons if reason)) or "none"
    message = "kept %d of %d pairs, at --min-score %g; rejected: %s"
    log.info(message, sum(is_kept), len(is_kept), verdicts.min_score, causes)


def _judge(source: LinkSource, records: Records, min_score: float | None) -> tuple[Verdicts, Spool[Record]]:
    """The verdicts, and the records as they were before tokenising."""
    tokenization = source.tokenization(records)
    originals = Spool[Record]()

    def keep(record: Record) -> None:
        originals.append(record)
        source.keep_original(record, tokenization)

    corpus = source.read(keeping(records, keep), tokenization, side_names(source.text))
    decoy_scores = _decoy_scores(source.model, corpus) if source.model else None
    verdicts = judge(source.alignments(), min_score, decoy_scores)
    # A pair past the limits has no tokens at all, but it is not empty.
    has_no_tokens = (corpus.l1.lengths == 0) & (corpus.l2.lengths == 0)
    if has_no_tokens.any():
        for k, record in enumerate(originals):
            if has_no_tokens[k] and (_is_long(record.l1) or _is_long(record.l2)):
                verdicts.reasons[k] = "too long"
    return verdicts, originals


def _decoy_scores(model: Model, corpus: Bitext) -> np.ndarray | None:
    """Trains the model, if it needs that. A very small text has no decoys."""
    decoys = Decoys(corpus, trains=model.flags.trains)
    if not len(decoys.l1):
        return None
    if decoys.trained:
        model.texts = model.texts._replace(training=decoys.added_to(model.texts.training))
    model.train()
    return decoys.scores(model.aligner.align_bitext(decoys.bitext()))


def _is_long(side: Sentence | None) -> bool:
    return side is None or len(_as_line(side).strip()) > MAX_TOKENS


def _rejected_rows(verdicts: Verdicts, records: Iterable[Record]) -> Iterator[Sequence[str]]:
    yield _HEADER
    for number, (reason, score, record) in enumerate(zip(verdicts.reasons, verdicts.scores, records, strict=True), 1):
        if reason:
            yield str(number), reason, f"{score:.4f}", _as_line(record.l1), _as_line(record.l2)


def _as_line(side: Sentence | None) -> str:
    return side if isinstance(side, str) else " ".join(side or ())
