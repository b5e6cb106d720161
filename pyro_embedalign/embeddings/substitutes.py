"""Substitutes for a word: sampled from the model with `Predictive`, and weighed with other evidence."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyro.distributions as dist
import torch
import torch.nn.functional as F
from pyro.infer import Predictive
from torch import Tensor

from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.counts.paraphrases import Paraphrases
from pyro_embedalign.distributions.css import Outputs, log_sum_exp
from pyro_embedalign.embeddings import ranking
from pyro_embedalign.embeddings.results import WordTypes
from pyro_embedalign.errors import require
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.system import devices
from pyro_embedalign.text.languages import language_code


class Stems:
    """`of_words` [words] numbers each word's stem. A language that Snowball lacks has a stem for each word."""

    def __init__(self, words: Sequence[str], language: str) -> None:
        from nltk.stem.snowball import SnowballStemmer  # NLTK is slow to import

        name = next((name for name in SnowballStemmer.languages if language_code(name) == language_code(language)), "")
        self.stem = SnowballStemmer(name).stem if name and language_code(language) else str
        self.numbers: dict[str, int] = {}
        self.of_words = np.array([self.numbers.setdefault(self.stem(w.casefold()), len(self.numbers)) for w in words])

    def like(self, word: str) -> np.ndarray:
        """A mask of the words that have the stem of `word`."""
        return self.of_words == self.numbers.get(self.stem(word.casefold()), -1)


FREQUENT = 30_000  # words of a language that can be drawn
_AT_ONCE = 100  # draws of z in one call of Predictive
_PIVOT_WORDS = 20_000  # the most frequent L1 words, which are those that a pivot can lead to


class Sampler:
    def __init__(self, direction: EmbedAlign) -> None:
        self.words = direction.l1_given_z.vocabulary(FREQUENT)  # their vectors take long to work out
        likelihood = copy.copy(direction.l1_given_z)
        likelihood.shortlist = 1  # Predictive scores nothing, so its runs need no sum over the vocabulary
        self.story = EmbedAlign(direction.latent, direction.encoder, likelihood, direction.l2, {})
        self.story.params = direction.params

    def __call__(self, sentence: Words, position: int, samples: int, hidden: bool = False) -> tuple[Tensor, Tensor]:
        """Draws of z [samples, dim] for one word of a batch of one sentence, and the log of their mean P(x | z).

        That mean is geometric, and is normalised again, so it is P(x | z) at the mean of what the likelihood reads.
        x depends on its own z alone, so the story is told of this one word. If `hidden`, the guide does not see it.
        """
        word = sentence.at(sentence.ids.new_tensor([[position]]))
        batch = Batch(replace(word, hidden=word.mask) if hidden else word)
        draws, read = [], []
        for part in torch.arange(samples).split(_AT_ONCE):
            predictive = Predictive(self.story.model, guide=self.story.guide, num_samples=len(part), parallel=True)
            sites = predictive.get_vectorized_trace(batch).nodes
            draws.append(sites["z"]["value"][:, 0, 1])  # position 0 is NULL
            read.append(sites["x"]["fn"].base_dist.z[:, 0, 1])
        return torch.cat(draws), self.words.logits(torch.cat(read).mean(0)).log_softmax(-1)


class Pivot:
    """From z to a translation y and back, by Bayes' rule: P(x | y) ∝ P(y | the vector of x) P(x)."""

    def __init__(self, direction: EmbedAlign, types: WordTypes) -> None:
        l1, l2 = direction.encoder.vectors.vocabulary, direction.l2.given_z
        self.size = min(len(l1), FREQUENT)
        rows = [k for k, word in enumerate(types.words) if l1.ids.get(word, self.size) < self.size][:_PIVOT_WORDS]
        ids = torch.tensor([l1.ids[types.words[k]] for k in rows], device=l2.bias.device)
        vectors = l2.read_z(torch.from_numpy(types.vectors[rows]).to(l2.bias))
        self.read_z, self.l2 = l2.read_z, l2.vocabulary(FREQUENT)
        log_normaliser = log_sum_exp(vectors[None], self.l2.vectors, self.l2.bias)[0]
        self.back = Outputs(ids, vectors, torch.tensor(l1.counts).to(vectors)[ids].log() - log_normaliser)

    def __call__(self, z: Tensor) -> Tensor:
        """Draws y for each `z` [samples, dim], and returns log P(x), [frequent L1 words]."""
        total = z.new_zeros(len(self.back.ids))
        for part in z.split(_AT_ONCE):
            drawn = dist.Categorical(logits=self.l2.logits(self.read_z(part))).sample()
            y, times = drawn.unique(return_counts=True)
            total += times.to(total) @ self.back.logits(self.l2.vectors[y]).softmax(-1)
        return z.new_zeros(self.size).index_copy_(0, self.back.ids, total / len(z)).log()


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
            devices.seed(seed, device)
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
