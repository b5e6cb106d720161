"""AER, wall time and peak memory of `embedalign align` and its peers: `python -m benchmarks.align [TASK ...]`.

Needs EMBEDALIGN_DATA and the `bench` extra. Run it on an idle machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import psutil

from benchmarks.tasks import Task, load_task, parse_pharaoh
from pyro_embedalign.alignment.scores import score
from pyro_embedalign.alignment.symmetrize import SYMMETRIZERS

TASKS = ["ende", "xlwa/es", "xlwa/ru", "xlwa/es:250"]  # benchmarks.speed has Hansards
HEADER = "| data | pairs | system | test AER | seconds | peak MB | note |\n" + "| --- " * 7 + "|"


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


def print_row(name: str, task: Task, system: str, result: Result) -> Result:
    figures = f"{result.aer:.2f} | {result.seconds:.0f} | {result.megabytes:,.0f} | {result.note}"
    print(f"| {name} | {len(task.pairs):,} | {system} | {figures} |", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=load_task.__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS, metavar="TASK")
    parser.add_argument("--seeds", type=int, default=1, help="our row is the mean over this many")
    parser.add_argument("--peers", nargs="*", choices=["eflomal", "mbert"], default=["eflomal", "mbert"])
    args = parser.parse_args()

    print(HEADER)
    for name in args.tasks:
        task = load_task(name, "test")
        with tempfile.TemporaryDirectory() as folder:
            print_row(name, task, "ours", mean_of([ours(task, Path(folder), "--seed", k) for k in range(args.seeds)]))
            for peer in args.peers:
                print_row(name, task, peer, {"eflomal": eflomal, "mbert": mbert}[peer](task, Path(folder)))


if __name__ == "__main__":
    main()
