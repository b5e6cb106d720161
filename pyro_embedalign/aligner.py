"""What a user holds: a model with its vocabularies, which takes strings and gives plain results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from pyro_embedalign import storage
from pyro_embedalign.alignment.decoding import Alignment, Decoder
from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.build import build_direction
from pyro_embedalign.config import Config
from pyro_embedalign.devices import available_threads, choose_device
from pyro_embedalign.embeddings import Embedding, WordTypes, gaussians, mean_over_contexts
from pyro_embedalign.errors import require
from pyro_embedalign.substitutes.ranking import in_place
from pyro_embedalign.substitutes.substituter import Substituter
from pyro_embedalign.text.bitext import MAX_TOKENS, Bitext, Pair, Sentence, tokens_of
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabulary

T = TypeVar("T")


class Aligner:
    """An EmbedAlign model. A sentence is a string of tokens with spaces between them, or a list of tokens."""

    def __init__(
        self, config: Config, l1: Vocabulary, l2: Vocabulary, device: torch.device, blank: bool = False
    ) -> None:
        """An untrained model, or a `blank` one to load weights into. Most callers want `load` or `train`."""
        self.config, self.l1, self.l2, self.device = config, l1, l2, device
        sides = [(l1, l2), (l2, l1)] if config.directions == "both" else [(l1, l2)]
        directions = [
            build_direction(config, *side, blank=blank) for _ in range(config.ensemble or 1) for side in sides
        ]
        self.directions = nn.ModuleList(directions).to(device).eval()
        # One of each for every member of the ensemble. All but links come from the first member alone.
        self.forwards, self.reverses = directions[:: len(sides)], directions[1::2] if len(sides) == 2 else []
        self.forward, self.reverse = self.forwards[0], next(iter(self.reverses), None)
        self._snapshots: dict[object, Any] = {}
        self.model, self.guide = self.forward.model, self.forward.guide
        self.training_types: WordTypes | None = None

    def save(self, folder: PathLike) -> None:
        """Writes a new folder. One that exists and is not empty is refused."""
        storage.write(Path(folder), self.config, self.l1, self.l2, self.directions, self.training_types)

    def align(
        self, pairs: Iterable[Pair], *, method: str | None = None, threshold: float | None = None
    ) -> list[Alignment]:
        """The links of each (L1, L2) pair. `method` and `threshold` default to those in the model's config."""
        return list(self.align_bitext(Bitext.from_pairs(pairs), method=method, threshold=threshold))

    def align_bitext(
        self, bitext: Bitext, *, method: str | None = None, threshold: float | None = None
    ) -> Iterator[Alignment]:
        """As `align`, for a corpus too large to hold as strings."""
        require(self.forward.l2_given_z.generates, "this model was trained on L1 alone, so it gives no links")
        decode = self.config.decoding_by(method, threshold).decode
        decoder = self._snapshot(
            ("decoder", decode.shortlist), lambda: Decoder(self.forwards, self.reverses, decode.shortlist)
        )
        return decoder(self.encode(bitext), decode, available_threads(self.config.threads))

    def embed(self, sentences: Sequence[Sentence]) -> list[Embedding]:
        """The posterior over each token's embedding. L1 text is all that it needs."""
        tokens, encoded = self._l1_sentences(sentences)
        return gaussians(self.forward.encoder, encoded, tokens)

    def word_types(self, sentences: Iterable[Sentence] | None = None) -> WordTypes:
        """One vector for each word of `sentences`: the mean of its posterior means.

        Without them, those over the training text if the model kept them, and else each known word's on its own.
        """
        if sentences is None and self.training_types:
            return self.training_types
        text = [[word] for word in self.l1.words] if sentences is None else map(_checked_tokens, sentences)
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
        """Other words for the token at the 0-based `position`, each with its share of the draws, best first.

        With `pivot`, each draw goes through a translation of the token.
        """
        encoded = self._l1_sentences([_with_position(sentence, position)])[1]
        words = Words.of(encoded, np.array([0]), self.device)
        return self.substituter.sample(words, position, samples, temperature, pivot, seed)

    def rank(
        self, sentence: Sentence, position: int, candidates: Sequence[str], *, measure: str = "cos"
    ) -> list[tuple[str, float]]:
        """Each candidate for the token at `position` with its score, best first."""
        require(not isinstance(candidates, str), "expected a list of candidates, not one string")
        for candidate in candidates:
            require(list(tokens_of(candidate)) == [candidate], f"the candidate {candidate!r} is not one token")
        gaussians = in_place(self, _with_position(sentence, position), position, candidates)
        scores = self.substituter.measure(measure)(gaussians).tolist()
        return sorted(zip(candidates, scores, strict=True), key=lambda scored: -scored[1])

    @property
    def substituter(self) -> Substituter:
        return self._snapshot("substituter", lambda: Substituter(self.forward, self.word_types))

    def weights_changed(self) -> None:
        """Call it after changing weights in a way that torch does not count, as through `.data`."""
        self._snapshots.clear()

    def batch(self, l1: Sequence[Sentence], l2: Sequence[Sentence] | None = None) -> Batch:
        """The argument of `model` and `guide`. Ids index `self.l1.words` and `self.l2.words`."""
        sides = [self._l1_sentences(l1)[1]]
        if l2 is not None:
            require(len(l1) == len(l2), f"there are {len(l1)} L1 sentences but {len(l2)} L2 sentences")
            sides.append(self.l2.encode(Sentences.from_tokens(map(tokens_of, l2))))
        require(all(len(side) and side.lengths.all() for side in sides), "a batch cannot hold an empty sentence")
        return Batch(*(Words.of(side, np.arange(len(l1)), self.device) for side in sides))

    def encode(self, bitext: Bitext) -> Bitext:
        """The same pairs with this model's word ids."""
        return Bitext(self.l1.encode(bitext.l1), self.l2.encode(bitext.l2))

    def _snapshot(self, name: object, make: Callable[[], T]) -> T:
        """Keeps what `make` returns until a weight changes: setting up takes longer than one sentence does."""
        versions = [parameter._version for parameter in self.directions.parameters()]
        if self._snapshots.get(name, (None,))[0] != versions:
            self._snapshots[name] = versions, make()
        return self._snapshots[name][1]

    def _l1_sentences(self, sentences: Sequence[Sentence]) -> tuple[list[list[str]], Sentences]:
        require(not isinstance(sentences, str), "expected a list of sentences, not one string")
        tokens = list(map(_checked_tokens, sentences))
        return tokens, self.l1.encode(Sentences.from_tokens(tokens))


def _checked_tokens(sentence: Sentence) -> list[str]:
    tokens = list(tokens_of(sentence))
    require(len(tokens) <= MAX_TOKENS, f"a sentence has over {MAX_TOKENS:,} tokens")
    return tokens


def _with_position(sentence: Sentence, position: int) -> list[str]:
    tokens = _checked_tokens(sentence)
    require(0 <= position < len(tokens), f"position {position} is outside a sentence of {len(tokens)} tokens")
    return tokens


def load(folder: PathLike, device: str = "auto") -> Aligner:
    """Opens a saved model, on any device."""
    chosen = choose_device(device)
    with torch.random.fork_rng([]):  # loading leaves the caller's random numbers as they were
        config, l1, l2 = storage.read_description(Path(folder))
        aligner = Aligner(replace(config, threads=None), l1, l2, chosen, blank=True)  # threads suit one machine
    storage.read_weights(Path(folder), aligner.directions)
    aligner.training_types = storage.read_types(Path(folder))
    return aligner
