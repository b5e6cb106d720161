"""Our IBM models' training time against NLTK's, on the first pairs of hansards100k: `python -m benchmarks.ibm`."""

import argparse
import time

from nltk.translate import AlignedSent, IBMModel1, IBMModel2

from benchmarks.tasks import load_task
from pyro_embedalign.evaluation.ibm import IBM
from pyro_embedalign.text.bitext import Bitext


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=2000)
    split = [(x.lower().split(), y.lower().split()) for x, y in load_task("hansards100k", "dev").pairs]
    pairs = [pair for pair in split if all(0 < len(side) <= 50 for side in pair)][: parser.parse_args().pairs]

    def ours(*iterations: int) -> None:
        bitext = Bitext.from_pairs(pairs)
        IBM(*iterations).fit(bitext, bitext.complete)

    print(f"| {len(pairs):,} pairs | ours, seconds | NLTK | ratio |\n" + "| --- " * 4 + "|")
    # NLTK's model 2 first runs twice as many iterations of model 1.
    for name, iterations, nltk, count in (("IBM 1", (10, 0), IBMModel1, 10), ("IBM 2", (10, 5), IBMModel2, 5)):
        began = time.process_time()
        ours(*iterations)
        between = time.process_time()
        nltk([AlignedSent(y, x) for x, y in pairs], count)
        mine, theirs = between - began, time.process_time() - between
        print(f"| {name} | {mine:.2f} | {theirs:.1f} | {theirs / mine:.0f} |", flush=True)


if __name__ == "__main__":
    main()
