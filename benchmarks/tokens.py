"""How well and how fast `--raw` cuts text: `python -m benchmarks.tokens [PART ...]`. Needs EMBEDALIGN_DATA."""

import argparse
import logging
import os
import time
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path

from benchmarks.tasks import load_task
from pyro_embedalign.config.compose import Overrides
from pyro_embedalign.links.scores import score
from pyro_embedalign.text.bitext import Bitext, read_parallel
from pyro_embedalign.text.lines import read_lines
from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokenizers import Tokenization, split
from pyro_embedalign.training.trainer import Trainer

RAW = Tokenization("raw").l1


def mean_tokens(lines: list[str]) -> float:
    return sum(len(RAW(line)) for line in lines) / len(lines)


def uncovered(line: str) -> int:
    """How many visible characters are in no token."""
    covered = {k for start, end in offsets_of(RAW(line), line) for k in range(start, end)}
    return sum(unicodedata.category(c)[0] not in "CZ" for k, c in enumerate(line) if k not in covered)


def boundary_f1(segmented: Iterable[str]) -> float:
    """Of the gaps between words that are found with the spaces taken out. A sentence's ends do not count."""
    right = total = 0
    for words in map(split, segmented):
        gold, found = (set(accumulate(map(len, tokens[:-1]))) for tokens in (words, RAW("".join(words))))
        right, total = right + len(gold & found), total + len(gold) + len(found)
    return 200 * right / total


def ntrex(root: Path) -> None:
    texts = {path.stem: list(read_lines(path)) for path in sorted((root / "formats/ntrex").glob("*.txt"))}
    print("| language | tokens a line | against English | visible characters in no token |")
    for name, lines in texts.items():
        ratio = mean_tokens(lines) / mean_tokens(texts["eng"])
        print(f"| {name} | {mean_tokens(lines):.1f} | {ratio:.2f} | {sum(map(uncovered, lines))} |")


def boundaries(root: Path) -> None:
    print("| text | F1, first half | second half | all |")
    for name in ("gold/zhen", "gold/jaen"):
        task = load_task(name, "test")
        lines = [x for x, _ in task.pairs]
        parts = lines[: -len(task.gold)], lines[-len(task.gold) :], lines
        print(f"| {name} |", *(f"{boundary_f1(part):.1f} |" for part in parts))


def speed(root: Path) -> None:
    folder = root / "europarl-enfr"
    pairs = list(islice(read_parallel(folder / "train.en.xz", folder / "train.fr.xz"), 100_000))
    print(f"| tokeniser | CPU seconds for {len(pairs):,} pairs |")
    for flag in ("--raw", "--tokenize"):
        start = time.process_time()
        for _ in Tokenization("raw" if flag == "--raw" else "moses", ("en", "fr"))(pairs):
            pass
        print(f"| {flag} | {time.process_time() - start:.1f} |", flush=True)


def normalization(root: Path) -> None:
    print("| dev set | AER of --counts-only, lower-cased | folded |")
    for name in ("xlwa/es", "lowres/grc-fi"):
        task, figures = load_task(name, "dev"), []
        for normalization in ("lower", None):
            config = replace(Overrides.from_flags(counts_only=True).new_config(), normalization=normalization)
            bitext = Bitext.from_pairs(task.pairs)
            found = list(Trainer(config, bitext, progress=False).train().align_bitext(bitext))[-len(task.gold) :]
            figures.append(f"{score(task.gold, found)['aer']:.2f} |")
        print(f"| {name} |", *figures, flush=True)


PARTS = {part.__name__: part for part in (ntrex, boundaries, speed, normalization)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART", help=", ".join(PARTS))
    logging.disable(logging.WARNING)
    for name in parser.parse_args().parts:
        PARTS[name](Path(os.environ["EMBEDALIGN_DATA"]))


if __name__ == "__main__":
    main()
