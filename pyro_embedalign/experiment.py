"""One run: train, keep the best epoch, evaluate it, and write the run folder."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pyro_embedalign import __version__
from pyro_embedalign.aligner import Aligner
from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config
from pyro_embedalign.corpora.loading import Corpus, GoldSet, load_corpus
from pyro_embedalign.embeddings.in_context import mean_over_contexts
from pyro_embedalign.errors import TrainingDiverged, require
from pyro_embedalign.evaluation.accuracy import word_accuracy
from pyro_embedalign.evaluation.baselines import Baseline
from pyro_embedalign.evaluation.likelihood import held_out_likelihood
from pyro_embedalign.evaluation.tasks import check_tasks, evaluate
from pyro_embedalign.links.scores import score
from pyro_embedalign.storage import model_folder
from pyro_embedalign.storage.checkpoint import CHECKPOINT, check_checkpoint
from pyro_embedalign.system.devices import available_threads, choose_device, using_threads
from pyro_embedalign.system.files import atomic_write, remove_scratch
from pyro_embedalign.system.signals import deferred_signals
from pyro_embedalign.training import cluster
from pyro_embedalign.training.curve import Curve
from pyro_embedalign.training.trainer import Trainer

log = logging.getLogger(__name__)


def run_experiment(config: Config, folder: Path, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """Returns what it writes to `metrics.json`, which records the `overrides` that gave `config`.

    Under torchrun the first process does, and the others return {}.
    """
    choose_device(config.device)
    require(not (folder / "metrics.json").exists(), f"a finished run already exists in {folder}; choose another folder")
    if not (config.resume and (folder / CHECKPOINT).exists()):
        check_checkpoint(folder / CHECKPOINT, config.resume)
        model_folder.check_can_save(folder / "model")
    baseline = component("baseline", config.baseline, Baseline) if config.baseline else None
    require(not baseline or cluster.size() == 1, "a baseline runs in one process")
    check_tasks(config.evaluation.tasks, config.data.root)
    has_embeddings = not (baseline or config.counts_only)
    require(has_embeddings or not config.evaluation.tasks, "evaluation.tasks needs a model with networks")
    corpus = load_corpus(config.data)
    folder.mkdir(parents=True, exist_ok=True)
    with using_threads(available_threads(config.threads)):
        run = baseline.run if baseline else _run_model
        figures = run(config, corpus, folder)
    if cluster.rank() > 0:
        return {}
    metrics = {
        "version": __version__,
        "data": config.data.name,
        "seed": config.seed,
        "overrides": list(overrides),
    } | figures
    with deferred_signals():  # a run that has this file is finished
        with atomic_write(folder / "metrics.json") as scratch:
            scratch.write_text(json.dumps(metrics, indent=2) + "\n")
        remove_scratch(folder / CHECKPOINT)
        (folder / CHECKPOINT).unlink(missing_ok=True)
    return metrics


def _run_model(config: Config, corpus: Corpus, folder: Path) -> dict[str, Any]:
    trainer = Trainer(config, corpus.train, checkpoint=folder / CHECKPOINT)
    aligner, model, figures = trainer.aligner, folder / "model", dict[str, Any]()
    if cluster.rank() > 0:
        trainer.train()
        return {}
    if networks := aligner.networks:
        sizes = len(corpus.train), len(aligner.l1), len(aligner.l2)
        log.info("%d pairs; %d L1 and %d L2 words; %s", *sizes, networks.device)
        dev = corpus.gold.get("dev") if aligner.forward.generates_l2 else None
        figures["best_epoch"] = _train_and_select(trainer, dev, folder)
        networks.read(model_folder.read(model))
        if not aligner.forward.encoder.has_own_vectors:
            with aligner.forward.evaluating():
                model_folder.add_types(model, mean_over_contexts(aligner.forward, trainer.bitext.l1))
    else:
        trainer.train()
        if not (config.resume and model.exists()):  # the run that stopped saved the same counts
            aligner.save(model)
    figures |= {name: _evaluate(aligner, gold, folder / f"{name}.links") for name, gold in corpus.gold.items()}
    return figures | evaluate(aligner, config.evaluation.tasks, data_root=config.data.root)


def _train_and_select(trainer: Trainer, dev: GoldSet | None, folder: Path) -> int:
    """Saves the epoch with the lowest dev AER, or with no dev links the last, and returns its number."""
    aligner, curve, model = trainer.aligner, Curve(folder, bool(trainer.checkpointer.resumed)), folder / "model"
    try:
        for epoch in trainer.epochs():
            if epoch.epoch <= len(curve.records):  # it ended after the checkpoint that this run resumes from
                continue
            record = asdict(epoch)
            if dev:
                record["dev_aer"] = score(dev.links, aligner.align_bitext(dev.bitext))["aer"]
            log.info("  ".join(f"{key} {value:.5g}" for key, value in record.items()))
            if _best_epoch([*curve.records, record]) == epoch.epoch:
                if model.exists() and any(model.iterdir()):
                    model_folder.replace_weights(model, aligner.require_networks().to_arrays())
                else:
                    aligner.save(model)
            curve.add(record)
    except TrainingDiverged as error:
        best = _best_epoch(curve.records)
        kept = f"the model of epoch {best} is in {model}" if best else "no epoch finished, so none is saved"
        raise TrainingDiverged(f"{error}; {kept}") from None
    finally:
        curve.draw()
    return _best_epoch(curve.records)


def _best_epoch(records: list[dict[str, float]]) -> int:
    """The latest of equals, or 0 if there is none."""
    return int(min(reversed(records), key=lambda record: record.get("dev_aer", 0), default={"epoch": 0})["epoch"])


def _evaluate(aligner: Aligner, gold: GoldSet, links_file: Path) -> dict[str, float]:
    aligner = aligner.into(gold.language) if gold.language else aligner
    figures: dict[str, float] = {}
    if not aligner.networks or aligner.forward.generates_l2:
        alignments = list(aligner.align_bitext(gold.bitext))
        links_file.write_text("".join(f"{alignment}\n" for alignment in alignments), newline="\n")
        figures |= score(gold.links, alignments)
    if aligner.networks:
        encoded = aligner.encode(gold.bitext)
        with aligner.forward.evaluating():
            figures |= word_accuracy(aligner.forward, encoded)
        if samples := aligner.config.evaluation.samples:
            figures |= held_out_likelihood(aligner.forward, encoded, samples, aligner.config.seed)
    return figures
