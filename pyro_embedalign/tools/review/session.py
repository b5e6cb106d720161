"""A review of one text. The page is a thin layer over it, and a script can drive it as well."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.errors import require
from pyro_embedalign.hints.known_links import GivenLinks, KnownLinks, as_gold, excerpt, hints_without, known_pairs
from pyro_embedalign.hints.user_hints import Texts
from pyro_embedalign.links.formats import Gold, Link, format_links
from pyro_embedalign.storage import model_folder
from pyro_embedalign.text.bitext import Bitext, Pair
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.tools.review import survey as orders
from pyro_embedalign.tools.review.gold_file import Conflict, GoldFile
from pyro_embedalign.tools.review.survey import Survey, Usage
from pyro_embedalign.training.correcting import learn_known_links

_FAINTEST = 0.05  # the least probability that a draft gives


@dataclass(frozen=True)
class Draft:
    """A pair to review. `saved` is its line in the file, or None if `links` are only the aligner's suggestion.

    `corrections` is the number that it was accepted with, if that was lately.
    """

    index: int
    l1: list[str]
    l2: list[str]
    links: Gold
    probabilities: dict[Link, float]
    saved: str | None
    corrections: int


class Review:
    """Keeps the corrected links of tokenised `pairs` in the file `gold`. Any thread may call any method.

    The `aligner` that it starts from is left as it is, and `self.aligner` is what `learn` has made of it.
    """

    def __init__(self, aligner: Aligner, pairs: Iterable[Pair] | Texts, gold: PathLike | GoldFile) -> None:
        """A `GoldFile` has read the text already."""
        self._texts = pairs if isinstance(pairs, Texts) else Texts(*[Bitext.from_pairs(pairs)] * 2)
        self.text = self._texts.corpus
        require(bool(self.text.complete.any()), "the text has no pair with words on both sides")
        self.aligner = self._start = aligner
        self.learned: dict[int, Gold] = {}  # the known links that `self.aligner` has learned from
        self._writing, self._learning = threading.Lock(), threading.Lock()
        self.survey = Survey(aligner, self.text)
        self.survey.extend()
        self.file = gold if isinstance(gold, GoldFile) else _opened(gold, self.text)

    def __enter__(self) -> "Review":
        return self

    def __exit__(self, *error: object) -> None:
        with self._writing:
            self.file.close()

    @property
    def reviewed(self) -> dict[int, Gold]:
        return self.file.pairs

    @property
    def known(self) -> dict[int, Gold]:
        """All that there is to learn from: the reviewed pairs, and any that came with the text."""
        return known_pairs(self._texts.training) | self.reviewed

    def next(
        self, order: str = "teach", *, word: str = "", after: int | None = None, skip: Iterable[int] = ()
    ) -> int | None:
        """The index of an unreviewed pair, or None. The orders `text` and `search` go on from `after`."""
        require(order in orders.ORDERS, f"the order must be one of {', '.join(orders.ORDERS)}")
        is_open = self.text.complete
        is_open[[*self.reviewed, *(k for k in skip if 0 <= k < len(is_open))]] = False
        if order == "teach":
            return orders.teaching(self.survey, is_open)
        if order == "worst":
            return orders.worst(self.survey, is_open)
        candidates = self.survey.pairs_with(word) if order == "search" else np.arange(len(is_open))
        return orders.following(candidates[is_open[candidates]], after)

    def usage(self, word: str) -> Usage:
        return self.survey.usage(word, self.reviewed)

    def draft(self, index: int) -> Draft:
        self._check(index)
        aligner, pair = self.aligner, excerpt(self.text, [index])
        with self._writing:
            links, saved = self.reviewed.get(index), self.file.line(index)
            corrections = dict(self.file.notes.recent).get(index + 1, 0) if links else 0
        (faint,) = aligner.align_bitext(pair, method="posterior", threshold=_FAINTEST)
        links = links or known_pairs(pair).get(0) or as_gold(next(aligner.align_bitext(pair)), "")
        return Draft(index, pair.l1.written(0), pair.l2.written(0), links, faint.scores, saved, corrections)

    def accept(self, index: int, links: GivenLinks, *, replaces: str | None = None, corrections: int = 0) -> None:
        """The pair is on disk when this returns. `replaces` is its draft's `saved`, which must still be there."""
        self._check(index)
        gold, m, n = as_gold(links, f"line {index + 1}"), self.text.l1.lengths[index], self.text.l2.lengths[index]
        for i, j in gold.possible:
            require(0 <= i < m and 0 <= j < n, f"line {index + 1}: link {i}-{j} is outside {m} and {n} tokens")
        self._put(index, gold, replaces, corrections)

    def withdraw(self, index: int, *, replaces: str | None) -> None:
        """Makes a pair unreviewed again."""
        self._check(index)
        self._put(index, None, replaces, 0)

    def learn(self) -> Aligner:
        """Brings `self.aligner` up to date. It starts afresh each time, so a withdrawn pair leaves no trace."""
        with self._learning:
            if self.known != self.learned:
                self._teach(self._start)
            return self.aligner

    def restart(self, aligner: Aligner) -> None:
        """Goes on with a better aligner of the same text, which learns all that is known."""
        with self._learning:
            self._teach(aligner)

    def lines(self) -> Iterator[str]:
        """A Pharaoh line for every pair: as corrected, or else from the aligner once it has learned."""
        reviewed = self.reviewed
        for k, alignment in enumerate(self.learn().align_bitext(self.text)):
            links = set(alignment.scores)
            yield format_links(reviewed[k].sure | (links & reviewed[k].possible) if k in reviewed else links)

    @property
    def can_save(self) -> bool:
        return self._start.is_trained

    def save(self, folder: PathLike) -> None:
        """Writes the model to a new folder, once it has learned."""
        require(self.can_save, "with --no-train there is no model to save; give the reviewed links to --known-links")
        model_folder.check_can_save(Path(folder))
        self.learn().save(folder)

    def _teach(self, start: Aligner) -> None:
        known, text = self.known, self._texts.training
        hints = *hints_without(text, known.__contains__), KnownLinks(known)
        self.aligner = learn_known_links(start, replace(text, hints=hints)) if known else start
        self._start, self.learned = start, known

    def _put(self, index: int, gold: Gold | None, replaces: str | None, corrections: int) -> None:
        with self._writing:
            if self.file.line(index) != replaces:
                raise Conflict(f"line {index + 1} has been changed since it was shown, perhaps in another tab")
            self.file.put(index, gold, corrections)

    def _check(self, index: int) -> None:
        require(0 <= index < len(self.text), f"the text has no line {index + 1}")
        has_words = self.text.l1.lengths[index] and self.text.l2.lengths[index]
        require(bool(has_words), f"line {index + 1} is too long or has an empty side, so it takes no links")


def _opened(path: PathLike, text: Bitext) -> GoldFile:
    file = GoldFile(path)
    try:
        file.read(text)
    except BaseException:
        file.close()  # a notebook keeps the traceback, and with it the lock
        raise
    return file
