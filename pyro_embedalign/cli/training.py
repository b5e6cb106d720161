"""The flags that say how to train, and the training that they ask for."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.bitext import Bitext

if TYPE_CHECKING:
    from pyro_embedalign.aligner.neural import Aligner
    from pyro_embedalign.config.schema import Config


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add("--save", metavar="DIR", help="keep the trained model in this new folder")
    add("--fast", action="store_true", help="a smaller model: about half the time, and a little less accurate")
    add("--encoder", metavar="NAME", help="start from a multilingual Hugging Face encoder, by name or folder")
    add("--init", metavar="DIR", help="start from a saved model, and add this text's new words to it")
    add("--checkpoint", metavar="FILE", help="save the run here as it goes (with --save DIR: DIR.checkpoint)")
    add("--resume", action="store_true", help="continue the run in the checkpoint")
    add("--seed", type=int, help="default: 0")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a config key, as trainer.epochs=3")


def flags_given(args: argparse.Namespace) -> list[str]:
    names = ("save", "fast", "encoder", "init", "checkpoint", "resume", "set")
    return [f"--{name}" for name in names if getattr(args, name)] + ["--seed"] * (args.seed is not None)


def prepare(args: argparse.Namespace) -> tuple["Config", "Aligner | None"]:
    """The config, and any model to start from. Fails now if the results could not be kept."""
    from pyro_embedalign import load
    from pyro_embedalign.aligner import storage
    from pyro_embedalign.config.settings import aligner_config, continued_config
    from pyro_embedalign.training.trainer import check_checkpoint

    require(
        not (args.init and (args.fast or args.encoder)),
        "--init keeps its model's parts, so it takes no --fast or --encoder",
    )
    require(not (args.fast and args.encoder), "--fast takes no --encoder")
    require(bool(_checkpoint(args)) or not args.resume, "--resume needs the run's --checkpoint FILE or --save DIR")
    if args.save:
        storage.check_can_save(Path(args.save))
        files = {"--write-tokens": args.write_tokens, "--checkpoint": args.checkpoint}
        for flag, path in (files | {"--sentence-scores": args.sentence_scores}).items():
            inside = path and Path(path).resolve().is_relative_to(Path(args.save).resolve())
            require(not inside, f"{flag} cannot write inside the folder of --save")
    if path := _checkpoint(args):
        check_checkpoint(path, args.resume)
    if not args.init:
        config = aligner_config(args.set, args.seed, args.device, args.fast, args.encoder)
        return replace(config, resume=args.resume), None
    start = load(args.init, "cpu")
    return replace(continued_config(start.config, args.set, args.seed, args.device), resume=args.resume), start


@contextmanager
def trained(
    args: argparse.Namespace, config: "Config", bitext: Bitext, start: "Aligner | None"
) -> Iterator["Aligner | None"]:
    """Yields the model to the process that is to use it. The checkpoint stays until that use has ended well."""
    from pyro_embedalign.training import cluster
    from pyro_embedalign.training.trainer import Trainer

    trainer = Trainer(config, bitext, not args.quiet, _checkpoint(args), start)
    aligner = trainer.train()
    if cluster.rank() > 0:
        yield None
        return
    try:
        if args.save:
            aligner.save(args.save)
    except (InputError, OSError):
        yield aligner  # the training was not for nothing
        raise
    if args.save:
        trainer.remove_checkpoint()
    yield aligner
    trainer.remove_checkpoint()


def _checkpoint(args: argparse.Namespace) -> Path | None:
    if args.checkpoint:
        return Path(args.checkpoint)
    return Path(f"{Path(args.save).resolve()}.checkpoint") if args.save else None
