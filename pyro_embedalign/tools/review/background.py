"""The threads that run during a review: one scores the rest of the text, and one trains and learns from corrections."""

import logging
import threading
from collections.abc import Callable

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.errors import first_line
from pyro_embedalign.tools.review.session import Review

log = logging.getLogger(__name__)

_RELEARN_SHARE = 0.05  # learn again once the changed pairs exceed this share of those learned from


class Background:
    """Runs the background work. If it fails, the review goes on with the last good aligner, and `problem` says why."""

    def __init__(self, review: Review, better: Callable[[], Aligner] | None = None) -> None:
        """`better`, if given, trains an aligner that replaces the review's first one."""
        self.review, self._train_aligner = review, better
        self._problems: dict[str, str] = {}  # by the name of the work
        self._changed, self._trained = threading.Event(), threading.Event()
        if not better:
            self._trained.set()

    def start(self) -> None:
        threading.Thread(
            target=self._run_reporting_errors, args=("scoring the text", self._score_text), daemon=True
        ).start()
        threading.Thread(target=self._keep_learning, daemon=True).start()
        self.notify()

    def notify(self) -> None:
        """Call it when a pair has changed."""
        self._changed.set()

    def wait_for_training(self) -> None:
        """Blocks until training has ended, so that exported links and models do not depend on timing."""
        self._trained.wait()

    @property
    def is_training(self) -> bool:
        return not self._trained.is_set()

    @property
    def is_learning(self) -> bool:
        return self._should_learn() and "learning" not in self._problems

    @property
    def problem(self) -> str | None:
        return "; ".join(self._problems.copy().values()) or None

    def _should_learn(self) -> bool:
        known, learned = self.review.known, self.review.learned
        changed = sum(known.get(k) != learned.get(k) for k in known.keys() | learned.keys())
        return changed > _RELEARN_SHARE * len(learned)

    def _score_text(self) -> None:
        while self.review.survey.extend():
            pass

    def _train(self) -> None:
        assert self._train_aligner
        self.review.restart(self._train_aligner())

    def _keep_learning(self) -> None:
        if self._train_aligner:
            self._run_reporting_errors("training", self._train)
            self._train_aligner = None  # a trainer holds much memory
            self._trained.set()
        while self._changed.wait():
            self._changed.clear()
            if self._should_learn():
                self._problems.pop("learning", None)  # learning is the only work that is retried
                self._run_reporting_errors("learning", self.review.learn)

    def _run_reporting_errors(self, name: str, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:
            self._problems[name] = f"{name} failed, but your links are saved: {first_line(error)}"
            log.warning(self._problems[name])
