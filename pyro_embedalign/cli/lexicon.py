"""`embedalign lexicon`."""

import logging
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from pyro_embedalign.cli.flags import FILE, INTEGER, HintFlags, LinkFileFlags, ModelFlags, TextFlags
from pyro_embedalign.cli.link_source import LinkSource
from pyro_embedalign.errors import require
from pyro_embedalign.formats.own_tables import write_table
from pyro_embedalign.formats.term_tables import read_terms
from pyro_embedalign.text.lines import new_file
from pyro_embedalign.tools.lexicon import Entry, l1_given_l2, l2_given_l1, lexical_table
from pyro_embedalign.tools.lexicon import lexicon as word_pairs
from pyro_embedalign.tools.terms import Wording, joined, phrase_pairs, usages

log = logging.getLogger(__name__)

Rows = Iterator[Sequence[str]]

_HEADER = ("l1", "l2", "count", "p_l2_given_l1", "p_l1_given_l2")
_TERMS_HEADER = ("l1", "l2", "count", "p_l2_given_l1", "line", "l1_example", "l2_example")


def lexicon(
    *,
    text: TextFlags = TextFlags(),
    link_file: LinkFileFlags = LinkFileFlags(),
    model: ModelFlags = ModelFlags(),
    hints: HintFlags = HintFlags(),
    phrases: Annotated[int | None, INTEGER] = None,
    terms: Annotated[str | None, FILE] = None,
    min_count: Annotated[int, INTEGER] = 1,
    min_probability: Annotated[float, Parameter(metavar="P")] = 0.0,
    keep_case: bool = False,
    format: Literal["tsv", "marian", "moses"] = "tsv",
    output_prefix: Annotated[str | None, Parameter(metavar="PREFIX")] = None,
) -> None:
    """Prints a bilingual dictionary.

    Args:
        phrases: list pairs of up to N words a side, the likeliest terms first
        terms: or the translations of these L1 terms, one a line, with an example of each
        min_count: keep pairs that are linked this often (default: 1)
        min_probability: and this probable, both ways (default: 0)
        keep_case: count The and the apart
        format: marian is a shortlist, and moses is lex tables (default: tsv)
        output_prefix: for --format moses, write the new files PREFIX.f2e and PREFIX.e2f
    """
    text.require_bitext()
    is_pruned = min_count > 1 or min_probability > 0
    no_pruning = "so it takes no --min-count or --min-probability"
    require(0 <= min_probability <= 1, "--min-probability must be between 0 and 1")
    require(phrases is None or phrases > 0, "--phrases must be at least 1")
    require(phrases is None or terms is None, "choose one of --phrases and --terms")
    require(terms != "", "--terms needs the name of a file")
    require(not (terms and is_pruned), f"--terms shows rare translations too, {no_pruning}")
    if format != "tsv":
        message = f"--format {format} is a table of words, so it takes no --phrases or --terms"
        require(not (phrases or terms), message)
    if format == "moses":
        require(bool(output_prefix), "--format moses writes two files; name them with --output-prefix, as in model/lex")
        require(not is_pruned, f"--format moses has every pair, {no_pruning}")
    else:
        require(not output_prefix, "--output-prefix is for --format moses; the other formats are printed")
    source = LinkSource(text, link_file, model, hints, other_files=[terms])
    term_list = read_terms(terms, text.given_encoding) if terms else None

    if format == "moses":
        # A file that cannot be made is found before any training.
        with new_file(Path(f"{output_prefix}.f2e")) as f2e, new_file(Path(f"{output_prefix}.e2f")) as e2f:
            source.read_input()
            entries = lexical_table(source.alignments(), min_count, min_probability)
            f2e.writelines(l2_given_l1(entries))
            e2f.writelines(l1_given_l2(entries))
        return
    source.read_input()
    if format == "marian":
        sys.stdout.writelines(l2_given_l1(lexical_table(source.alignments(), min_count, min_probability)))
        return
    if term_list:
        rows = _term_rows(source, term_list, keep_case)
    elif phrases:
        rows = _phrase_rows(source, phrases, min_count, min_probability, keep_case)
    else:
        rows = _word_rows(source, min_count, min_probability, keep_case)
    write_table(sys.stdout, rows)


def _word_rows(source: LinkSource, min_count: int, min_probability: float, keep_case: bool) -> Rows:
    entries = word_pairs(
        source.alignments(),
        min_count=min_count,
        min_probability=min_probability,
        keep_case=keep_case,
        normalizations=_normalizations(source),
    )
    yield _HEADER
    yield from map(_cells, entries)


def _phrase_rows(source: LinkSource, max_words: int, min_count: int, min_probability: float, keep_case: bool) -> Rows:
    ranked = phrase_pairs(source.alignments(), max_words, _wordings(source, keep_case), min_count, min_probability)
    yield *_HEADER, "score"
    for entry, score in ranked:
        yield *_cells(entry), f"{score:.4g}"


def _term_rows(source: LinkSource, terms: list[str], keep_case: bool) -> Rows:
    found = usages(source.alignments(), terms, _wordings(source, keep_case))
    if missing := [usage.term for usage in found if not usage.counts]:
        log.warning("%d of %d terms are not in L1 as whole tokens, such as %r", len(missing), len(found), missing[0])
    yield _TERMS_HEADER
    for usage in found:
        if not usage.counts:
            yield usage.term, "", "0", "", "", "", ""
        for translation, count in usage.counts.most_common():
            share = count / usage.counts.total()
            k = usage.examples[translation]
            l1_example, l2_example = joined(source.corpus.l1.written(k)), joined(source.corpus.l2.written(k))
            yield usage.term, translation, str(count), f"{share:.4g}", str(k + 1), l1_example, l2_example


def _cells(entry: Entry) -> tuple[str, ...]:
    return entry.l1, entry.l2, str(entry.links), f"{entry.p_l2_given_l1:.4g}", f"{entry.p_l1_given_l2:.4g}"


def _normalizations(source: LinkSource) -> Sequence[str | None]:
    model = source.trained_model()
    return model.normalizations if model else (None, None)


def _wordings(source: LinkSource, keep_case: bool) -> list[Wording]:
    sides = zip(_normalizations(source), (source.corpus.l1, source.corpus.l2), strict=False)
    return [Wording(normalization or side.normalization, keep_case) for normalization, side in sides]
