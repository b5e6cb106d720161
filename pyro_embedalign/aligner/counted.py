"""Decoding with the link counts, and the aligner that has nothing else. It needs no torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from pyro_embedalign.aligner.base import BaseAligner
from pyro_embedalign.aligner.decoding import Beliefs, Source
from pyro_embedalign.config.schema import Config
from pyro_embedalign.counts.arrays import to_arrays
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.storage import model_folder
from pyro_embedalign.system.compiling import available_cores
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.vocabulary import Vocabularies

NO_VECTORS = "was trained with --counts-only, so it has link counts but no word vectors; train one without that flag"

Evidence = Callable[[np.ndarray, bool], list[np.ndarray]]  # as `Source.beliefs`, with a log weight on each link


def counted_beliefs(
    counts: LinkCounts, bitext: Bitext, evidence: Evidence | None = None
) -> Callable[[np.ndarray, bool], Beliefs]:
    """The vocabularies have encoded `bitext`. A word's path is its most probable link."""
    text = counts.read(bitext)

    def beliefs(pairs: np.ndarray, precise: bool) -> Beliefs:
        neural = evidence(pairs, precise) if evidence else []
        marginals = list(counts.posteriors(text.pairs(pairs), counts.memory.recall(bitext, pairs), neural))
        return Beliefs(marginals, lambda: [table.argmax(-1) for table in marginals])

    return beliefs


class CountAligner(BaseAligner):
    """What `counts_only=True` trains. It aligns as an `Aligner` does, and has no embeddings."""

    counts: LinkCounts

    def __init__(self, config: Config, vocabularies: Vocabularies, counts: LinkCounts) -> None:
        self.config, self.vocabularies, self.counts = config, vocabularies, counts
        self.l1, self.l2 = vocabularies.l1, vocabularies.l2

    def save(self, folder: PathLike) -> None:
        """Writes a new folder. One that exists and is not empty is refused."""
        files = {model_folder.COUNTS: to_arrays(self.counts)}
        files |= {model_folder.CORRECTOR: self._corrector.to_arrays()} if self._corrector else {}
        model_folder.write(Path(folder), self.config, self.vocabularies, files)

    def into(self, language: str) -> "CountAligner":
        ours = self.config.data.languages[1]
        require(language == ours, f"the model has no language {language!r}, only {ours}")
        return self

    def embed(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(f"this model {NO_VECTORS}")

    embed_sentences = word_types = substitute = rank = embed

    def _source(self, bitext: Bitext) -> Source:
        beliefs = counted_beliefs(self.counts, self.vocabularies.encode(bitext))
        return Source(beliefs, self.config.threads or available_cores(), is_compiled=True)
