"""What `embedalign filter` removes from a corpus with synthetic noise: `python -m benchmarks.filtering [TASK ...]`.

A share of the pairs have their L2 shuffled among themselves, as many have L1 copied into L2, and as many keep only the
first half of their L2 tokens. Needs EMBEDALIGN_DATA and the `bench` extra.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.align import measure
from benchmarks.tasks import Pairs, load_task

KINDS = {"shuffled": "misaligned", "copied": "copied", "truncated": "truncated"}  # with the right reason for each


def with_noise(pairs: Pairs, share: float, seed: int) -> tuple[Pairs, list[str]]:
    """Also what was done to each pair."""
    size = int(share * len(pairs))
    shuffled, copied, truncated = np.random.default_rng(seed).permutation(len(pairs))[: 3 * size].reshape(3, size)
    noisy, kinds = list(pairs), ["rest"] * len(pairs)
    for k, other in zip(shuffled, np.roll(shuffled, 1), strict=True):
        noisy[k], kinds[k] = (pairs[k][0], pairs[other][1]), "shuffled"
    for k in copied:
        noisy[k], kinds[k] = (pairs[k][0], pairs[k][0]), "copied"
    for k in truncated:
        tokens = pairs[k][1].split(" ")
        noisy[k], kinds[k] = (pairs[k][0], " ".join(tokens[: max(1, len(tokens) // 2)])), "truncated"
    return noisy, kinds


def reasons_for(pairs: Pairs) -> list[str]:
    """Of each pair, or "" if it is kept."""
    with tempfile.TemporaryDirectory() as scratch:
        text, rejected, kept = (Path(scratch, name) for name in ("text", "rejected", "kept"))
        text.write_text("".join(f"{x} ||| {y}\n" for x, y in pairs), encoding="utf-8")
        measure(["pyro_embedalign.cli", "filter", "-q", "-i", text, "--rejected", rejected], kept)
        rows = [line.split(b"\t") for line in rejected.read_bytes().split(b"\n")[1:-1]]
        assert len(rows) + kept.read_bytes().count(b"\n") == len(pairs)
    reasons = {int(row[0]): row[1].decode() for row in rows}
    return [reasons.get(number, "") for number in range(1, len(pairs) + 1)]


def cells(kinds: list[str], reasons: list[str]) -> list[str]:
    counts = {kind: Counter[str]() for kind in (*KINDS, "rest")}
    for kind, reason in zip(kinds, reasons, strict=True):
        counts[kind][reason] += 1
    shares = {kind: Counter({key: 100 * n / some.total() for key, n in some.items()}) for kind, some in counts.items()}
    removed = [
        f"{100 - shares[kind]['']:.1f} ({shares[kind][reason]:.1f})" if counts[kind] else "-"
        for kind, reason in KINDS.items()
    ]
    lost = ", ".join(f"{share:.1f} {reason}" for reason, share in shares["rest"].most_common() if reason)
    return [*removed, f"{shares['rest']['']:.1f}", lost]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=load_task.__doc__)
    parser.add_argument("tasks", nargs="*", default=["hansards100k"], metavar="TASK")
    parser.add_argument("--noise", type=float, nargs="+", default=[0.05], help="the share of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the noise")
    args = parser.parse_args()

    print("Removed, %, and in brackets with the right reason:\n")
    print(f"| data | pairs | noise | {' | '.join(KINDS)} | rest kept | rest removed |\n" + "| --- " * 8 + "|")
    for name in args.tasks:
        task = load_task(name, "test")
        pairs = task.pairs[: -len(task.gold)] if name.startswith("hansards") else task.pairs
        for share in args.noise:
            noisy, kinds = with_noise(pairs, share, args.seed)
            row = cells(kinds, reasons_for(noisy))
            print(f"| {name} | {len(pairs):,} | {share:.0%} each | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
