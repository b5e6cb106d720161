"""The ways to make an `Aligner` from Python: `train`, `align`, `build` and `from_encoder`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pyro_embedalign.aligner import Aligner, Pairs, tokenization_of, with_text
from pyro_embedalign.config import DEFAULT_ENCODER
from pyro_embedalign.config.compose import Overrides
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import require
from pyro_embedalign.formats import pairs_from
from pyro_embedalign.formats.fields import Field
from pyro_embedalign.hints.known_links import GivenLinks
from pyro_embedalign.hints.partial_links import Choices
from pyro_embedalign.hints.user_hints import KnownPair, UserHints
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.storage.checkpoint import check_checkpoint, stored_config
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.tokenizers import Switch
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary
from pyro_embedalign.training.trainer import Trainer

_WITHOUT_TRAINING = ("similarity.layers", "similarity.sharpness", "decode.method", "decode.threshold", "threads")


def train(
    pairs: Pairs,
    *,
    settings: Sequence[str] = (),
    seed: int | None = None,
    device: str = "auto",
    progress: bool = True,
    fast: bool = False,
    encoder: PathLike | bool | None = None,
    known_links: Sequence[GivenLinks] | None = None,
    glossary: Iterable[tuple[str, str]] | None = None,
    tokenize: Switch = None,
    init: Aligner | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    counts_only: bool = False,
    partial_links: Sequence[Choices | None] | None = None,
    known_text: Iterable[KnownPair] | None = None,
    raw: Switch = None,
    fields: Sequence[Field] | None = None,
    encoder_pairs: int | str | None = None,
) -> Aligner:
    """Trains as `embedalign align` does, on (L1, L2) pairs. `settings` are its `--set` values.

    `encoder=True` is the default encoder. With `known_text`, `known_links` are the links of its pairs.
    `init` is left as it was. The file `checkpoint` is removed once training has ended.
    """
    overrides = Overrides.from_flags(
        settings,
        seed=seed,
        device=device,
        fast=fast,
        encoder=encoder,
        counts_only=counts_only,
        encoder_pairs=encoder_pairs,
    )
    path = Path(checkpoint) if checkpoint else None
    config = training_config(overrides, init, path, resume)
    tokenization = tokenization_of(pairs, raw, tokenize, config)
    hints = UserHints(known_links, partial_links, glossary, known_text)
    texts = hints.texts(tokenization(pairs_from(pairs, fields)), tokenization)
    trainer = Trainer(config.tokenized_by(tokenization), texts.training, progress, path, init)
    aligner = trainer.train()
    trainer.remove_checkpoint()
    return aligner


def align(
    pairs: Pairs,
    *,
    method: str | None = None,
    threshold: float | None = None,
    settings: Sequence[str] = (),
    seed: int | None = None,
    device: str = "auto",
    progress: bool = True,
    fast: bool = False,
    encoder: PathLike | bool | None = None,
    known_links: Sequence[GivenLinks] | None = None,
    glossary: Iterable[tuple[str, str]] | None = None,
    tokenize: Switch = None,
    init: Aligner | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    counts_only: bool = False,
    partial_links: Sequence[Choices | None] | None = None,
    known_text: Iterable[KnownPair] | None = None,
    raw: Switch = None,
    fields: Sequence[Field] | None = None,
    encoder_pairs: int | str | None = None,
) -> list[Alignment]:
    """Trains on (L1, L2) pairs and gives their links. The arguments are those of `train` and `Aligner.align`."""
    overrides = Overrides.from_flags(
        settings,
        seed=seed,
        device=device,
        fast=fast,
        encoder=encoder,
        counts_only=counts_only,
        encoder_pairs=encoder_pairs,
    )
    path = Path(checkpoint) if checkpoint else None
    config = training_config(overrides, init, path, resume).decoding_by(method, threshold)
    require(threshold is None or config.decode.method == "posterior", "threshold is for the method posterior")
    tokenization = tokenization_of(pairs, raw, tokenize, config)
    given = list(pairs_from(pairs, fields))
    texts = UserHints(known_links, partial_links, glossary, known_text).texts(tokenization(given), tokenization)
    if not texts.corpus.complete.any():  # no pair can have a link, whatever is trained
        sentence_score = 0.0 if config.directions == "both" else None
        return with_text((Alignment({}, sentence_score) for _ in given), texts.corpus, given)
    trainer = Trainer(config.tokenized_by(tokenization), texts.training, progress, path, init)
    alignments = with_text(trainer.train().align_bitext(texts.corpus), texts.corpus, given)
    trainer.remove_checkpoint()
    return alignments


def build(pairs: Pairs, experiment: str = "enfr", settings: Sequence[str] = ()) -> Aligner:
    """An untrained aligner with the words of `pairs`, for a training loop of your own. `settings` are as for `--set`.

    It has just what `model` and `guide` train: the experiment's forward networks, in training mode, with no counts.
    """
    given = Overrides.from_flags(settings)
    values = {"directions": "forward", "trainer.thinning": None, **given.values}
    config = Overrides(experiment, {"counts": "none", **given.options}, values).new_config()
    is_one_network = config.directions == "forward" and not config.counts
    require(is_one_network, "build makes one direction and no counts, since model and guide train nothing else")
    trainer = Trainer(config, Bitext.from_pairs(pairs_from(pairs, None)), progress=False)
    trainer.read_with_encoder()
    trainer.aligner.forward.train()
    return trainer.aligner


def from_encoder(name: PathLike = DEFAULT_ENCODER, device: str = "auto", *, settings: Sequence[str] = ()) -> Aligner:
    """An aligner that needs no training. `name` is a multilingual Hugging Face encoder, or its folder."""
    from pyro_embedalign.pretrained.evidence import EncoderEvidence

    overrides = Overrides.from_flags(settings, device=device, encoder=name)
    unused = [key for key, _, _ in (setting.partition("=") for setting in settings) if key not in _WITHOUT_TRAINING]
    require(not unused, f"with no training, {', '.join(unused)} cannot be set, only {', '.join(_WITHOUT_TRAINING)}")
    config = overrides.new_config()
    encoder = EncoderEvidence(config, config.device)
    encoder.frozen.loaded()  # a wrong name is found now
    no_words = Vocabulary([], [])
    return Aligner(config, Vocabularies(no_words, no_words), encoder=encoder)


def training_config(overrides: Overrides, init: Aligner | None, checkpoint: Path | None, resume: bool) -> Config:
    """That of the run in the `checkpoint`, or of the model to start from, or of an experiment, and then `overrides`.

    It finds the mistakes in these, so call it before a large text is read.
    """
    require(bool(checkpoint) or not resume, "--resume needs the run's --checkpoint FILE or --save DIR")
    if init:
        require(init.is_trained, "an encoder alone has no model to start from")
        require(not overrides.experiment, "--init keeps its model's parts, so it takes no --fast or --encoder")
        if init.config.counts_only:
            overrides = replace(overrides, values={**overrides.values, "counts_only": True})
    if checkpoint and check_checkpoint(checkpoint, resume):
        overrides.import_classes()
        config = overrides.resumed_config(checkpoint, stored_config(checkpoint))
    elif init:
        config = overrides.continued_config(init.config)
    else:
        config = overrides.new_config()
    if not config.counts_only:
        from pyro_embedalign.system.devices import choose_device  # importing torch takes seconds

        choose_device(config.device)
    return replace(config, resume=resume)
