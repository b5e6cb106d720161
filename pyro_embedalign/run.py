"""The entry point for experiments: `python -m pyro_embedalign.run +experiment=enfr`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from pyro_embedalign.cli.console import console
from pyro_embedalign.config.components import CONF, outside_classes, resolve
from pyro_embedalign.config.compose import Overrides, hydra_errors
from pyro_embedalign.config.schema import Config
from pyro_embedalign.storage.checkpoint import CHECKPOINT, stored_config
from pyro_embedalign.training import cluster


@hydra.main(str(CONF), "config", version_base="1.3")
@console()  # here too: Hydra prints a line of its own before it passes a job's error on
def run(values: DictConfig) -> None:
    job = HydraConfig.get()
    folder = Path(job.runtime.output_dir)
    config = replace(Config.parse(values), experiment=job.runtime.choices.get("experiment"))
    for group, target in outside_classes(config).items():  # the user names these, so the run's own files may too
        resolve(group, target)
    if config.resume and (checkpoint := folder / CHECKPOINT).exists():
        config = Overrides.from_hydra(job.overrides.task, config).resumed_config(checkpoint, stored_config(checkpoint))
    from pyro_embedalign.experiment import run_experiment  # after the checks: importing torch takes seconds

    metrics = run_experiment(config, folder, list(job.overrides.task))
    label = " (synthetic)" if config.data.name == "sample" else ""
    for split, figures in metrics.items():
        if isinstance(figures, dict):
            print(
                f"{split}{label}:",
                "  ".join(f"{key} {value:.1f}" for key, value in figures.items() if isinstance(value, float)),
            )
    if metrics and (folder / "model").exists():
        print(f"model: {folder / 'model'}")


class Summary(Callback):
    """conf/config.yaml has Hydra call it."""

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        from pyro_embedalign.evaluation.summary import summarize

        folder = Path(config.hydra.sweep.dir)
        if cluster.rank() == 0 and (table := summarize(folder)):
            print(f"\n{table}\nsummary: {folder / 'summary.md'}")


def main() -> None:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, and we report them
    with console(), hydra_errors():
        run()


if __name__ == "__main__":
    main()
