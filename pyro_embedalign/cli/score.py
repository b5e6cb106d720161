"""`embedalign score`."""

import json
from collections.abc import Callable, Iterator
from itertools import islice, pairwise, starmap, tee
from typing import Annotated

from cyclopts import Parameter

from pyro_embedalign.cli.flags import (
    UTF8,
    Encoding,
    Fields,
    Header,
    InputFile,
    InputFormat,
    Languages,
    LinkEncoding,
    TextFlags,
)
from pyro_embedalign.cli.models import choose_tokenization
from pyro_embedalign.cli.reading import open_input, read_bitext, side_names
from pyro_embedalign.errors import require
from pyro_embedalign.links import scores
from pyro_embedalign.links.end_marks import without_end_marks
from pyro_embedalign.links.files import Gold, Link, check_fits, stream_gold
from pyro_embedalign.text.lines import describe
from pyro_embedalign.text.spool import Spool

_SAMPLE_SIZE = 2_000  # pairs, which are enough to notice a wrong flag
_FEW_PAIRS = 20
# Points of AER by which another reading must be better to show a mistake. On few pairs, luck can gain more.
_TELLING_GAIN, _TELLING_GAIN_ON_FEW = 10, 50
_POOR_AER = 50

ScoredPair = tuple[Gold, frozenset[Link]]


def score(
    gold: str,
    links: str,
    /,
    *,
    flip: bool = False,
    one_based: bool = False,
    last: bool = False,
    skip_empty: bool = False,
    input: InputFile = None,
    input_format: InputFormat = None,
    fields: Fields = None,
    header: Header = None,
    raw: bool = False,
    tokenize: bool = False,
    languages: Languages = None,
    encoding: Encoding = UTF8,
    link_encoding: LinkEncoding = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
) -> None:
    """Prints the AER, precision, recall and F1 of some links.

    Args:
        gold: Pharaoh (i-j sure, i?j or ipj possible), NAACL or GIZA++
        links: 0-based Pharaoh, or - for standard input
        flip: GOLD has the L2 index first
        one_based: a Pharaoh GOLD counts from 1
        last: GOLD is for the last lines of LINKS, not the first
        skip_empty: score only the pairs that have links in GOLD, or that a review accepted with none
        input: the gold pairs' text, to check that the links fit it
        input_format: of -i (default: by its name)
        fields: the sides of -i, as in align
        header: whether -i starts with a header
        raw: GOLD counts the tokens that --raw finds in -i
        tokenize: or those of Moses
        languages: to refine --raw or --tokenize
        encoding: of the files (default: UTF-8)
        link_encoding: of GOLD and LINKS alone
        as_json: print one JSON object
    """
    text = TextFlags(
        input=input,
        input_format=input_format,
        fields=fields,
        header=header,
        raw=raw,
        tokenize=tokenize,
        languages=languages,
        encoding=encoding,
        link_encoding=link_encoding,
    )
    text.check(gold, links)
    require(bool(input) or not (raw or tokenize), "--raw and --tokenize are for -i")
    lengths = _read_lengths(text)
    gold_pairs = stream_gold(gold, flip, one_based, text.encoding_of_links, len(lengths[0]))
    gold_links = Spool(without_end_marks(gold_pairs, *lengths))
    if input:
        check_fits(gold_links, *lengths, describe(gold))
    found_links = Spool(stream_gold(links, False, False, text.encoding_of_links))

    sizes = f"{describe(gold)} has {len(gold_links)} pairs and {describe(links)} has {len(found_links)}"
    extra_lines = len(found_links) - len(gold_links)
    require(extra_lines >= 0, f"{sizes}; every gold pair needs a line of links")
    require(any(pair.possible for pair in gold_links), f"{describe(gold)} has no links")

    def pairs(last: bool) -> Iterator[ScoredPair]:
        found = without_end_marks(islice(found_links, extra_lines if last else 0, None), *lengths)
        for gold_pair, found_pair in zip(gold_links, found, strict=False):
            if gold_pair.is_known or not skip_empty:
                yield gold_pair, found_pair.possible

    def sample_of(last: bool) -> list[ScoredPair]:
        return list(islice((pair for pair in pairs(last) if pair[0].possible), _SAMPLE_SIZE))

    sample = sample_of(last)
    if extra_lines and not last:
        from_end = sample_of(last=True)
        require(not _is_far_better(from_end, sample), f"{sizes}, and the gold links match its last lines; add --last")
    _refuse_wrong_flags(sample)
    if extra_lines:
        require(
            not _is_unrelated(sample),
            f"{sizes}, and the gold links match its {'last' if last else 'first'} lines no better than other lines; "
            "give just the lines that they are for",
        )

    for_gold, for_found = tee(pairs(last))
    results = scores.score((pair[0] for pair in for_gold), (pair[1] for pair in for_found))
    print(json.dumps(results) if as_json else "\n".join(f"{name}\t{value:.2f}" for name, value in results.items()))


def _read_lengths(text: TextFlags) -> tuple[list[int], list[int]]:
    """Of the L1 and the L2 sentences of any -i."""
    if not text.input:
        return [], []
    records = open_input(text)
    bitext = read_bitext(text, records, choose_tokenization(text, records), side_names(text))
    return bitext.l1.lengths.tolist(), bitext.l2.lengths.tolist()


def _refuse_wrong_flags(sample: list[ScoredPair]) -> None:
    """Without the sentences, a wrong flag shows only as a poor score that another reading would not get."""
    from_one = "one of the files seems to count from 1 (LINKS may not)"
    readings: list[tuple[str, str, Callable[[int, int], Link]]] = [
        ("--flip", "the files seem to have different sides first", lambda i, j: (j, i)),
        ("--one-based", from_one, lambda i, j: (i - 1, j - 1)),
        ("--one-based", from_one, lambda i, j: (i + 1, j + 1)),
    ]
    for flag, cause, move in readings:
        other = [
            (Gold(frozenset(starmap(move, gold.sure)), frozenset(starmap(move, gold.possible))), links)
            for gold, links in sample
        ]
        require(
            not _is_far_better(other, sample),
            f"check {flag}: {cause}, since the AER is {_aer(sample):.1f} as given, and {_aer(other):.1f} the other way",
        )


def _is_unrelated(sample: list[ScoredPair]) -> bool:
    """Whether the links score poorly, and about as well against the gold links of the next pair."""
    slipped = [(gold, links) for (_, links), (gold, _) in pairwise(sample)]
    return len(sample) >= _FEW_PAIRS and _aer(sample) > _POOR_AER and not _is_far_better(sample, slipped)


def _is_far_better(reading: list[ScoredPair], other: list[ScoredPair]) -> bool:
    gain = _TELLING_GAIN if len(reading) >= _FEW_PAIRS else _TELLING_GAIN_ON_FEW
    return _aer(reading) < _aer(other) - gain


def _aer(sample: list[ScoredPair]) -> float:
    return scores.score([gold for gold, _ in sample], [links for _, links in sample])["aer"]
