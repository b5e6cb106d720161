"""What a pretrained encoder and a few known links are worth on XL-WA: `python -m benchmarks.knowledge`.

The known links are the dev split's. With `--split dev` they are those of its first half, and its second is scored.
Needs EMBEDALIGN_DATA and the `bench` extra.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.align import HEADER, ours, print_row
from benchmarks.peers import BERT
from benchmarks.tasks import Task, load_task
from pyro_embedalign.alignment.links import format_links

SYSTEMS = ("default", "known", "encoder", "both")


def with_known_links(name: str, split: str) -> tuple[Task, list[str]]:
    """The task, and a line of known links for each of its pairs. In either split, dev stands just before the scored."""
    task, known = load_task(name, split), load_task(name, "dev").gold
    if split == "dev":
        task, known = Task(task.pairs, known[len(known) // 2 :]), known[: len(known) // 2]
    before = len(task.pairs) - len(task.gold) - len(known)
    return task, [""] * before + [format_links(gold.sure) for gold in known] + [""] * len(task.gold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=["xlwa/es", "xlwa/ru"])
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument(
        "--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS[1:3], help="benchmarks.align has the first"
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()

    print(HEADER.replace("test", args.split))
    for name in args.tasks:
        task, lines = with_known_links(name, args.split)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "known").write_text("".join(line + "\n" for line in lines))
            known, encoder = ["--known-links", folder / "known"], ["--encoder", BERT]
            flags = dict(zip(SYSTEMS, ([], known, encoder, known + encoder), strict=True))
            for system in args.systems:
                print_row(name, task, system, ours(task, folder, *flags[system], *(f"--set={s}" for s in args.set)))


if __name__ == "__main__":
    main()
