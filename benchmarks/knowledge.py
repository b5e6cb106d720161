"""What a pretrained encoder and a few known links are worth: `python -m benchmarks.knowledge`.

The known links are the dev split's. With `--split dev` they are those of its first half, and its second is scored.
Needs EMBEDALIGN_DATA and the `bench` extra.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.align import Result, measure, ours, print_row, scored_links, write_text
from benchmarks.tasks import Task, load_task
from pyro_embedalign.links.files import format_gold
from pyro_embedalign.links.scores import score

SYSTEMS = ("labse", "no-train", "default", "encoder", "known", "both")
OTHERS = ("known-5", "known-32")
_FLAGS = {
    "no-train": ["--encoder", "--no-train"],
    "encoder": ["--encoder"],
    "both": ["--encoder"],
}


def with_known_links(name: str, split: str, system: str) -> tuple[Task, list[str]]:
    """The task, and lines of known links for its first pairs. In either split, dev stands just before the scored."""
    task, known = load_task(name, split), load_task(name, "dev").gold
    if split == "dev":
        task, known = Task(task.pairs, known[len(known) // 2 :]), known[: len(known) // 2]
    before = len(task.pairs) - len(task.gold) - len(known)
    if system.startswith("known-"):
        known = known[: int(system.removeprefix("known-"))]
    return task, [""] * before + list(map(format_gold, known))


def labse(task: Task, folder: Path) -> Result:
    cost = measure(["benchmarks.peers", "labse", *write_text(task.pairs, folder), folder], folder / "log")
    return Result(score(task.gold, scored_links(task, folder / "links"))["aer"], *cost)


def run(name: str, split: str, system: str, settings: list[str], folder: Path) -> tuple[Task, Result]:
    task, flags = load_task(name, split), [*_FLAGS.get(system, []), *(f"--set={setting}" for setting in settings)]
    if system.startswith(("known", "both")):
        task, lines = with_known_links(name, split, system)
        (folder / "known").write_text("".join(line + "\n" for line in lines))
        flags += ["--known-links", folder / "known"]
    elif split == "dev":
        task = Task(task.pairs, task.gold[len(task.gold) // 2 :])
    return task, labse(task, folder) if system == "labse" else ours(task, folder, *flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=load_task.__doc__)
    parser.add_argument("--tasks", nargs="+", default=["xlwa/es", "xlwa/ru"])
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS + OTHERS, default=SYSTEMS)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()

    print(f"| data | pairs | system | {args.split} AER | seconds | ÷ labse's | peak MB | note |\n" + "| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.tasks:
            peer = None
            for system in args.systems:
                task, result = run(name, args.split, system, args.set, Path(scratch))
                peer = result if system == "labse" else peer
                print_row(name, task, system, result, peer)


if __name__ == "__main__":
    main()
