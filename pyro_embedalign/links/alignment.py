"""The links of one pair, as a user gets them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from pyro_embedalign.links.files import Link, format_links
from pyro_embedalign.links.page import STYLE, grid
from pyro_embedalign.text.bitext import Pair
from pyro_embedalign.text.offsets import Offsets, offsets_of

if TYPE_CHECKING:
    import nltk


@dataclass(frozen=True)
class Alignment:
    """The links of one pair, each with its probability. `str` gives the Pharaoh line.

    sentence_score: from 0 to 1, the share of tokens whose link both directions make. One direction gives None.
    """

    scores: dict[Link, float]
    sentence_score: float | None = field(default=None, compare=False)
    l1: Sequence[str] = field(default=(), compare=False, repr=False)  # the tokens that the links index
    l2: Sequence[str] = field(default=(), compare=False, repr=False)
    text: Pair = field(default=(None, None), compare=False, repr=False)  # as it was given

    def of(self, l1: Sequence[str], l2: Sequence[str], text: Pair = (None, None)) -> "Alignment":
        """The same links, with their tokens and text."""
        return replace(self, l1=l1, l2=l2, text=text)

    @property
    def links(self) -> list[Link]:
        return sorted(self.scores)

    @property
    def l1_offsets(self) -> Offsets | None:
        """Each token's (start, end) in the L1 string, or None if the sentence was given as tokens."""
        return offsets_of(self.l1, self.text[0]) if isinstance(self.text[0], str) else None

    @property
    def l2_offsets(self) -> Offsets | None:
        return offsets_of(self.l2, self.text[1]) if isinstance(self.text[1], str) else None

    def to_nltk(self) -> "nltk.translate.Alignment":
        from nltk.translate import Alignment as Links  # slow to import

        return Links(self.links)

    def __iter__(self) -> Iterator[Link]:
        return iter(self.links)

    def __str__(self) -> str:
        return format_links(self.scores)

    def _repr_html_(self) -> str | None:
        """What a notebook shows."""
        return f"<style>{STYLE}</style>{grid(self.l1, self.l2, self.scores)}" if self.l1 and self.l2 else None
