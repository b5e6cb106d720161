"""Why neural IBM 1 loses to IBM 1 at the small size: `python -m benchmarks.paper.neural_ibm`.

Test AER on a little of Hansards, as training goes on. Needs EMBEDALIGN_DATA.
"""

import tempfile
from pathlib import Path

from benchmarks.paper.runs import RATES
from pyro_embedalign import score
from pyro_embedalign.config.compose import compose
from pyro_embedalign.corpora.loading import load_corpus
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.training.trainer import Trainer

TEXT = "data=hansards100k", "data.limit=4000", "threads=1"
EPOCHS = 3, 10, 30


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(f"IBM 1: {run_experiment(compose('+experiment=ibm1', *TEXT), Path(folder))['test']['aer']:.1f}")
    for decoder in ("mlp", "linear"):
        settings = f"decoder={decoder}", f"trainer.epochs={EPOCHS[-1]}", "likelihood.negatives=200", *RATES
        config = compose("+experiment=nibm", "guide=bow", *settings, *TEXT)
        corpus = load_corpus(config.data)
        trainer, test = Trainer(config, corpus.train, progress=False), corpus.gold["test"]
        for epoch in trainer.epochs():
            if epoch.epoch in EPOCHS:
                aer = score(test.links, trainer.aligner.align_bitext(test.bitext))["aer"]
                print(f"neural, decoder={decoder}, {epoch.epoch} epochs: {aer:.1f}", flush=True)


if __name__ == "__main__":
    main()
