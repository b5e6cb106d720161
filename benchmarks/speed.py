"""Speed and scale on Hansards, on the CPU, each as a ratio within one run: `python -m benchmarks.speed`.

Needs EMBEDALIGN_DATA and the `bench` extra. Run it on an idle machine.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks import peers
from benchmarks.align import HEADER, eflomal, mean_of, ours, print_row
from benchmarks.tasks import Task, load_task
from pyro_embedalign import load

PARTS = ("fast", "saved", "torchrun", "full")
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
        peer = print_row(name, task, "eflomal", eflomal(task, folder))
        runs = [ours(task, folder, *CPU, "--seed", k, "--save", folder / f"model{k}") for k in range(args.seeds)]
        default = print_row(name, task, "ours", mean_of(runs))
        ratios = {"Time ÷ eflomal's": default.seconds / peer.seconds}
        if "fast" in args.parts:
            fast = print_row(name, task, "ours, `--fast`", ours(task, folder, *CPU, "--fast"))
            ratios["`--fast`: time ÷ eflomal's"] = fast.seconds / peer.seconds
        if "saved" in args.parts:
            speeds = throughput(folder / "model0", task)
            print(f"| {name} | | pairs a second | | | | {'; '.join(f'{k}: {v:,.1f}' for k, v in speeds.items())} |")
            ratios["Saved model: pairs a second ÷ BERT's"] = speeds["ours"] / speeds["mbert"]
        if "torchrun" in args.parts:
            launcher = ("torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", "-m")
            print_row(name, task, "ours, two ranks", ours(task, folder, *CPU, launcher=launcher))
        if "full" in args.parts:
            task = load_task("hansards", "test")
            full = print_row("hansards", task, "ours", ours(task, folder, *CPU, "--save", folder / "full"))
            ratios["All of Hansards ÷ `hansards100k`: time"] = full.seconds / default.seconds
            ratios["All of Hansards ÷ `hansards100k`: peak memory"] = full.megabytes / default.megabytes
    print("\n| measure | ratio |\n| --- | --- |", *(f"| {k} | {ratio:.2f} |" for k, ratio in ratios.items()), sep="\n")


if __name__ == "__main__":
    main()
