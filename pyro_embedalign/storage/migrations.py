"""The one place that knows what earlier releases stored. Each format is brought to the next, as it is loaded.

A model's manifest and a checkpoint's metadata both hold a `format_version` and a `config`.
"""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyro_embedalign.config.components import from_stored, require_imported
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.normalization import LOWER
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary

FORMAT_VERSION = 3

# Format 1 named each class by its path at the time. This table must not follow a class that moves.
_OPTIONS_IN_FORMAT_1 = {
    "words": {"vectors.Tables": "rows", "subwords.SubwordTables": "subwords"},
    "latent": {
        "latents.StandardLatent": "standard",
        "latents.SentenceLatent": "sentence",
        "latents.PointLatent": "point",
    },
    "prior": {
        "priors.UniformPrior": "uniform",
        "priors.DiagonalPrior": "diagonal",
        "priors.HMMPrior": "hmm",
        "priors.MarkovHMMPrior": "hmm_markov",
    },
    "guide": {
        "guides.BowGuide": "bow",
        "guides.BiRNNGuide": "birnn",
        "guides.ConvGuide": "conv",
        "pretrained.guide.PretrainedGuide": "pretrained",
    },
    "likelihood": {
        "likelihoods.Likelihood": "softmax",
        "likelihoods.CSSLikelihood": "css",
        "likelihoods.FrequencyCSSLikelihood": "frequency_css",
        "likelihoods.NoLikelihood": "none",
    },
    "l1_likelihood": {
        "likelihoods.CSSLikelihood": "css",
        "likelihoods.FrequencyCSSLikelihood": "frequency_css",
        "likelihoods.NoLikelihood": "none",
    },
    "collocation": {"collocation.Collocation": "history"},
    "head": {"layers.Layer": "linear", "layers.HiddenLayer": "mlp"},
    "decoder": {"layers.Layer": "linear", "layers.HiddenLayer": "mlp"},
}
# The experiments of format 2 that are gone, and the nearest of today's.
_NEAREST_EXPERIMENT = {
    "no_counts": "align",
    "encoder": "align",
    "embed_conv": "embed",
    "embed_projected": "embed_pretrained",
}


def read_config(path: Path, stored: Mapping[str, Any]) -> Config:
    version, config = stored["format_version"], copy.deepcopy(dict(stored["config"]))
    require(
        version <= FORMAT_VERSION,
        f"{path} is from a newer version (format {version}; this one reads up to {FORMAT_VERSION}); "
        "upgrade pyro-embedalign",
    )
    if version == 1:
        _format_1_to_2(config)
    if version <= 2:
        _format_2_to_3(config, has_corrector="corrector.safetensors" in model_files(stored))
    try:
        current = from_stored(config)
    except InputError as error:
        raise InputError(f"{path} is damaged, or from a newer version: {error}") from None
    require_imported(path, current)
    return current


def read_vocabularies(stored: Mapping[str, Any]) -> Vocabularies:
    """Format 1 had one normalisation, and did not name it."""

    def read(side: Mapping[str, Any]) -> Vocabulary:
        return Vocabulary(**{"normalization": LOWER, **side})

    others = {language: read(side) for language, side in dict(stored["others"]).items()}
    return Vocabularies(read(stored["l1"]), read(stored["l2"]), others)


def model_files(manifest: Mapping[str, Any]) -> list[str]:
    """Format 1 had the weights alone, and did not list them."""
    return list(manifest.get("files", ["weights.safetensors"]))


def is_grid_corrector(arrays: Mapping[str, Any]) -> bool:
    """Format 2 had another network, which a model keeps if it is saved again."""
    return "scaling" in arrays


def has_checksums(version: int) -> bool:
    return version > 1


def may_lack(version: int, tensor: str) -> bool:
    """Format 1 left out what `pyro.param` made, which had kept its initial value."""
    return version == 1 and "params.[" in tensor


def _format_1_to_2(config: dict[str, Any]) -> None:
    for group, options in _OPTIONS_IN_FORMAT_1.items():
        arguments = dict(config.get(group, {}))
        by_path = {f"pyro_embedalign.{path}": option for path, option in options.items()}
        if option := by_path.get(arguments.pop("_target_", None)):
            config[group] = {"_option_": option} | arguments
    config["data"]["text_version"] = 1
    # The experiment was not recorded, but the aligner's two had values that no other had.
    if config["trainer"]["opening"] == 20_000 or config["trainer"]["batch_scale"] == 1.5:
        config["preset"] = "fast"
    elif config["trainer"]["opening"] == 40_000 and config["directions"] == "both":
        config["preset"] = "align"


def _format_2_to_3(config: dict[str, Any], has_corrector: bool) -> None:
    """Every weight stays. Training goes on with no warm-up of the HMM, and no agreement between the directions."""
    preset = config.pop("preset", None)
    config["experiment"] = _NEAREST_EXPERIMENT.get(preset, preset)
    config["members"] = config.pop("ensemble", None) or 1
    if config["data"].pop("text_version", None) == 1:
        config["normalization"] = LOWER
    for key in ("opening", "agreement"):
        config["trainer"].pop(key, None)
    if {"reach", "near", "warmup", "tension"} <= config["prior"].keys():  # the HMM, or a user's subclass of it
        del config["prior"]["warmup"], config["prior"]["tension"]

    if {"cue_dim", "fragments", "word_rate"} <= config["guide"].keys():  # the context guide; training alone read them
        del config["guide"]["fragments"], config["guide"]["word_rate"]
    config.get("corrector", {}).pop("width", None)  # a stored corrector's arrays give it
    counts = config.get("counts", {})
    counts.pop("implies", None)
    if "doubt" in counts:
        counts["smoothing"] = counts.pop("doubt")
    if config["decode"].get("threshold") is None:
        is_vote = config["members"] >= 3 and not (counts or has_corrector)
        config["decode"]["threshold"] = 0.4 if is_vote else 0.5
