"""Dev AER of the aligner with one setting changed at a time: `python -m benchmarks.ablation`.

Needs EMBEDALIGN_DATA. Test links are never read.
"""

import argparse
from statistics import mean

from benchmarks.tasks import load_task
from pyro_embedalign import train
from pyro_embedalign.links.scores import score

TASKS = ["xlwa/es", "xlwa/ru", "gold/zhen", "gold/jaen"]
NO_NETWORK = "counts.neural_weight=0 counts.weight=1"
VARIANTS = ["", "corrector=none", NO_NETWORK, "trainer.effort=150", "counts.spelling=0", "counts.discount=0"]
VARIANTS += ["counts.sweeps=1", "counts.smoothing=1000", "counts=none"]
VARIANTS += [f"similarity=encoder similarity.pairs={pairs} {rest}" for pairs in (0, "all") for rest in ("", NO_NETWORK)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=load_task.__doc__)
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument(
        "--variants", nargs="+", default=VARIANTS, help="each is KEY=VALUE settings, with spaces between"
    )
    args = parser.parse_args()
    tasks = {name: load_task(name, "dev") for name in args.tasks}

    print("| change |", " | ".join(tasks), "| mean |\n" + "| --- " * (len(tasks) + 2) + "|")
    for variant in args.variants:
        aers = []
        for task in tasks.values():
            aligner = train(task.pairs, settings=variant.split(), progress=False)
            aers.append(score(task.gold, aligner.align(task.pairs[-len(task.gold) :]))["aer"])
        print(f"| {variant or 'none'} |", " | ".join(f"{aer:.1f}" for aer in [*aers, mean(aers)]), "|", flush=True)


if __name__ == "__main__":
    main()
