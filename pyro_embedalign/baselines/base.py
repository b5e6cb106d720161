"""What `python -m pyro_embedalign.run` needs of a system that is not the Pyro model."""

from pathlib import Path
from typing import Any

from pyro_embedalign.config.schema import Config
from pyro_embedalign.corpora.loading import Corpus


class Baseline:
    def run(self, config: Config, corpus: Corpus, folder: Path) -> dict[str, Any]:
        """Trains, writes what it has to `folder`, and returns its figures for each set of gold links."""
        raise NotImplementedError
