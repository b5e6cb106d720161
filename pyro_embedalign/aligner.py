"""What a user holds: a model with its vocabularies, which takes strings and gives plain results."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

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
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.substitutes import sample_substitutes
from pyro_embedalign.text.bitext import MAX_TOKENS, Bitext, Pair, Sentence, tokens_of
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabulary


class Aligner:
    """An EmbedAlign model. A sentence is a string of tokens with spaces between them, or a list of tokens."""

    def __init__(self, config: Config, l1: Vocabulary, l2: Vocabulary, device: torch.device) -> None:
        """An untrained model. Most callers want `load` or `train`."""
        self.config, self.l1, self.l2, self.device = config, l1, l2, device
        self.forward: EmbedAlign = build_direction(config, l1, l2)
        self.reverse = build_direction(config, l2, l1) if config.directions == "both" else None
        self.directions = nn.ModuleList(filter(None, [self.forward, self.reverse])).to(device).eval()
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
        directions = [direction for direction in (self.forward, self.reverse) if direction]
        return Decoder(directions, decode, available_threads(self.config.threads))(self.encode(bitext))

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

    @torch.no_grad()
    def substitute(
        self, sentence: Sentence, position: int, *, samples: int = 1000, temperature: float = 1.0, seed: int = 0
    ) -> list[tuple[str, float]]:
        """Other words for the token at the 0-based `position`, each with its share of the samples, best first."""
        (tokens,), encoded = self._l1_sentences([sentence])
        require(0 <= position < len(tokens), f"position {position} is outside a sentence of {len(tokens)} tokens")
        require(samples > 0 and temperature > 0, "samples and temperature must be positive")
        require(len(self.l1) > 1, "the model knows one L1 word, so it has no substitutes")
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.manual_seed(seed)
            words = Words.of(encoded, np.array([0]), self.device)
            ids, counts = sample_substitutes(self.forward, words, position, samples, temperature).unique(
                return_counts=True
            )
        shares = [(self.l1.words[k], count / samples) for k, count in zip(ids.tolist(), counts.tolist(), strict=True)]
        return sorted(shares, key=lambda share: -share[1])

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

    def _l1_sentences(self, sentences: Sequence[Sentence]) -> tuple[list[list[str]], Sentences]:
        require(not isinstance(sentences, str), "expected a list of sentences, not one string")
        tokens = list(map(_checked_tokens, sentences))
        return tokens, self.l1.encode(Sentences.from_tokens(tokens))


def _checked_tokens(sentence: Sentence) -> list[str]:
    tokens = list(tokens_of(sentence))
    require(len(tokens) <= MAX_TOKENS, f"a sentence has over {MAX_TOKENS:,} tokens")
    return tokens


def load(folder: PathLike, device: str = "auto") -> Aligner:
    """Opens a saved model, on any device."""
    chosen = choose_device(device)
    with torch.random.fork_rng([]):  # loading leaves the caller's random numbers as they were
        aligner = Aligner(*storage.read_description(Path(folder)), chosen)
    storage.read_weights(Path(folder), aligner.directions)
    aligner.training_types = storage.read_types(Path(folder))
    return aligner
