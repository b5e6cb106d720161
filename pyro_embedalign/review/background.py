"""The work that goes on while a person reviews: surveying the rest of the text, training, and learning."""

import logging
import threading
from collections.abc import Callable

from pyro_embedalign.aligner.base import BaseAligner
from pyro_embedalign.errors import first_line
from pyro_embedalign.review.session import Review

log = logging.getLogger(__name__)

_WORTH_LEARNING = 0.05  # changed pairs, as a share of those already learned from


class Background:
    """A failure here leaves the review working, with the last good aligner, and is told in `problem`."""

    def __init__(self, review: Review, better: Callable[[], BaseAligner] | None = None) -> None:
        """`better` trains an aligner that the review goes on with."""
        self.review, self._better = review, better
        self.is_training = better is not None
        self.problem: str | None = None
        self._changed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._try, args=("scoring the text", self._survey), daemon=True).start()
        threading.Thread(target=self._keep_learning, daemon=True).start()
        self.notify()

    def notify(self) -> None:
        """Call it when a pair has changed."""
        self._changed.set()

    @property
    def is_learning(self) -> bool:
        return self._is_due() and not self.problem

    def _is_due(self) -> bool:
        known, learned = self.review.known, self.review.learned
        changed = sum(known.get(k) != learned.get(k) for k in known.keys() | learned.keys())
        return changed > _WORTH_LEARNING * len(learned)

    def _survey(self) -> None:
        while self.review.survey.extend():
            pass

    def _keep_learning(self) -> None:
        if better := self._better:
            self._try("training", lambda: self.review.restart(better()))
            self.is_training = False
        while self._changed.wait():
            self._changed.clear()
            if self._is_due():
                self.problem = None
                self._try("learning", self.review.learn)

    def _try(self, name: str, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:
            self.problem = f"{name} failed, but your links are saved: {first_line(error)}"
            log.warning(self.problem)
