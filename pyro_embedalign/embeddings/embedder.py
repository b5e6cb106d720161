"""The embedding half of an `Aligner`. It checks the user's sentences, and runs the forward direction's guide."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch

from pyro_embedalign.batch import Words
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.embeddings.in_context import gaussians, mean_over_contexts
from pyro_embedalign.embeddings.ranking import in_place
from pyro_embedalign.embeddings.results import Embedding, WordTypes
from pyro_embedalign.embeddings.substitutes import Substituter
from pyro_embedalign.errors import require
from pyro_embedalign.networks import Networks
from pyro_embedalign.system.devices import isolated
from pyro_embedalign.text.bitext import checked_tokens, tokens_of
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.tokenizers import Sentence


class NetworkEmbedder:
    """`Aligner` describes the methods. Make a new one if the networks train further."""

    def __init__(self, networks: Networks, counts: LinkCounts | None, language: str) -> None:
        self.networks, self.direction = networks, networks.forward
        self.guide, self.vocabulary = self.direction.encoder, self.direction.encoder.vectors.vocabulary
        self.substituter = Substituter(self.direction, self.word_types, counts, language)

    def embed(self, sentences: Sequence[Sentence]) -> list[Embedding]:
        tokens = list(checked_tokens(sentences))
        with self.direction.evaluating():
            embeddings = gaussians(self.direction, self._encoded(tokens), tokens)
        if self.direction.latent.has_scale:
            return embeddings
        return [replace(embedding, scale=np.zeros_like(embedding.scale)) for embedding in embeddings]

    @torch.no_grad()
    def embed_sentences(self, sentences: Sequence[Sentence]) -> np.ndarray:
        vectors = np.zeros((len(sentences), self.guide.z_dim), np.float32)
        for vector, words in zip(vectors, self.embed(sentences), strict=True):
            if words.tokens:
                mean = torch.tensor(words.mean.mean(0)).to(self.networks.device)
                with self.direction.evaluating():
                    vector[:] = self.direction.latent.sentence_mean(mean).cpu()
        return vectors

    @torch.no_grad()
    def word_types(self, sentences: Iterable[Sentence] | None = None) -> WordTypes:
        if sentences is None and self.networks.training_types:
            return self.networks.training_types
        with self.direction.evaluating():
            if sentences is None and self.guide.has_own_vectors:
                vectors = self.direction.latent.centre(self.guide.own_vectors())
                return WordTypes(self.vocabulary.words, vectors.cpu().numpy())
            text = [[word] for word in self.vocabulary.words] if sentences is None else checked_tokens(sentences)
            return mean_over_contexts(self.direction, self._encoded(text))

    def substitute(
        self, sentence: Sentence, position: int, samples: int, temperature: float, pivot: bool, seed: int
    ) -> list[tuple[str, float]]:
        words = Words.of(self._encoded([_tokens_around(sentence, position)]), np.array([0]), self.networks.device)
        with isolated(self.networks.device), self.direction.evaluating():
            return self.substituter.sample(words, position, samples, temperature, pivot, seed)

    def rank(
        self, sentence: Sentence, position: int, candidates: Sequence[str], measure: str
    ) -> list[tuple[str, float]]:
        require(not isinstance(candidates, str), "expected a list of candidates, not one string")
        for candidate in candidates:
            require(list(tokens_of(candidate)) == [candidate], f"the candidate {candidate!r} is not one token")
        tokens = _tokens_around(sentence, position)
        word_and_candidates = in_place(self, tokens, position, candidates, self.guide.has_word_priors)
        with self.direction.evaluating():
            scores = self.substituter.measure(measure)(word_and_candidates).tolist()
        return sorted(zip(candidates, scores, strict=True), key=lambda scored: -scored[1])

    def _encoded(self, tokens: Iterable[Sequence[str]]) -> Sentences:
        return self.vocabulary.encode(Sentences.from_tokens(tokens))


def _tokens_around(sentence: Sentence, position: int) -> list[str]:
    (tokens,) = checked_tokens([sentence])
    require(0 <= position < len(tokens), f"position {position} is outside a sentence of {len(tokens)} tokens")
    return tokens
