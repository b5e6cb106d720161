"""What a user holds: a model that takes strings and gives plain results. Only some parts import torch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config
from pyro_embedalign.corrector.model import Corrector, shipped
from pyro_embedalign.counts import arrays as count_arrays
from pyro_embedalign.counts.model import DirichletCounts, LinkCounts
from pyro_embedalign.decoding import choose_links
from pyro_embedalign.decoding.decoder import Decoder
from pyro_embedalign.embeddings.results import Embedding, WordTypes
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import FilePairs, pairs_from
from pyro_embedalign.formats.fields import Field
from pyro_embedalign.hints.copies import with_copies
from pyro_embedalign.hints.known_links import GivenLinks
from pyro_embedalign.hints.partial_links import Choices
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.storage import migrations, model_folder, tensor_files
from pyro_embedalign.storage.model_folder import CORRECTOR, WEIGHTS, SavedModel, counts_file
from pyro_embedalign.text.bitext import Bitext, checked_tokens
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.tokenizers import Pair, Sentence, Switch, Tokenization
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary

if TYPE_CHECKING:
    import torch

    from pyro_embedalign.batch import Batch
    from pyro_embedalign.corrector.format2 import GridCorrector
    from pyro_embedalign.embeddings.embedder import NetworkEmbedder
    from pyro_embedalign.model import EmbedAlign
    from pyro_embedalign.networks import Networks
    from pyro_embedalign.pretrained.encoder import FrozenEncoder
    from pyro_embedalign.pretrained.evidence import EncoderEvidence

Pairs = Iterable[Pair] | Iterable[Any]  # or rows with names: dicts, a `datasets.Dataset` or a data frame


@dataclass(eq=False, repr=False)
class Aligner:
    """A word aligner and embedder, made of the parts that it has. `train`, `load` and others make one.

    A sentence is a string of tokens with spaces between them, or a list of tokens.
    """

    config: Config
    vocabularies: Vocabularies
    counts: LinkCounts | None = None
    networks: "Networks | None" = None
    encoder: "EncoderEvidence | None" = None  # a pretrained one, as evidence of links
    corrector: "Corrector | GridCorrector | None" = None
    other_counts: Mapping[str, LinkCounts] = field(default_factory=dict)  # for each language of `data.others`
    is_one_of_several: bool = False  # languages: `into` made it from a larger model

    # Links

    def align(
        self,
        pairs: Pairs,
        *,
        method: str | None = None,
        threshold: float | None = None,
        tokenize: Switch = False,
        known_links: Sequence[GivenLinks] | None = None,
        glossary: Iterable[tuple[str, str]] | None = None,
        partial_links: Sequence[Choices | None] | None = None,
        raw: Switch = None,
        fields: Sequence[Field] | None = None,
    ) -> list[Alignment]:
        """The links of each (L1, L2) pair. `method` and `threshold` default to those in the model's config.

        `raw` or `tokenize` splits the text by the rules of the model's languages, or of the two that it names.
        `fields` picks the two sides of rows that have names.
        """
        tokenization = tokenization_of(pairs, raw, tokenize, self.config)
        given = list(pairs_from(pairs, fields))
        bitext = UserHints(known_links, partial_links, glossary).texts(tokenization(given), tokenization).corpus
        if tokenization.method == "raw":
            bitext = with_copies(bitext)
        return with_text(self.align_bitext(bitext, method=method, threshold=threshold), bitext, given)

    def align_bitext(
        self, bitext: Bitext, *, method: str | None = None, threshold: float | None = None
    ) -> Iterator[Alignment]:
        """As `align`, for a corpus too large to hold as strings."""
        return choose_links.alignments(Decoder(self, bitext), self.config.decoding_by(method, threshold).decode)

    def pharaoh_lines(self, bitext: Bitext) -> Iterator[str]:
        """The links of `align_bitext` as text, which is faster."""
        return choose_links.pharaoh_lines(Decoder(self, bitext), self.config.decode)

    def into(self, language: str) -> "Aligner":
        """The part of a model of several languages whose L2 is `language`. It shares this model's weights."""
        data, others = self.config.data, self.vocabularies.others
        if language == data.languages[1] and language not in others:
            return self
        known = ", ".join([data.languages[1], *others])
        require(language in others, f"the model has no language {language!r}, only {known}")
        return Aligner(
            replace(self.config, data=replace(data, languages=[data.languages[0], language], others=[])),
            self.vocabularies.into(language),
            counts=self.other_counts.get(language),
            networks=self.networks.into(language) if self.networks else None,
            is_one_of_several=True,
        )

    # Embeddings

    def embed(self, sentences: Sequence[Sentence]) -> list[Embedding]:
        """The posterior over each token's embedding. L1 text is all that it needs."""
        return self.embedder.embed(sentences)

    def embed_sentences(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """[sentences, dim]: the posterior mean of s if the latent has one, and else the mean of the words' means."""
        return self.embedder.embed_sentences(sentences)

    def word_types(self, sentences: Iterable[Sentence] | None = None) -> WordTypes:
        """One vector for each word of `sentences`: the mean of its posterior means.

        Without them, those over the training text if the model kept them, and else each known word's on its own.
        """
        return self.embedder.word_types(sentences)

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
        """Other words for the token at the 0-based `position`, each with its share of the probability, best first.

        With `pivot`, each draw goes through a translation of the token.
        """
        return self.embedder.substitute(sentence, position, samples, temperature, pivot, seed)

    def rank(
        self, sentence: Sentence, position: int, candidates: Sequence[str], *, measure: str = "cos"
    ) -> list[tuple[str, float]]:
        """Each candidate for the token at `position` with its score, best first."""
        return self.embedder.rank(sentence, position, candidates, measure)

    @property
    def embedder(self) -> "NetworkEmbedder":
        networks, language = self.require_networks(), self.config.data.languages[0]
        from pyro_embedalign.embeddings.embedder import NetworkEmbedder

        return networks.cached(("embedder", self.counts), lambda: NetworkEmbedder(networks, self.counts, language))

    # The Pyro program

    @property
    def forward(self) -> "EmbedAlign":
        """The direction that generates L2 from L1."""
        return self.require_networks().forward

    def model(self, batch: "Batch") -> None:
        self.forward.model(batch)

    def guide(self, batch: "Batch") -> None:
        self.forward.guide(batch)

    def parameters(self) -> "Iterator[torch.nn.Parameter]":
        """Those of `model` and `guide`, for one of torch's own optimisers."""
        return self.forward.parameters()

    def batch(self, l1: Sequence[Sentence], l2: Sequence[Sentence] | None = None) -> "Batch":
        """The argument of `model` and `guide`. Ids index `self.l1.words` and `self.l2.words`."""
        device = self.require_networks().device
        from pyro_embedalign.batch import Batch, Words

        sides = [Sentences.from_tokens(checked_tokens(side)) for side in (l1, l2) if side is not None]
        require(len(l1) == len(sides[-1]), f"there are {len(l1)} L1 sentences but {len(sides[-1])} L2 sentences")
        require(all(len(side) and side.lengths.all() for side in sides), "a batch cannot hold an empty sentence")
        if l2 is None:
            return Batch(Words.of(self.l1.encode(sides[0]), np.arange(len(l1)), device))
        return Batch.of(self.encode(Bitext(sides[0], sides[1])), np.arange(len(l1)), device)

    # The parts

    @property
    def l1(self) -> Vocabulary:
        return self.vocabularies.l1

    @property
    def l2(self) -> Vocabulary:
        return self.vocabularies.l2

    @property
    def is_trained(self) -> bool:
        """Whether it has counts or networks. One from `from_encoder` has neither."""
        return bool(self.counts or self.networks)

    @property
    def frozen_encoder(self) -> "FrozenEncoder | None":
        """The pretrained encoder that the model names and does not save."""
        if self.encoder:
            return self.encoder.frozen
        return self.forward.encoder.frozen_encoder if self.networks else None

    def require_networks(self) -> "Networks":
        if self.networks:
            return self.networks
        if self.counts:
            raise InputError(
                "this model was trained with --counts-only, so it has link counts but no word vectors; "
                "train one without that flag"
            )
        raise InputError("an encoder alone has no word vectors of its own; train a model")

    def encode(self, bitext: Bitext) -> Bitext:
        """The same pairs with this model's word ids, and with any hints that its guide has."""
        guide_hints = self.forward.encoder.hints() if self.networks else ()
        return self.vocabularies.encode(bitext).with_hints(*guide_hints)

    def save(self, folder: PathLike) -> None:
        """Writes a new folder. One that exists and is not empty is refused."""
        require(self.is_trained, "an encoder alone has no model to save")
        require(not self.is_one_of_several, "this is one language of a larger model; save that model")
        files = {WEIGHTS: self.networks.to_arrays()} if self.networks else {}
        if self.counts:
            files[counts_file()] = count_arrays.to_arrays(self.counts)
        for language, counts in self.other_counts.items():
            files[counts_file(language)] = count_arrays.to_arrays(counts)
        if self.corrector:
            files[CORRECTOR] = self.corrector.to_arrays()
        types = self.networks.training_types if self.networks else None
        model_folder.write(Path(folder), self.config, self.vocabularies, files, types)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An unpickled aligner loads its encoder again by name, and so may find another."""
        vars(self).update(state)
        if encoder := self.frozen_encoder:
            encoder.expect(self.config.revision)


def tokenization_of(pairs: Pairs, raw: Switch, tokenize: Switch, config: Config) -> Tokenization:
    file = pairs if isinstance(pairs, FilePairs) else None
    return Tokenization.choose(raw=raw, tokenize=tokenize, file=file, model_languages=config.data.languages)


def with_text(alignments: Iterable[Alignment], bitext: Bitext, given: Sequence[Pair]) -> list[Alignment]:
    """Each alignment with its tokens, and with its pair as that was given."""
    return [found.of(bitext.l1.written(k), bitext.l2.written(k), given[k]) for k, found in enumerate(alignments)]


def load(folder: PathLike, device: str = "auto", *, counts_only: bool = False) -> Aligner:
    """Opens a saved model, on any device. With `counts_only`, all but its link counts is left out."""
    saved = model_folder.read(Path(folder))
    config = replace(saved.config, threads=None)  # threads suit one machine
    has_counts = counts_file() in saved.files
    require(has_counts or not counts_only, f"{folder} has no link counts, so it takes no --counts-only")
    aligner = Aligner(config.without_networks() if counts_only else config, saved.vocabularies)
    if has_counts:
        aligner.counts = _read_counts(saved)
        aligner.other_counts = {other.language: _read_counts(saved, other.language) for other in config.data.others}
    if not aligner.config.counts_only:
        _add_networks(aligner, saved, device)
    if CORRECTOR in saved.files:
        aligner.corrector = _read_corrector(saved)
        # What a corrector has learned of the networks' probabilities does not fit those of the counts alone.
        if aligner.config.counts_only != config.counts_only:
            aligner.corrector = shipped() if isinstance(aligner.corrector, Corrector) else None
    return aligner


def _read_counts(saved: SavedModel, language: str | None = None) -> LinkCounts:
    settings = component("counts", saved.config.counts, DirichletCounts)
    vocabularies = saved.vocabularies.into(language) if language else saved.vocabularies
    with tensor_files.reading(saved.folder / counts_file(language)) as path:
        return count_arrays.from_arrays(dict(tensor_files.read(path)), settings, vocabularies)


def _add_networks(aligner: Aligner, saved: SavedModel, device: str) -> None:
    """Loads the networks, and the pretrained encoder if the config names one."""
    from pyro_embedalign.networks import Networks
    from pyro_embedalign.pretrained.evidence import EncoderEvidence
    from pyro_embedalign.system.devices import choose_device, isolated

    with isolated():
        aligner.networks = Networks.build(saved.config, saved.vocabularies, choose_device(device), blank=True)
    aligner.networks.read(saved)
    aligner.encoder = EncoderEvidence(saved.config, device) if saved.config.similarity else None
    if encoder := aligner.frozen_encoder:
        encoder.expect(saved.config.revision)


def _read_corrector(saved: SavedModel) -> "Corrector | GridCorrector":
    with tensor_files.reading(saved.folder / CORRECTOR) as path:
        arrays = dict(tensor_files.read(path))
        if not migrations.is_grid_corrector(arrays):
            return Corrector.from_arrays(arrays)
        from pyro_embedalign.corrector.format2 import GridCorrector
        from pyro_embedalign.system.devices import isolated

        with isolated():
            return GridCorrector.from_arrays(arrays)
