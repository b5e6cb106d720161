"""Ranking given substitutes: each is put in the word's place, and its Gaussian is compared with the word's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from pyro_embedalign.embeddings.in_context import Embedder
from pyro_embedalign.likelihoods import Likelihood

_L2_WORDS = 10_000  # the most frequent, over which translations are compared


@dataclass(frozen=True)
class Gaussians:
    """Row 0 is the word, and the rest are its candidates. mean, scale: [1 + candidates, dim]."""

    mean: np.ndarray
    scale: np.ndarray


Measure = Callable[[Gaussians], np.ndarray]  # a score for each candidate; higher is closer


def in_place(
    system: Embedder, tokens: Sequence[str], position: int, candidates: Sequence[str], alone: bool = False
) -> Gaussians:
    """The Gaussians of the word at `position`, and of each candidate when it replaces that word, or stands `alone`."""
    before, after = ([], []) if alone else (tokens[:position], tokens[position + 1 :])
    embeddings = system.embed([tokens, *([*before, word, *after] for word in candidates)])
    places = list(zip(embeddings, [position, *[len(before)] * len(candidates)], strict=True))
    return Gaussians(np.array([e.mean[k] for e, k in places]), np.array([e.scale[k] for e, k in places]))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scales vectors to length 1. A vector of zeros stays as it is."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def cosine(words: Gaussians) -> np.ndarray:
    return unit(words.mean[1:]) @ unit(words.mean[0])


def minus_kl(words: Gaussians) -> np.ndarray:
    """-KL(the word's Gaussian || the candidate's)."""
    variance_ratio = (words.scale[0] / words.scale[1:]) ** 2
    squared_distance = ((words.mean[0] - words.mean[1:]) / words.scale[1:]) ** 2
    return -0.5 * (variance_ratio + squared_distance - 1 - np.log(variance_ratio)).sum(-1)


def translation_overlap(l2_given_z: Likelihood) -> Measure:
    """The Bhattacharyya coefficient of the two words' distributions over L2: 1 if they translate alike."""
    with torch.no_grad():
        translate = l2_given_z.exact(_L2_WORDS)

    @torch.no_grad()
    def overlap(words: Gaussians) -> np.ndarray:
        roots = (translate(torch.from_numpy(words.mean).to(l2_given_z.bias)) / 2).exp()
        return (roots[1:] @ roots[0]).cpu().numpy()

    return overlap
