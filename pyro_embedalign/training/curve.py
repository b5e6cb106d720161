"""The training curve, as JSON lines and as a picture."""

import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_PANELS = {"elbo": "ELBO per pair", "kl_weight": "KL weight", "dev_aer": "dev AER (%)"}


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
        if not self.records:
            return
        keys = [key for key in _PANELS if key in self.records[0]]
        figure = Figure(figsize=(4 * len(keys), 3), layout="constrained")
        for axes, key in zip(figure.subplots(1, len(keys)), keys, strict=True):
            axes.plot([r["epoch"] for r in self.records], [r[key] for r in self.records], marker=".")
            axes.set(xlabel="epoch", title=_PANELS[key])
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.savefig(self.folder / "curve.png")
