"""gensim's skip-gram on the L1 text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyro_embedalign.baselines.base import Baseline
from pyro_embedalign.baselines.fixed import VECTORS
from pyro_embedalign.config.schema import Config
from pyro_embedalign.corpora.loading import Corpus
from pyro_embedalign.errors import optional, require
from pyro_embedalign.meaning.files import write_word2vec
from pyro_embedalign.meaning.types import WordTypes
from pyro_embedalign.ops.devices import available_threads
from pyro_embedalign.text.sentences import Sentences


class SkipGram(Baseline):
    """Writes `model/vectors.txt`. The options are gensim's."""

    def __init__(self, epochs: int = 5, window: int = 5, min_count: int = 1) -> None:
        require(min(epochs, window, min_count) > 0, "skip-gram's epochs, window and min_count must be positive")
        self.options = {"epochs": epochs, "window": window, "min_count": min_count}

    def run(self, config: Config, corpus: Corpus, folder: Path) -> dict[str, Any]:
        word2vec, text = optional("gensim.models", "eval").Word2Vec, _Text(corpus.train.l1)
        workers = available_threads(config.threads)
        vectors = word2vec(text, sg=1, vector_size=config.dim, seed=config.seed, workers=workers, **self.options).wv
        (folder / "model").mkdir(exist_ok=True)
        write_word2vec(folder / "model" / VECTORS, WordTypes(vectors.index_to_key, vectors.vectors))
        return {}


class _Text:
    """gensim reads its corpus once for each epoch."""

    def __init__(self, sentences: Sentences) -> None:
        self.sentences = sentences

    def __iter__(self) -> Iterator[list[str]]:
        words = self.sentences.words
        return ([words[w] for w in self.sentences.ids(k).tolist()] for k in range(len(self.sentences)))
