"""From flags to tokenisers, hints and an aligner, which is loaded or trained.

Aligners and configs are imported late, so that a command that needs neither starts at once.
"""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pyro_embedalign.cli.flags import HintFlags, ModelFlags, TextFlags, TrainingFlags
from pyro_embedalign.cli.reading import token_pairs
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import Record, Records, read_pairs
from pyro_embedalign.formats.term_tables import read_glossary
from pyro_embedalign.hints.glossary import Glossary
from pyro_embedalign.hints.known_links import KnownLinks, excerpt
from pyro_embedalign.hints.partial_links import read_partial_links
from pyro_embedalign.hints.user_hints import KnownPair, Texts, UserHints, read_known_text
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import read_links
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import PathLike, describe
from pyro_embedalign.text.tokenizers import Tokenization

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner
    from pyro_embedalign.config.schema import Config
    from pyro_embedalign.training.trainer import Trainer

# On a larger text the counts are nearly as good, and a neural model would slow the review's page for long.
_MAX_PAIRS_FOR_NEURAL_REVIEW = 20_000


def choose_tokenization(text: TextFlags, records: Records | None = None, model: "Config | None" = None) -> Tokenization:
    """Refuses the tokeniser that a `model` was not trained with. Text that is split at spaces suits any model."""
    chosen = Tokenization.choose(
        raw=text.raw or None,
        tokenize=text.tokenize,
        pieces=text.join_pieces,
        languages=text.languages,
        file=records,
        model_languages=model.data.languages if model else None,
    )
    has_rules = chosen.method in ("raw", "moses")
    require(has_rules or not text.languages, "--languages is for --tokenize or --raw")
    if has_rules and model and (model.data.raw or model.data.tokenize):
        trained_with, other = ("--raw", "--tokenize") if model.data.raw else ("--tokenize", "--raw")
        require(
            model.data.raw == (chosen.method == "raw"),
            f"the model was trained with {trained_with}, and does not know the words as {other} cuts them; "
            f"use {trained_with}",
        )
    return chosen


def load_embedder(folder: PathLike, device: str) -> "Aligner":
    from pyro_embedalign.aligner import load

    aligner = load(folder, device)
    aligner.require_networks()
    return aligner


