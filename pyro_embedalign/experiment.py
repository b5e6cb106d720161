"""One run: train, keep the best epoch, evaluate it, and write the run folder."""

import json
import logging
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pyro_embedalign import storage
from pyro_embedalign.aligner import Aligner
from pyro_embedalign.alignment.scores import score
from pyro_embedalign.config import Config
from pyro_embedalign.corpora import GoldSet, load_corpus
from pyro_embedalign.devices import choose_device
from pyro_embedalign.embeddings import mean_over_contexts
from pyro_embedalign.errors import TrainingDiverged
from pyro_embedalign.evaluation.accuracy import word_accuracy
from pyro_embedalign.training.curve import Curve
from pyro_embedalign.training.trainer import Trainer

log = logging.getLogger(__name__)


def run_experiment(config: Config, folder: Path) -> dict[str, Any]:
    """Returns what it writes to `metrics.json`."""
    choose_device(config.device)
    storage.check_can_save(folder / "model")
    corpus = load_corpus(config.data)
    trainer = Trainer(config, corpus.train)
    aligner = trainer.aligner
    log.info("%d pairs; %d L1 and %d L2 words; %s", len(corpus.train), len(aligner.l1), len(aligner.l2), aligner.device)

    folder.mkdir(parents=True, exist_ok=True)
    best_epoch = _train_and_select(trainer, corpus.gold.get("dev") if _gives_links(aligner) else None, folder)
    storage.read_weights(folder / "model", aligner.directions)
    storage.add_types(folder / "model", mean_over_contexts(aligner.forward.encoder, trainer.bitext.l1))

    metrics: dict[str, Any] = {"data": config.data.name, "seed": config.seed, "best_epoch": best_epoch}
    for name, gold in corpus.gold.items():
        metrics[name] = _evaluate(aligner, gold, folder / f"{name}.links")
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n")
    return metrics


def _train_and_select(trainer: Trainer, dev: GoldSet | None, folder: Path) -> int:
    """Saves the epoch with the lowest dev AER, or with no dev links the last, and returns its number."""
    aligner, curve, model = trainer.aligner, Curve(folder), folder / "model"
    best_epoch, best_aer = 0, math.inf
    try:
        for epoch in trainer.epochs():
            record = asdict(epoch)
            if dev:
                record["dev_aer"] = score(dev.links, aligner.align_bitext(dev.bitext))["aer"]
            curve.add(record)
            log.info("  ".join(f"{key} {value:.5g}" for key, value in record.items()))
            if record.get("dev_aer", 0) <= best_aer:
                if best_epoch:
                    storage.replace_weights(model, aligner.directions)
                else:
                    aligner.save(model)
                best_epoch, best_aer = epoch.epoch, record.get("dev_aer", 0)
    except TrainingDiverged as error:
        kept = f"the model of epoch {best_epoch} is in {model}" if best_epoch else "no epoch finished, so none is saved"
        raise TrainingDiverged(f"{error}; {kept}") from None
    finally:
        curve.draw()
    return best_epoch


def _evaluate(aligner: Aligner, gold: GoldSet, links_file: Path) -> dict[str, float]:
    accuracy = word_accuracy(aligner.forward, aligner.encode(gold.bitext))
    if not _gives_links(aligner):
        return accuracy
    alignments = list(aligner.align_bitext(gold.bitext))
    links_file.write_text("".join(f"{alignment}\n" for alignment in alignments))
    return score(gold.links, alignments) | accuracy


def _gives_links(aligner: Aligner) -> bool:
    return aligner.forward.l2_given_z.generates
