"""Trains the corrector that the package ships: `python -m benchmarks.corrector`.

Each text is aligned in every mode, and the corrector learns to turn those probabilities into the text's gold links.
A text with none is model-labelled, by the aligner with LaBSE. Needs EMBEDALIGN_DATA and the `bench` extra.
"""

import argparse
import os
import pickle
import random
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file

from benchmarks.tasks import Task, load_task
from pyro_embedalign import Aligner, train
from pyro_embedalign.corrector import learning
from pyro_embedalign.corrector.graph import Graph
from pyro_embedalign.corrector.learning import Example
from pyro_embedalign.corrector.model import SHIPPED, Corrector
from pyro_embedalign.corrector.network import shapes
from pyro_embedalign.links.files import Link
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import read_lines
from pyro_embedalign.text.tokenizers import Tokenization
from pyro_embedalign.training.correcting import graphs_of

# Each text, in the modes that it is aligned in. `vectors` is --encoder for a pair outside the encoder's sample.
WITHOUT, WITH = ("counts", "default"), ("counts", "vectors", "encoder")
TEXTS = {
    **{f"open-gold/en-{name}": WITHOUT for name in ("cs", "cs:250", "sv", "sv:250", "ja")},
    **{f"open-gold/en-{name}": WITH for name in ("cs:1000", "sv:700", "ja:400")},
    **{"lowres/grc-fi": WITHOUT, "lowres/grc-fi:700": WITH, "lowres/grc-hi": WITHOUT, "lowres/grc-hi:500": WITH},
    **{f"ntrex/{name}": ("counts", "vectors") for name in ("fra", "kor", "tha", "tur", "zho-CN")},
    "hansards100k": (*WITHOUT, "vectors"),
}
_LABELLED = 1_500  # pairs of a text with no gold, at most
_WIDTH, _BLOCKS, _BATCH, _RATE = 32, 2, 16, 6e-3


def text_of(name: str) -> Task:
    """Of lowres/, only the dev split's links are used. A text to be model-labelled has no gold."""
    if name.startswith("ntrex"):
        folder, cut = Path(os.environ["EMBEDALIGN_DATA"]) / "formats", Tokenization("raw").l1
        sides = (read_lines(folder / f"{side}.txt") for side in ("ntrex/eng", name))
        lines = ([" ".join(token.replace(" ", "_") for token in cut(line)) for line in side] for side in sides)
        return Task(list(zip(*lines, strict=True)), [])
    if not name.startswith("hansards"):
        return load_task(name, "dev")
    task = load_task(name, "dev")
    return Task(random.Random(0).sample(task.pairs[: -len(task.gold)], len(task.pairs) - len(task.gold)), [])


def aligner_of(task: Task, mode: str) -> Aligner:
    settings = [
        "corrector=none",
        *{"vectors": ["similarity.pairs=0"], "encoder": ["similarity.pairs=all"]}.get(mode, []),
    ]
    has_encoder = mode in ("vectors", "encoder")
    return train(task.pairs, settings=settings, counts_only=mode == "counts", encoder=has_encoder, progress=False)


def examples_of(task: Task, mode: str) -> list[Example]:
    size = len(task.gold) or min(len(task.pairs), _LABELLED)
    bitext = Bitext.from_pairs(task.pairs[-size:])
    pairs = np.flatnonzero(bitext.complete).tolist()
    inputs = graphs_of(aligner_of(task, mode), bitext, pairs, untrained())
    if task.gold:
        return [Example.of_gold(*each, task.gold[k]) for k, each in zip(pairs, inputs, strict=True)]
    labels = model_labels(tuple(task.pairs[-size:]))
    return [Example.of_scores(*each, labels[k]) for k, each in zip(pairs, inputs, strict=True)]


@cache
def model_labels(pairs: tuple[tuple[str, str], ...]) -> list[dict[Link, float]]:
    aligner = aligner_of(Task(list(pairs), []), "encoder")
    return [alignment.scores for alignment in aligner.align(pairs, threshold=0.02)]


def untrained(width: int = _WIDTH, blocks: int = _BLOCKS) -> Corrector:
    """It starts by giving a link the logit 8 p - 4, where p is the mean of the two directions' probabilities."""
    rng, weights = np.random.default_rng(0), {}
    for name, shape in shapes(width, blocks).items():
        is_zero = name.endswith("bias") or name in ("frequent", "out", "direct")
        weights[name] = (0 if is_zero else shape[0] ** -0.5) * rng.uniform(-1, 1, shape).astype(np.float32)
    weights["direct"][0], weights["out.bias"][0] = 8, -4
    return Corrector(weights)


def swapped(example: Example) -> Example:
    """The same pair with L1 and L2 the other way round."""
    graph: Graph = example.graph
    features = [0, 2, 1, 4, 3, 5, 6, 8, 7, 10, 9, *range(11, graph.links.shape[1])]
    around = graph.around[:, [0, 3, 5, 1, 6, 2, 4, 7]]
    return example._replace(
        graph=graph._replace(links=graph.links[:, features], ends=graph.ends[:, ::-1], around=around)
    )


def batches(sets: dict[tuple[str, str], list[Example]], rng: random.Random) -> Iterator[list[Example]]:
    """A set is drawn by the root of its size. Half the time, the corrector is not told whose links they are."""
    styles = sorted({name.partition(":")[0] for name, _ in sets})
    names, weights = list(sets), [len(examples) ** 0.5 for examples in sets.values()]
    while True:
        batch = []
        for name, mode in rng.choices(names, weights, k=_BATCH):
            style = 1 + styles.index(name.partition(":")[0]) if rng.random() < 0.5 else 0
            example = rng.choice(sets[name, mode])._replace(style=style)
            batch.append(swapped(example) if rng.random() < 0.5 else example)
        yield batch


def collect(texts: dict[str, tuple[str, ...]], folder: Path) -> dict[tuple[str, str], list[Example]]:
    sets = {}
    for name, modes in texts.items():
        for mode in modes:
            path = folder / f"{name}.{mode}".replace("/", "-").replace(":", "-")
            if not path.exists():
                print(f"aligning {name}: {mode}", flush=True)
                path.write_bytes(pickle.dumps(examples_of(text_of(name), mode)))
            sets[name, mode] = pickle.loads(path.read_bytes())
    return sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the aligned texts, for the next run to use")
    parser.add_argument("--steps", type=int, default=14_000)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        sets = collect(TEXTS, args.keep or Path(scratch))
    torch.manual_seed(0)
    torch.set_num_threads(1)
    corrector = learning.fit(untrained(), batches(sets, random.Random(0)), args.steps, _RATE, styles=len(TEXTS))
    save_file(corrector.to_arrays(), args.output)


if __name__ == "__main__":
    main()
