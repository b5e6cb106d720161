"""The commands that use a model's L1 embeddings: `embed`, `substitute`, `senses` and `evaluate`.

Each imports torch only once its flags are checked.
"""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from pyro_embedalign.cli.flags import (
    FILE,
    FOLDER,
    INTEGER,
    UTF8,
    Device,
    Encoding,
    Imports,
    InputFile,
    OutputFile,
    TextFlags,
)
from pyro_embedalign.cli.models import choose_tokenization, load_embedder
from pyro_embedalign.cli.writing import new_file_or_none, new_file_or_stdout
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.text.bitext import MAX_TOKENS
from pyro_embedalign.text.lines import describe, read_lines
from pyro_embedalign.text.odd_tokens import check_tokens
from pyro_embedalign.text.tokenizers import Tokenizer, split

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner
    from pyro_embedalign.embeddings.in_context import Embedder

log = logging.getLogger(__name__)

_CHUNK = 2_000  # sentences in memory at once
_DEFAULT_TOP = 10
_SAMPLING = Parameter(group=Group("Sampling", sort_key=3))
_RANKING = Parameter(group=Group("Ranking", sort_key=4))
_FREE_TEXT = Parameter(allow_leading_hyphen=True)  # a line of dialogue can start with a hyphen


@Parameter(name="*", group=Group("The model and its text", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class EmbedderFlags:
    """A saved model, and how L1 text is read for it."""

    model: Annotated[str, FOLDER]
    "a saved model"
    import_: Imports = ()
    encoding: Encoding = UTF8
    "of the input (default: UTF-8)"
    raw: bool = False
    "the text is as people write it, in any script"
    tokenize: bool = False
    "or split punctuation from words first, as Moses does"
    device: Device = "auto"

    def load(self) -> "Aligner":
        require(not (self.raw and self.tokenize), "choose one of --raw and --tokenize")
        from pyro_embedalign.config.components import import_modules

        import_modules(self.import_)
        return load_embedder(self.model, self.device)


@contextmanager
def _l1_tokenizer(flags: EmbedderFlags, aligner: "Aligner", text_name: str) -> Iterator[Tokenizer]:
    """At the end, checks the tokens that it made."""
    text = TextFlags(raw=flags.raw, tokenize=flags.tokenize)
    tokenizer = choose_tokenization(text, model=aligner.config).l1
    seen = Counter[str]()

    def tokenize(line: str) -> list[str]:
        tokens = tokenizer(line)
        seen.update(tokens)
        return tokens

    yield tokenize
    check_tokens(list(seen), list(seen.values()), describe(text_name), flags.raw or flags.tokenize)


def embed(
    *,
    flags: EmbedderFlags,
    input: InputFile = None,
    output: Annotated[str, FILE, Parameter(alias="-o")],
    sentences: bool = False,
    types: bool = False,
    write_tokens: Annotated[str | None, FILE] = None,
) -> None:
    """Writes embeddings of tokens, sentences or words.

    Args:
        input: one sentence a line; - is standard input
        output: a new .npz of mean, scale and offsets
        sentences: write .npz with one vector for each line, as mean
        types: or write word2vec text, with each word's mean over its contexts
        write_tokens: write the tokens that the rows belong to
    """
    require(not (sentences and types), "choose one of --sentences and --types")
    require(bool(input or types), "give the text with -i FILE")
    path = Path(output)
    require(not path.exists(), f"{output} already exists and will not be overwritten")
    aligner = flags.load()
    from pyro_embedalign.embeddings.files import write_npz, write_sentences, write_word2vec

    text = _sentences_to_embed(input, flags, aligner, write_tokens) if input else None
    if types:
        write_word2vec(path, aligner.word_types(text))
        return
    assert text
    if sentences:
        write_sentences(path, map(aligner.embed_sentences, _chunks(text)), aligner.config.dim)
    else:
        write_npz(path, chain.from_iterable(map(aligner.embed, _chunks(text))), aligner.config.dim)


def _sentences_to_embed(
    path: str, flags: EmbedderFlags, aligner: "Aligner", write_tokens: str | None
) -> Iterator[list[str]]:
    with _l1_tokenizer(flags, aligner, path) as tokenize, new_file_or_none(write_tokens) as file:
        for number, line in enumerate(read_lines(path, flags.encoding), 1):
            tokens = tokenize(line or "")
            if line is None or len(tokens) > MAX_TOKENS:
                log.warning("%s, line %d: over %d tokens, so it gets no rows", describe(path), number, MAX_TOKENS)
                tokens = []
            if file:
                print(*(token.replace(" ", "\xa0") for token in tokens), file=file)  # a raw token may hold spaces
            yield tokens


def _chunks(sentences: Iterator[list[str]]) -> Iterator[list[list[str]]]:
    while chunk := list(islice(sentences, _CHUNK)):
        yield chunk


def substitute(
    sentence: Annotated[str | None, _FREE_TEXT] = None,
    /,
    *,
    flags: EmbedderFlags,
    position: Annotated[int | None, INTEGER, Parameter(metavar="K")] = None,
    input: InputFile = None,
    top: Annotated[int | None, INTEGER] = None,
    samples: Annotated[int | None, INTEGER, _SAMPLING] = None,
    temperature: Annotated[float | None, _SAMPLING, Parameter(metavar="T")] = None,
    pivot: Annotated[bool, _SAMPLING] = False,
    seed: Annotated[int | None, INTEGER, _SAMPLING] = None,
    candidates: Annotated[str | None, _RANKING, _FREE_TEXT, Parameter(metavar="WORDS")] = None,
    measure: Annotated[Literal["cos", "kl", "translations"] | None, _RANKING] = None,
) -> None:
    """Prints substitutes for a word in its sentence.

    Args:
        sentence: in L1
        position: of the word in SENTENCE, counting from 0
        input: in place of both, lines of K <tab> SENTENCE
        top: how many to print (default: 10, or every candidate)
        samples: draws of z (default: 100)
        temperature: above 1 gives more varied words (default: 1)
        pivot: go through a translation of the word, and back
        seed: of the draws (default: 0)
        candidates: rank these and do not sample, as "fee cost accusation"
        measure: what they are ranked by (default: cos)
    """
    is_one_sentence = sentence is not None and position is not None and not input
    is_file = bool(input) and sentence is None and position is None
    require(is_one_sentence or is_file, "give either --position K SENTENCE, or -i FILE")
    require(top is None or top > 0, "--top must be positive")
    options = {"samples": samples, "temperature": temperature, "pivot": pivot or None, "seed": seed}
    sampling: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if candidates is None:
        require(not measure, "--measure is for --candidates")
    else:
        require(not sampling, f"--candidates are ranked, so they take no --{', --'.join(sampling)}")
    aligner = flags.load()

    def print_best(tokens: list[str], position: int, prefix: str = "") -> None:
        if candidates is None:
            best = aligner.substitute(tokens, position, **sampling)[: top or _DEFAULT_TOP]
        else:
            best = aligner.rank(tokens, position, split(candidates), measure=measure or "cos")[:top]
        for word, value in best:
            print(f"{prefix}{word}\t{value:.4f}")

    with _l1_tokenizer(flags, aligner, input or "the sentence") as tokenize:
        if not input:
            assert sentence is not None and position is not None
            print_best(tokenize(sentence), position)
            return
        for number, line in enumerate(read_lines(input, flags.encoding), 1):
            if line is not None and not line.strip():
                continue
            digits, tab, words = (line or "").partition("\t")
            try:
                require(bool(tab) and digits.strip().isdecimal(), "expected a position, a tab and a sentence")
                print_best(tokenize(words), int(digits[:20]), prefix=f"{number}\t")  # int refuses a very long number
            except InputError as error:
                raise InputError(f"{describe(input)}, line {number}: {error}") from None


def senses(
    word: str,
    /,
    *,
    flags: EmbedderFlags,
    input: Annotated[str, FILE, Parameter(alias="-i")],
    output: OutputFile = None,
    senses: Annotated[int | None, INTEGER, Parameter(metavar="K")] = None,
    occurrences: Annotated[int, INTEGER] = 300,
    seed: Annotated[int, INTEGER] = 0,
) -> None:
    """Writes a page of a word's senses.

    Args:
        word: one token, in any case
        input: one sentence a line; - is standard input
        output: a new file (default: standard output)
        senses: the number of groups (default: chosen from the data)
        occurrences: the most that are sampled (default: 300)
        seed: of the sample and the grouping (default: 0)
    """
    with new_file_or_stdout(output) as file:
        aligner = flags.load()
        from pyro_embedalign.embeddings.senses import find_senses

        text = _sentences_with_word(input, word, flags, aligner)
        file.write(find_senses(aligner, text, word, senses=senses, occurrences=occurrences, seed=seed).page())


def _sentences_with_word(path: str, word: str, flags: EmbedderFlags, aligner: "Aligner") -> Iterator[list[str]]:
    """A line that cannot hold the word gets no tokens, since tokenising it would take most of the time."""
    letters = word.lower() if word.isascii() and word.isalpha() else ""
    with _l1_tokenizer(flags, aligner, path) as tokenize:
        for number, line in enumerate(read_lines(path, flags.encoding), 1):
            if line is None:
                log.warning("%s, line %d: too long, so it is left out", describe(path), number)
            if not line or (line.isascii() and letters not in line.lower()):
                yield []
            else:
                yield tokenize(line)


def evaluate(
    *tasks: Annotated[str, Parameter(required=True)],
    model: Annotated[list[str], FOLDER],
    import_: Imports = (),
    data_root: Annotated[str | None, FOLDER] = None,
    trial: bool = False,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    device: Device = "auto",
) -> None:
    """Prints the scores of embeddings on benchmarks.

    Args:
        tasks: lst, lst-inflected, lst-sampled, wordsim, senteval or analogy
        model: a saved model, or word2vec text; give the flag twice to combine two
        data_root: holds lst/, wordsim/, senteval/ and analogy/ (default: $EMBEDALIGN_DATA)
        trial: use the substitution task's trial split, for choosing settings
        as_json: print one JSON object
    """
    from pyro_embedalign.config.components import import_modules
    from pyro_embedalign.evaluation.tasks import evaluate as run_tasks

    import_modules(import_)
    embedders = [_load_model_or_vectors(Path(path), device) for path in model]
    results = run_tasks(embedders, list(tasks), data_root=data_root, trial=trial)
    print(json.dumps(results) if as_json else "\n".join(_result_rows(results)))


def _load_model_or_vectors(path: Path, device: str) -> "Embedder":
    from pyro_embedalign.evaluation.baselines import VECTORS, FixedVectors

    vectors = path / VECTORS if path.is_dir() else path
    return FixedVectors.read(vectors) if vectors.is_file() else load_embedder(path, device)


def _result_rows(results: dict[str, Any]) -> Iterator[str]:
    for key, value in results.items():
        if isinstance(value, dict):
            yield from (f"{key}\t{row}" for row in _result_rows(value))
        elif isinstance(value, float):
            yield f"{key}\t{value:.2f}"
        else:
            yield f"{key}\t{'-' if value is None else value}"
