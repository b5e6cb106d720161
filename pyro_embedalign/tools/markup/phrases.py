"""Fitting a pair of tags to a whole label or compound, which links alone often cut in a script with no spaces."""

import re
from collections.abc import Sequence

import regex

from pyro_embedalign.text.scripts import KANA, UNSPACED
from pyro_embedalign.tools.markup.pieces import Pieces, Side

# Chosen on the dev files of `benchmarks.markup`.
_MAX_LABEL_PIECES = 16
_SURE_LINK = 0.9
_LIKELY_LINK = 0.5
_MAX_SURE_OUTSIDE = 1  # L1 words outside the pair that a label may translate

_CLOSER_OF = {
    "[": "]", "［": "］", "「": "」", "『": "』", "【": "】", "〔": "〕", "《": "》", "〈": "〉", "(": ")", "（": "）",
    '"': '"', "“": "”", "‘": "’", "„": "“”", "«": "»", "»": "«",
}  # fmt: skip
_BRACKETS = {*_CLOSER_OF, *_CLOSER_OF.values()} - set("()（）")
_UNSPACED, _KANA = re.compile(f"[{UNSPACED}]"), re.compile(f"[{KANA}]")
_JAPANESE_NOUN = regex.compile(r"[\p{Han}\p{Katakana}ー]+")
_PARTICLES = {"を", "は", "が", "に", "で", "の", "的"}


def fit_to_phrase(
    run: range, words: range, pieces: Pieces, links: Sequence[tuple[int, int, float]], available: set[int]
) -> range:
    """Moves the ends of a `run` of L2 pieces, within those `available`. `words` are the pair's L1 pieces."""
    own = {j for i, j, score in links if i in words and score >= _SURE_LINK and pieces.l1.is_word(i)}
    own = set(filter(pieces.l2.is_word, own))
    outside = [(i, j, score) for i, j, score in links if i not in words]
    l2 = pieces.l2
    # If L1 has brackets there too, its writer chose to tag more or less than their content.
    around = [quoted for quoted in _quoted_runs(pieces.l1) if quoted != words and _touch(quoted, words)]
    if all(_is_aside(quoted, pieces.l1) for quoted in around):
        labels = [quoted for quoted in _quoted_runs(l2) if not (around and _is_aside(quoted, l2))]
        reach = _across_brackets(run, l2, own, available)
        labels = [label for label in labels if _belongs_to(label, reach, l2, outside)]
        if labels and available.issuperset(fitted := _over_labels(reach, labels, own)):
            return fitted
    run = _over_compound(run, l2, outside, available)
    if len(run) > 1 and l2[run[-1]] in _PARTICLES and run[-1] not in own:
        return run[:-1]
    return run


def _quoted_runs(side: Side) -> list[range]:
    """The pieces inside each pair of brackets or quotation marks. An inner pair comes before its outer one."""
    runs, opened = [], list[int]()
    for k in range(len(side.offsets)):
        if opened and side[k] in _CLOSER_OF[side[opened[-1]]]:
            runs.append(range(opened.pop() + 1, k))
        elif side[k] in _CLOSER_OF:
            opened.append(k)
    return runs


def _across_brackets(run: range, l2: Side, own: set[int], available: set[int]) -> range:
    """Extends a run to those of its `own` pieces that only brackets and signs part from it, as in [File] > [Open]."""
    first, last = run.start, run.stop - 1
    for j in sorted(own.intersection(available).difference(run), key=lambda j: abs(j - run.start)):
        between = range(j + 1, first) if j < first else range(last + 1, j)
        has_bracket = any(l2[k] in _BRACKETS for k in between)
        if has_bracket and all(k in own or not l2.is_word(k) for k in between):
            first, last = min(first, j), max(last, j)
    return range(first, last + 1)


def _touch(x: range, y: range) -> bool:
    return x.start <= y.stop and y.start <= x.stop


def _is_aside(quoted: range, side: Side) -> bool:
    """Round brackets hold a remark more often than a label."""
    return side[quoted.start - 1] in "(（"


def _belongs_to(label: range, run: range, l2: Side, outside: Sequence[tuple[int, int, float]]) -> bool:
    """Whether a label is short, overlaps the run, and is not surely the translation of other words."""
    if len(label) > _MAX_LABEL_PIECES or set(label).isdisjoint(run):
        return False
    others = {i for i, j, score in outside if score >= _SURE_LINK and j in label and j not in run}
    is_unspaced = any(_UNSPACED.match(l2[j]) for j in label)
    return len(others) <= (_MAX_SURE_OUTSIDE if is_unspaced and not _is_aside(label, l2) else 0)


def _over_labels(run: range, labels: list[range], own: set[int]) -> range:
    """The inside of the one label that holds the run's `own` pieces, or else all the labels with their brackets."""
    for label in labels:
        is_outermost = all(label.start <= other.start and other.stop <= label.stop for other in labels)
        if (is_outermost and own.intersection(run).issubset(label)) or set(run).issubset(label):
            return label
    first = min(run.start, *(label.start - 1 for label in labels))
    return range(first, max(run.stop, *(label.stop + 1 for label in labels)))


def _over_compound(run: range, l2: Side, outside: Sequence[tuple[int, int, float]], available: set[int]) -> range:
    """Extends a run over the nouns that touch it, for as long as no other L1 word has a claim to them.

    Only Japanese shows by its script where a compound ends. In Chinese, this took in verbs and particles.
    """
    if not _KANA.search(l2.text):
        return run
    unclaimed = available - {j for _, j, score in outside if score >= _LIKELY_LINK}

    def joins(edge: int, neighbour: int) -> bool:
        if neighbour not in unclaimed:
            return False
        start, end = l2.gap(max(edge, neighbour))
        return start == end and bool(_JAPANESE_NOUN.fullmatch(l2[edge]) and _JAPANESE_NOUN.fullmatch(l2[neighbour]))

    first, last = run.start, run.stop - 1
    while joins(first, first - 1):
        first -= 1
    while joins(last, last + 1):
        last += 1
    return range(first, last + 1)
