"""Substitutes from one model, sampled or ranked, with the tables that they need made once."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor

from pyro_embedalign.batch import Words
from pyro_embedalign.errors import require
from pyro_embedalign.meaning import ranking
from pyro_embedalign.meaning.sampling import Pivot, sample_substitutes
from pyro_embedalign.meaning.types import WordTypes
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.ops import isolation

MEASURES = ("cos", "kl", "translations")


class Substituter:
    """A snapshot: make a new one if the model trains further. `types` is called if a pivot is asked for."""

    def __init__(self, direction: EmbedAlign, types: Callable[[], WordTypes]) -> None:
        self.direction, self.types = direction, types

    @torch.no_grad()
    def sample(
        self, sentence: Words, position: int, samples: int, temperature: float, pivot: bool, seed: int
    ) -> list[tuple[str, float]]:
        words, device = self.direction.encoder.vectors.vocabulary.words, sentence.ids.device
        require(samples > 0 and 0 < temperature < float("inf"), "samples and temperature must be positive")
        require(0 <= seed < 2**32, "seed must be between 0 and 2^32 - 1")
        require(len(words) > 1, "the model knows one L1 word, so it has no substitutes")
        require(self.direction.generates_l1, "this model does not generate L1; give it candidates to rank")
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            isolation.seed(seed, device)
            logits = self._pivot if pivot else self._direct
            counts = sample_substitutes(self.direction, sentence, position, samples, temperature, logits).cpu()
        drawn, total = counts.nonzero()[:, 0], int(counts.sum())
        shares = [(words[k], count / total) for k, count in zip(drawn.tolist(), counts[drawn].tolist(), strict=True)]
        return sorted(shares, key=lambda share: -share[1])

    def measure(self, name: str) -> ranking.Measure:
        require(name in MEASURES, f"the measure must be one of {', '.join(MEASURES)}, not {name!r}")
        require(name != "kl" or self.direction.latent.has_scale, "this model has points and not Gaussians, so no KL")
        return self._overlap if name == "translations" else ranking.cosine if name == "cos" else ranking.minus_kl

    @cached_property
    def _direct(self) -> Callable[[Tensor], Tensor]:
        return self.direction.l1_given_z.exact()

    @cached_property
    def _pivot(self) -> Pivot:
        self._require_l2()
        return Pivot(self.direction, self.types())

    @cached_property
    def _overlap(self) -> ranking.Measure:
        self._require_l2()
        return ranking.translation_overlap(self.direction.l2.given_z)

    def _require_l2(self) -> None:
        require(self.direction.generates_l2, "this model was trained on L1 alone, so it has no translations")
