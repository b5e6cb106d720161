"""Substitutes from one model, sampled or ranked, with the tables that they need made once."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pyro_embedalign.batch import Words
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.counts.paraphrases import Paraphrases
from pyro_embedalign.errors import require
from pyro_embedalign.meaning import ranking
from pyro_embedalign.meaning.sampling import FREQUENT, Pivot, Sampler
from pyro_embedalign.meaning.stems import Stems
from pyro_embedalign.meaning.types import WordTypes
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.ops import isolation

MEASURES = ("cos", "kl", "translations")
_SHOWN, _HIDDEN = 0.15, 0.3  # the powers of P(x | z) with the word shown and hidden
_USAGE, _FREQUENCY = 5.0, -0.3  # the weights of a like use, and of a word's log count
_RAREST = 1e-4  # share


class Substituter:
    """A snapshot: make a new one if the model trains further. `types` is called if a pivot is asked for."""

    def __init__(
        self,
        direction: EmbedAlign,
        types: Callable[[], WordTypes],
        counts: LinkCounts | None = None,
        language: str = "en",
    ) -> None:
        self.direction, self.types, self.counts, self.language = direction, types, counts, language
        self.words = direction.encoder.vectors.vocabulary.words[:FREQUENT]

    @torch.no_grad()
    def sample(
        self, sentence: Words, position: int, samples: int, temperature: float, pivot: bool, seed: int
    ) -> list[tuple[str, float]]:
        device = sentence.ids.device
        require(samples > 0 and 0 < temperature < float("inf"), "samples and temperature must be positive")
        require(0 <= seed < 2**32, "seed must be between 0 and 2^32 - 1")
        require(len(self.words) > 1, "the model knows one L1 word, so it has no substitutes")
        require(self.direction.generates_l1, "this model does not generate L1; give it candidates to rank")
        require(self.direction.latent.has_scale, "this model has no z to draw; give it candidates to rank")
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            isolation.seed(seed, device)
            z, shown = self._sampler(sentence, position, samples)
            scores = self._pivot(z) if pivot else self._joined(shown, sentence, position, samples)
        word = sentence.strings[int(sentence.ids[0, position])]
        return self._shares(scores.cpu().double().numpy() / temperature, word)

    def _joined(self, shown: Tensor, sentence: Words, position: int, samples: int) -> Tensor:
        """A product of experts, [words]: `shown`, which is log P(x | z), and those for meaning and for fit."""
        if not self.counts:
            return shown
        guide, word = self.direction.encoder, int(sentence.ids[0, position])
        assert sentence.written
        meaning = torch.from_numpy(self._paraphrases(word)[: len(self.words)]).to(shown)
        fit = guide.outside_fit(sentence.written()[0], position, self.words)
        if fit is None and guide.can_hide:
            fit = self._own_fit(word, self._sampler(sentence, position, samples, hidden=True)[1])
        return _SHOWN * shown + meaning + (0 if fit is None else fit)

    def _own_fit(self, word: int, hidden: Tensor) -> Tensor:
        """[words]: how well each suits this context, by `hidden`, and all the contexts that `word` suits."""
        size = len(self.words)
        here = hidden - self.direction.l1_given_z.bias[:size]
        anywhere = self._usage[:size] @ self._usage[word] if word < len(self._usage) else 0
        return _HIDDEN * here + _USAGE * anywhere + _FREQUENCY * self._log_counts

    def _shares(self, scores: np.ndarray, word: str) -> list[tuple[str, float]]:
        """One word for each stem but that of `word`: its best form, which is as a rule in the same inflection."""
        is_barred = self._stems.like(word) | (self._is_punctuation & any(map(str.isalnum, word)))
        allowed = np.flatnonzero(~is_barred & (scores > -np.inf))
        if not len(allowed):
            return []
        weights, stems = np.exp(scores[allowed] - scores[allowed].max()), self._stems.of_words[allowed]
        shares = np.bincount(stems, weights) / weights.sum()
        listed = np.flatnonzero(shares[stems] >= min(_RAREST, shares.max()))
        best_forms = {stems[k]: self.words[allowed[k]] for k in listed[weights[listed].argsort(kind="stable")]}
        return sorted(((form, float(shares[stem])) for stem, form in best_forms.items()), key=lambda found: -found[1])

    def measure(self, name: str) -> ranking.Measure:
        require(name in MEASURES, f"the measure must be one of {', '.join(MEASURES)}, not {name!r}")
        require(name != "kl" or self.direction.latent.has_scale, "this model has points and not Gaussians, so no KL")
        return self._overlap if name == "translations" else ranking.cosine if name == "cos" else ranking.minus_kl

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self.direction)

    @cached_property
    def _paraphrases(self) -> Paraphrases:
        assert self.counts
        return Paraphrases(self.counts)

    @cached_property
    def _usage(self) -> Tensor:
        return F.normalize(self.direction.encoder.usage(), dim=-1)

    @cached_property
    def _log_counts(self) -> Tensor:
        counts = self.direction.encoder.vectors.vocabulary.counts[: len(self.words)]
        return self._usage.new_tensor(counts).log()

    @cached_property
    def _stems(self) -> Stems:
        return Stems(self.words, self.language)

    @cached_property
    def _is_punctuation(self) -> np.ndarray:
        return np.array([not any(map(str.isalnum, word)) for word in self.words])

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
