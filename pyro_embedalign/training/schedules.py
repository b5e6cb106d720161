"""What changes as training goes on."""

from pyro_embedalign.config import KLConfig


def kl_weight(config: KLConfig, step: int) -> float:
    """The paper's annealing adds `increment` every `every` updates."""
    if not config.anneal:
        return config.max_weight
    return min(config.max_weight, config.increment * (step // config.every))
