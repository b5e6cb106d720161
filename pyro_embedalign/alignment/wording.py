"""How a table spells the phrases of one side."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from pyro_embedalign.text.normalization import FOLDED, NORMALIZERS
from pyro_embedalign.text.scripts import UNSPACED

_SPACE_IN_UNSPACED = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


class Wording:
    """`word` gives what a model with this `normalization` takes a token for."""

    def __init__(self, normalization: str = FOLDED, keep_case: bool = False) -> None:
        self.word: Callable[[str], str] = cache(NORMALIZERS[normalization])
        self.keep_case = keep_case

    def shown(self, tokens: Sequence[str]) -> list[str]:
        return list(tokens if self.keep_case else map(self.word, tokens))


def joined(tokens: Sequence[str]) -> str:
    """With no spaces in a script that has none, so that two ways of cutting a phrase count as one."""
    text = " ".join(tokens)
    return text if text.isascii() else _SPACE_IN_UNSPACED.sub("", text)