class Model:
    """The aligner that the flags ask for. Call `tokenization`, `read` and `train`, in that order, and then align.

    Making one loads any saved model and checks the settings, so that a mistake is found before a large text is read.
    """

    texts: Texts  # set by `read`
    aligner: "Aligner"  # set by `train`

    def __init__(
        self, text: TextFlags, flags: ModelFlags, hints: HintFlags, training_flags: TrainingFlags = TrainingFlags()
    ) -> None:
        self.text, self.flags, self.training_flags = text, flags, training_flags
        logging.getLogger("pyro_embedalign.system.compiling").disabled = flags.quiet  # what it says is progress
        self.hints = _read_hints(hints, text)
        self.is_already_saved = _is_already_saved(training_flags)
        self.trainer: Trainer | None = None
        self.loaded = _load_aligner(flags, training_flags)  # that of --model, --no-train or --init
        config = self.loaded.config if self.loaded and not flags.trains else self._training_config()

        self.config = config.decoding_by(flags.method, flags.threshold)
        is_posterior = self.config.decode.method == "posterior"
        require(flags.threshold is None or is_posterior, "--threshold is for --method posterior")
        if flags.threads is not None:
            self.config = replace(self.config, threads=flags.threads)

    @property
    def normalizations(self) -> Sequence[str | None]:
        """How the words of L1 and L2 are folded. An encoder alone has no vocabularies to say."""
        return self.aligner.vocabularies.normalizations if self.aligner.is_trained else (None, None)

    def set_default_threshold(self, threshold: float) -> None:
        if self.flags.threshold is None and self.config.decode.method == "posterior":
            self.config = self.config.decoding_by(None, threshold)

    def tokenization(self, records: Records | None) -> Tokenization:
        """Also records the choice in the config, which is saved with the model."""
        chosen = choose_tokenization(self.text, records, self.config)
        self.config = self.config.tokenized_by(chosen)
        return chosen

    def read(self, records: Iterable[Record], tokenization: Tokenization, names: tuple[str, str]) -> Bitext:
        """The text to align, with its hints."""
        with token_pairs(self.text, records, tokenization) as pairs:
            self.texts = self.hints.texts(pairs, tokenization, names)
        return self.texts.corpus

    def read_each(
        self, records: Iterable[Record], tokenization: Tokenization, names: tuple[str, str]
    ) -> Generator[Bitext, None, None]:
        """In place of `read`: a text of one pair for each record, as it arrives. Its only hint is the glossary."""
        hints = [Glossary(self.hints.glossary)] if self.hints.glossary else []
        with token_pairs(self.text, records, tokenization) as pairs:
            for number, pair in enumerate(pairs, 1):
                yield Bitext.from_pairs([pair], names, number).with_hints(*hints)

    def train(self) -> None:
        """Trains once on the text that was read, or takes the aligner that needs no training."""
        if self.loaded and not self.flags.trains:
            self.aligner = replace(self.loaded, config=self.config)
        elif not self.trainer:
            self.trainer = self._trainer(self.config, self.texts.training, progress=not self.flags.quiet)
            saved = self.training_flags.save if self.is_already_saved else None
            self.aligner = self.trainer.load_result(Path(saved)) if saved else self.trainer.train()

    def train_for_review(self) -> "tuple[Aligner, Callable[[], Aligner] | None]":
        """In place of `train`: an aligner to start from at once, and perhaps a function that trains a better one."""
        if not self.flags.trains:
            self.train()
            return self.aligner, None
        # The review teaches the known links itself, together with its own.
        other_hints = tuple(hint for hint in self.texts.training.hints if not isinstance(hint, KnownLinks))
        bitext = replace(self.texts.training, hints=other_hints)
        if self.config.counts_only or not self.config.counts:
            return self._trainer(self.config, bitext, progress=not self.flags.quiet).train(), None
        first = self._trainer(self.config.without_networks(), bitext, progress=not self.flags.quiet).train()
        if len(bitext) > _MAX_PAIRS_FOR_NEURAL_REVIEW and not (self.flags.fast or self.flags.encoder):
            return first, None
        return first, lambda: self._trainer(self.config, bitext, progress=False).train()

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Does any --save before the block prints the links, and removes the checkpoint once both are safe."""
        if not self.trainer:
            yield
            return
        folder = self.training_flags.save
        try:
            if folder and not self.is_already_saved:
                self.aligner.save(folder)
        except (InputError, OSError):
            yield  # print the links anyway, so that the training is not lost
            raise
        try:
            yield
        except BrokenPipeError:  # the reader has all that it wants
            if folder:
                self.trainer.remove_checkpoint()
            raise
        self.trainer.remove_checkpoint()

    def align_lines(self, lines: Sequence[int], threshold: float | None = None) -> list[Alignment]:
        """Aligns only some pairs of the text. A `threshold` gives all links above it, whatever the --method."""
        pairs = excerpt(self.texts.corpus, lines)
        method = None if threshold is None else "posterior"
        return list(self.aligner.align_bitext(pairs, method=method, threshold=threshold))

    def _training_config(self) -> "Config":
        from pyro_embedalign.api import training_config
        from pyro_embedalign.config.compose import Overrides
        from pyro_embedalign.storage import model_folder

        flags, training = self.flags, self.training_flags
        if training.save and not self.is_already_saved:
            model_folder.check_can_save(Path(training.save))
        overrides = Overrides.from_flags(
            flags.set,
            seed=flags.seed,
            device=flags.device,
            fast=flags.fast,
            encoder=flags.encoder_name,
            counts_only=flags.counts_only,
            encoder_pairs=flags.encoder_pairs,
        )
        return training_config(overrides, self.loaded, training.checkpoint_path, training.resume)

    def _trainer(self, config: "Config", bitext: Bitext, progress: bool) -> "Trainer":
        from pyro_embedalign.training.trainer import Trainer

        return Trainer(config, bitext, progress, self.training_flags.checkpoint_path, start=self.loaded)


def _load_aligner(flags: ModelFlags, training: TrainingFlags) -> "Aligner | None":
    from pyro_embedalign import from_encoder, load
    from pyro_embedalign.config.components import import_modules

    import_modules(flags.import_)  # for any checkpoint too
    if flags.model:
        aligner = load(flags.model, flags.device, counts_only=flags.counts_only)
        if flags.encoder_pairs:
            require(bool(aligner.encoder), f"{flags.model} has no encoder, so it takes no --encoder-pairs")
            aligner.encoder = aligner.encoder and aligner.encoder.reading(1.0)
        return aligner.into(flags.into) if flags.into else aligner
    if training.init:
        from pyro_embedalign.config.compose import Overrides

        Overrides.from_flags(flags.set).import_classes()
        return load(training.init, "cpu", counts_only=flags.counts_only)
    if flags.encoder_name and not flags.trains:
        return from_encoder(flags.encoder_name, flags.device, settings=flags.set)
    return None


def _is_already_saved(training: TrainingFlags) -> bool:
    """Whether --resume continues a run that had saved its model, and was stopped while it printed its links."""
    checkpoint = training.checkpoint_path
    if not (training.resume and training.save and checkpoint and checkpoint.exists()):
        return False
    from pyro_embedalign.storage import model_folder

    return model_folder.is_model(Path(training.save))


def _read_hints(flags: HintFlags, text: TextFlags) -> UserHints:
    link_encoding = text.encoding_of_links
    return UserHints(
        known_links=read_links(flags.known_links, encoding=link_encoding) if flags.known_links else None,
        partial_links=read_partial_links(flags.partial_links, link_encoding) if flags.partial_links else None,
        glossary=list(read_glossary(flags.glossary, text.given_encoding)) if flags.glossary else None,
        known_text=_read_known_text(flags, text),
        links_name=describe(flags.known_links or "--known-links"),
        partial_name=describe(flags.partial_links or "--partial-links"),
        text_name=describe(flags.known_text or "--known-text"),
    )


def _read_known_text(flags: HintFlags, text: TextFlags) -> list[KnownPair] | None:
    if not flags.known_text:
        return None
    if not flags.known_links:
        return list(read_known_text(flags.known_text, text.encoding))
    try:
        return list(read_pairs(flags.known_text, encoding=text.given_encoding))
    except InputError as error:
        raise InputError(f"{error} (--known-links gives its links, so --known-text is read as -i is)") from None
