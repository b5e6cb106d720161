"""The captured step against the eager one, and all of Hansards, on a GPU: `python -m benchmarks.gpu`.

Needs EMBEDALIGN_DATA and psutil.
"""

import tempfile
import time
from pathlib import Path

import pyro
import torch

from benchmarks.align import HEADER, ours, print_row
from benchmarks.tasks import load_task
from pyro_embedalign.config.compose import compose
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.captured import CapturedStep
from pyro_embedalign.training.schedules import Plan
from pyro_embedalign.training.step import Step
from pyro_embedalign.training.trainer import Trainer

MODELS = {"bow": ("+experiment=enfr", "guide=bow"), "birnn": ("+experiment=enfr",), "aligner": ("+experiment=align",)}


def pairs_a_second(kind: type[Step], trainer: Trainer, steps: int) -> float:
    """Over the same batches a fourth time, when each shape has been captured."""
    config = trainer.aligner.config.trainer
    step, batches = kind(trainer.aligner.forward.train(), config), Plan(trainer.bitext, config, 0).batches(0)[:steps]
    step.set_progress(1, 2)
    for _ in range(4):
        began = time.perf_counter()
        float(sum(step(trainer.bitext, pairs)[0].clone() for pairs in batches))  # waits for the last of them
    return sum(map(len, batches)) / (time.perf_counter() - began)


def main() -> None:
    if not torch.cuda.is_available():
        print("There is no GPU, so its rows are not measured.")
        return
    pyro.enable_validation(False)  # as in training
    bitext = Bitext.from_pairs(load_task("hansards100k", "test").pairs)
    print(f"| {torch.cuda.get_device_name()} | eager, pairs/s | captured | ratio |\n" + "| --- " * 4 + "|")
    for name, settings in MODELS.items():
        trainer = Trainer(compose(*settings, "device=cuda"), bitext)
        eager, captured = (pairs_a_second(kind, trainer, 100) for kind in (Step, CapturedStep))
        print(f"| {name} | {eager:,.0f} | {captured:,.0f} | {captured / eager:.1f} |", flush=True)

    print("\n" + HEADER)
    task = load_task("hansards", "test")
    with tempfile.TemporaryDirectory() as folder:
        print_row("hansards", task, "ours, on the GPU", ours(task, Path(folder), "--device", "cuda"))


if __name__ == "__main__":
    main()
