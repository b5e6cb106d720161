"""Training from Python, and aligning in the same call."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyro_embedalign.aligner.cutting import Cut, Rows, cutting
from pyro_embedalign.config.resuming import resumed_config
from pyro_embedalign.config.settings import aligner_config, continued_config, given_by_flags
from pyro_embedalign.errors import require
from pyro_embedalign.formats import pairs_from
from pyro_embedalign.formats.fields import Field
from pyro_embedalign.hints.known_links import GivenLinks
from pyro_embedalign.hints.partial_links import Choices
from pyro_embedalign.hints.user_hints import Knowledge, KnownPair, Texts
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.pretrained import DEFAULT_ENCODER
from pyro_embedalign.storage.checkpoint import check_checkpoint, stored_config
from pyro_embedalign.system.processes import GLOBAL_STATE
from pyro_embedalign.text.bitext import Bitext, Pair, tokenized
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.training.count_trainer import CountTrainer

if TYPE_CHECKING:
    from pyro_embedalign.aligner.counted import CountAligner
    from pyro_embedalign.aligner.neural import Aligner


def train(
    pairs: Iterable[Pair] | Rows,
    *,
    settings: Sequence[str] = (),
    seed: int | None = None,
    device: str = "auto",
    progress: bool = True,
    fast: bool = False,
    encoder: PathLike | bool | None = None,
    known_links: Sequence[GivenLinks] | None = None,
    glossary: Iterable[tuple[str, str]] | None = None,
    tokenize: tuple[str, str] | None = None,
    init: "Aligner | CountAligner | None" = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    counts_only: bool = False,
    partial_links: Sequence[Choices | None] | None = None,
    known_text: Iterable[KnownPair] | None = None,
    raw: Cut = None,
    fields: Sequence[Field] | None = None,
) -> "Aligner | CountAligner":
    """Trains as `embedalign align` does, on (L1, L2) pairs. `settings` are its `--set` values.

    `encoder=True` is the default encoder. With `known_text`, `known_links` are the links of its pairs.
    `init` is left as it was. The file `checkpoint` is removed once training has ended.
    """
    require(not tokenize or isinstance(tokenize, tuple | list), 'tokenize names the two languages, as ("en", "fr")')
    training = Training(
        settings=settings,
        seed=seed,
        device=device,
        progress=progress,
        fast=fast,
        encoder=encoder,
        init=init,
        checkpoint=checkpoint,
        resume=resume,
        counts_only=counts_only,
    )
    training.config, tokenizers = cutting(training.config, pairs, tokenize, raw)
    texts = _read(pairs_from(pairs, fields), tokenizers, Knowledge(known_links, partial_links, glossary, known_text))
    aligner = training.run(texts.training)
    training.finish()
    return aligner


def align(
    pairs: Iterable[Pair] | Rows,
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
    tokenize: bool | tuple[str, str] | None = None,
    init: "Aligner | CountAligner | None" = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    counts_only: bool = False,
    partial_links: Sequence[Choices | None] | None = None,
    known_text: Iterable[KnownPair] | None = None,
    raw: Cut = None,
    fields: Sequence[Field] | None = None,
) -> list[Alignment]:
    """Trains on (L1, L2) pairs and gives their links. The arguments are those of `train` and `Aligner.align`."""
    training = Training(
        settings=settings,
        seed=seed,
        device=device,
        progress=progress,
        fast=fast,
        encoder=encoder,
        init=init,
        checkpoint=checkpoint,
        resume=resume,
        counts_only=counts_only,
    )
    training.config = training.config.decoding_by(method, threshold)
    require(threshold is None or training.config.decode.method == "posterior", "threshold is for the method posterior")
    training.config, tokenizers = cutting(training.config, pairs, tokenize, raw)
    given = list(pairs_from(pairs, fields))  # the results point back to their text
    corpus, whole = _read(given, tokenizers, Knowledge(known_links, partial_links, glossary, known_text))
    if corpus.complete.any():
        found = list(training.run(whole).align_bitext(corpus))
        training.finish()
    else:
        found = [Alignment({}, 0.0 if training.config.directions == "both" else None) for _ in given]
    return [alignment.of(corpus.l1.written(k), corpus.l2.written(k), given[k]) for k, alignment in enumerate(found)]


def _read(pairs: Iterable[Pair], tokenizers: Sequence[Tokenizer], knowledge: Knowledge) -> Texts:
    return knowledge.texts(tokenized(pairs, *tokenizers) if tokenizers else pairs, tokenizers)


class Training:
    """`train` in three steps, for a caller that reads the text itself or has results to keep before the last.

    Making one checks the arguments and composes `config`, so that a mistake is found before a large text is read.
    """

    @GLOBAL_STATE.taken()  # Hydra composes one config at a time
    def __init__(
        self,
        *,
        settings: Sequence[str] = (),
        seed: int | None = None,
        device: str = "auto",
        progress: bool = True,
        fast: bool = False,
        encoder: PathLike | bool | None = None,
        init: "Aligner | CountAligner | None" = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        counts_only: bool = False,
    ) -> None:
        encoder = DEFAULT_ENCODER if encoder is True else encoder or None
        require(not (init and (fast or encoder)), "--init keeps its model's parts, so it takes no --fast or --encoder")
        require(bool(checkpoint) or not resume, "--resume needs the run's --checkpoint FILE or --save DIR")
        self.progress, self.init, self.checkpoint = progress, init, Path(checkpoint) if checkpoint else None
        if self.checkpoint and check_checkpoint(self.checkpoint, resume):
            given = given_by_flags(settings, seed, device, fast, encoder, counts_only and not init)
            config = resumed_config(self.checkpoint, stored_config(self.checkpoint), given)
            no_network = counts_only or bool(init and init.config.counts_only)
            require(config.counts_only or not no_network, f"{self.checkpoint} is from a run without --counts-only")
        elif init:
            config = continued_config(init.config, settings, seed, device)
            require(bool(init.counts) or not counts_only, "the model of --init has no link counts for --counts-only")
            if counts_only or init.config.counts_only:
                config = replace(config, counts_only=True, similarity={}, revision=None)
        else:
            config = aligner_config(settings, seed, device, fast, encoder, counts_only)
        self.config = replace(config, resume=resume)
        if not config.counts_only:
            from pyro_embedalign.system.devices import choose_device  # importing torch takes seconds

            choose_device(config.device)

    def run(self, bitext: Bitext) -> "Aligner | CountAligner":
        arguments: Any = self.config, bitext, self.progress, self.checkpoint, self.init
        if self.config.counts_only:
            self.trainer: Any = CountTrainer(*arguments)
        else:
            from pyro_embedalign.system.devices import choose_device, isolated
            from pyro_embedalign.training.trainer import Trainer

            with isolated(choose_device(self.config.device)):
                self.trainer = Trainer(*arguments)
        self.trainer.warn_if_guessing()
        return self.trainer.train()

    def finish(self) -> None:
        """Removes the checkpoint. Call it once the run's results are safe."""
        self.trainer.remove_checkpoint()
