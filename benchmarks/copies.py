"""Whether `--raw` links the numbers of news text, in each language of NTREX: `python -m benchmarks.copies`.

A number counts if it stands once on each side. It is found in the text, and not among our tokens.
"""

import os
import re
from pathlib import Path

from pyro_embedalign import Alignment, align
from pyro_embedalign.text.bitext import read_parallel

_NUMBER = re.compile(r"[0-9]+(?:[.,:][0-9]+)*")


def linked_numbers(alignment: Alignment) -> list[bool]:
    places = []
    for text, offsets in zip(alignment.text, (alignment.l1_offsets, alignment.l2_offsets), strict=True):
        found = list(_NUMBER.finditer(text))
        once = [match for match in found if [other[0] for other in found].count(match[0]) == 1]
        places.append({m[0]: [k for k, (a, b) in enumerate(offsets) if a < m.end() and b > m.start()] for m in once})
    x, y = places
    return [any((i, j) in alignment.scores for i in x[number] for j in y[number]) for number in x if number in y]


def main() -> None:
    folder = Path(os.environ["EMBEDALIGN_DATA"]) / "formats" / "ntrex"
    print("| language | numbers | linked, % |\n| --- | --- | --- |")
    for path in sorted(set(folder.glob("*.txt")) - {folder / "eng.txt"}):
        alignments = align(read_parallel(folder / "eng.txt", path), raw=True, progress=False)
        linked = [found for alignment in alignments for found in linked_numbers(alignment)]
        print(f"| {path.stem} | {len(linked)} | {100 * sum(linked) / len(linked):.1f} |", flush=True)


if __name__ == "__main__":
    main()
