"""`pair`: from texts to groups of sentences."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from pyro_embedalign.config import DEFAULT_ENCODER
from pyro_embedalign.errors import require
from pyro_embedalign.hints.glossary import Glossary
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.languages import language_code
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.sides import is_swapped, require_same_languages, swapped
from pyro_embedalign.text.tokenizers import Tokenization, Tokenizer
from pyro_embedalign.tools.pairing.counted_words import CountedWords
from pyro_embedalign.tools.pairing.priors import Side
from pyro_embedalign.tools.pairing.search import Found, search
from pyro_embedalign.tools.pairing.splitting import joined, split_sentences

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner

log = logging.getLogger(__name__)

Text = str | Sequence[str]  # or its sentences
_Numbered = list[tuple[int, str]]  # a document's sentences
_READ_TOKENS = 64  # at each end of a longer sentence


@dataclass(frozen=True)
class Group:
    """Sentences that translate each other, or one sentence with no translation, whose other side is empty.

    The numbers count from 0 in their `document`. `score` is the probability that the group is just so.
    """

    document: str | None
    l1_sentences: tuple[int, ...]
    l2_sentences: tuple[int, ...]
    l1: str
    l2: str
    score: float


def pair(
    l1_text: Text | Mapping[str, Text],
    l2_text: Text | Mapping[str, Text],
    *,
    lines: bool = False,
    languages: Sequence[str] | None = None,
    model: "Aligner | PathLike | None" = None,
    glossary: Iterable[tuple[str, str]] | None = None,
    encoder: str | bool = False,
    device: str = "auto",
    progress: bool = False,
) -> list[Group]:
    """The groups of two texts, in order. Two mappings hold several documents, which are matched by name.

    A text is a string or a list of sentences. With `lines`, each line of a string is a sentence.
    """
    require(isinstance(l1_text, Mapping) == isinstance(l2_text, Mapping), "give two texts, or two mappings of texts")
    aligner = _with_counts(model)
    model_languages = aligner.config.data.languages if aligner else None
    tokenization = Tokenization.choose(raw=True, languages=languages, model_languages=model_languages)
    l1, l2 = (
        _documents(text, lines, name) for text, name in zip((l1_text, l2_text), tokenization.languages, strict=True)
    )
    names = [name for name in l1 if l1[name] and l2.get(name)]
    require(bool(names), "there is nothing to pair: no document has sentences on both sides")

    x, y = ([[sentence for _, sentence in side[name]] for name in names] for side in (l1, l2))
    text = Bitext(_tokens(x, tokenization.l1), _tokens(y, tokenization.l2))
    text = text.with_hints(Glossary(glossary)) if glossary is not None else text
    encoder_name = DEFAULT_ENCODER if encoder is True else encoder or None
    found = _search(Side.of(x), Side.of(y), text, aligner, encoder_name, device, progress)
    require(
        any(found.is_translation),
        "the texts are not translations of each other: they match no better than by chance",
    )

    groups: dict[str | None, list[Group]] = {name: [] for name in l1 | l2}
    for group in _groups(found, *([(name, *row) for name in names for row in side[name]] for side in (l1, l2))):
        groups[group.document].append(group)
    unrelated = {name for name, is_translation in zip(names, found.is_translation, strict=True) if not is_translation}
    for name in groups:
        if name in unrelated or not groups[name]:
            cause = "its two texts are not translations of each other" if name in unrelated else "a side has no text"
            log.warning("%s is left unpaired: %s", name, cause)
            groups[name] = [Group(name, (k,), (), sentence, "", 1.0) for k, sentence in l1.get(name, ())]
            groups[name] += [Group(name, (), (k,), "", sentence, 1.0) for k, sentence in l2.get(name, ())]
    return [group for some in groups.values() for group in some]


def _with_counts(model: "Aligner | PathLike | None") -> "Aligner | None":
    if model is None:
        return None
    from pyro_embedalign.aligner import Aligner, load  # slow to import

    aligner = model if isinstance(model, Aligner) else load(model, counts_only=True)
    require(bool(aligner.counts), "the model has no link counts, and pairing reads nothing else of it")
    return aligner


def _documents(text: Text | Mapping[str, Text], lines: bool, language: str) -> dict[str | None, _Numbered]:
    """A blank line is no sentence, but it keeps its number."""
    documents: dict[str | None, _Numbered] = {}
    for name, document in text.items() if isinstance(text, Mapping) else [(None, text)]:
        if isinstance(document, str):
            document = document.removeprefix("\ufeff")
            document = document.split("\n") if lines else split_sentences(document, language_code(language) or "en")
        is_text = isinstance(document, Sequence) and all(isinstance(sentence, str) for sentence in document)
        require(is_text, "a text is a string, or a list of strings that are its sentences")
        documents[name] = [(k, sentence.strip()) for k, sentence in enumerate(document) if sentence.strip()]
    return documents


def _tokens(documents: list[list[str]], tokenizer: Tokenizer) -> Sentences:
    """Every sentence gets a token. A long one loses its middle, which says least of where its group ends."""
    tokenized = (tokenizer(sentence) or ["\ufffd"] for document in documents for sentence in document)
    return Sentences.from_tokens(tokens[:_READ_TOKENS] + tokens[_READ_TOKENS:][-_READ_TOKENS:] for tokens in tokenized)


def _search(
    l1: Side, l2: Side, text: Bitext, aligner: "Aligner | None", encoder: str | None, device: str, progress: bool
) -> Found:
    """In the order of any model's languages."""
    is_turned = bool(aligner and is_swapped(text, aligner.vocabularies))
    if is_turned:
        l1, l2, text = l2, l1, swapped(text)
    if aligner:
        require_same_languages(text, aligner.vocabularies)
    comparison = None
    if encoder:
        from pyro_embedalign.tools.pairing.encoded_words import EncodedWords  # imports torch

        comparison = EncodedWords(text, encoder, device).ratios
    found = search(l1, l2, CountedWords(text, aligner.counts if aligner else None), comparison, progress)
    return found._replace(path=found.path[:, ::-1]) if is_turned else found


def _groups(
    found: Found, l1: list[tuple[str | None, int, str]], l2: list[tuple[str | None, int, str]]
) -> Iterator[Group]:
    """Each side has the document, the number and the text of every sentence that was searched."""
    for (start, end), score in zip(pairwise(found.path.tolist()), found.scores.tolist(), strict=True):
        x, y = l1[start[0] : end[0]], l2[start[1] : end[1]]
        l1_numbers, l2_numbers = (tuple(number for _, number, _ in side) for side in (x, y))
        l1_text, l2_text = (joined([sentence for _, _, sentence in side]) for side in (x, y))
        yield Group((x or y)[0][0], l1_numbers, l2_numbers, l1_text, l2_text, min(score, 1.0))
