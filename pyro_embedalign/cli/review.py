"""Correct links in a browser, while the aligner learns from the corrections."""

import argparse
import copy
import logging
import os
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pyro_embedalign.cli import bitext as text
from pyro_embedalign.cli import linking, training
from pyro_embedalign.errors import optional, require
from pyro_embedalign.hints.known_links import KnownLinks
from pyro_embedalign.text.bitext import Bitext

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner

log = logging.getLogger(__name__)

_SMALL = 20_000  # pairs. With more, the counts are nearly as good, and a neural model would slow the page for long.


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the review").add_argument
    add("--gold", metavar="FILE", required=True, help="where the corrected links are kept; an earlier review goes on")
    add("--port", type=int, default=0, help="on 127.0.0.1 (default: 0, which picks a free one)")
    text.configure(parser)
    linking.configure(parser)
    parser.set_defaults(**training.FLAGS)


def run(args: argparse.Namespace) -> None:
    text.check(args)
    linking.check(args)
    for flag in ("known_links", "partial_links"):
        is_gold = getattr(args, flag) and Path(getattr(args, flag)).resolve() == Path(args.gold).resolve()
        require(not is_gold, f"the review learns from --gold already, so drop --{flag.replace('_', '-')}")
    server = optional("pyro_embedalign.tools.review.server", "review")
    from pyro_embedalign.tools.review.background import Background
    from pyro_embedalign.tools.review.gold_file import GoldFile
    from pyro_embedalign.tools.review.session import Review

    file = GoldFile(args.gold, args.link_encoding or args.encoding)
    with closing(file), server.listen(args.port) as listener:
        linker, records = linking.Linker(args), text.open_input(args)
        texts = linker.cutter(records).texts(records, linker.knowledge, text.names(args))
        require(bool(texts.corpus.complete.any()), "the text has no pair with words on both sides")
        file.read(texts.corpus)
        first, better = _aligners(linker, texts.training)
        with Review(first, texts, file) as review, suppress(KeyboardInterrupt):
            server.serve(Background(review, better), listener, lambda address: print(address, flush=True))
    log.info("%d reviewed pair(s) are in %s", len(review.reviewed), args.gold)
    os._exit(0)  # all is on disk, and torch aborts if Python shuts down around a thread that is still learning


def _aligners(linker: linking.Linker, bitext: Bitext) -> "tuple[Aligner, Callable[[], Aligner] | None]":
    """One to start from at once, and perhaps the training of a better one."""
    if not (full := linker.training):
        assert linker.aligner
        return linker.aligner, None
    # The review teaches the known links, together with its own.
    bitext = replace(bitext, hints=tuple(hint for hint in bitext.hints if not isinstance(hint, KnownLinks)))
    if full.config.counts_only or not full.config.counts:
        return full.run(bitext), None
    quick = copy.copy(full)
    quick.config, full.progress = replace(full.config, counts_only=True, similarity={}), False
    is_wanted = len(bitext) <= _SMALL or linker.args.fast or linker.args.encoder
    return quick.run(bitext), partial(full.run, bitext) if is_wanted else None
