"""From a config to a model."""

from contextlib import suppress

import numpy as np
import pyro
import torch
from pyro import poutine

from pyro_embedalign.batch import Batch
from pyro_embedalign.config.components import component
from pyro_embedalign.config.options import is_built_in
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import require
from pyro_embedalign.guides import Guide
from pyro_embedalign.latents import Latent
from pyro_embedalign.layers import Layer
from pyro_embedalign.likelihoods import Likelihood
from pyro_embedalign.model import L2, AlignmentPrior, EmbedAlign
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabularies
from pyro_embedalign.vectors import Tables, WordVectors


def build_direction(config: Config, words: Vocabularies, blank: bool = False) -> EmbedAlign:
    """A `blank` one is quicker to make, and is of no use until weights are loaded into it."""
    tables = component("words", config.words, Tables)
    inputs, l1_outputs, l2_outputs = tables(words.l1, words.l2, config.dim)
    outputs = {language: tables.outputs_like(l2_outputs, other) for language, other in words.others.items()}
    for vectors in () if blank else (inputs, l1_outputs, l2_outputs, *outputs.values()):
        vectors.initialize()
    guide = component("guide", config.guide, Guide, inputs, config.dim)
    guide.meet(l1_outputs)
    guide.head = component("head", config.head, Layer, guide.scale.in_features)
    direction = EmbedAlign(
        component("latent", config.latent, Latent, config.dim),
        guide,
        _likelihood("l1_likelihood" if config.l1_likelihood else "likelihood", config, l1_outputs),
        _l2(config, l2_outputs),
        {language: _l2(config, vectors) for language, vectors in outputs.items()},
    )
    if not direction.generates_l2:
        require(direction.generates_l1, "with likelihood=none, l1_likelihood must be one that generates words")
        require(not outputs, "likelihood=none generates no L2, so it takes no data.others")
    if not is_built_in(config):
        _find_params(direction, words)
    return direction


@torch.no_grad()
def _find_params(direction: EmbedAlign, words: Vocabularies) -> None:
    """Tells the story once in each mode and phase, so that each `pyro.param` exists before training or loading."""
    sides = words.l1, words.l2, *words.others.values()
    x, y, *others = (Sentences.from_tokens([side.words[:1] * 2]) for side in sides)
    bitext = words.encode(Bitext(x, y, dict(zip(words.others, others, strict=True))))
    batch = Batch.of(bitext, np.array([0]), torch.device("cpu"))
    buffers = [(buffer, buffer.clone()) for buffer in direction.buffers()]  # such as a batch norm's
    direction.params.is_open = True
    with torch.random.fork_rng([]), poutine.block(), pyro.validation_enabled(False), direction.own_params():
        for training, progress in ((False, 1.0), (True, 0.0), (True, 1.0)):
            direction.train(training).l2.prior.set_progress(progress)
            direction.model(batch)
            direction.guide(batch)
        if direction.generates_l2:
            with suppress(NotImplementedError):  # a prior with sites of its own may give no links
                direction.eval().links(batch)
    direction.train().params.is_open = False
    for buffer, before in buffers:
        buffer.copy_(before)


def _l2(config: Config, vectors: WordVectors) -> L2:
    prior = component("prior", config.prior, AlignmentPrior, config.dim)
    if config.collocation:
        prior = component("collocation", config.collocation, AlignmentPrior, prior, config.dim)
    return L2(prior, _likelihood("likelihood", config, vectors))


def _likelihood(group: str, config: Config, vectors: WordVectors) -> Likelihood:
    likelihood = component(group, getattr(config, group), Likelihood, vectors)
    likelihood.decoder = component("decoder", config.decoder, Layer, vectors.dim)
    return likelihood
