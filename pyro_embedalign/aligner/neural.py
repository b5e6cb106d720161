"""What a user holds: a model with its vocabularies, which takes strings and gives plain results."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from pyro_embedalign.aligner.base import BaseAligner
from pyro_embedalign.aligner.build import build_direction
from pyro_embedalign.aligner.decoding import Source
from pyro_embedalign.aligner.frozen import Frozen
from pyro_embedalign.aligner.snapshot import CompiledSnapshot, Snapshot
from pyro_embedalign.aligner.weights import as_arrays, weights
from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.config.schema import Config
from pyro_embedalign.counts.arrays import to_arrays
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.embeddings.in_context import gaussians, mean_over_contexts
from pyro_embedalign.embeddings.ranking import in_place
from pyro_embedalign.embeddings.results import Embedding, WordTypes
from pyro_embedalign.embeddings.substitutes import Substituter
from pyro_embedalign.errors import require
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.pretrained.encoder import FrozenEncoder
from pyro_embedalign.pretrained.evidence import EncoderEvidence
from pyro_embedalign.pretrained.guide import ReadsEncoder
from pyro_embedalign.storage import model_folder
from pyro_embedalign.system import private
from pyro_embedalign.system.devices import available_threads, isolated
from pyro_embedalign.text.bitext import MAX_TOKENS, Bitext, Sentence, tokens_of
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabularies

T = TypeVar("T")


class Aligner(BaseAligner):
    """An EmbedAlign model, with the link `counts` that taught it if it had any."""

    _whole = True  # and not what `into` returns

    def __init__(self, config: Config, vocabularies: Vocabularies, device: torch.device, blank: bool = False) -> None:
        """An untrained model, or a `blank` one to load weights into. Most callers want `load` or `train`."""
        sides = [vocabularies, vocabularies.flipped()] if config.directions == "both" else [vocabularies]
        directions = [build_direction(config, side, blank) for _ in range(config.ensemble or 1) for side in sides]
        self._hold(config, vocabularies, device, directions)
        self._evidence = EncoderEvidence(config, str(device)) if config.similarity else None

    def _hold(
        self, config: Config, vocabularies: Vocabularies, device: torch.device, directions: list[EmbedAlign]
    ) -> None:
        self.config, self.vocabularies, self.device = config, vocabularies, device
        self.l1, self.l2 = vocabularies.l1, vocabularies.l2
        self.directions = nn.ModuleList(directions).to(device).eval()
        # One of each for every member of the ensemble. All but links come from the first member alone.
        self.forwards, self.reverses = (
            (directions[::2], directions[1::2]) if config.directions == "both" else (directions, [])
        )
        self.forward, self.reverse = self.forwards[0], next(iter(self.reverses), None)
        self._snapshots: dict[object, Any] = {}
        self.model, self.guide = self.forward.model, self.forward.guide
        self.training_types: WordTypes | None = None
        self.counts: LinkCounts | None = None

    def __getstate__(self) -> dict[str, Any]:
        """The snapshots are large, and some cannot be pickled. They are made again on first use."""
        return vars(self) | {"_snapshots": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if encoder := self._frozen_encoder:
            encoder.expect(self.config.revision)

    def save(self, folder: PathLike) -> None:
        """Writes a new folder. One that exists and is not empty is refused."""
        require(self._whole, "this is one language of a larger model; save that model")
        files = {model_folder.WEIGHTS: as_arrays(weights(self.directions))}
        files |= {model_folder.COUNTS: to_arrays(self.counts)} if self.counts else {}
        files |= {model_folder.CORRECTOR: self._corrector.to_arrays()} if self._corrector else {}
        model_folder.write(Path(folder), self.config, self.vocabularies, files, self.training_types)

    def into(self, language: str) -> "Aligner":
        """The part of a model of several languages whose L2 is `language`. It shares this model's weights."""
        data = self.config.data
        if language == data.languages[1] and language not in self.vocabularies.others:
            return self
        known = ", ".join([data.languages[1], *self.vocabularies.others])
        require(language in self.vocabularies.others, f"the model has no language {language!r}, only {known}")
        config = replace(self.config, data=replace(data, languages=[data.languages[0], language], others=[]))
        parts = [EmbedAlign(d.latent, d.encoder, d.l1_given_z, d.other(language), {}) for d in self.forwards]
        for direction, whole in zip(parts, self.forwards, strict=True):
            direction.params = whole.params
        part = copy.copy(self)
        part._hold(config, Vocabularies(self.l1, self.vocabularies.others[language]), self.device, parts)
        part.training_types, part._whole = self.training_types, False
        return part

    def embed(self, sentences: Sequence[Sentence]) -> list[Embedding]:
        """The posterior over each token's embedding. L1 text is all that it needs."""
        tokens, encoded = self._l1_sentences(sentences)
        with self.forward.own_params():
            found = gaussians(self.forward.encoder, encoded, tokens)
        return found if self.forward.latent.has_scale else [replace(e, scale=np.zeros_like(e.scale)) for e in found]

    @torch.no_grad()
    def embed_sentences(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """[sentences, dim]: the posterior mean of s if the latent has one, and else the mean of the words' means."""
        vectors = np.zeros((len(sentences), self.config.dim), np.float32)
        for vector, words in zip(vectors, self.embed(sentences), strict=True):
            if words.tokens:
                mean = torch.tensor(words.mean.mean(0)).to(self.device)
                with self.forward.own_params():
                    vector[:] = self.forward.latent.sentence_mean(mean).cpu()
        return vectors

    def word_types(self, sentences: Iterable[Sentence] | None = None) -> WordTypes:
        """One vector for each word of `sentences`: the mean of its posterior means.

        Without them, those over the training text if the model kept them, and else each known word's on its own.
        """
        require(not isinstance(sentences, str), "expected a list of sentences, not one string")
        if sentences is None and self.training_types:
            return self.training_types
        with torch.no_grad(), self.forward.own_params():
            if sentences is None and self.forward.encoder.has_own_vectors:
                return WordTypes(self.l1.words, self.forward.encoder.own_vectors().cpu().numpy())
        text = [[word] for word in self.l1.words] if sentences is None else map(_checked_tokens, sentences)
        with self.forward.own_params():
            return mean_over_contexts(self.forward.encoder, self.l1.encode(Sentences.from_tokens(text)))

    def substitute(
        self,
        sentence: Sentence,
        position: int,
        *,
        samples: int = 100,
        temperature: float = 1.0,
        pivot: bool = False,
        seed: int = 0,
    ) -> list[tuple[str, float]]:
        """Other words for the token at the 0-based `position`, each with its share of the probability, best first.

        With `pivot`, each draw goes through a translation of the token.
        """
        encoded = self._l1_sentences([_with_position(sentence, position)])[1]
        words = Words.of(encoded, np.array([0]), self.device)
        with isolated(self.device), self.forward.own_params():
            return self.substituter.sample(words, position, samples, temperature, pivot, seed)

    def rank(
        self, sentence: Sentence, position: int, candidates: Sequence[str], *, measure: str = "cos"
    ) -> list[tuple[str, float]]:
        """Each candidate for the token at `position` with its score, best first."""
        require(not isinstance(candidates, str), "expected a list of candidates, not one string")
        for candidate in candidates:
            require(list(tokens_of(candidate)) == [candidate], f"the candidate {candidate!r} is not one token")
        gaussians = in_place(self, _with_position(sentence, position), position, candidates)
        with self.forward.own_params():
            scores = self.substituter.measure(measure)(gaussians).tolist()
        return sorted(zip(candidates, scores, strict=True), key=lambda scored: -scored[1])

    @property
    def substituter(self) -> Substituter:
        parts = self.forward, self.word_types, self.counts, self.config.data.languages[0]
        return self._snapshot("substituter", lambda: Substituter(*parts))

    def weights_changed(self) -> None:
        """Call it after changing weights in a way that torch does not count, as through `.data`."""
        self._snapshots.clear()

    def batch(self, l1: Sequence[Sentence], l2: Sequence[Sentence] | None = None) -> Batch:
        """The argument of `model` and `guide`. Ids index `self.l1.words` and `self.l2.words`."""
        sides = [Sentences.from_tokens(_checked_sentences(side)) for side in (l1, l2) if side is not None]
        require(len(l1) == len(sides[-1]), f"there are {len(l1)} L1 sentences but {len(sides[-1])} L2 sentences")
        require(all(len(side) and side.lengths.all() for side in sides), "a batch cannot hold an empty sentence")
        if l2 is None:
            return Batch(Words.of(self.l1.encode(sides[0]), np.arange(len(l1)), self.device))
        return Batch.of(self.encode(Bitext(sides[0], sides[1])), np.arange(len(l1)), self.device)

    def encode(self, bitext: Bitext) -> Bitext:
        """The same pairs with this model's word ids, and with any hints that its guide has."""
        return self.vocabularies.encode(bitext).with_hints(*self.forward.encoder.hints())

    @property
    def _frozen_encoder(self) -> FrozenEncoder | None:
        """The pretrained encoder that the model names and does not save."""
        if self._evidence:
            return self._evidence.encoder
        guide = self.forward.encoder
        return guide.frozen if isinstance(guide, ReadsEncoder) and guide.needs_frozen else None

    def _source(self, bitext: Bitext) -> Source:
        require(self.forward.generates_l2, "this model was trained on L1 alone, so it gives no links")
        shortlist, threads = self.config.decode.shortlist, available_threads(self.config.threads)
        parts, bitext = (self.forwards, self.reverses, shortlist), self.encode(bitext)
        if self.counts and all(map(Frozen.fits, self.forwards + self.reverses)):
            compiled = self._snapshot(("compiled", shortlist), lambda: CompiledSnapshot(*parts))
            return compiled.with_counts(self.counts, bitext, threads)
        neural = self._snapshot(("links", shortlist), lambda: Snapshot(*parts))
        return neural.with_counts(self.counts, bitext, threads) if self.counts else neural.alone(bitext, threads)

    def _snapshot(self, name: object, make: Callable[[], T]) -> T:
        """Keeps what `make` returns until a weight changes: setting up takes longer than one sentence does."""
        versions = list(map(private.version, self.directions.parameters()))
        if self._snapshots.get(name, (None,))[0] != versions:
            self._snapshots[name] = versions, make()
        return self._snapshots[name][1]

    def _l1_sentences(self, sentences: Sequence[Sentence]) -> tuple[list[list[str]], Sentences]:
        tokens = _checked_sentences(sentences)
        return tokens, self.l1.encode(Sentences.from_tokens(tokens))


def _checked_sentences(sentences: Sequence[Sentence]) -> list[list[str]]:
    require(not isinstance(sentences, str), "expected a list of sentences, not one string")
    return list(map(_checked_tokens, sentences))


def _checked_tokens(sentence: Sentence) -> list[str]:
    tokens = list(tokens_of(sentence))
    require(len(tokens) <= MAX_TOKENS, f"a sentence has over {MAX_TOKENS:,} tokens")
    return tokens


def _with_position(sentence: Sentence, position: int) -> list[str]:
    tokens = _checked_tokens(sentence)
    require(0 <= position < len(tokens), f"position {position} is outside a sentence of {len(tokens)} tokens")
    return tokens
