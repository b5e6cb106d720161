"""The evaluations by name."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from pyro_embedalign.embeddings.in_context import Combination, Embedder
from pyro_embedalign.errors import require
from pyro_embedalign.evaluation import lst, senteval, words
from pyro_embedalign.text.lines import PathLike


def evaluate(
    system: Embedder | Sequence[Embedder],
    tasks: Sequence[str],
    *,
    data_root: PathLike | None = None,
    trial: bool = False,
) -> dict[str, dict[str, Any]]:
    """Each task's figures, in percent. Several systems are evaluated as one, with their vectors side by side.

    With `trial`, the substitution tasks use their trial split, on which settings may be chosen.
    """
    part = "trial" if trial else "test"
    evaluations: dict[str, Callable[[Embedder, Path], dict[str, Any]]] = {
        "lst": partial(lst.evaluate_ranking, part=part),
        "lst-inflected": partial(lst.evaluate_inflected, part=part),
        "lst-sampled": partial(lst.evaluate_sampling, part=part),
        "wordsim": words.similarity,
        "senteval": senteval.senteval,
        "analogy": words.analogy,
    }
    require(not isinstance(tasks, str), "expected a list of tasks, not one string")
    for task in tasks:
        require(task in evaluations, f"there is no task {task!r}; choose from {', '.join(evaluations)}")
    if isinstance(system, Sequence):
        system = system[0] if len(system) == 1 else Combination(system)
    root = Path(data_root or os.environ.get("EMBEDALIGN_DATA") or user_cache_path("pyro-embedalign")).expanduser()
    return {task: evaluations[task](system, root) for task in tasks}
