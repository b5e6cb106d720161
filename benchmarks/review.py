"""What a review is worth, and how quickly its page answers: `python -m benchmarks.review [learning] [latency]`.

The reviewer is simulated: it answers from the gold links of the dev split, and is offered no other pairs.
Needs EMBEDALIGN_DATA and the `bench` extra.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path
from statistics import mean, median
from urllib.parse import urlsplit

import numpy as np

from benchmarks.align import write_text
from benchmarks.tasks import Task, load_task
from pyro_embedalign import Review, score, train
from pyro_embedalign.aligner import Aligner
from pyro_embedalign.links.files import Gold, format_gold

SETS = "xlwa/es", "xlwa/ru", "lowres/grc-fi"
PAIRS = 50


def answers(name: str, task: Task) -> dict[int, Gold]:
    """The dev pairs stand just before the test pairs."""
    gold = load_task(name, "dev").gold
    return dict(enumerate(gold, len(task.pairs) - len(task.gold) - len(gold)))


def aer_on_test(aligner: Aligner, task: Task) -> float:
    return score(task.gold, aligner.align(task.pairs[-len(task.gold) :]))["aer"]


def in_our_order(review: Review, gold: dict[int, Gold]) -> list[int]:
    others, chosen = [k for k in range(len(review.text)) if k not in gold], []
    for _ in range(PAIRS):
        chosen.append(review.next(skip=others + chosen))
    return chosen


def rivals(review: Review, gold: dict[int, Gold], seed: int) -> dict[str, list[int]]:
    """All the pairs, in other orders."""

    def doubt(k: int) -> float:
        return sum(p * (1 - p) for p in review.draft(k).probabilities.values()) / words_in(review, [k])

    return {
        "random": random.Random(seed).sample(list(gold), len(gold)),
        "most doubtful": sorted(gold, key=doubt, reverse=True),
        "shortest": sorted(gold, key=lambda k: words_in(review, [k])),
    }


def as_long_as(review: Review, order: list[int], words: int) -> list[int]:
    so_far = np.cumsum([words_in(review, [k]) for k in order])
    return order[: 1 + abs(so_far - words).argmin()]


def words_in(review: Review, pairs: list[int]) -> int:
    return int((review.text.l1.lengths + review.text.l2.lengths)[pairs].sum())


def one_review(task: Task, gold: dict[int, Gold], seed: int, path: Path) -> dict[str, float]:
    """As the command runs it. Learning starts afresh each time, so it is done only at the end of each order."""
    counts = train(task.pairs, counts_only=True, seed=seed, progress=False)
    with Review(counts, task.pairs, path) as review:
        review.restart(train(task.pairs, seed=seed, progress=False))
        aers = {"at the start": aer_on_test(counts, task), "once trained": aer_on_test(review.aligner, task)}
        ours = in_our_order(review, gold)
        words = words_in(review, ours)
        others = {name: as_long_as(review, order, words) for name, order in rivals(review, gold, seed).items()}
        for name, order in ({f"after {PAIRS} pairs": ours} | others).items():
            for k in order:
                review.accept(k, gold[k])
            aers[name] = aer_on_test(review.learn(), task)
            for k in order:
                review.withdraw(k, replaces=review.file.line(k))
    return aers


def learning(names: list[str], seeds: int, folder: Path) -> None:
    for number, name in enumerate(names):
        task = load_task(name, "test")
        rows = [one_review(task, answers(name, task), seed, folder / f"{number}-{seed}") for seed in range(seeds)]
        if number == 0:
            print(f"| test AER | {' | '.join(rows[0])} |\n" + "| --- " * (1 + len(rows[0])) + "|")
        print(f"| {name} | {' | '.join(f'{mean(row[key] for row in rows):.1f}' for key in rows[0])} |", flush=True)


def latency(folder: Path, moves: int = 100) -> None:
    """A move is the two requests of Accept: saving one pair, and fetching the next. Hansards' test pairs are done."""
    task = load_task("hansards100k", "test")
    lines = [""] * (len(task.pairs) - len(task.gold)) + list(map(format_gold, task.gold[:PAIRS]))
    (folder / "gold").write_text("".join(line + "\n" for line in lines))
    l1, l2 = write_text(task.pairs, folder)
    flags = "review", "-q", "-s", l1, "-t", l2, "--gold", folder / "gold"
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "pyro_embedalign.cli", *flags], stdout=subprocess.PIPE) as server:
        try:
            ask = client(server.stdout.readline().decode().strip())
            shown = ask("POST", "/api/next", {})
            print(f"{len(task.pairs):,} pairs; the first showed after {time.perf_counter() - started:.0f} s")
            print("| order | moves | while learning | median ms | slowest ms |\n" + "| --- " * 5 + "|")
            for order in ("teach", "text", "worst", "search"):
                times, busy = [], 0
                for _ in range(moves):
                    pair, started = shown["pair"], time.perf_counter()
                    ask("PUT", f"/api/pairs/{pair['index']}", {"sure": pair["sure"], "saved": None})
                    shown = ask("POST", "/api/next", {"order": order, "word": "the", "after": pair["index"]})
                    times.append(1000 * (time.perf_counter() - started))
                    busy += shown["status"]["learning"]
                    time.sleep(0.1)
                print(f"| {order} | {moves} | {busy} | {median(times):.0f} | {max(times):.0f} |", flush=True)
        finally:
            server.kill()


def client(address: str) -> Callable[[str, str, dict], dict]:
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc)

    def ask(method: str, path: str, body: dict) -> dict:
        connection.request(method, f"{path}?{parts.query}", json.dumps(body), {"Content-Type": "application/json"})
        answer = json.load(connection.getresponse())
        if "error" in answer:
            raise SystemExit(answer["error"])
        return answer

    return ask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="learning | latency")
    parser.add_argument("--tasks", nargs="+", default=SETS)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "learning" in args.parts or not args.parts:
            learning(args.tasks, args.seeds, Path(scratch))
        if "latency" in args.parts or not args.parts:
            latency(Path(scratch))


if __name__ == "__main__":
    main()
