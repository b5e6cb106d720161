"""Systems that are not the Pyro model: their interface, fixed word vectors, and gensim's skip-gram."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyro_embedalign.config.schema import Config
from pyro_embedalign.corpora.loading import Corpus
from pyro_embedalign.embeddings.files import write_word2vec
from pyro_embedalign.embeddings.results import Embedding, WordTypes
from pyro_embedalign.errors import InputError, optional, require
from pyro_embedalign.system.devices import available_threads
from pyro_embedalign.text.bitext import Sentence, tokens_of
from pyro_embedalign.text.normalization import NORMALIZERS, normalization_of
from pyro_embedalign.text.sentences import Sentences


class Baseline:
    def run(self, config: Config, corpus: Corpus, folder: Path) -> dict[str, Any]:
        """Trains, writes what it has to `folder`, and returns its figures for each set of gold links."""
        raise NotImplementedError


VECTORS = "vectors.txt"  # in a baseline's model folder


class FixedVectors:
    """Static word vectors: a word has the same vector in every context, and an unknown word has zeros."""

    def __init__(self, types: WordTypes) -> None:
        self.normalize = NORMALIZERS[normalization_of(types.words)]
        first: dict[str, int] = {}
        for k, word in enumerate(types.words):  # words come by frequency, so `the` wins over `The`
            first.setdefault(self.normalize(word), k)
        self.types = WordTypes(list(first), types.vectors[list(first.values())])
        self.ids = {word: k for k, word in enumerate(first)}
        self.table = np.pad(self.types.vectors, ((0, 1), (0, 0)))

    @classmethod
    def read(cls, path: Path) -> "FixedVectors":
        """Reads word2vec's text format."""
        read = optional("gensim.models", "eval").KeyedVectors.load_word2vec_format
        try:
            vectors = read(str(path.resolve()))
        except (ValueError, EOFError) as error:
            raise InputError(f"{path} is neither a saved model nor word2vec text: {str(error)[:100]}") from None
        return cls(WordTypes(vectors.index_to_key, vectors.vectors))

    def embed(self, sentences: Sequence[Sentence]) -> list[Embedding]:
        tokens = [list(tokens_of(sentence)) for sentence in sentences]
        means = (self.table[[self.ids.get(self.normalize(token), -1) for token in sentence]] for sentence in tokens)
        return [Embedding(sentence, mean, np.zeros_like(mean)) for sentence, mean in zip(tokens, means, strict=True)]

    def word_types(self) -> WordTypes:
        return self.types


class SkipGram(Baseline):
    """Writes `model/vectors.txt`. The options are gensim's."""

    def __init__(self, epochs: int = 5, window: int = 5, min_count: int = 1) -> None:
        require(min(epochs, window, min_count) > 0, "skip-gram's epochs, window and min_count must be positive")
        self.options = {"epochs": epochs, "window": window, "min_count": min_count}

    def run(self, config: Config, corpus: Corpus, folder: Path) -> dict[str, Any]:
        word2vec, text = optional("gensim.models", "eval").Word2Vec, _GensimCorpus(corpus.train.l1)
        workers = available_threads(config.threads)
        vectors = word2vec(text, sg=1, vector_size=config.dim, seed=config.seed, workers=workers, **self.options).wv
        (folder / "model").mkdir(exist_ok=True)
        write_word2vec(folder / "model" / VECTORS, WordTypes(vectors.index_to_key, vectors.vectors))
        return {}


class _GensimCorpus:
    """Sentences as lists of words. It can be iterated many times, since gensim reads its corpus once for each epoch."""

    def __init__(self, sentences: Sentences) -> None:
        self.sentences = sentences

    def __iter__(self) -> Iterator[list[str]]:
        words = self.sentences.words
        return ([words[w] for w in self.sentences.ids(k).tolist()] for k in range(len(self.sentences)))
