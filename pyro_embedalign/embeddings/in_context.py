"""Words as Gaussians in context, and the vector of a word as the mean over its contexts."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
import torch

from pyro_embedalign.batch import Words
from pyro_embedalign.embeddings.results import Embedding, WordTypes
from pyro_embedalign.guides import Guide
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.batches import by_length
from pyro_embedalign.text.bitext import Sentence
from pyro_embedalign.text.sentences import Sentences


class Embedder(Protocol):
    """What the evaluations need of a system."""

    def embed(self, sentences: Sequence[Sentence]) -> list[Embedding]: ...

    def word_types(self) -> WordTypes: ...


class Combination:
    """Several systems' vectors side by side: the paper's COMBO."""

    def __init__(self, systems: Sequence[Embedder]) -> None:
        self.systems = systems

    def embed(self, sentences: Sequence[Sentence]) -> list[Embedding]:
        return [
            Embedding(parts[0].tokens, np.hstack([p.mean for p in parts]), np.hstack([p.scale for p in parts]))
            for parts in zip(*(system.embed(sentences) for system in self.systems), strict=True)
        ]

    def word_types(self) -> WordTypes:
        """The words that every system has."""
        tables = [dict(zip(t.words, t.vectors, strict=True)) for t in (s.word_types() for s in self.systems)]
        words = [word for word in tables[0] if all(word in table for table in tables)]
        return WordTypes(words, np.hstack([np.array([table[word] for word in words]) for table in tables]))


@torch.no_grad()
def gaussians(direction: EmbedAlign, sentences: Sentences, tokens: list[list[str]]) -> list[Embedding]:
    """The guide's vocabulary has encoded `sentences`, which spell `tokens`."""
    guide = direction.encoder
    nothing = np.zeros((0, guide.z_dim), np.float32)
    embeddings = [Embedding(sentence, nothing, nothing) for sentence in tokens]
    for chosen, words in _batches(guide, sentences):
        q_loc, q_scale = guide(words)
        loc, scale = direction.latent.centre(q_loc).cpu().numpy(), q_scale.cpu().numpy()
        for row, k in enumerate(chosen):
            real = slice(1, 1 + len(tokens[k]))
            embeddings[k] = Embedding(tokens[k], loc[row, real], scale[row, real])
    return embeddings


@torch.no_grad()
def mean_over_contexts(direction: EmbedAlign, sentences: Sentences) -> WordTypes:
    """Each word of `sentences`, as the mean of its posterior means."""
    guide = direction.encoder
    totals = guide.null.new_zeros(len(sentences.words), guide.z_dim, dtype=torch.double)
    for _, words in _batches(guide, sentences):
        totals.index_add_(0, words.ids[words.mask], direction.mean(words)[:, 1:][words.mask].double())
    counts = sentences.counts()
    seen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    vectors = totals.cpu().numpy()[seen] / counts[seen, None]
    return WordTypes([sentences.words[k] for k in seen], vectors.astype(np.float32))


def _batches(guide: Guide, sentences: Sentences) -> Iterator[tuple[np.ndarray, Words]]:
    indices = sentences.lengths.nonzero()[0]
    for chosen in by_length(indices, sentences.lengths[indices], 128):
        yield chosen, Words.of(sentences, chosen, guide.null.device)
