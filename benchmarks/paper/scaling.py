"""What the paper's GAP takes: `python -m benchmarks.paper.scaling`.

The paper's BoW model, on three sizes of its Europarl text and on all of `hansards_europarl`, scored on the test split
after each epoch.
Needs EMBEDALIGN_DATA. The figures and checkpoints are kept under runs/scaling/, and a stopped run goes on.
"""

import argparse
import json
from pathlib import Path

from benchmarks.paper.runs import RATES, SIZES
from pyro_embedalign import evaluate
from pyro_embedalign.config.compose import compose
from pyro_embedalign.corpora.loading import load_corpus
from pyro_embedalign.training.trainer import Trainer

TEXTS = {str(pairs): ("data=europarl_enfr", f"data.limit={pairs}") for pairs in (44_000, 175_000, 700_000)}
TEXTS["all"] = ("data=hansards_europarl",)
EPOCHS = 5
SYSTEM = "+experiment=enfr", "guide=bow", f"likelihood.negatives={SIZES['small'].negatives}"


def gaps_by_epoch(pairs: str, root: Path) -> dict[str, float]:
    """The rates do not decay, so the first epochs of a run are the same as a shorter run."""
    figures, checkpoint = root / f"{pairs}.json", root / f"{pairs}.checkpoint"
    gaps = json.loads(figures.read_text()) if figures.exists() else {}
    if len(gaps) < EPOCHS:
        length = *TEXTS[pairs], f"trainer.epochs={EPOCHS}", f"resume={checkpoint.exists()}"
        config = compose(*SYSTEM, *RATES, *length, "threads=1")
        trainer = Trainer(config, load_corpus(config.data).train, checkpoint=checkpoint)
        for epoch in trainer.epochs():
            gaps[str(epoch.epoch)] = evaluate(trainer.aligner, ["lst"])["lst"]["gap_cos"]
            figures.write_text(json.dumps(gaps))
    return gaps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", nargs="+", choices=TEXTS, default=TEXTS)
    root = Path("runs/scaling")
    root.mkdir(parents=True, exist_ok=True)
    print(f"| pairs | {' | '.join(f'epoch {k + 1}' for k in range(EPOCHS))} |\n" + "| --- " * (1 + EPOCHS) + "|")
    for pairs in parser.parse_args().pairs:
        print(f"| {pairs} | {' | '.join(f'{gap:.1f}' for gap in gaps_by_epoch(pairs, root).values())} |", flush=True)


if __name__ == "__main__":
    main()
