"""From a document's text to its sentences."""

import re
from itertools import pairwise

import regex
from icu4py.breakers import SentenceBreaker

from pyro_embedalign.text.scripts import UNSPACED

_NARROWEST, _WIDEST = 30, 200  # characters in a full line of wrapped text
_FULL = 0.85  # of that width, which a line and the next word would pass
_ENDS_SENTENCE = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\p{Pi}\"' ]*$")
# ICU ends a sentence after an initial, after the number of a list's item, and after these titles.
_GOES_ON = regex.compile(r"(?:(?:^|[\s(.-])(?:\p{Lu}|Dr|St|Prof)|^[\d.]+)\.\s*$")
_UNSPACED = re.compile(f"[{UNSPACED}\u3000-\u303f\uff00-\uff60]")


def split_sentences(text: str, language: str) -> list[str]:
    """By ICU's rules, with the abbreviations of a `language` if ICU has a list of them."""
    sentences: list[str] = []
    for paragraph in _paragraphs([line.strip() for line in text.splitlines()]):
        for before, part in pairwise(["", *SentenceBreaker(paragraph, f"{language}@ss=standard")]):
            if _GOES_ON.search(before):
                sentences[-1] += part
            else:
                sentences.append(part)
    return [sentence.strip() for sentence in sentences]


def _paragraphs(lines: list[str]) -> list[str]:
    """Each line is one, unless the text is wrapped: most of its lines are full, and stop within a sentence."""
    lengths = sorted(len(line) for line in lines if line)
    width = lengths[len(lengths) * 9 // 10] if lengths else 0
    breaks = [(line, following) for line, following in pairwise(lines) if line and following]

    def is_full(line: str, following: str) -> bool:
        next_word = following[0] if _UNSPACED.match(following) else following.split()[0]
        return len(line) + 1 + len(next_word) > _FULL * width

    cut = [following for line, following in breaks if is_full(line, following) and not _ENDS_SENTENCE.search(line)]
    has_evidence = len(cut) >= 3 or any(following[0].islower() for following in cut)
    is_wrapped = _NARROWEST <= width <= _WIDEST and has_evidence and 2 * len(cut) >= len(breaks)
    paragraphs: list[list[str]] = []
    for before, line in pairwise(["", *lines]):
        if is_wrapped and before and line and (is_full(before, line) or line[0].islower()):
            paragraphs[-1].append(line)
        elif line:
            paragraphs.append([line])
    return list(map(joined, paragraphs))


def joined(parts: list[str]) -> str:
    """With spaces between them, except in a script that has none."""
    spaced = (("" if _UNSPACED.match(x[-1]) and _UNSPACED.match(y) else " ") + y for x, y in pairwise(parts))
    return "".join([*parts[:1], *spaced])
