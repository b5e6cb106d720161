"""The tables. Each cell is ours and then, in brackets, the figure that Rios, Aziz and Sima'an (2018) give."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from statistics import mean, stdev

from benchmarks.paper.runs import GUIDES

# The paper's means, row by row.
ANNEALING = {
    "enfr": ["95.6 5.7 35.4", "99.9 6.2 30.9", "95.7 7.3 34.3", "100.0 7.3 29.2"],
    "ende": ["93.5 10.1 53.7", "97.7 9.7 52.8", "99.8 8.6 55.6", "100.0 8.3 52.3"],
}
AER = ["32.5 46.7", "22.6 40.1", "27.4 46.2", "25.6 43.4", "31.0 49.5", "29.4 48.1"]
ACCURACY = {"enfr": ["- 7.2", "- 6.5", "98.9 7.1", "99.2 7.4"], "ende": ["- 7.9", "- 8.4", "96.9 8.7", "99.3 8.0"]}
GAP = {
    "bsg": "- 46.1",
    "skipgram": "44.9 -",
    "english_only-bow": "29.8 27.9",
    "english_only-birnn": "21.3 27.6",
    "embedalign-enfr-bow": "42.7 41.9",
    "embedalign-enfr-birnn": "42.2 41.6",
    "embedalign-ende-bow": "41.9 40.6",
    "embedalign-ende-birnn": "42.1 40.9",
}
SENTEVAL_COLUMNS = [
    *((task, "accuracy") for task in ("MR", "CR", "SUBJ", "MPQA", "SST", "TREC", "MRPC")),
    *(("MRPC", "f1"), ("SICK-R", "pearson"), ("SICK-E", "accuracy"), ("STS14", "pearson"), ("STS14", "spearman")),
]
SENTEVAL = {
    "skipgram": "77.7 79.8 90.9 88.3 79.7 83.6 72.5 81.4 80 78.7 65 64",
    "english_only-birnn": "57.6 66.2 70.9 71.8 58.0 62.9 70.3 80.1 62 73.7 54 55",
    "embedalign-enfr-birnn": "63.5 71.5 78.9 82.3 65.1 62.1 71.4 80.5 69 75.9 69 59",
    "embedalign-ende-birnn": "64.0 68.9 77.9 81.8 65.1 59.5 71.2 80.5 69 74.8 62 61",
    "embedalign-enfr-birnn + embedalign-ende-birnn": "66.7 73.1 82.4 84.8 69.2 67.7 71.8 80.7 73 77.4 62 61",
}
NMT = "64.7 70.1 84.9 81.5 - 82.8 - - - - 43 42"
SIMILARITY = {
    "MTurk-771": "56.8 52.3", "SIMLEX-999": "31.3 38.9", "WS-353-ALL": "63.9 39.7", "YP-130": "39.9 47.8",
    "VERB-143": "27.3 45.9", "MEN-TR-3k": "64.6 41.9", "SimVerb-3500": "21.7 35.4", "RG-65": "53.8 63.9",
    "WS-353-SIM": "69.6 45.1", "RW-STANFORD": "38.8 32.8", "WS-353-REL": "60.9 34.9", "MC-30": "62.6 55.6",
    "MTurk-287": "67.0 39.7",
}  # fmt: skip


class Results:
    """The figures of the runs under `root`. An evaluation is run when it is first asked for, and then kept."""

    def __init__(self, root: Path, seeds: int) -> None:
        self.root, self.seeds = root, seeds

    def metric(self, system: str, *keys: str) -> str:
        paths = (self.root / system / f"seed{seed}" / "metrics.json" for seed in range(self.seeds))
        return _summary([json.loads(path.read_text()) for path in paths if path.exists()], keys)

    def evaluation(self, system: str, task: str, *keys: str) -> str:
        """`system` may be several, joined by ` + `."""
        return _summary([self._evaluate(system.split(" + "), seed, task) for seed in range(self.seeds)], (task, *keys))

    def _evaluate(self, systems: list[str], seed: int, task: str) -> dict:
        folders = [self.root / system / f"seed{seed}" for system in systems]
        path = folders[0] / f"{'+'.join([task, *systems[1:]])}.json"
        if not path.exists():
            models = [f"--model={folder / 'model'}" for folder in folders]
            command = [sys.executable, "-m", "pyro_embedalign.cli", "evaluate", "--json", *models, task]
            path.write_bytes(subprocess.check_output(command))
        return json.loads(path.read_text())


def tables(results: Results) -> Iterator[str]:
    for number, pair, split in ((2, "enfr", "dev"), (3, "ende", "test")):
        systems = [f"{name}-{pair}-{guide}" for guide in GUIDES for name in ("no_annealing", "embedalign")]
        rows = [
            _row(system, [results.metric(system, split, key) for key in ("l1_accuracy", "l2_accuracy", "aer")], paper)
            for system, paper in zip(systems, ANNEALING[pair], strict=True)
        ]
        yield _table(f"Table {number}: annealing, {pair}, {split}", ["L1 accuracy", "L2 accuracy", "AER"], rows)

    neural = [f"{name}-PAIR-{guide}" for name in ("nibm", "embedalign") for guide in GUIDES]
    rows = [
        _row(
            name.replace("-PAIR", ""), [results.metric(name.replace("PAIR", p), "test", "aer") for p in ACCURACY], paper
        )
        for name, paper in zip(["ibm1-PAIR", "ibm2-PAIR", *neural], AER, strict=True)
    ]
    yield _table("Table 4: test AER", list(ACCURACY), rows)

    for number, pair in enumerate(ACCURACY, 5):
        rows = [
            _row(system, [results.metric(system, "test", f"{side}_accuracy") for side in ("l1", "l2")], paper)
            for system, paper in zip((name.replace("PAIR", pair) for name in neural), ACCURACY[pair], strict=True)
        ]
        yield _table(f"Table {number}: test accuracy, {pair}", ["L1", "L2"], rows)

    rows = [_row("random", [results.evaluation("skipgram", "lst", "gap_random"), "-"], "30.0 -")]
    rows += [_row(s, [results.evaluation(s, "lst", key) for key in ("gap_cos", "gap_kl")], p) for s, p in GAP.items()]
    yield _table("Table 7: lexical substitution, test GAP", ["cosine", "KL"], rows)

    rows = [_row("NMT encoder", ["-"] * len(SENTEVAL_COLUMNS), NMT)]
    rows += [_row(s, [results.evaluation(s, "senteval", *c) for c in SENTEVAL_COLUMNS], p) for s, p in SENTEVAL.items()]
    yield _table("Table 8: SentEval", [" ".join(column).removesuffix(" accuracy") for column in SENTEVAL_COLUMNS], rows)

    systems = ["skipgram", "embedalign-enfr-birnn"]
    rows = []
    for name, paper in SIMILARITY.items():
        sizes = [results.evaluation(systems[1], "wordsim", name, key) for key in ("pairs", "left_out")]
        rows.append(
            _row(name, [*(results.evaluation(s, "wordsim", name, "rho") for s in systems), *sizes], f"{paper} - -")
        )
    yield _table("Table 9: word similarity, 100 times Spearman's ρ", [*systems, "pairs", "left out"], rows)


def _summary(runs: list[dict], keys: Sequence[str]) -> str:
    """The mean over seeds, with the deviation if there are several."""
    values = [value for run in runs if (value := reduce(getitem, keys[:-1], run).get(keys[-1])) is not None]
    if not values or isinstance(values[0], int):
        return f"{values[0]:,}" if values else "-"
    return f"{mean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def _row(name: str, ours: list[str], paper: str) -> list[str]:
    return [name, *(a if b == "-" else f"{a} ({b})" for a, b in zip(ours, paper.split(), strict=True))]


def _table(title: str, columns: list[str], rows: list[list[str]]) -> str:
    lines = [["", *columns], ["---"] * (1 + len(columns)), *rows]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)
