"""The benchmarks' data: text to align, whose last pairs have gold links that no aligner sees."""

import os
import random
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from pyro_embedalign.links.files import Gold, read_links
from pyro_embedalign.text.bitext import read_joined, read_parallel
from pyro_embedalign.text.lines import read_lines

Pairs = list[tuple[str, str]]
_SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Task:
    """`gold` belongs to the last pairs: the scored text is appended to the training text."""

    pairs: Pairs
    gold: list[Gold]


def load_task(name: str, split: str) -> Task:
    """`name` is hansards, hansards100k, ende, or a set in xlwa/, lowres/, gold/ or open-gold/. `:N` keeps N pairs.

    The first half of a set in gold/ is dev, and the rest test. With `cipher:` before it, L2's letters are swapped.
    """
    if name.startswith("cipher:"):
        task = load_task(name.removeprefix("cipher:"), split)
        return Task(_enciphered(task.pairs), task.gold)
    name, _, size = name.partition(":")
    root = Path(os.environ["EMBEDALIGN_DATA"])
    if name.startswith("hansards"):
        folder, stem = root / "hansards", "train" + name.removeprefix("hansards")
        rest = read_parallel(folder / f"{stem}.en.xz", folder / f"{stem}.fr.xz")
        scored = list(read_parallel(folder / f"{split}.en", folder / f"{split}.fr"))
        gold = read_links(folder / f"{split}.naacl")
    elif name == "ende":
        if split != "test":
            raise SystemExit("ende has no dev split")
        rest = read_parallel(root / "ende/train.en.xz", root / "ende/train.de.xz")
        scored = list(read_parallel(root / "ende/gold.en", root / "ende/gold.de"))
        gold = read_links(root / "ende/gold.de-en.align", flip=True)
    elif name.startswith(("xlwa", "lowres")):
        rows = {part: _rows(root / name, part) for part in _SPLITS}
        rest = ((row[0], row[1]) for part in _SPLITS if part != split for row in rows[part])
        scored = [(row[0], row[1]) for row in rows[split]]
        gold = [_gold(row[2]) for row in rows[split]]
    elif name.startswith("open-gold"):  # all of it has gold links, which train the shipped corrector
        lines = [line.split("\t") for line in read_lines(root / f"{name}.tsv")]
        random.Random(0).shuffle(lines)
        rest, scored, gold = [], [(row[0], row[1]) for row in lines], [_gold(row[2]) for row in lines]
    else:
        pairs, gold = list(read_joined(root / f"{name}.src-tgt")), read_links(root / f"{name}.gold", one_based=True)
        first, second = slice(len(pairs) // 2), slice(len(pairs) // 2, None)
        chosen, other = (first, second) if split == "dev" else (second, first)
        rest, scored, gold = pairs[other], pairs[chosen], gold[chosen]
    if size:
        scored, gold = scored[: int(size)], gold[: int(size)]
        rest = islice(rest, int(size) - len(scored))
    return Task(list(chain(rest, scored)), gold)


def parse_pharaoh(line: str) -> Iterable[tuple[int, int]]:
    return ((int(i), int(j)) for i, j in (link.split("-") for link in line.split()))


def _enciphered(pairs: Pairs) -> Pairs:
    """L2 becomes a language that no encoder knows."""
    letters = sorted(
        {letter for _, y in pairs for letter in y.lower() if letter.isalpha() and len(letter.upper()) == 1}
    )
    plain, swapped = "".join(letters), "".join(random.Random(0).sample(letters, len(letters)))
    table = str.maketrans(plain + plain.upper(), swapped + swapped.upper())
    return [(x, y.translate(table)) for x, y in pairs]


def _rows(folder: Path, split: str) -> list[list[str]]:
    (path,) = folder.glob(f"{split}.tsv*")
    return [line.split("\t") for line in read_lines(path)]


def _gold(line: str) -> Gold:
    sure = " ".join(link for link in line.split() if "-" in link)
    return Gold(frozenset(parse_pharaoh(sure)), frozenset(parse_pharaoh(line.replace("?", "-"))))
