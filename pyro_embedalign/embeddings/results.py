"""What the embedder returns: plain arrays, with no torch."""

from dataclasses import dataclass

import numpy as np

from pyro_embedalign.embeddings.ellipses import sentence_picture


@dataclass(frozen=True)
class Embedding:
    """The Gaussian of each token of a sentence, in its context. mean, scale: [tokens, dim].

    A system that has points and not Gaussians gives a scale of zero.
    """

    tokens: list[str]
    mean: np.ndarray
    scale: np.ndarray

    def _repr_svg_(self) -> str | None:
        """What a notebook shows."""
        return sentence_picture(self.tokens, self.mean, self.scale) if self.tokens else None


@dataclass(frozen=True)
class WordTypes:
    """One vector for each word, the most frequent first. vectors: [words, dim]."""

    words: list[str]
    vectors: np.ndarray
