"""Training from Python."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pyro_embedalign.aligner.neural import Aligner
from pyro_embedalign.alignment.hints import with_knowledge
from pyro_embedalign.alignment.links import Link
from pyro_embedalign.config.settings import aligner_config, continued_config
from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import Bitext, Pair, tokenized
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.tokens import moses
from pyro_embedalign.training.trainer import Trainer


def train(
    pairs: Iterable[Pair],
    *,
    settings: Sequence[str] = (),
    seed: int | None = None,
    device: str = "auto",
    progress: bool = True,
    fast: bool = False,
    encoder: PathLike | None = None,
    known_links: Sequence[Iterable[Link] | None] | None = None,
    glossary: Iterable[tuple[str, str]] | None = None,
    tokenize: tuple[str, str] | None = None,
    init: Aligner | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
) -> Aligner:
    """Trains as `embedalign align` does, on (L1, L2) pairs. `settings` are its `--set` values.

    `init` is left as it was. The file `checkpoint` is removed once training has ended.
    """
    require(not (init and (fast or encoder)), "a model to start from keeps its parts, so it takes no fast or encoder")
    require(bool(checkpoint) or not resume, "resume needs a checkpoint")
    config = (
        continued_config(init.config, settings, seed, device)
        if init
        else aligner_config(settings, seed, device, fast, encoder)
    )
    path = Path(checkpoint) if checkpoint else None
    if tokenize:
        require(isinstance(tokenize, tuple | list), 'tokenize names the two languages, as ("en", "fr")')
        config = replace(config, data=replace(config.data, tokenize=True, languages=list(tokenize)))
        pairs = tokenized(pairs, *map(moses, tokenize))
    bitext = with_knowledge(Bitext.from_pairs(pairs), known_links, glossary)
    trainer = Trainer(replace(config, resume=resume), bitext, progress, path, init)
    trainer.train()
    trainer.remove_checkpoint()
    return trainer.aligner
