"""The work that goes on while a person reviews: surveying the rest of the text, training, and learning."""

import logging
import threading
from collections.abc import Callable

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.errors import first_line
from pyro_embedalign.tools.review.session import Review

log = logging.getLogger(__name__)

_WORTH_LEARNING = 0.05  # changed pairs, as a share of those already learned from


class Background:
    """A failure here leaves the review working, with the last good aligner, and is told in `problem`."""

    def __init__(self, review: Review, better: Callable[[], Aligner] | None = None) -> None:
        """`better` trains an aligner that the review goes on with."""
        self.review, self._better = review, better
        self._problems: dict[str, str] = {}  # by the name of the work
        self._changed, self._trained = threading.Event(), threading.Event()
        if not better:
            self._trained.set()

    def start(self) -> None:
        threading.Thread(target=self._try, args=("scoring the text", self._survey), daemon=True).start()
        threading.Thread(target=self._keep_learning, daemon=True).start()
        self.notify()

    def notify(self) -> None:
        """Call it when a pair has changed."""
        self._changed.set()

    def wait_for_training(self) -> None:
        """So that what a user takes away does not depend on when they asked for it."""
        self._trained.wait()

    @property
    def is_training(self) -> bool:
        return not self._trained.is_set()

    @property
    def is_learning(self) -> bool:
        return self._is_due() and "learning" not in self._problems

    @property
    def problem(self) -> str | None:
        return "; ".join(self._problems.copy().values()) or None

    def _is_due(self) -> bool:
        known, learned = self.review.known, self.review.learned
        changed = sum(known.get(k) != learned.get(k) for k in known.keys() | learned.keys())
        return changed > _WORTH_LEARNING * len(learned)

    def _survey(self) -> None:
        while self.review.survey.extend():
            pass

    def _train(self) -> None:
        assert self._better
        self.review.restart(self._better())

    def _keep_learning(self) -> None:
        if self._better:
            self._try("training", self._train)
            self._better = None  # a trainer holds much memory
            self._trained.set()
        while self._changed.wait():
            self._changed.clear()
            if self._is_due():
                self._problems.pop("learning", None)  # which alone is tried again
                self._try("learning", self.review.learn)

    def _try(self, name: str, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:
            self._problems[name] = f"{name} failed, but your links are saved: {first_line(error)}"
            log.warning(self._problems[name])
