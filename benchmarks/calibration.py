"""Whether a link's score is its chance of being right, on the dev sets: `python -m benchmarks.calibration`.

The error is the gap between score and precision, in bins a tenth wide, averaged over the links. A possible link is
right. Needs EMBEDALIGN_DATA.
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.tasks import Task, load_task
from pyro_embedalign import train
from pyro_embedalign.aligner import Aligner

TASKS = ["xlwa/es", "xlwa/ru", "gold/zhen", "gold/jaen", "hansards100k"]


def error(scores: np.ndarray, right: np.ndarray) -> float:
    """In percent. Both are [links]."""
    gaps = np.bincount(np.minimum(scores * 10, 9).astype(int), scores - right)
    return 100 * abs(gaps).sum() / len(scores)


def figures(aligner: Aligner, task: Task) -> tuple[float, float]:
    """The error, and the precision of the links that score from 0.75 to 0.85."""
    found = zip(aligner.align(task.pairs[-len(task.gold) :]), task.gold, strict=True)
    links = [(score, link in gold.possible) for alignment, gold in found for link, score in alignment.scores.items()]
    scores, right = np.array(links).T
    return error(scores, right), 100 * right[abs(scores - 0.8) < 0.05].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="TASK")
    parser.add_argument("--encoder", action="store_true")
    args = parser.parse_args()

    print("| data | error with no corrector | with it | right at 0.8, with none | with it |\n" + "| --- " * 5 + "|")
    rows = []
    for name in args.tasks:
        task = load_task(name, "dev")
        aligner = train(task.pairs, encoder=args.encoder, progress=False)
        after = figures(aligner, task)
        before = figures(replace(aligner, corrector=None), task)
        rows.append([before[0], after[0], before[1], after[1]])
        print("| {} | {:.1f} | {:.1f} | {:.0f} | {:.0f} |".format(name, *rows[-1]), flush=True)
    print("| mean | {:.1f} | {:.1f} | {:.0f} | {:.0f} |".format(*np.mean(rows, 0)))


if __name__ == "__main__":
    main()
