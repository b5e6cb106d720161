"""Reading what earlier releases stored. A model's manifest and a checkpoint's metadata both hold a config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyro_embedalign.config.options import from_stored
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import InputError, require

FORMAT_VERSION = 2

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


def read_config(path: Path, stored: Mapping[str, Any]) -> Config:
    """`stored` has the `format_version` and the `config` of the file at `path`."""
    version = stored["format_version"]
    require(
        version <= FORMAT_VERSION,
        f"{path} is from a newer version (format {version}; this one reads up to {FORMAT_VERSION}); "
        "upgrade pyro-embedalign",
    )
    try:
        return from_stored(_from_format_1(stored["config"]) if version == 1 else stored["config"])
    except InputError as error:
        raise InputError(f"{path} is damaged, or from a newer version: {error}") from None


def may_lack(version: int, tensor: str) -> bool:
    """Format 1 left out what `pyro.param` made, which had kept its initial value."""
    return version == 1 and "params.[" in tensor


def _from_format_1(config: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(config)
    for group, options in _OPTIONS_IN_FORMAT_1.items():
        arguments = dict(values.get(group, {}))
        by_path = {f"pyro_embedalign.{path}": option for path, option in options.items()}
        if option := by_path.get(arguments.pop("_target_", None)):
            values[group] = {"_option_": option} | arguments
    values["data"] = {**values.get("data", {}), "text_version": 1}
    trainer = values["trainer"]
    if trainer["opening"] == 20_000 or trainer["batch_scale"] == 1.5:  # no other preset had either
        values["preset"] = "fast"
    return values
