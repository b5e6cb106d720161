"""Lexical substitution with our best settings for meaning, beside its baselines: `python -m benchmarks.meaning`.

Needs EMBEDALIGN_DATA and the `bench` extra. The models are kept under runs/meaning/, and are not trained again.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.paper.runs import train
from pyro_embedalign import Embedding, evaluate, load
from pyro_embedalign.baselines.fixed import VECTORS, FixedVectors
from pyro_embedalign.config.settings import compose
from pyro_embedalign.pretrained.encoder import frozen

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
PRETRAINED = ["+experiment=embed_pretrained", f"guide.name={ENCODER}"]
SYSTEMS = ("embed", "skipgram", "encoder", "pretrained")


class RawEncoder:
    """The states of the guide's encoder, with none of our training."""

    def __init__(self, name: str, layers: int) -> None:
        self.states = frozen(name, layers, "cpu")

    def embed(self, sentences: Sequence[Sequence[str]]) -> list[Embedding]:
        return [Embedding(list(s), h, np.zeros_like(h)) for s, h in zip(sentences, self.states(sentences), strict=True)]


def system_and_tasks(name: str, root: Path) -> tuple[object, list[str]]:
    if name == "encoder":
        return RawEncoder(ENCODER, compose(*PRETRAINED).guide["layers"]), ["lst"]
    embed = compose("+experiment=embed")
    arguments = {
        "embed": ["+experiment=embed"],
        "skipgram": [
            "+experiment=skipgram",
            f"data={embed.data.name}",
            f"dim={embed.dim}",
            "baseline.min_count=2",
            "baseline.epochs=3",
        ],
        "pretrained": PRETRAINED,
    }
    train(root / name, arguments[name])
    if name == "skipgram":
        return FixedVectors.read(root / name / "model" / VECTORS), ["lst", "lst-inflected", "wordsim", "analogy"]
    more = ["lst-inflected", "lst-sampled", "wordsim", "analogy"] if name == "embed" else []
    return load(root / name / "model"), ["lst", *more]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--trial", action="store_true", help="the split on which settings may be chosen")
    args = parser.parse_args()
    systems = {}  # all are held, so that the last two share their encoder's results
    for name in args.systems:
        systems[name], tasks = system_and_tasks(name, Path("runs/meaning"))
        for task in tasks:
            print(name, evaluate(systems[name], [task], trial=args.trial), flush=True)


if __name__ == "__main__":
    main()
