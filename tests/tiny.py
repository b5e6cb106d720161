"""Tiny models and pairs, small enough for brute force."""

from dataclasses import replace

import torch
from pyro.infer import TraceEnum_ELBO

from pyro_embedalign.config.components import CONF
from pyro_embedalign.config.compose import compose
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer

PAIRS = [("a b c", "u v"), ("b", "v w u"), ("c a", "x"), ("d e", "y z")]


def options(group):
    """Without `none`, which leaves a part of the story out, or the guides that need an encoder."""
    return sorted({path.stem for path in (CONF / group).glob("*.yaml")} - {"none", "pretrained", "masked_lm"})


def as_guide(encoder):
    """The settings that make the encoder in a folder the guide."""
    return "guide=pretrained", f"guide.name={encoder}".replace("${", "\\${")


def tiny_aligner(*overrides, bitext=None, **components):
    """An untrained model in double precision, with random weights so that no term is zero."""
    config = compose("dim=3", "words.input_dim=4", "device=cpu", *overrides)
    config = replace(config, **{group: {"_target_": target} for group, target in components.items()})
    aligner = Trainer(config, bitext or Bitext.from_pairs(PAIRS)).aligner
    aligner.networks.directions.double().train()
    torch.manual_seed(config.seed)
    with torch.no_grad():
        for parameter in aligner.networks.directions.parameters():
            parameter.normal_(0, 0.7)
    return aligner


def plain_elbo():
    return TraceEnum_ELBO(max_plate_nesting=2, strict_enumeration_warning=False)


def batch_of(aligner, pairs):
    return aligner.batch(*zip(*pairs, strict=True))


def gradients(value, module):
    found = torch.autograd.grad(value, list(module.parameters()), allow_unused=True, materialize_grads=True)
    return [gradient.to_dense() for gradient in found]
