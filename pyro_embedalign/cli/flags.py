"""The flags that several commands share. The string under a field is its text in --help."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter, Token

from pyro_embedalign.config import DEFAULT_ENCODER
from pyro_embedalign.errors import require
from pyro_embedalign.formats import FORMATS
from pyro_embedalign.links.symmetrize import METHODS
from pyro_embedalign.text.lines import STANDARD_INPUT
from pyro_embedalign.text.tokenizers import PIECE_SCHEMES

UTF8 = "utf-8-sig"
_TEXT_SUFFIXES = (".txt", ".tsv", ".conll", ".json", ".jsonl", ".csv", ".tmx", ".gz", ".xz", ".bz2", ".zst")


def _exact_integer(_: type, tokens: Sequence[Token]) -> int:
    """cyclopts would round 2.5 to 2."""
    try:
        return int(tokens[0].value)
    except ValueError:
        raise ValueError(f"{tokens[0].value!r} is not an integer") from None


INTEGER = Parameter(converter=_exact_integer, metavar="N")
FILE = Parameter(metavar="FILE")
FOLDER = Parameter(metavar="DIR")

InputFile = Annotated[str | None, FILE, Parameter(alias="-i")]
OutputFile = Annotated[str | None, FILE, Parameter(alias="-o")]
InputFormat = Annotated[str | None, Parameter(choices=tuple(FORMATS), metavar="FORMAT")]
Fields = Annotated[tuple[str, str] | None, Parameter(metavar="A B")]
Header = Annotated[bool | None, Parameter(negative="--no-header")]
Languages = Annotated[tuple[str, str] | None, Parameter(metavar="L1 L2")]
Encoding = Annotated[str, Parameter(metavar="NAME")]
LinkEncoding = Annotated[str | None, Parameter(metavar="NAME")]
Device = Annotated[str, Parameter(metavar="DEVICE", help="auto (the default), cpu, cuda or cuda:N")]
Imports = Annotated[
    tuple[str, ...],
    Parameter(metavar="MODULE", help="import a module whose classes a model or checkpoint names; repeat it for more"),
]


def require_one_standard_input(*paths: str | None) -> None:
    require(paths.count(STANDARD_INPUT) < 2, "two files cannot both be standard input")


@Parameter(name="*", group=Group("Input (plain, .gz, .xz, .bz2 or .zst; - is standard input)", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class TextFlags:
    """Where a bitext is, and how it is tokenised."""

    input: InputFile = None
    "L1 ||| L2 lines, or TSV, CSV, JSON, Parquet, TMX, XLIFF or PO"
    l1: Annotated[str | None, FILE, Parameter(alias="-s")] = None
    "L1 sentences, with -t"
    l2: Annotated[str | None, FILE, Parameter(alias="-t")] = None
    "their translations, line by line"
    input_format: InputFormat = None
    "default: by the file's name"
    fields: Fields = None
    "the sides of -i: by name, number from 1, dotted key or language"
    header: Header = None
    "whether a table starts with a header, if its first row does not show it"
    encoding: Encoding = UTF8
    "default: UTF-8, or what the file declares"
    link_encoding: LinkEncoding = None
    "of any files of links (default: that of the text)"
    raw: bool = False
    "find the words of ordinary text in any script; links then index those"
    tokenize: bool = False
    "or split it as Moses does"
    languages: Languages = None
    "such as en fr, to refine --raw or --tokenize"
    join_pieces: Annotated[str | None, Parameter(choices=PIECE_SCHEMES, metavar="SCHEME")] = None
    "the text is in subword pieces; links then index whole words"
    write_tokens: Annotated[str | None, FILE] = None
    "write the tokens that the links index to a new file, as L1 ||| L2"

    @property
    def given_encoding(self) -> str | None:
        """None for the default, which a file that declares its own overrules."""
        return None if self.encoding == UTF8 else self.encoding

    @property
    def encoding_of_links(self) -> str:
        return self.link_encoding or self.encoding

    def require_bitext(self) -> None:
        is_one_file = bool(self.input) and not (self.l1 or self.l2)
        is_two_files = bool(self.l1 and self.l2) and not self.input
        require(is_one_file or is_two_files, "give either -i FILE, or both -s L1 and -t L2")

    def check(self, *other_files: str | None) -> None:
        """`other_files` are the rest of what the command reads."""
        require_one_standard_input(self.input, self.l1, self.l2, *other_files)
        require(bool(self.input) or not (self.fields or self.input_format), "--fields and --input-format are for -i")
        require(bool(self.input) or self.header is None, "--header and --no-header are for -i")
        require(not (self.raw and self.tokenize), "choose one of --raw and --tokenize")
        if self.raw or self.tokenize:
            flag = "--raw" if self.raw else "--tokenize"
            require(not self.join_pieces, f"text in pieces is tokenised already, so it takes no {flag}")


@Parameter(name="*", group=Group("Links from a file, in place of aligning the text", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class LinkFileFlags:
    """Links that another run or another aligner made."""

    links: Annotated[str | None, FILE] = None
    "from any aligner: 0-based Pharaoh with the L1 index first, or GIZA++ A3.final"
    links_count: Literal["tokens", "spaces", "pieces"] | None = None
    "what their indices count (default: whichever they fit)"


@Parameter(name="*", group=Group("Hints: what you already know", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class HintFlags:
    """The user's own links and glossary."""

    known_links: Annotated[str | None, FILE] = None
    "a Pharaoh line for each of the first pairs, empty where not known"
    partial_links: Annotated[str | None, FILE] = None
    "likewise, but i-j requires a link, i!j forbids one, and the rest is open"
    known_text: Annotated[str | None, FILE] = None
    "gold pairs outside the text: L1 ||| L2 ||| links, or with --known-links"
    glossary: Annotated[str | None, FILE] = None
    "L1 <tab> L2 words or phrases, whose links are favoured"

    @property
    def files(self) -> tuple[str | None, ...]:
        return self.known_links, self.partial_links, self.known_text, self.glossary


