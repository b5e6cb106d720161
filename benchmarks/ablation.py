"""Dev AER of the aligner with one setting changed at a time: `python -m benchmarks.ablation`.

Needs EMBEDALIGN_DATA. Test links are never read.
"""

import argparse
from dataclasses import replace
from statistics import mean

from benchmarks.tasks import load_task
from pyro_embedalign import train
from pyro_embedalign.config.compose import Overrides
from pyro_embedalign.links.scores import score

TASKS = ["xlwa/es", "xlwa/ru"]
VARIANTS = ["", "decode.rule=mean", "counts.neural_weight=0 counts.weight=1", "counts.spelling=0", "counts.discount=0"]
VARIANTS += ["counts.sweeps=1", "counts.smoothing=1000", "words.romanize=false", "counts=none"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=load_task.__doc__)
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument(
        "--variants", nargs="+", default=VARIANTS, help="each is KEY=VALUE settings, with spaces between"
    )
    args = parser.parse_args()
    tasks, trained = {name: load_task(name, "dev") for name in args.tasks}, {}

    print("| change |", " | ".join(tasks), "| mean |\n" + "| --- " * (len(tasks) + 2) + "|")
    for variant in args.variants:
        settings, aers = variant.split(), []
        training = tuple(setting for setting in settings if not setting.startswith("decode."))
        for name, task in tasks.items():
            if trained.get(name, (None,))[0] != training:  # a change to decoding alone reuses the last model
                trained[name] = training, train(task.pairs, settings=training, progress=False)
            aligner = trained[name][1]
            aligner.config = replace(aligner.config, decode=Overrides.from_flags(settings).new_config().decode)
            aers.append(score(task.gold, aligner.align(task.pairs[-len(task.gold) :]))["aer"])
        print(f"| {variant or 'none'} |", " | ".join(f"{aer:.1f}" for aer in [*aers, mean(aers)]), "|", flush=True)


if __name__ == "__main__":
    main()
