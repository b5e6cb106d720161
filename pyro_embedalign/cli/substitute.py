"""Print substitutes for one word of an L1 sentence, best first: sampled from the model, or ranked from a list."""

import argparse
from typing import TYPE_CHECKING

from pyro_embedalign.cli import sentences
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.lines import describe, read_lines
from pyro_embedalign.text.tokenizers import Tokenizer, split

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner

_SAMPLING = ("samples", "temperature", "pivot", "seed")


def configure(parser: argparse.ArgumentParser) -> None:
    sentences.configure(parser)
    parser.add_argument("sentence", nargs="?", metavar="SENTENCE")
    parser.add_argument("--position", type=int, metavar="K", help="of the word in SENTENCE, counting from 0")
    parser.add_argument("-i", "--input", metavar="FILE", help="in place of both: lines of K <tab> SENTENCE")
    parser.add_argument("--top", type=int, metavar="N", help="how many to print (default: 10, or every candidate)")

    add = parser.add_argument_group("sampling").add_argument
    add("--samples", type=int, metavar="N", help="draws of z (default: 100)")
    add("--temperature", type=float, metavar="T", help="above 1 gives more varied words (default: 1)")
    add("--pivot", action="store_true", default=None, help="go through a translation of the word, and back")
    add("--seed", type=int, help="default: 0")

    add = parser.add_argument_group("ranking").add_argument
    add("--candidates", metavar="WORDS", help='rank these and do not sample, as "fee cost accusation"')
    add("--measure", choices=("cos", "kl", "translations"), help="default: cos")


def run(args: argparse.Namespace) -> None:
    given = bool(args.input), args.sentence is not None, args.position is not None
    require(given in ((True, False, False), (False, True, True)), "give either --position K SENTENCE, or -i FILE")
    require(args.top is None or args.top > 0, "--top must be positive")
    if args.candidates is None:
        require(not args.measure, "--measure is for --candidates")
    else:
        require(not _sampling(args), f"--candidates are ranked, so they take no --{', --'.join(_sampling(args))}")
    from pyro_embedalign.aligner import load_neural

    aligner = load_neural(args.model, args.device)
    with sentences.tokenizer(args, aligner) as tokenize:
        if args.input:
            _print_each(aligner, args, tokenize)
        else:
            _print(aligner, args, tokenize(args.sentence), args.position)


def _print_each(aligner: "Aligner", args: argparse.Namespace, tokenize: Tokenizer) -> None:
    for number, line in enumerate(read_lines(args.input, args.encoding), 1):
        if line is not None and not line.strip():
            continue
        position, tab, sentence = (line or "").partition("\t")
        try:
            require(bool(tab) and position.strip().isdecimal(), "expected a position, a tab and a sentence")
            _print(aligner, args, tokenize(sentence), int(position[:20]), number)
        except InputError as error:
            raise InputError(f"{describe(args.input)}, line {number}: {error}") from None


def _sampling(args: argparse.Namespace) -> dict:
    return {name: getattr(args, name) for name in _SAMPLING if getattr(args, name) is not None}


def _print(aligner: "Aligner", args: argparse.Namespace, tokens: list[str], position: int, *line: int) -> None:
    if args.candidates is None:
        found = aligner.substitute(tokens, position, **_sampling(args))[: args.top or 10]
    else:
        found = aligner.rank(tokens, position, split(args.candidates), measure=args.measure or "cos")[: args.top]
    for word, value in found:
        print(*line, word, f"{value:.4f}", sep="\t")
