"""The flags that choose links, and the one way from them to an aligner, for every command that aligns."""

import argparse
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import training
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats import Records
from pyro_embedalign.hints.known_links import read_glossary
from pyro_embedalign.hints.partial_links import read_partial_links
from pyro_embedalign.hints.user_hints import Knowledge, KnownPair, read_known_text
from pyro_embedalign.links.formats import read_links
from pyro_embedalign.links.symmetrize import METHODS
from pyro_embedalign.pretrained import DEFAULT_ENCODER
from pyro_embedalign.text.bitext import read_joined
from pyro_embedalign.text.lines import STANDARD_INPUT, describe

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner
    from pyro_embedalign.api import Training
    from pyro_embedalign.config.schema import Config

# Flags by their names in `args`: those that each source of links has no use for.
_TRAINING = ("fast", "known_text", *training.FLAGS)
_NOT_WITH_MODEL = (*_TRAINING, "encoder", "no_train", "set", "seed")
_NOT_WITH_NO_TRAIN = (*_TRAINING, "counts_only")
_NOT_WITH_LINKS = (
    *_NOT_WITH_MODEL,
    *("model", "counts_only", "method", "threshold", "known_links", "partial_links", "glossary", "threads"),
)
_TEXT_SUFFIXES = (".txt", ".tsv", ".conll", ".json", ".jsonl", ".csv", ".tmx", ".gz", ".xz", ".bz2", ".zst")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing links").add_argument
    add("--method", choices=METHODS, metavar="METHOD", help=f"{', '.join(METHODS)} (default: posterior)")
    add("--threshold", type=float, metavar="P", help="for posterior: keep the links more probable than this")

    add = parser.add_argument_group("what you already know").add_argument
    add("--known-links", metavar="FILE", help="a Pharaoh line for each of the first pairs, empty where not known")
    add("--partial-links", metavar="FILE", help="likewise, but i-j requires a link, i!j forbids one, the rest is open")
    add("--known-text", metavar="FILE", help="gold pairs outside the text: L1 ||| L2 ||| links, or with --known-links")
    add("--glossary", metavar="FILE", help="L1 <tab> L2 words or phrases, whose links are favoured")

    add = parser.add_argument_group("the model, which is by default trained on the text").add_argument
    add(
        "--encoder",
        nargs="?",
        const=DEFAULT_ENCODER,
        type=_encoder_name,
        metavar="NAME",
        help=f"use a multilingual Hugging Face encoder, by name or folder (with no NAME: {DEFAULT_ENCODER})",
    )
    add("--no-train", action="store_true", help="with --encoder: its links at once, even for one pair")
    add("--fast", action="store_true", help="a smaller model: less time and memory, and a little less accurate")
    add("--counts-only", action="store_true", help="no neural model: the least time and memory, and no embeddings")
    add("--model", metavar="DIR", help="use a saved model, and do not train")
    add("--into", metavar="LANGUAGE", help="with a --model of several L2 languages: the one that the text has")
    add("--seed", type=int, help="default: 0")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a config key, as trainer.epochs=3")

    add = parser.add_argument_group("running").add_argument
    add("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    add("--threads", type=int, metavar="N", help="use at most this many cores (default: all)")
    add("-q", "--quiet", action="store_true", help="show no progress")


def check(args: argparse.Namespace) -> None:
    if getattr(args, "links", None):
        _refuse(args, _NOT_WITH_LINKS, "--links gives the links")
    if args.model:
        _refuse(args, _NOT_WITH_MODEL, "--model does not train")
    if args.no_train:
        _refuse(args, _NOT_WITH_NO_TRAIN, "--no-train does not train")
        require(bool(args.encoder), "--no-train needs --encoder: without training, nothing else knows the languages")
    require(bool(args.model) or not args.into, "--into is for a --model of several L2 languages")


class Linker:
    """Has either an `aligner` that is ready, or the `training` that will make one. `config` is that of either.

    Making one finds the mistakes in the flags, before a large text is read.
    """

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.aligner: Aligner | None = None
        self.training: Training | None = None
        self.knowledge = _read_knowledge(args)
        if args.model or args.no_train:
            self.aligner = _ready_aligner(args)
            self.config = self.aligner.config = _with_flags(self.aligner.config, args)
        else:
            self.training = training.prepare(args)
            self.config = self.training.config = _with_flags(self.training.config, args)

    def cutter(self, records: Records | None) -> text.Cutter:
        """The model records how it cuts the text."""
        cutter = text.Cutter(self.args, records, self.config)
        holder = self.aligner or self.training
        assert holder and cutter.config
        self.config = holder.config = cutter.config
        return cutter


def _refuse(args: argparse.Namespace, names: Iterable[str], reason: str) -> None:
    values = {name: getattr(args, name) for name in names}
    given = [name for name, value in values.items() if value is not False and value not in (None, "", [])]
    require(not given, f"{reason}, so it takes no {', '.join('--' + name.replace('_', '-') for name in given)}")


def _encoder_name(name: str) -> str:
    """The name is optional, so the flag takes any file that follows it."""
    is_file = name == STANDARD_INPUT or os.path.exists(name) or Path(name).suffix.lower() in _TEXT_SUFFIXES
    if is_file and not os.path.isdir(name):
        raise argparse.ArgumentTypeError(
            f"it took the file {name} for an encoder's name or folder; "
            "put --encoder last or before another flag, and give a text with -i"
        )
    return name


def _ready_aligner(args: argparse.Namespace) -> "Aligner":
    if args.no_train:
        from pyro_embedalign.aligner.untrained import from_encoder

        return from_encoder(args.encoder, args.device, settings=args.set)
    from pyro_embedalign.aligner import load

    aligner = load(args.model, args.device, counts_only=args.counts_only)
    return aligner.into(args.into) if args.into else aligner


def _with_flags(config: "Config", args: argparse.Namespace) -> "Config":
    config = config.decoding_by(args.method, args.threshold)
    require(args.threshold is None or config.decode.method == "posterior", "--threshold is for --method posterior")
    return config if args.threads is None else replace(config, threads=args.threads)


def _read_knowledge(args: argparse.Namespace) -> Knowledge:
    link_encoding = args.link_encoding or args.encoding
    return Knowledge(
        known_links=read_links(args.known_links, encoding=link_encoding) if args.known_links else None,
        partial_links=read_partial_links(args.partial_links, link_encoding) if args.partial_links else None,
        glossary=list(read_glossary(args.glossary, args.encoding)) if args.glossary else None,
        known_text=_read_known_text(args) if args.known_text else None,
        links_name=describe(args.known_links or "--known-links"),
        partial_name=describe(args.partial_links),
        text_name=describe(args.known_text),
    )


def _read_known_text(args: argparse.Namespace) -> list[KnownPair]:
    if not args.known_links:
        return list(read_known_text(args.known_text, args.encoding))
    try:
        return list(read_joined(args.known_text, args.encoding))
    except InputError as error:
        raise InputError(f"{error} (--known-links gives its links, so --known-text is read as -i is)") from None
