"""Which pair to review next."""

import numpy as np

from pyro_embedalign.review.survey import Survey

ORDERS = "teach", "text", "worst", "search"


def teaching(survey: Survey, is_open: np.ndarray) -> int | None:
    """The survey's shuffle. No cleverer order teaches more for each word reviewed: see docs/review.md."""
    candidates = survey.order[is_open[survey.order]]
    return int(candidates[0]) if len(candidates) else None


def worst(survey: Survey, is_open: np.ndarray) -> int | None:
    candidates = np.flatnonzero(is_open)
    return int(candidates[survey.scores[candidates].argmin()]) if len(candidates) else None


def following(candidates: np.ndarray, after: int | None) -> int | None:
    """The first of the sorted `candidates` that is past `after`, or else the first of all."""
    if not len(candidates):
        return None
    place = 0 if after is None else np.searchsorted(candidates, after, "right")
    return int(candidates[place % len(candidates)])
