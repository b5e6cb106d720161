"""Evaluate a model's L1 embeddings on the paper's English benchmarks."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyro_embedalign.embeddings.in_context import Embedder


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", nargs="+", metavar="TASK", help="lst, lst-inflected, lst-sampled, wordsim, senteval or analogy")
    add("--model", required=True, action="append", metavar="DIR", help="or word2vec text; give two to combine them")
    add("--data-root", metavar="DIR", help="holds lst/, wordsim/, senteval/, analogy/ (default: $EMBEDALIGN_DATA)")
    add("--trial", action="store_true", help="use the substitution task's trial split, for choosing settings")
    add("--json", action="store_true", help="print one JSON object")
    add("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")


def run(args: argparse.Namespace) -> None:
    from pyro_embedalign.evaluation.tasks import evaluate

    systems = [_load(Path(model), args.device) for model in args.model]
    results = evaluate(systems, args.tasks, data_root=args.data_root, trial=args.trial)
    print(json.dumps(results) if args.json else "\n".join(_rows(results)))


def _load(path: Path, device: str) -> "Embedder":
    from pyro_embedalign.aligner import load_neural
    from pyro_embedalign.evaluation.baselines import VECTORS, FixedVectors

    vectors = path / VECTORS if path.is_dir() else path
    return FixedVectors.read(vectors) if vectors.is_file() else load_neural(path, device)


def _rows(results: dict[str, Any]) -> Iterator[str]:
    for key, value in results.items():
        if isinstance(value, dict):
            yield from (f"{key}\t{row}" for row in _rows(value))
        else:
            yield f"{key}\t{value:.2f}" if isinstance(value, float) else f"{key}\t{'-' if value is None else value}"
