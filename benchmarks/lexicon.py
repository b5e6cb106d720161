"""The lexicon of Hansards train100k from our links and from eflomal's: `python -m benchmarks.lexicon`.

Both go through `embedalign lexicon --links`. Needs EMBEDALIGN_DATA and the `bench` and `eval` extras.
"""

import argparse
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.align import measure, write_text
from benchmarks.tasks import load_task
from pyro_embedalign.text.lines import read_lines
from pyro_embedalign.text.normalization import folded

LEAST_COUNTS = (1, 5, 50)
METHODS = ("intersect", "grow-diag-final-and", "union")
TOPS = (100, 1_000)


def link_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each system's links, which are made unless the folder has them."""
    l1, l2, forward, reverse, ours = (folder / name for name in ("l1", "l2", "forward", "reverse", "links"))
    if not ours.exists():
        measure(["pyro_embedalign.cli", "align", "-q", "-s", l1, "-t", l2], folder / "unfinished")
        (folder / "unfinished").rename(ours)
    yield "ours", ours
    if not reverse.exists():
        measure(["benchmarks.peers", "eflomal", l1, l2, folder], folder / "log")
    yield "eflomal, forward", forward
    yield "eflomal, reverse", reverse
    for method in METHODS:
        measure(["pyro_embedalign.cli", "symmetrize", forward, reverse, "--method", method], folder / method)
        yield f"eflomal, {method}", folder / method


def lexicon_rows(folder: Path, links: Path, *flags: object) -> list[list[str]]:
    text = "-s", folder / "l1", "-t", folder / "l2"
    seconds, megabytes = measure(["pyro_embedalign.cli", "lexicon", *text, "--links", links, *flags], folder / "table")
    if flags:
        print(f"\n`lexicon {' '.join(map(str, flags))}` took {seconds:.0f} s and {megabytes:,.0f} MB.\n")
    return [line.split("\t") for line in read_lines(folder / "table")][1:]


def read_dictionary() -> dict[str, set[str]]:
    """Its entries of one word a side."""
    translations = defaultdict(set)
    for line in read_lines(Path(os.environ["EMBEDALIGN_DATA"], "lexicon/en-fr.tsv")):
        x, y = map(folded, line.split("\t"))
        if " " not in x + y:
            translations[x].add(y)
    return translations


def print_precision(folder: Path, counts: Counter[str]) -> None:
    """Every system answers for the same words, and a word with no entry is wrong."""
    gold = read_dictionary()
    groups = [[word for word in gold if counts[word] >= least] for least in LEAST_COUNTS]
    heads = (f"seen {least}+ times ({len(words):,} words)" for least, words in zip(LEAST_COUNTS, groups, strict=True))
    print(f"| precision at 1, % | {' | '.join(heads)} |\n" + "| --- " * (1 + len(groups)) + "|")
    for name, links in link_files(folder):
        best = {x: y for x, y, *_ in reversed(lexicon_rows(folder, links))}  # the first row of each word wins
        figures = (f"{100 * mean(best.get(word) in gold[word] for word in words):.1f}" for words in groups)
        print(f"| {name} | {' | '.join(figures)} |", flush=True)


def print_fragments(folder: Path) -> None:
    """A fragment's English starts or ends with one of scikit-learn's stop words, which the ranking never sees."""
    rows = [row for row in lexicon_rows(folder, folder / "links", "--phrases", 4, "--min-count", 2) if " " in row[0]]
    heads = (f"first {top:,}" for top in TOPS)
    print(f"| fragments among pairs of 2 to 4 English words, % | {' | '.join(heads)} |\n" + "| --- " * 3 + "|")
    for name, ranked in (("by score", rows), ("by count", sorted(rows, key=lambda row: -int(row[2])))):
        phrases = [row[0].split(" ") for row in ranked]
        is_fragment = [not ENGLISH_STOP_WORDS.isdisjoint((words[0], words[-1])) for words in phrases]
        print(f"| {name} | {' | '.join(f'{100 * mean(is_fragment[:top]):.1f}' for top in TOPS)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the links here, and use those that it has from before")
    args = parser.parse_args()

    pairs = load_task("hansards100k", "test").pairs
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        write_text(pairs, folder)
        print_precision(folder, Counter(folded(token) for x, _ in pairs for token in x.split(" ")))
        print_fragments(folder)


if __name__ == "__main__":
    main()
