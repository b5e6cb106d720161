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
from pyro_embedalign.links.files import Gold, Link, format_gold, format_links
from pyro_embedalign.storage import model_folder
from pyro_embedalign.text.bitext import Bitext, Pair
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.tools.review import survey as orders
from pyro_embedalign.tools.review.edits_file import Edits
from pyro_embedalign.tools.review.gold_file import Conflict, GoldFile
from pyro_embedalign.tools.review.survey import Survey, Usage
from pyro_embedalign.training.correcting import learn_known_links

_FAINTEST = 0.05  # weaker links are left out of a draft's `probabilities`


@dataclass(frozen=True)
class Draft:
    """A pair to review. `saved` is its line in the file, or None if `links` are only the aligner's suggestion.

    `corrections` is the number that was given to `accept`, if the pair is among those accepted recently.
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

    The given `aligner` is never changed. `self.aligner` is a copy that has learned from the corrections.
    """

    def __init__(self, aligner: Aligner, pairs: Iterable[Pair] | Texts, gold: PathLike | GoldFile) -> None:
        """If `gold` is a `GoldFile`, its `read` must have been called with the same text."""
        self._texts = pairs if isinstance(pairs, Texts) else Texts(*[Bitext.from_pairs(pairs)] * 2)
        self.text = self._texts.corpus
        require(bool(self.text.complete.any()), "the text has no pair with words on both sides")
        self.aligner = self._start = aligner
        self.learned: dict[int, Gold] = {}  # the known links that `self.aligner` has learned from
        self._write_lock, self._learn_lock = threading.Lock(), threading.Lock()
        self.survey = Survey(aligner, self.text)
        self.survey.extend()
        self.file = gold if isinstance(gold, GoldFile) else _open_gold_file(gold, self.text)

    def __enter__(self) -> "Review":
        return self

    def __exit__(self, *error: object) -> None:
        with self._write_lock:
            self.file.close()

    @property
    def reviewed(self) -> dict[int, Gold]:
        return self.file.pairs

    @property
    def known(self) -> dict[int, Gold]:
        """The links to learn from: those of the reviewed pairs, and any known links that came with the text."""
        return known_pairs(self._texts.training) | self.reviewed

    def next(
        self, order: str = "teach", *, word: str = "", after: int | None = None, skip: Iterable[int] = ()
    ) -> int | None:
        """The index of an unreviewed pair, or None. The orders `text` and `search` go on from `after`."""
        require(order in orders.ORDERS, f"the order must be one of {', '.join(orders.ORDERS)}")
        is_open = self.text.complete
        is_open[[*self.reviewed, *(k for k in skip if 0 <= k < len(is_open))]] = False
        if order == "teach":
            return orders.next_random(self.survey, is_open)
        if order == "worst":
            return orders.next_worst(self.survey, is_open)
        candidates = self.survey.pairs_with(word) if order == "search" else np.arange(len(is_open))
        return orders.next_after(candidates[is_open[candidates]], after)

    def usage(self, word: str) -> Usage:
        return self.survey.usage(word, self.reviewed)

    def draft(self, index: int) -> Draft:
        self._check_index(index)
        aligner, pair = self.aligner, excerpt(self.text, [index])
        with self._write_lock:
            links, saved = self.reviewed.get(index), self.file.line(index)
            corrections = dict(self.file.notes.recent).get(index + 1, 0) if links else 0
        (faint,) = aligner.align_bitext(pair, method="posterior", threshold=_FAINTEST)
        links = links or known_pairs(pair).get(0) or as_gold(next(aligner.align_bitext(pair)), "")
        return Draft(index, pair.l1.written(0), pair.l2.written(0), links, faint.scores, saved, corrections)

    def accept(self, index: int, links: GivenLinks, *, replaces: str | None = None, corrections: int = 0) -> None:
        """Saves a pair's links to disk. `replaces` is its draft's `saved`, and the file must still have that line."""
        self._check_index(index)
        gold, m, n = as_gold(links, f"line {index + 1}"), self.text.l1.lengths[index], self.text.l2.lengths[index]
        for i, j in gold.possible:
            require(0 <= i < m and 0 <= j < n, f"line {index + 1}: link {i}-{j} is outside {m} and {n} tokens")
        self._put(index, gold, replaces, corrections)

    def withdraw(self, index: int, *, replaces: str | None) -> None:
        """Makes a pair unreviewed again."""
        self._check_index(index)
        self._put(index, None, replaces, 0)

    @property
    def pending_edits(self) -> list[Edits]:
        """The page's edits that are not accepted yet, oldest first."""
        return self.file.edits.pending(self.reviewed)

    def keep_edits(self, edits: Edits, replaces: tuple[str, int] | None = None) -> None:
        """Saves the page's edits to disk, without making their pair reviewed. See `EditsFile.put`."""
        with self._write_lock:
            self.file.edits.put(edits, replaces, self.reviewed)

    def learn(self) -> Aligner:
        """Brings `self.aligner` up to date. It starts afresh each time, so a withdrawn pair leaves no trace."""
        with self._learn_lock:
            if self.known != self.learned:
                self._teach(self._start)
            return self.aligner

    def restart(self, aligner: Aligner) -> None:
        """Replaces the aligner with another of the same text, and teaches it all the known links."""
        with self._learn_lock:
            self._teach(aligner)

    def lines(self) -> Iterator[str]:
        """A Pharaoh line for every pair: as accepted, with `i?j` for possible, or else from the taught aligner."""
        reviewed = self.reviewed
        for k, alignment in enumerate(self.learn().align_bitext(self.text)):
            yield format_gold(reviewed[k]) if k in reviewed else format_links(alignment.scores)

    @property
    def can_save(self) -> bool:
        return self._start.is_trained

    def save(self, folder: PathLike) -> None:
        """Learns from any new corrections, and then writes the model to a new folder."""
        require(self.can_save, "with --no-train there is no model to save; give the reviewed links to --known-links")
        model_folder.check_can_save(Path(folder))
        self.learn().save(folder)

    def _teach(self, start: Aligner) -> None:
        known, text = self.known, self._texts.training
        hints = *hints_without(text, known.__contains__), KnownLinks(known)
        self.aligner = learn_known_links(start, replace(text, hints=hints)) if known else start
        self._start, self.learned = start, known

    def _put(self, index: int, gold: Gold | None, replaces: str | None, corrections: int) -> None:
        with self._write_lock:
            if self.file.line(index) != replaces:
                raise Conflict(f"line {index + 1} has been changed since it was shown, perhaps in another tab")
            self.file.put(index, gold, corrections)

    def _check_index(self, index: int) -> None:
        require(0 <= index < len(self.text), f"the text has no line {index + 1}")
        has_words = self.text.l1.lengths[index] and self.text.l2.lengths[index]
        require(bool(has_words), f"line {index + 1} is too long or has an empty side, so it takes no links")


def _open_gold_file(path: PathLike, text: Bitext) -> GoldFile:
    file = GoldFile(path)
    try:
        file.read(text)
    except BaseException:
        file.close()  # a notebook keeps the traceback, and with it the lock
        raise
    return file
