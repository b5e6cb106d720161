"""Whether the two sides of a text are in a model's two languages, and in its order."""

import math
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.bitext import Bitext, Hint
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary

_SURE = 10.0  # nats, in all
_SURE_A_TOKEN = 1.0  # nats. Two varieties of one language differ by less.
_TOP, _FEWEST_TOP, _LEAST_COUNT = 20, 10, 3  # a text's most frequent words, of which most are function words
_RARER = 50  # a word counts as absent where it is this many times rarer
_NEW, _MISSING, _NEARLY_ALL = 0.6, 0.5, 0.85  # shares of the frequent words
_FEWEST_WORDS, _FOREIGN_SCRIPT = 20, 0.8  # distinct words, and the share of them


def is_swapped(bitext: Bitext, vocabularies: Vocabularies) -> bool:
    """Whether each side's words are far likelier under the other side's vocabulary."""
    gains, tokens = [], 0
    for side, own, other in (
        (bitext.l1, vocabularies.l1, vocabularies.l2),
        (bitext.l2, vocabularies.l2, vocabularies.l1),
    ):
        words = _words(side, own)
        gains.append(sum(count * _log_ratio(word, other, own) for word, count in words.items()))
        tokens += sum(count for word, count in words.items() if word in own.ids or word in other.ids)
    is_likelier = min(gains) > 0 and sum(gains) > max(_SURE, _SURE_A_TOKEN * tokens)
    return is_likelier and not (
        _foreign_words(bitext.l1, vocabularies.l2) or _foreign_words(bitext.l2, vocabularies.l1)
    )


def swapped(bitext: Bitext) -> Bitext:
    """L2 and L1, with the same hints. Unlike `Bitext.flipped`, it takes more hints in its own order."""
    return Bitext(bitext.l2, bitext.l1, hints=tuple(map(_Swapped, bitext.hints)))


@dataclass(frozen=True)
class _Swapped:
    hint: Hint

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        self.hint.add(grids.swapaxes(1, 2), l2, l1, indices)


def require_same_languages(bitext: Bitext, vocabularies: Vocabularies) -> None:
    """A text that is too short to tell passes."""
    for name, side, own in (("L1", bitext.l1, vocabularies.l1), ("L2", bitext.l2, vocabularies.l2)):
        if foreign := _foreign_words(side, own):
            raise InputError(
                f"{name} of this text is not in the language of the model's {name}: it has words such as "
                f"{', '.join(foreign[:3])}, where the model has {', '.join(_frequent_words(own)[:3])}; "
                "train a model on this text, or train this one further with --init",
            )


def _foreign_words(side: Sentences, vocabulary: Vocabulary) -> list[str]:
    """Some that show the text to be in another language, or none."""
    words = _words(side, vocabulary)
    return _foreign_frequent_words(words, vocabulary) or _in_foreign_script(words, vocabulary)


def _words(side: Sentences, vocabulary: Vocabulary) -> Counter[str]:
    """Numbers and punctuation say little of a language."""
    side = side.normalized(vocabulary.normalization).renamed(vocabulary.word)
    counts = zip(side.words, side.counts().tolist(), strict=True)
    return Counter({word: count for word, count in counts if count and word[:1].isalpha()})


def _log_ratio(word: str, first: Vocabulary, second: Vocabulary) -> float:
    """Both shares are smoothed alike, so a word that neither has counts for nothing."""
    smoothing = 1 / min(first.tokens, second.tokens)
    return math.log((first.share(word) + smoothing) / (second.share(word) + smoothing))


def _frequent_words(vocabulary: Vocabulary) -> list[str]:
    return [word for word in vocabulary.words[:1000] if word[:1].isalpha()]


def _foreign_frequent_words(words: Counter[str], vocabulary: Vocabulary) -> list[str]:
    """Another domain has new frequent words too, but it keeps the model's function words."""
    top = [(word, count) for word, count in words.most_common(min(_TOP, len(vocabulary))) if count >= _LEAST_COUNT]
    if len(top) < _FEWEST_TOP:
        return []
    total = words.total()
    new = [word for word, count in top if count / total > _RARER * vocabulary.share(word)]
    expected = {word: total * vocabulary.share(word) for word in _frequent_words(vocabulary)[:_TOP]}
    is_missing = [words[word] * _RARER < count for word, count in expected.items() if count >= _LEAST_COUNT]
    lacks_function_words = len(is_missing) >= _FEWEST_TOP and np.mean(is_missing) >= _MISSING
    return new if len(new) >= (_NEW if lacks_function_words else _NEARLY_ALL) * len(top) else []


def _in_foreign_script(words: Counter[str], vocabulary: Vocabulary) -> list[str]:
    if len(words) < _FEWEST_WORDS:
        return []
    scripts = {_script(word[0]) for word in _frequent_words(vocabulary)}
    foreign = [
        word for word, _ in words.most_common() if word not in vocabulary.ids and _script(word[0]) not in scripts
    ]
    return foreign if len(foreign) > _FOREIGN_SCRIPT * len(words) else []


@lru_cache(2**14)
def _script(letter: str) -> str:
    """The first word of its Unicode name, as LATIN or CJK."""
    return unicodedata.name(letter, "").partition(" ")[0]
