"""The evaluations by name."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from pyro_embedalign.embeddings.in_context import Combination, Embedder
from pyro_embedalign.errors import require
from pyro_embedalign.evaluation import lst, senteval, words
from pyro_embedalign.evaluation.files import locate
from pyro_embedalign.text.lines import PathLike

_TASKS: dict[str, Callable[..., dict[str, Any]]] = {
    "lst": lst.evaluate_ranking,
    "lst-inflected": lst.evaluate_inflected,
    "lst-sampled": lst.evaluate_sampling,
    "wordsim": words.similarity,
    "senteval": senteval.senteval,
    "analogy": words.analogy,
}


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
    root = check_tasks(tasks, data_root)
    if isinstance(system, Sequence):
        system = system[0] if len(system) == 1 else Combination(system)
    split = {"part": "trial" if trial else "test"}
    return {task: _TASKS[task](system, root, **(split if task.startswith("lst") else {})) for task in tasks}


def check_tasks(tasks: Sequence[str], data_root: PathLike | None) -> Path:
    """Returns the folder that holds their data. Fails now if a task is unknown, or has no folder there."""
    require(not isinstance(tasks, str), "expected a list of tasks, not one string")
    root = Path(data_root or os.environ.get("EMBEDALIGN_DATA") or user_cache_path("pyro-embedalign")).expanduser()
    for task in tasks:
        require(task in _TASKS, f"there is no task {task!r}; choose from {', '.join(_TASKS)}")
        locate(root, task.partition("-")[0])
    return root
