"""From a config to a model."""

import inspect
import pkgutil
from typing import Any, TypeVar

from pyro_embedalign.config import Component, Config
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.guides import Guide
from pyro_embedalign.latents import Latent
from pyro_embedalign.layers import Layer
from pyro_embedalign.likelihoods import Likelihood
from pyro_embedalign.model import AlignmentPrior, EmbedAlign
from pyro_embedalign.text.vocabulary import Vocabulary
from pyro_embedalign.vectors import Tables, WordVectors

T = TypeVar("T")
_ACCEPTED: dict[Any, tuple[type, ...]] = {bool: (bool,), int: (int,), float: (int, float), str: (str,)}


def build_direction(config: Config, l1: Vocabulary, l2: Vocabulary, blank: bool = False) -> EmbedAlign:
    """A `blank` one is quicker to make, and is of no use until weights are loaded into it."""
    inputs, l1_outputs, l2_outputs = component("words", config.words, Tables)(l1, l2, config.dim)
    for vectors in () if blank else (inputs, l1_outputs, l2_outputs):
        vectors.initialize()
    guide = component("guide", config.guide, Guide, inputs, config.dim)
    guide.head = component("head", config.head, Layer, guide.scale.in_features)
    return EmbedAlign(
        component("latent", config.latent, Latent, config.dim),
        component("prior", config.prior, AlignmentPrior, config.dim),
        guide,
        _likelihood("l1_likelihood" if config.l1_likelihood else "likelihood", config, l1_outputs),
        _likelihood("likelihood", config, l2_outputs),
    )


def _likelihood(group: str, config: Config, vectors: WordVectors) -> Likelihood:
    likelihood = component(group, getattr(config, group), Likelihood, vectors)
    likelihood.decoder = component("decoder", config.decoder, Layer, config.dim)
    return likelihood


def component(group: str, values: Component, base: type[T], *args: Any) -> T:
    """Unlike Hydra's `instantiate`, calls only subclasses of `base`: a config may come from a saved model."""
    options = dict(values)
    target = options.pop("_target_", "")
    try:
        cls = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{group}: cannot import {target!r}: {error}") from None
    require(isinstance(cls, type) and issubclass(cls, base), f"{group}: {target} is not a {base.__name__}")
    annotations = {name: p.annotation for name, p in inspect.signature(cls).parameters.items()}
    for key, value in options.items():
        if (kind := annotations.get(key, object)) in _ACCEPTED:
            require(type(value) in _ACCEPTED[kind], f"{group}.{key} must be of type {kind.__name__}, not {value!r}")
    try:
        inspect.signature(cls).bind(*args, **options)
    except TypeError as error:
        raise InputError(f"{group}: {target} {error}") from None
    return cls(*args, **options)
