"""Training for a command, and the flags that start a run from earlier work or keep its results."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pyro_embedalign.errors import InputError, require

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner
    from pyro_embedalign.aligner.counted import CountAligner
    from pyro_embedalign.api import Training

FLAGS = {"save": None, "init": None, "checkpoint": None, "resume": False}  # as in a command that lacks them


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add("--save", metavar="DIR", help="keep the trained model in this new folder")
    add("--init", metavar="DIR", help="start from a saved model, and add this text's new words to it")
    add("--checkpoint", metavar="FILE", help="save the run here as it goes (with --save DIR: DIR.checkpoint)")
    add("--resume", action="store_true", help="continue the run in the checkpoint")


def prepare(args: argparse.Namespace) -> "Training":
    """Fails now if the results could not be kept."""
    from pyro_embedalign import load
    from pyro_embedalign.api import Training
    from pyro_embedalign.cli.saved_run import SavedRun
    from pyro_embedalign.storage import model_folder

    checkpoint = _checkpoint(args)
    is_saved = bool(args.resume and args.save and checkpoint and checkpoint.exists()) and model_folder.is_model(
        Path(args.save)
    )
    if args.save and not is_saved:
        model_folder.check_can_save(Path(args.save))
    if args.save:
        files = {"--write-tokens": args.write_tokens, "--checkpoint": args.checkpoint}
        for flag, path in (files | {"--sentence-scores": args.sentence_scores}).items():
            inside = path and Path(path).resolve().is_relative_to(Path(args.save).resolve())
            require(not inside, f"{flag} cannot write inside the folder of --save")
    kind = partial(SavedRun, Path(args.save)) if is_saved else Training
    return kind(
        settings=args.set,
        seed=args.seed,
        device=args.device,
        progress=not args.quiet,
        fast=args.fast,
        encoder=args.encoder,
        init=load(args.init, "cpu", counts_only=args.counts_only) if args.init else None,
        checkpoint=checkpoint,
        resume=args.resume,
        counts_only=args.counts_only,
    )


@contextmanager
def saved(args: argparse.Namespace, training: "Training", aligner: "Aligner | CountAligner") -> Iterator[None]:
    """Saves the model if asked to. The checkpoint stays for `--resume` while there is anything left to resume."""
    from pyro_embedalign.cli.saved_run import SavedRun

    try:
        if args.save and not isinstance(training, SavedRun):
            aligner.save(args.save)
    except (InputError, OSError):
        yield  # the training was not for nothing
        raise
    try:
        yield
    except BrokenPipeError:  # the reader has all that it wants
        if args.save:
            training.finish()
        raise
    training.finish()


def _checkpoint(args: argparse.Namespace) -> Path | None:
    if args.checkpoint:
        return Path(args.checkpoint)
    return Path(f"{Path(args.save).resolve()}.checkpoint") if args.save else None
