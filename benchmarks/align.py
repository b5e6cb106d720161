"""AER, wall time and peak memory of `embedalign align` and its peers: `python -m benchmarks.align [TASK ...]`.

Needs EMBEDALIGN_DATA and the `bench` extra. Run it on an idle machine.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from itertools import count
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import psutil

from benchmarks.tasks import Task, load_task, parse_pharaoh
from pyro_embedalign import load
from pyro_embedalign.links.scores import score
from pyro_embedalign.links.symmetrize import SYMMETRIZERS
from pyro_embedalign.text.bitext import Bitext

# benchmarks.speed has Hansards.
TASKS = ["ende", "xlwa/es", "xlwa/ru", "xlwa/es:250", "lowres/grc-fi", "lowres/grc-hi", "gold/zhen", "gold/jaen"]
MODES = {"default": [], "fast": ["--fast"], "counts-only": ["--counts-only"]}
HEADER = "| data | pairs | system | test AER | seconds | ÷ eflomal's | peak MB | note |\n" + "| --- " * 8 + "|"


class Result(NamedTuple):
    aer: float
    seconds: float
    megabytes: float
    note: str = ""


def measure(arguments: list, output: Path) -> tuple[float, float]:
    """Runs a Python module. Memory is the resident size of all its processes together, sampled five times a second."""
    with open(output, "w") as file:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, "-m", *map(str, arguments)], stdout=file)
        while True:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                if status := process.wait(0.2):
                    raise subprocess.CalledProcessError(status, arguments)
                return time.perf_counter() - began, peak / 1e6


def write_text(pairs: list[tuple[str, str]], folder: Path) -> list[Path]:
    paths = [folder / "l1", folder / "l2"]
    for side, path in enumerate(paths):
        path.write_text("".join(pair[side] + "\n" for pair in pairs), encoding="utf-8")
    return paths


def scored_links(task: Task, path: Path) -> list[set]:
    with open(path) as file:
        return [set(parse_pharaoh(line)) for line in deque(file, len(task.gold))]


def ours(task: Task, folder: Path, *flags: object, launcher: tuple[str, ...] = ()) -> Result:
    l1, l2 = write_text(task.pairs, folder)
    cost = measure([*launcher, "pyro_embedalign.cli", "align", "-q", "-s", l1, "-t", l2, *flags], folder / "links")
    result = Result(score(task.gold, scored_links(task, folder / "links"))["aer"], *cost)
    print(*launcher, *flags, result, file=sys.stderr)
    return result


def mean_of(runs: list[Result]) -> Result:
    aers, seconds, megabytes, _ = zip(*runs, strict=True)
    note = "seeds: " + ", ".join(f"{aer:.2f}" for aer in aers) if len(runs) > 1 else ""
    return Result(mean(aers), mean(seconds), max(megabytes), note)


def with_unread_gold(task: Task, folder: Path) -> Result:
    """--encoder, with the first seed whose sample has none of the scored pairs."""
    from pyro_embedalign.pretrained.evidence import PAIRS_ON_A_CPU, draws

    scored = Bitext.from_pairs(task.pairs[-len(task.gold) :])
    if len(task.pairs) < PAIRS_ON_A_CPU * len(task.gold) / 10:
        raise SystemExit("this text is too small for a sample to miss all the scored pairs")
    share = 1.1 * PAIRS_ON_A_CPU / len(task.pairs)  # a little more, since repeated and long pairs are not drawn
    seed = next(seed for seed in count() if draws(scored, seed).min() > share)
    result = ours(task, folder, "--encoder", "--device", "cpu", "--seed", seed, "--save", folder / "model")
    aligner = load(folder / "model", "cpu")
    assert not aligner.encoder.is_read(scored).any()
    shutil.rmtree(folder / "model")
    return result._replace(note=f"seed {seed}")


def eflomal(task: Task, folder: Path) -> Result:
    """At the symmetrisation that is best on the scored pairs themselves, which favours it."""
    cost = measure(["benchmarks.peers", "eflomal", *write_text(task.pairs, folder), folder], folder / "log")
    directions = [scored_links(task, folder / name) for name in ("forward", "reverse")]
    aer, method = min((score(task.gold, map(join, *directions))["aer"], name) for name, join in SYMMETRIZERS.items())
    return Result(aer, *cost, method)


def mbert(task: Task, folder: Path) -> Result:
    """It does not train, so it is given the scored pairs alone."""
    text = write_text(task.pairs[-len(task.gold) :], folder)
    cost = measure(["benchmarks.peers", "mbert", *text, folder], folder / "log")
    return Result(score(task.gold, scored_links(task, folder / "links"))["aer"], *cost, f"{len(task.gold)} pairs only")


def warm_up(folder: Path) -> None:
    """So that no run pays for compiling."""
    for flags in MODES.values():
        ours(load_task("xlwa/es:50", "dev"), folder, *flags)


def print_row(name: str, task: Task, system: str, result: Result, peer: Result | None = None) -> Result:
    ratio = f"{result.seconds / peer.seconds:.2f}" if peer else "-"
    figures = f"{result.aer:.2f} | {result.seconds:.1f} | {ratio} | {result.megabytes:,.0f} | {result.note}"
    print(f"| {name} | {len(task.pairs):,} | {system} | {figures} |", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=load_task.__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="TASK")
    parser.add_argument("--seeds", type=int, default=1, help="our row is the mean over this many")
    parser.add_argument("--modes", nargs="*", choices=MODES, default=MODES)
    parser.add_argument("--peers", nargs="*", choices=["eflomal", "mbert"], default=["eflomal", "mbert"])
    parser.add_argument("--encoder", action="store_true", help="add it, on a large text, with no scored pair read")
    args = parser.parse_args()

    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        warm_up(folder)
        for name in args.tasks:
            task = load_task(name, "test")
            peer = print_row(name, task, "eflomal", eflomal(task, folder)) if "eflomal" in args.peers else None
            for mode in args.modes:
                runs = [ours(task, folder, *MODES[mode], "--seed", k) for k in range(args.seeds)]
                print_row(name, task, mode, mean_of(runs), peer)
            if args.encoder:
                print_row(name, task, "encoder", with_unread_gold(task, folder), peer)
            if "mbert" in args.peers:
                print_row(name, task, "mbert", mbert(task, folder))


if __name__ == "__main__":
    main()
