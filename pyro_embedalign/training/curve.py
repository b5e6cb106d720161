"""The training curve, as JSON lines and as a picture."""

import json
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

# Not the ELBO: while the KL weight is near 0 it falls as the model improves, and its KL hides all else.
_PANELS = {
    "loss": "objective: loss per pair (minimised)",
    "kl": "KL per pair (not weighted)",
    "kl_weight": "weight of the KL in the loss",
    "dev_aer": "dev AER (%)",
}


class Curve:
    def __init__(self, folder: Path, resume: bool = False) -> None:
        self.folder, self.path = folder, folder / "curve.jsonl"
        lines = self.path.read_text().splitlines() if resume and self.path.exists() else []
        self.records: list[dict[str, float]] = list(map(json.loads, lines))

    def add(self, record: dict[str, float]) -> None:
        with open(self.path, "a" if self.records else "w") as file:
            print(json.dumps(record), file=file)
        self.records.append(record)

    def draw(self) -> None:
        if self.records:
            self.figure().savefig(self.folder / "curve.png")

    def figure(self) -> Figure:
        keys = [key for key in _PANELS if key in self.records[0]]
        figure = Figure(figsize=(3.6 * len(keys), 3), layout="constrained")
        for axes, key in zip(figure.subplots(1, len(keys)), keys, strict=True):
            _plot(axes, [r["epoch"] for r in self.records], [r[key] for r in self.records])
            axes.set_title(_PANELS[key], fontsize="medium")
        return figure


def _plot(axes: Axes, epochs: list[float], values: list[float]) -> None:
    """The last value is written out, and the axis reaches 0, so that a single epoch can be read too."""
    axes.plot(epochs, values, marker="o", markersize=4, clip_on=False)
    last = f"{values[-1]:,.0f}" if abs(values[-1]) >= 1000 else f"{values[-1]:.4g}"
    axes.annotate(last, (epochs[-1], values[-1]), xytext=(0, 6), textcoords="offset points", ha="center")
    low, high = min(0, *values), max(0, *values)
    margin = max(0.5, 0.1 * len(epochs))
    axes.set(
        xlabel="epoch", xlim=(epochs[0] - margin, epochs[-1] + margin), ylim=(low, high + (0.15 * (high - low) or 1))
    )
    ticks = MaxNLocator(6, integer=True).tick_values(0, epochs[-1])
    axes.set_xticks([tick for tick in ticks if epochs[0] <= tick <= epochs[-1]])
    axes.grid(alpha=0.3)
