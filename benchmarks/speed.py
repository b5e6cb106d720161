"""Speed and scale on Hansards, on the CPU, each as a ratio within one run: `python -m benchmarks.speed`.

Needs EMBEDALIGN_DATA and the `bench` extra. Run it on an idle machine.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks import peers
from benchmarks.align import HEADER, MODES, eflomal, mean_of, ours, print_row, warm_up
from benchmarks.tasks import Task, load_task
from pyro_embedalign import load

PARTS = ("modes", "saved", "torchrun", "size", "full", "first")
CPU = ("--device", "cpu")


def throughput(model: Path, task: Task) -> dict[str, float]:
    """Pairs a second once the models are loaded. Each system gets evenly spaced pairs of the same corpus."""
    aligner, bert = load(model, "cpu"), peers.bert_aligner()
    systems = {
        "ours": (aligner.align, 5),
        "ours, a pair at a time": (lambda pairs: [aligner.align([pair]) for pair in pairs], 500),
        "mbert": (lambda pairs: list(map(bert, pairs)), 500),
    }
    speeds = {}
    for name, (align, spacing) in systems.items():
        pairs = [pair for pair in task.pairs[::spacing] if all(map(str.strip, pair))]
        align(pairs[:2])
        began = time.perf_counter()
        align(pairs)
        speeds[name] = len(pairs) / (time.perf_counter() - began)
    return speeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="besides the default and eflomal")
    args = parser.parse_args()
    name, task = "hansards100k", load_task("hansards100k", "test")

    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        warm_up(folder)
        peer = print_row(name, task, "eflomal", eflomal(task, folder))
        runs = [ours(task, folder, *CPU, "--seed", k, "--save", folder / f"model{k}") for k in range(args.seeds)]
        print_row(name, task, "default", mean_of(runs), peer)
        for mode in ("fast", "counts-only") if "modes" in args.parts else ():
            runs = [ours(task, folder, *CPU, *MODES[mode], "--seed", k) for k in range(args.seeds)]
            print_row(name, task, mode, mean_of(runs), peer)
        if "torchrun" in args.parts:
            launcher = ("torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", "-m")
            print_row(name, task, "default, two ranks", ours(task, folder, *CPU, launcher=launcher), peer)
        if "full" in args.parts:
            full = load_task("hansards", "test")
            peer = print_row("hansards", full, "eflomal", eflomal(full, folder))
            for mode in ("default", "counts-only"):
                print_row("hansards", full, mode, ours(full, folder, *CPU, *MODES[mode]), peer)
        if "first" in args.parts:
            small = load_task("xlwa/es", "test")
            with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "compiled")):
                for run in ("first", "second"):
                    print_row("xlwa/es", small, f"default, {run} run", ours(small, folder, *CPU))
        if "saved" in args.parts:
            for system, speed in throughput(folder / "model0", task).items():
                print(f"Pairs a second, {system}: {speed:,.1f}")
        if "size" in args.parts:
            ours(load_task("xlwa/es", "test"), folder, *CPU, "--save", folder / "small")
            for data, model in (("xlwa/es", "small"), (name, "model0")):
                size = sum(path.stat().st_size for path in (folder / model).iterdir())
                print(f"MB on disk, {data}: {size / 1e6:.1f}")


if __name__ == "__main__":
    main()
