"""How well sentence scores find pairs that are no translations: `python -m benchmarks.filtering`.

A tenth of hansards100k's French lines are shuffled among themselves. Needs EMBEDALIGN_DATA and the `eval` extra.
"""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.align import ours
from benchmarks.tasks import Task, load_task


def main() -> None:
    task = load_task("hansards100k", "dev")
    size = len(task.pairs) - len(task.gold)
    moved = np.random.default_rng(0).permutation(size)[: size // 10]
    sources = np.arange(len(task.pairs))
    sources[moved] = np.roll(moved, 1)
    pairs = [(x, task.pairs[k][1]) for (x, _), k in zip(task.pairs, sources, strict=True)]
    with tempfile.TemporaryDirectory() as folder:
        ours(Task(pairs, task.gold), Path(folder), "--sentence-scores", Path(folder, "scores"))
        scores = np.loadtxt(Path(folder, "scores"))[:size]
    wrong = np.isin(np.arange(size), moved)
    print(f"AUC: {roc_auc_score(wrong, -scores):.4f}\n")
    print("| score under | of the shuffled, % | of the rest, % |\n| --- | --- | --- |")
    for limit in (0.2, 0.3, 0.4, 0.5):
        print(f"| {limit} |", " | ".join(f"{100 * np.mean(scores[part] < limit):.1f}" for part in (wrong, ~wrong)), "|")


if __name__ == "__main__":
    main()
