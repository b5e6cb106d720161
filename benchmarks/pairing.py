"""How well `embedalign pair` finds groups of sentences: `python -m benchmarks.pairing [PART ...]`.

The parts are articles, damage, unrelated and speed, and encoder, which is left out unless it is named.
Needs EMBEDALIGN_DATA and the `bench` extra.
"""

import argparse
import json
import os
import random
import resource
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.align import measure, write_text
from benchmarks.tasks import Pairs, load_task
from pyro_embedalign import Group, InputError, pair

Key = tuple[str | None, tuple[int, ...], tuple[int, ...]]  # a group's document and sentences


def keys(groups: Iterable[Group]) -> set[Key]:
    return {(group.document, group.l1_sentences, group.l2_sentences) for group in groups}


def strict_f1(gold: set[Key], found: set[Key]) -> float:
    """As in Bleualign and Vecalign. A sentence with no translation counts for precision, and not for recall."""
    paired = {key for key in gold if key[1] and key[2]}
    precision, recall = len(gold & found) / len(found), len(paired & found) / len(paired)
    return 200 * precision * recall / (precision + recall or 1)


def damaged(pairs: Pairs, missing: range = range(0)) -> tuple[list[str], list[str], set[Key]]:
    """Synthetic: each side loses 5% of its sentences, and 5% are joined to the next on one side. L2 lacks `missing`."""
    rng, l1, l2, gold = random.Random(0), list[str](), list[str](), set[Key]()
    rest = enumerate(pairs)
    for k, (first, second) in rest:
        x, y, draw = [first], [second], rng.random()
        if k in missing or draw < 0.05:
            y = []
        elif draw < 0.1:
            x = []
        elif draw < 0.15 and k + 1 < len(pairs) and k + 1 not in missing:
            _, (next_first, next_second) = next(rest)
            x, y = [first, next_first], [second, next_second]
            x, y = ([" ".join(x)], y) if draw < 0.125 else (x, [" ".join(y)])
        gold.add((None, tuple(range(len(l1), len(l1) + len(x))), tuple(range(len(l2), len(l2) + len(y)))))
        l1, l2 = l1 + x, l2 + y
    return l1, l2, gold


def articles(split: str, encoder: bool = False) -> None:
    folder = Path(os.environ["EMBEDALIGN_DATA"], "documents", split)
    l1, l2 = (
        {path.name: path.read_text("utf-8") for path in sorted(folder.glob(f"{side}/*"))} for side in ("de", "fr")
    )
    rows = map(json.loads, (folder / "gold.jsonl").read_text().splitlines())
    gold = {(row["document"], tuple(row["l1_sentences"]), tuple(row["l2_sentences"])) for row in rows}
    together = pair(l1, l2, lines=True, encoder=encoder)
    alone = (
        [g for name in l1 for g in pair({name: l1[name]}, {name: l2[name]}, lines=True, encoder=encoder)]
        if len(l1) > 1
        else together
    )
    sure = keys(group for group in together if group.score > 0.9 and group.l1 and group.l2)
    print(
        f"{split} articles{', --encoder' * encoder}: F1 {strict_f1(gold, keys(together)):.1f} in one run, "
        f"{strict_f1(gold, keys(alone)):.1f} each alone; "
        f"{len(sure & gold) / len(sure):.1%} of the {len(sure)} pairs that score over 0.9 are right"
    )


def _text_of(task: str) -> Pairs:
    return [(x, y) for x, y in load_task(task, "dev").pairs if x.strip() and y.strip()]


def damage(tasks: list[str]) -> None:
    for task in tasks:
        pairs = _text_of(task)
        l1, l2, gold = damaged(pairs)
        print(f"{task}, {len(pairs)} pairs, damaged: F1 {strict_f1(gold, keys(pair(l1, l2))):.1f}", flush=True)
    chapter = range(len(pairs) // 3, len(pairs) // 3 + 300)
    l1, l2, gold = damaged(pairs, chapter)
    found, lost = pair(l1, l2), {pairs[k][0] for k in chapter}
    unpaired = sum(group.l1 in lost and not group.l2 for group in found)
    print(f"and without a chapter: F1 {strict_f1(gold, keys(found)):.1f}; {unpaired} of its 300 sentences are unpaired")


def unrelated(tasks: list[str]) -> None:
    """Stretches of each text, with their damaged translation and with another stretch's."""
    texts = list(map(_text_of, tasks))
    for size in (10, 30, 100, 300):
        stretches = [[damaged(pairs[k * size :][:size]) for k in range(4)] for pairs in texts]
        right, wrong = (
            sum(_is_refused(some[k][0], some[k - step][1]) for some in stretches for k in range(4)) for step in (0, 2)
        )
        print(f"{size} sentences, {4 * len(texts)} tries: refused {wrong} unrelated texts and {right} translations")


def _is_refused(l1: list[str], l2: list[str]) -> bool:
    try:
        pair(l1, l2)
    except InputError:
        return True
    return False


def speed(sizes: list[int]) -> None:
    """In seconds of CPU time, with the start of the process."""
    pairs = _text_of("hansards100k")
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            l1, l2 = write_text(pairs[:size], Path(scratch))
            for command in (["align", "--counts-only"], ["pair", "--lines"]):
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                _, memory = measure(["pyro_embedalign.cli", *command, "-q", "-s", l1, "-t", l2], Path(scratch, "out"))
                seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
                print(f"{size} sentences, {' '.join(command)}: {seconds:.1f} s, {memory:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["articles", "damage", "unrelated", "speed"])
    parser.add_argument("--split", default="test", help="of the articles")
    parser.add_argument(
        "--tasks", nargs="+", default=["gold/jaen", "gold/zhen", "xlwa/ru", "lowres/grc-hi", "lowres/grc-fi"]
    )
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000, 10_000, 100_000])
    options = parser.parse_args()
    parts = {
        "articles": lambda: articles(options.split),
        "encoder": lambda: articles(options.split, encoder=True),
        "damage": lambda: damage(options.tasks),
        "unrelated": lambda: unrelated(["xlwa/es", "lowres/grc-fi", "hansards100k"]),
        "speed": lambda: speed(options.sizes),
    }
    for part in options.parts:
        parts[part]()


if __name__ == "__main__":
    main()
