"""Any fixed word vectors, as a system to evaluate."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pyro_embedalign.errors import InputError, optional
from pyro_embedalign.meaning.types import Embedding, WordTypes
from pyro_embedalign.text.bitext import Sentence, tokens_of
from pyro_embedalign.text.normalization import NORMALIZERS, normalization_of

VECTORS = "vectors.txt"  # in a baseline's model folder


class FixedVectors:
    """A word has one vector in every context, and an unknown word has zeros."""

    def __init__(self, types: WordTypes) -> None:
        self.normalize = NORMALIZERS[normalization_of(types.words)]
        first: dict[str, int] = {}
        for k, word in enumerate(types.words):  # of `the` and `The`, the more frequent
            first.setdefault(self.normalize(word), k)
        self.types = WordTypes(list(first), types.vectors[list(first.values())])
        self.ids = {word: k for k, word in enumerate(first)}
        self.table = np.pad(self.types.vectors, ((0, 1), (0, 0)))

    @classmethod
    def read(cls, path: Path) -> "FixedVectors":
        """From word2vec's text format."""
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
