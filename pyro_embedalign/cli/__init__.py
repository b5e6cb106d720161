"""The `embedalign` command. Each subcommand is a function whose parameters are its flags."""

import io
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, Parameter

from pyro_embedalign import __version__
from pyro_embedalign.cli.console import console
from pyro_embedalign.cli.help import TwoColumns
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.system.processes import collect_seldom

# A command's module is imported only when it is run, so its description must be here for --help.
COMMANDS = {
    "align:align": "Train on a bitext and print each pair's links on a line: Pharaoh, 0-based, L1 index first.",
    "pair:pair": "Pair the sentences of two documents, or two folders, as a bitext or a translation memory.",
    "score:score": "Score links against gold links: AER, precision, recall and F1.",
    "symmetrize:symmetrize": "Join the links of two directions, from any aligner, as fast_align's atools does.",
    "lexicon:lexicon": "Print a dictionary of words, phrases or your own terms as TSV, or a table for Marian or Moses.",
    "filter:filter": "Print the pairs that are not misaligned, copied, truncated or empty, in the input's own format.",
    "project:project": "Carry labels from L1 sentences to their translations: CoNLL tags, JSON spans or inline markup.",
    "show:show": "Write one HTML page that draws the links of some pairs as grids.",
    "review:review": "Correct links in a browser, while the aligner learns from the corrections.",
    "embeddings:embed": "Write the Gaussian of each L1 token in its context, or one vector for each word.",
    "embeddings:substitute": "Print substitutes for one word of an L1 sentence, best first: sampled, or from a list.",
    "embeddings:senses": "Write one HTML page that draws a word's occurrences as Gaussians, grouped by sense.",
    "embeddings:evaluate": "Evaluate a model's L1 embeddings on the paper's English benchmarks.",
}

app = App(
    name="embedalign",
    help="A word aligner and in-context word embedder.",
    version=__version__,
    help_format="plaintext",
    help_formatter=TwoColumns(),
    group_arguments=Group("Arguments", sort_key=0),
    group_parameters=Group("Options", sort_key=1),
    default_parameter=Parameter(
        negative=(),  # no --no-raw beside --raw
        allow_repeating=True,  # the last value counts, unless the flag collects them
        json_list=False,  # a value that starts with [ or { is still text
        json_dict=False,
        show_default=False,  # most are None, so the descriptions give the real ones
    ),
    print_error=False,  # `console` prints every error, as one plain line
    exit_on_error=False,
)
for position, (function, description) in enumerate(COMMANDS.items()):
    app.command(f"{__name__}.{function}", help=description, sort_key=position)


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        collect_seldom()
        arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # whatever the locale and the system
    with console():
        require(bool(arguments), "give a command (see embedalign --help)")
        try:
            command, bound, _ = app.parse_args(arguments)
        except CycloptsError as error:
            program = " ".join(["embedalign", *(error.command_chain or ())])
            raise InputError(f"{error} (see {program} --help)") from None
        command(*bound.args, **bound.kwargs)
