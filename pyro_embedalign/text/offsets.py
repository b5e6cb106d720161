"""Where tokens stand in the text that they were cut from."""

import re
import unicodedata
from collections.abc import Sequence

from pyro_embedalign.text.scripts import BLANK

Offsets = list[tuple[int, int]]  # the start of each token, and its end, in characters

_BLANK = re.compile(f"[{BLANK}]*")


def offsets_of(tokens: Sequence[str], text: str) -> Offsets:
    """Exact if the tokens are stretches of `text` with nothing visible between them, and else the nearest match."""
    offsets: Offsets = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or not _BLANK.fullmatch(text, end, start):
            return _by_letters(tokens, text)
        end = start + len(token)
        offsets.append((start, end))
    return offsets if _BLANK.fullmatch(text, end) else _by_letters(tokens, text)


def _by_letters(tokens: Sequence[str], text: str) -> Offsets:
    """A tokenizer may have composed accents and dropped characters, so this matches letter by letter."""
    decomposed = [unicodedata.normalize("NFD", character) for character in text]
    letters, places = "".join(decomposed), [k for k, parts in enumerate(decomposed) for _ in parts]
    offsets: Offsets = []
    cursor = 0
    for token in tokens:
        found = []
        # NFD may reorder the accents of a letter, so each is looked for from that letter on.
        for letter in unicodedata.normalize("NFD", token):
            if (at := letters.find(letter, cursor)) >= 0:
                found.append(places[at])
                cursor = cursor if unicodedata.combining(letter) else at + 1
        end = offsets[-1][1] if offsets else 0
        offsets.append((min(found), max(found) + 1) if found else (end, end))
    return offsets
