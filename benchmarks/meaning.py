"""Lexical substitution with our best settings for meaning, beside its baselines: `python -m benchmarks.meaning`.

Needs EMBEDALIGN_DATA and the `bench` extra. The models are kept under runs/meaning/, and are not trained again.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.paper.runs import train
from pyro_embedalign import Embedding, evaluate, load
from pyro_embedalign.config.compose import compose
from pyro_embedalign.evaluation.baselines import VECTORS, FixedVectors
from pyro_embedalign.pretrained.encoder import frozen

SYSTEMS = ("embed", "skipgram", "encoder", "pretrained", "seeds")
# A sentence with its word in capitals, and model-labelled substitutes that fit that sense.
SENSES = {
    "it MAY be true": "might could can",
    "on MAY 5 , 1998": "january february march april june july august september october november december",
    "they FIRED the manager": "dismissed sacked removed terminated",
    "they FIRED two shots": "shot launched discharged",
    "the RIGHT answer": "correct proper good appropriate exact best",
    "the RIGHT to vote": "entitlement freedom ability privilege power opportunity",
}


class RawEncoder:
    """The states of the guide's encoder, with none of our training."""

    def __init__(self, name: str, layers: int) -> None:
        self.states = frozen(name, layers, "cpu")

    def embed(self, sentences: Sequence[Sequence[str]]) -> list[Embedding]:
        return [Embedding(list(s), h, np.zeros_like(h)) for s, h in zip(sentences, self.states(sentences), strict=True)]


def system_and_tasks(name: str, root: Path) -> tuple[object, list[str]]:
    if name == "encoder":
        guide = compose("+experiment=embed_pretrained").guide
        return RawEncoder(guide["name"], guide["layers"]), ["lst"]
    skipgram = "data=hansards_europarl", "dim=128", "baseline.min_count=2", "baseline.epochs=3"
    arguments = {
        "embed": ["+experiment=embed"],
        "skipgram": ["+experiment=skipgram", *skipgram],
        "pretrained": ["+experiment=embed_pretrained"],
    }
    train(root / name, [*arguments[name], "threads=1"])
    if name == "skipgram":
        return FixedVectors.read(root / name / "model" / VECTORS), ["lst", "lst-inflected", "wordsim", "analogy"]
    more = ["lst-inflected", "wordsim", "analogy"] if name == "embed" else []
    return load(root / name / "model"), ["lst", "lst-sampled", *more]


def compare_seeds(root: Path, seeds: int, trial: bool) -> None:
    """For each seed's model, its GAP and its first substitute in each of `SENSES`."""
    for seed in range(seeds):
        folder = root / (f"embed{seed}" if seed else "embed")
        train(folder, ["+experiment=embed", f"seed={seed}", "threads=1"])
        aligner, first = load(folder / "model"), []
        for sentence in SENSES:
            position = [word.isupper() for word in sentence.split()].index(True)
            first.append(aligner.substitute(sentence.lower(), position)[0][0])
        fit = sum(word in fitting.split() for word, fitting in zip(first, SENSES.values(), strict=True))
        gap = evaluate(aligner, ["lst"], trial=trial)["lst"]["gap_cos"]
        print(f"seed {seed}: GAP {gap:.1f}; {fit} of {len(SENSES)} fit:", *first, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--seeds", type=int, default=5, help="how many the system `seeds` trains")
    parser.add_argument("--trial", action="store_true", help="the split on which settings may be chosen")
    args, root = parser.parse_args(), Path("runs/meaning")
    systems = {}  # all are held, so that those with an encoder share its results
    for name in args.systems:
        if name == "seeds":
            compare_seeds(root, args.seeds, args.trial)
            continue
        systems[name], tasks = system_and_tasks(name, root)
        for task in tasks:
            started, figures = time.perf_counter(), evaluate(systems[name], [task], trial=args.trial)
            print(name, figures, f"{time.perf_counter() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