def _refuse_file_as_encoder(_: type, name: str | bool) -> None:
    """The name is optional, so the flag takes any file that follows it."""
    if isinstance(name, bool) or os.path.isdir(name):
        return
    if name == STANDARD_INPUT or os.path.exists(name) or Path(name).suffix.lower() in _TEXT_SUFFIXES:
        raise ValueError(
            f"it took the file {name} for an encoder's name or folder; "
            "put --encoder last or before another flag, and give a text with -i"
        )


EncoderName = Annotated[
    str | bool,  # True with no name
    Parameter(
        metavar="[NAME]",
        validator=_refuse_file_as_encoder,
        help=f"use a multilingual Hugging Face encoder, by name or folder (with no NAME: {DEFAULT_ENCODER})",
    ),
]


@Parameter(name="*", group=Group("The model, which is by default trained on the text", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    """Which aligner to use, and how it chooses links."""

    method: Annotated[str | None, Parameter(choices=METHODS, metavar="METHOD")] = None
    "how the two directions are joined (default: posterior)"
    threshold: Annotated[float | None, Parameter(metavar="P")] = None
    "for posterior: keep the links more probable than this"
    encoder: EncoderName = False
    encoder_pairs: Annotated[str | None, Parameter(metavar="N")] = None
    "how many pairs the encoder reads, or all; they teach the rest (default: 3000 on a CPU, and all on a GPU)"
    no_train: bool = False
    "with --encoder: its links at once, even for one pair"
    fast: bool = False
    "a smaller model: less time and memory, and a little less accurate"
    counts_only: bool = False
    "no neural model: the least time and memory, and no embeddings"
    model: Annotated[str | None, FOLDER] = None
    "use a saved model, and do not train"
    into: Annotated[str | None, Parameter(metavar="LANGUAGE")] = None
    "with a --model of several L2 languages: the one that the text has"
    import_: Imports = ()
    seed: Annotated[int | None, INTEGER] = None
    "default: 0"
    set: Annotated[tuple[str, ...], Parameter(metavar="KEY=VALUE")] = ()
    "change a config key, as trainer.epochs=3; repeat it for more"
    device: Device = "auto"
    threads: Annotated[int | None, INTEGER] = None
    "use at most this many cores (default: all)"
    quiet: Annotated[bool, Parameter(alias="-q")] = False
    "show no progress"

    @property
    def trains(self) -> bool:
        return not (self.model or self.no_train)

    @property
    def encoder_name(self) -> str | None:
        return DEFAULT_ENCODER if self.encoder is True else self.encoder or None


@Parameter(name="*", group=Group("Training", sort_key=6))
@dataclass(frozen=True, kw_only=True)
class TrainingFlags:
    """Starting a run from earlier work, and keeping its results."""

    save: Annotated[str | None, FOLDER] = None
    "keep the trained model in this new folder"
    init: Annotated[str | None, FOLDER] = None
    "start from a saved model, and add this text's new words to it"
    checkpoint: Annotated[str | None, FILE] = None
    "save the run here as it goes (with --save DIR: DIR.checkpoint)"
    resume: bool = False
    "continue the run in the checkpoint"

    @property
    def checkpoint_path(self) -> Path | None:
        if self.checkpoint:
            return Path(self.checkpoint)
        return Path(f"{Path(self.save).resolve()}.checkpoint") if self.save else None


# The flags that each source of links has no use for.
_TRAINING = ("fast", "known_text", "save", "init", "checkpoint", "resume")
_NOT_WITH_MODEL = (*_TRAINING, "encoder", "no_train", "set", "seed")
_NOT_WITH_NO_TRAIN = (*_TRAINING, "counts_only", "encoder_pairs")
_NOT_WITH_LINKS = (
    *_NOT_WITH_MODEL,
    *("model", "counts_only", "method", "threshold", "known_links", "partial_links", "glossary", "threads"),
    *("import_", "encoder_pairs"),
)


def check_source_of_links(
    model: ModelFlags, hints: HintFlags, training: TrainingFlags = TrainingFlags(), links: str | None = None
) -> None:
    """Refuses the flags that would have no effect beside --links, --model or --no-train."""
    values = vars(model) | vars(hints) | vars(training)
    # A seed or a threshold of 0 is given, although 0 == False.
    given = {name for name, value in values.items() if value is not False and value not in (None, "", ())}

    def refuse(names: Sequence[str], reason: str) -> None:
        unused = ["--" + name.rstrip("_").replace("_", "-") for name in names if name in given]
        require(not unused, f"{reason}, so it takes no {', '.join(unused)}")

    if links:
        refuse(_NOT_WITH_LINKS, "--links gives the links")
    if model.model:
        refuse(_NOT_WITH_MODEL, "--model does not train")
        require(model.encoder_pairs in (None, "all"), "--model draws no new sample, so --encoder-pairs can only be all")
    if model.no_train:
        refuse(_NOT_WITH_NO_TRAIN, "--no-train does not train")
        require(bool(model.encoder), "--no-train needs --encoder: without training, nothing else knows the languages")
    require(bool(model.model) or not model.into, "--into is for a --model of several L2 languages")
