"""The paper's systems, each trained through `pyro_embedalign.run`. A run that has finished is never repeated."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path


@dataclass(frozen=True)
class Size:
    corpora: dict[str, str]  # for each language pair
    seeds: int
    settings: dict[str, tuple[str, ...]]  # of a pair's neural systems, where they differ from the paper's
    negatives: int
    nibm: dict[str, tuple[str, ...]]  # in place of those two, since it has its own


# Few updates need higher rates, above all for rare words' rows. Fewer negatives pay for more updates.
RATES = ("trainer.lr=0.002", "trainer.row_lr=0.1")
BRIEF = {"enfr": ("trainer.epochs=3", *RATES), "ende": ("trainer.epochs=1", *RATES)}
FULL = dict.fromkeys(BRIEF, ("trainer.epochs=30",))
SIZES = {
    "small": Size({"enfr": "hansards100k", "ende": "ende"}, 1, BRIEF, 200, {"ende": ("trainer.epochs=1",)}),
    "large": Size({"enfr": "europarl_enfr", "ende": "ende"}, 10, FULL, 1000, FULL),
}
GUIDES = ("bow", "birnn")


def systems(size: Size) -> dict[str, list[str]]:
    """Each system's name and arguments."""
    l2_negatives = f"likelihood.negatives={size.negatives}"
    neural = {}
    for (pair, corpus), guide in product(size.corpora.items(), GUIDES):
        text_and_guide = f"data={corpus}", f"guide={guide}"
        shared = [*text_and_guide, *size.settings.get(pair, ())]
        neural[f"embedalign-{pair}-{guide}"] = [f"+experiment={pair}", *shared, l2_negatives]
        neural[f"nibm-{pair}-{guide}"] = ["+experiment=nibm", *text_and_guide, *size.nibm.get(pair, ())]
        neural[f"no_annealing-{pair}-{guide}"] = ["+experiment=no_annealing", *shared, l2_negatives]
        if pair == "enfr":
            l1_negatives = f"l1_likelihood.negatives={size.negatives}"
            neural[f"english_only-{guide}"] = ["+experiment=english_only", *shared, l1_negatives]
    neural["bsg"] = ["+experiment=bsg", f"data={size.corpora['enfr']}"]
    others = {
        f"{name}-{pair}": [f"+experiment={name}", f"data={corpus}"]
        for name, (pair, corpus) in product(("ibm1", "ibm2"), size.corpora.items())
    }
    return neural | others | {"skipgram": ["+experiment=skipgram", f"data={size.corpora['enfr']}"]}


def train_all(size: Size, root: Path, jobs: int, only: list[str] | None = None) -> None:
    runs = [
        (root / name / f"seed{seed}", [*arguments, f"seed={seed}", "threads=1"])
        for seed in range(size.seeds)
        for name, arguments in systems(size).items()
        if (not only or name.startswith(tuple(only))) and not (seed and name.startswith("ibm"))  # EM has no seed
    ]
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda run: train(*run), runs))


def train(folder: Path, arguments: list[str]) -> None:
    if (folder / "metrics.json").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)  # our own, unfinished
    folder.mkdir(parents=True)
    print("training", folder, file=sys.stderr)
    with open(folder / "log", "w") as log:
        command = [sys.executable, "-m", "pyro_embedalign.run", *arguments, f"hydra.run.dir={json.dumps(str(folder))}"]
        subprocess.run(command, stdout=log, stderr=log, check=True)
