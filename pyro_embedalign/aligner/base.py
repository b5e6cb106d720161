"""What every kind of aligner does: it takes strings and gives links. It needs no torch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pyro_embedalign.aligner.cutting import Cut, Rows, cutting
from pyro_embedalign.aligner.decoding import Beliefs, LinkFinder, Source
from pyro_embedalign.aligner.scoring import Scorer
from pyro_embedalign.config.schema import Config
from pyro_embedalign.formats import pairs_from
from pyro_embedalign.formats.fields import Field
from pyro_embedalign.hints.copies import with_copies
from pyro_embedalign.hints.known_links import with_knowledge
from pyro_embedalign.hints.partial_links import Choices, without_required
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.formats import Link
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext, Pair, tokenized
from pyro_embedalign.text.vocabulary import Vocabularies

if TYPE_CHECKING:
    from pyro_embedalign.corrector.network import Corrector
    from pyro_embedalign.counts.model import LinkCounts
    from pyro_embedalign.pretrained.evidence import EncoderEvidence


class BaseAligner:
    """A sentence is a string of tokens with spaces between them, or a list of tokens."""

    config: Config
    vocabularies: Vocabularies
    counts: "LinkCounts | None" = None
    _evidence: "EncoderEvidence | None" = None
    _corrector: "Corrector | None" = None

    def align(
        self,
        pairs: Iterable[Pair] | Rows,
        *,
        method: str | None = None,
        threshold: float | None = None,
        tokenize: bool | tuple[str, str] = False,
        known_links: Sequence[Iterable[Link] | None] | None = None,
        glossary: Iterable[tuple[str, str]] | None = None,
        partial_links: Sequence[Choices | None] | None = None,
        raw: Cut = None,
        fields: Sequence[Field] | None = None,
    ) -> list[Alignment]:
        """The links of each (L1, L2) pair. `method` and `threshold` default to those in the model's config.

        `raw` or `tokenize` cuts the text by the rules of the model's languages, or of the two that it names.
        `fields` picks the two sides of rows that have names.
        """
        config, tokenizers = cutting(self.config, pairs, tokenize, raw)
        texts = list(pairs_from(pairs, fields))
        bitext = Bitext.from_pairs(tokenized(texts, *tokenizers) if tokenizers else texts)
        bitext = with_copies(bitext) if config.data.raw else bitext
        bitext = with_knowledge(bitext, known_links, glossary, partial_links=partial_links)
        found = self.align_bitext(bitext, method=method, threshold=threshold)
        return [
            alignment.of(bitext.l1.written(k), bitext.l2.written(k), text)
            for k, (alignment, text) in enumerate(zip(found, texts, strict=True))
        ]

    def align_bitext(
        self, bitext: Bitext, *, method: str | None = None, threshold: float | None = None, exact: bool = True
    ) -> Iterator[Alignment]:
        """As `align`, for a corpus too large to hold as strings.

        Without `exact` it is faster and gives the same links, but the last digits of a score depend on the batch.
        """
        return self._finder(bitext, method, threshold)(exact)

    def pharaoh_lines(self, bitext: Bitext) -> Iterator[str]:
        """The links of `align_bitext` as text, without the time that its objects take."""
        return self._finder(bitext, None, None).lines()

    def _finder(self, bitext: Bitext, method: str | None, threshold: float | None) -> LinkFinder:
        decode = self.config.decoding_by(method, threshold).decode
        source, scorer = self._reader(self._to_decode(bitext))
        if self._corrector:
            from pyro_embedalign.system.devices import using_threads  # it imports torch, as a corrector has

            scorer = replace(scorer, corrected=self._corrector.reading(bitext, self.vocabularies))
            source = replace(source, working=partial(using_threads, 1), threshold=0.5)
        return LinkFinder(source, scorer, bitext, decode)

    def _planes(self, bitext: Bitext, pairs: Sequence[int]) -> dict[int, np.ndarray]:
        """What a corrector would be given of some pairs."""
        source, scorer = self._reader(self._to_decode(bitext))
        source.prepare(np.array(pairs))
        found: dict[int, np.ndarray] = {}
        for batch in pair_batches(bitext, np.array(pairs), source.batch_size):
            found |= zip(batch.tolist(), scorer.planes(source.beliefs(batch, True)), strict=True)
        return found

    def _to_decode(self, bitext: Bitext) -> Bitext:
        return without_required(with_copies(bitext) if self.config.data.raw else bitext)

    def _reader(self, bitext: Bitext) -> tuple[Source, Scorer]:
        """The model's beliefs, joined with any encoder's."""
        if not (self._evidence and self._evidence.is_used):
            return self._source(bitext), Scorer(self.config)
        reading = self._evidence.reading(bitext, self.config.threads)
        model = self._source(bitext.with_hints(reading))

        def beliefs(pairs: np.ndarray, precise: bool) -> Beliefs:
            return model.beliefs(pairs, precise)._replace(opinion=reading.opinion(pairs))

        source = replace(model, beliefs=beliefs, prepare=reading.prepare)
        return source, Scorer(self.config, self._evidence.settings.earned_share)

    def _source(self, bitext: Bitext) -> Source:
        raise NotImplementedError
