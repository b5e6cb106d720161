"""Trains and evaluates the paper's systems, and prints its Tables 2 to 9: `python -m benchmarks.paper`.

Needs EMBEDALIGN_DATA and the `eval` extra. What has finished is kept under runs/paper/, and is not run again.
"""

import argparse
from pathlib import Path

from benchmarks.paper.runs import SIZES, train_all
from benchmarks.paper.tables import Results, tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="small", help="small fits two cores; large wants a GPU")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time, each on one thread")
    args = parser.parse_args()
    root = Path("runs/paper") / args.size
    train_all(SIZES[args.size], root, args.jobs)
    page = "\n\n".join(tables(Results(root, SIZES[args.size].seeds)))
    (root / "tables.md").write_text(page + "\n")
    print(page)


main()
