"""The F1 of projected spans, with each file's own text alone: `python -m benchmarks.spans`.

A span is right if its start, end and label all are. Needs EMBEDALIGN_DATA and the `bench` extra.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.align import write_text
from benchmarks.tasks import parse_pharaoh
from pyro_embedalign.links.files import format_links
from pyro_embedalign.links.symmetrize import symmetrize
from pyro_embedalign.text.tokenizers import Tokenization

SLOTS = [f"slots.en-{language}" for language in ("de", "tr", "zh", "gsw")]
SETS = ["ner.en-de", "ner.en-es", *(f"{name}.test" for name in SLOTS), "answers.en-de", "answers.en-zh"]
SYSTEMS = ("eflomal", "default", "encoder")


def python(*arguments: object) -> str:
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def line_of(side: str | list[str]) -> str:
    return side.replace("\n", " ") if isinstance(side, str) else " ".join(side)


def eflomal_links(pairs: list[tuple[str, str]], raw: bool, folder: Path) -> str:
    """On our tokens, in lower case, joined by grow-diag-final-and."""
    cut = Tokenization("raw").l1 if raw else str.split
    words = [tuple(" ".join("_".join(token.lower().split()) for token in cut(side)) for side in pair) for pair in pairs]
    scratch = Path(tempfile.mkdtemp(dir=folder))
    python("benchmarks.peers", "eflomal", *write_text(words, scratch), scratch)
    lines = zip(*((scratch / name).read_text().splitlines() for name in ("forward", "reverse")), strict=True)
    return "".join(format_links(symmetrize(*map(parse_pharaoh, both), "grow-diag-final-and")) + "\n" for both in lines)


def f1(rows: list[dict], system: str, links: Path, folder: Path) -> float:
    """Makes the file of `links`, unless it is there."""
    raw = isinstance(rows[0]["src"], str)
    pairs, cut = [(line_of(row["src"]), line_of(row["tgt"])) for row in rows], ["--raw"] * raw
    l1, l2 = write_text(pairs, folder)
    if not links.exists() and system == "eflomal":
        links.write_text(eflomal_links(pairs, raw, folder))
    elif not links.exists():
        flags = [*cut, "--output-format=jsonl", *["--encoder"] * (system == "encoder")]
        links.write_text(python("pyro_embedalign.cli", "align", "-q", "-s", l1, "-t", l2, *flags))
    with open(folder / "labels.jsonl", "w") as labels:
        for row in rows:
            spans = [{"start": start, "end": end, "label": label} for start, end, label in row["src_spans"]]
            print(json.dumps({"text" if raw else "tokens": row["src"], "spans": spans}), file=labels)
    (folder / "unplaced").unlink(missing_ok=True)
    flags = [*cut, "--links", links, "--links-count=tokens", "--unplaced", folder / "unplaced"]
    output = python("pyro_embedalign.cli", "project", folder / "labels.jsonl", "-t", l2, *flags)
    records = map(json.loads, output.removesuffix("\n").split("\n"))
    found = {(k, s["start"], s["end"], s["label"]) for k, record in enumerate(records) for s in record["spans"]}
    gold = {(k, *span) for k, row in enumerate(rows) for span in row["tgt_spans"]}
    return 200 * len(found & gold) / (len(found) + len(gold))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS, help="files of spans/, such as slots.en-de.dev")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the links, for the next run to use")
    args = parser.parse_args()

    print("| span F1 | " + " | ".join(args.systems) + " |\n" + "| --- " * (1 + len(args.systems)) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in args.sets:
            with open(Path(os.environ["EMBEDALIGN_DATA"]) / "spans" / f"{name}.jsonl", encoding="utf-8") as file:
                rows = list(map(json.loads, file))
            figures = [f1(rows, system, (args.keep or folder) / f"{name}.{system}", folder) for system in args.systems]
            print(f"| `{name}` | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |", flush=True)


if __name__ == "__main__":
    main()
