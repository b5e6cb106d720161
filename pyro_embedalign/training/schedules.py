"""How long to train, and what changes as training goes on."""

from pyro_embedalign.config import KLConfig, TrainerConfig


def kl_weight(config: KLConfig, step: int, progress: float) -> float:
    """Rises over the first `ramp` share of training or, as in the paper, by `increment` every `every` updates."""
    if not config.anneal:
        return config.max_weight
    if config.ramp:
        return config.max_weight * min(1.0, progress / config.ramp)
    return min(config.max_weight, config.increment * (step // config.every))


def epochs_and_batch_size(config: TrainerConfig, pairs: int) -> tuple[int, int]:
    """Those that the config leaves open follow the corpus: a small one needs more passes in smaller steps."""
    size = pairs / 100_000
    epochs = min(20, max(1, round(2 * size**-0.41)))
    batch_size = min(128, max(8, round(64 * size**0.32)))
    return config.epochs or epochs, config.batch_size or batch_size
