"""Write the Gaussian of each L1 token in its context, or one vector for each word."""

import argparse
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from pyro_embedalign.cli import sentences
from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import MAX_TOKENS
from pyro_embedalign.text.lines import describe, new_file, read_lines

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner

log = logging.getLogger(__name__)

_CHUNK = 2_000  # sentences in memory at once


def configure(parser: argparse.ArgumentParser) -> None:
    sentences.configure(parser)
    parser.add_argument("-i", "--input", metavar="FILE", help="one sentence a line; - is standard input")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a new .npz: mean, scale and offsets")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--sentences", action="store_true", help="write .npz with one vector for each line, as mean")
    kind.add_argument("--types", action="store_true", help="write word2vec text: each word's mean over its contexts")
    parser.add_argument("--write-tokens", metavar="FILE", help="write the tokens that the rows belong to")


def run(args: argparse.Namespace) -> None:
    require(bool(args.input or args.types), "give the text with -i FILE")
    require(not Path(args.output).exists(), f"{args.output} already exists and will not be overwritten")
    from pyro_embedalign.aligner import load_neural
    from pyro_embedalign.embeddings.files import write_npz, write_sentences, write_word2vec

    aligner = load_neural(args.model, args.device)
    text = _read(args, aligner) if args.input else None
    chunks = iter(lambda: list(islice(text or (), _CHUNK)), [])
    if args.sentences:
        write_sentences(Path(args.output), map(aligner.embed_sentences, chunks), aligner.config.dim)
    elif args.types:
        write_word2vec(Path(args.output), aligner.word_types(text))
    else:
        write_npz(Path(args.output), chain.from_iterable(map(aligner.embed, chunks)), aligner.config.dim)


def _read(args: argparse.Namespace, aligner: "Aligner") -> Iterator[list[str]]:
    with ExitStack() as stack:
        tokenize = stack.enter_context(sentences.tokenizer(args, aligner))
        file = stack.enter_context(new_file(Path(args.write_tokens))) if args.write_tokens else None
        for number, line in enumerate(read_lines(args.input, args.encoding), 1):
            tokens = tokenize(line or "")
            if line is None or len(tokens) > MAX_TOKENS:
                log.warning("%s, line %d: over %d tokens, so it gets no rows", describe(args.input), number, MAX_TOKENS)
                tokens = []
            if file:
                print(*(token.replace(" ", "\xa0") for token in tokens), file=file)  # a raw token may hold spaces
            yield tokens
