"""One table and one plot of the runs in a folder, with the mean and deviation over their seeds."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from matplotlib.figure import Figure

_FIGURES = ("aer", "elbo", "log_likelihood", "gap_cos")

Runs = Mapping[str, Sequence[Mapping[str, float]]]  # the figures of each seed, under the settings that they share


def summarize(folder: Path) -> str:
    """Writes `summary.md` and `summary.png` beside the runs, and returns the table, or nothing if none finished."""
    paths = sorted(folder.rglob("metrics.json"), key=lambda path: (len(str(path)), path))  # so that 10 follows 9
    if not paths:
        return ""
    runs = _grouped([json.loads(path.read_bytes()) for path in paths])
    columns = list(dict.fromkeys(column for seeds in runs.values() for figures in seeds for column in figures))
    table = _table(runs, columns)
    (folder / "summary.md").write_text(table, encoding="utf-8")
    if columns:
        _plot(runs, columns).savefig(folder / "summary.png")
    return table


def _grouped(metrics: Sequence[Mapping[str, Any]]) -> Runs:
    """Runs are told apart by the overrides that not all of them have, except the seed."""
    overrides = [[o for o in run.get("overrides", ()) if o.partition("=")[0].lstrip("+") != "seed"] for run in metrics]
    shared = set.intersection(*map(set, overrides))
    runs = defaultdict(list)
    for run, own in zip(metrics, overrides, strict=True):
        label = " ".join(override for override in own if override not in shared) or "all"
        runs[label + " (synthetic)" * (run["data"] == "sample")].append(_figures(run))
    return runs


def _figures(metrics: Mapping[str, Any]) -> dict[str, float]:
    """Those of the dev set only if there are no others."""
    parts = {name: part for name, part in metrics.items() if isinstance(part, dict)}
    if "test" in parts:
        parts.pop("dev", None)
    return {f"{name}.{key}": part[key] for name, part in parts.items() for key in _FIGURES if key in part}


def _values(seeds: Sequence[Mapping[str, float]], column: str) -> list[float]:
    return [figures[column] for figures in seeds if column in figures]


def _table(runs: Runs, columns: Sequence[str]) -> str:
    rows = [["settings", "seeds", *columns], ["---"] * (2 + len(columns))]
    for label, seeds in runs.items():
        cells = [_cell(_values(seeds, column)) for column in columns]
        rows.append([label.replace("|", "\\|").replace("<", "\\<"), str(len(seeds)), *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cell(values: Sequence[float]) -> str:
    if len(values) < 2:
        return f"{values[0]:.2f}" if values else "-"
    return f"{mean(values):.2f} ± {stdev(values):.2f}"


def _plot(runs: Runs, columns: Sequence[str]) -> Figure:
    """A panel for each column, and in it a row for each setting: the mean, with a bar of one deviation."""
    figure = Figure(figsize=(2.5 + 2.6 * len(columns), 1.2 + 0.4 * len(runs)), layout="constrained")
    panels = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
    for axes, column in zip(panels, columns, strict=True):
        for row, seeds in enumerate(runs.values()):
            if values := _values(seeds, column):
                axes.errorbar(mean(values), row, xerr=stdev(values) if values[1:] else None, fmt="oC0", capsize=3)
        axes.set_title(column, fontsize="medium")
        axes.locator_params(axis="x", nbins=4)
        axes.grid(alpha=0.3)
    panels[0].set_yticks(range(len(runs)), list(runs), parse_math=False)
    panels[0].set_ylim(len(runs) - 0.5, -0.5)
    return figure
