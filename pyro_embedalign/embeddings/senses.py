"""A word's senses: its occurrences in a text, grouped by how the model would translate them."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from os.path import commonprefix
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch

from pyro_embedalign.embeddings import senses_page
from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import MAX_TOKENS, Sentence, tokens_of
from pyro_embedalign.text.normalization import NORMALIZERS, bare

log = logging.getLogger(__name__)

MAX_GROUPS = 8
_MAX_TRANSLATION_COSINE, _MAX_MEAN_COSINE = 0.95, 0.8  # two centres with a higher cosine are one sense
_MIN_GROUP_SHARE, _MIN_GROUP_SIZE = 0.03, 3  # they apply when the data chooses the number of groups
_ROUNDING_ERROR = 1e-7  # points whose cosine distance is smaller count as equal
_RESTARTS, _MAX_STEPS = 8, 50  # of k-means

_L2_WORDS = 300  # the word's likeliest translations, over which its occurrences are compared
_LISTED_WORDS = 6  # how many translations and substitutes a sense lists
_TYPICAL_SENTENCES = 5  # how many sentences a sense lists
_SUBSTITUTE_SENTENCES = 3  # how many of those its substitutes are sampled in
_CHUNK = 128  # occurrences whose sentences, or whose distributions over all of L2, are in memory at once


def translation_profiles(probabilities: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """Unit vectors [n, stems + 1] from probabilities [n, words]. Their cosine is the Bhattacharyya coefficient.

    Forms with one stem are summed, since gender, number and tense are not senses. The last entry is all other words.
    """
    stems = np.arange(len(words))
    for k, word in enumerate(words):
        stems[k] = stems[next(j for j, other in enumerate(words) if _share_a_stem(word, other))]
    summed = probabilities @ (stems[:, None] == np.unique(stems))
    return np.sqrt(np.column_stack([summed, (1 - summed.sum(1)).clip(0)]))


def translations_differ(found: np.ndarray) -> bool:
    """Whether centres [groups, stems + 1] are distinct senses: far apart, and each with its own likeliest stem.

    Without the second test, the occurrences that are ambiguous between two senses would form a third.
    """
    return len(set(found.argmax(1).tolist())) == len(found) and _are_apart(found, _MAX_TRANSLATION_COSINE)


def means_differ(found: np.ndarray) -> bool:
    """Whether centres [groups, dim] are far enough apart to be distinct senses, for a model with no translations."""
    return _are_apart(found, _MAX_MEAN_COSINE)


def group(
    points: np.ndarray, differ: Callable[[np.ndarray], bool], count: int | None = None, seed: int = 0
) -> np.ndarray:
    """Clusters `points` [n, d] by cosine. Returns each point's group [n], where group 0 is the largest.

    Without a `count`, it takes the most groups for which none is tiny and the centres `differ`.
    """
    points, rng = points.astype(float), np.random.default_rng(seed)
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    if count:
        groups = _k_means(points, count, rng)
        found = len(set(groups.tolist()))
        require(found == count, f"the model tells only {found} of these occurrences apart, so not {count} senses")
    else:
        min_size = max(
            _MIN_GROUP_SHARE * len(points), min(_MIN_GROUP_SIZE, len(points) / 5)
        )  # two sentences may be two senses
        for k in range(MAX_GROUPS, 0, -1):
            groups = _k_means(points, k, rng)
            if np.bincount(groups).min() >= min_size and differ(centres(points, groups)):
                break
    by_size = np.argsort(-np.bincount(groups), kind="stable")
    return by_size.argsort()[groups]


def centres(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean direction of each group, as unit vectors [groups, d]."""
    sums = np.eye(groups.max() + 1)[groups].T @ points
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)


def _share_a_stem(word: str, other: str) -> bool:
    """Guesses from a common prefix whether two words share a stem, as bon and bonne or vieux and vieille do."""
    shared, (short, long) = len(commonprefix([word, other])), sorted([len(word), len(other)])
    return word == other or shared >= 4 or (shared == 3 and short <= 5 and long <= short + 3)


def _are_apart(found: np.ndarray, cosine: float) -> bool:
    return bool(((found @ found.T)[np.triu_indices(len(found), 1)] < cosine).all())


def _k_means(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Spherical k-means, the best of several restarts. It gives fewer than `count` groups if fewer points differ."""
    results = []
    for _ in range(_RESTARTS):
        groups = (points @ _initial_centres(points, count, rng).T).argmax(1)
        for _ in range(_MAX_STEPS):
            reassigned = (points @ centres(points, groups).T).argmax(1)
            empties_a_group = set(reassigned.tolist()) != set(groups.tolist())
            if (reassigned == groups).all() or empties_a_group:
                break
            groups = reassigned
        results.append(groups)
    return max(results, key=lambda groups: (points * centres(points, groups)[groups]).sum())


def _initial_centres(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The first centres, by k-means++: each is drawn in proportion to its distance from those chosen before."""
    chosen = [int(rng.integers(len(points)))]
    while len(chosen) < count:
        distances = 1 - (points @ points[chosen].T).max(1)
        distances[distances < _ROUNDING_ERROR] = 0
        if not distances.any():
            break
        chosen.append(rng.choice(len(points), p=distances / distances.sum()))
    return points[chosen]


if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner


Shares = list[tuple[str, float]]  # the likeliest first


class Occurrence(NamedTuple):
    """`line` is the sentence's place in the text, and `position` the word's in the sentence. Both count from 0."""

    line: int
    tokens: list[str]
    position: int


@dataclass(frozen=True)
class Sense:
    """One group of occurrences. `translations` is empty if the model has no L2.

    `substitutes` is empty if the model has points in place of Gaussians, or has no L1 likelihood.
    """

    share: float
    translations: Shares
    substitutes: Shares
    typical: list[Occurrence]


@dataclass(frozen=True)
class Senses:
    """`occurrences` are a sample of the `total`, and `groups` [occurrences] has each one's place in `senses`.

    mean, scale: [occurrences, dim].
    """

    word: str
    total: int
    senses: list[Sense]
    occurrences: list[Occurrence] = field(repr=False)
    groups: np.ndarray = field(repr=False)
    mean: np.ndarray = field(repr=False)
    scale: np.ndarray = field(repr=False)

    def page(self) -> str:
        """A whole HTML document."""
        return senses_page.page(self)

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return senses_page.fragment(self)


def find_senses(
    aligner: "Aligner",
    sentences: Iterable[Sentence],
    word: str,
    *,
    senses: int | None = None,
    occurrences: int = 300,
    seed: int = 0,
) -> Senses:
    """Reads `sentences` once, and groups a sample of the `occurrences` of `word`, in any case.

    The data chooses the number of groups, unless `senses` gives it.
    """
    require(bool(aligner.networks), "this model has no word vectors of its own, so it has no senses")
    require(not isinstance(sentences, str), "expected a list of sentences, not one string")
    require(senses is None or 1 <= senses <= MAX_GROUPS, f"the number of senses must be between 1 and {MAX_GROUPS}")
    require(occurrences > 0, "the number of occurrences must be positive")
    require(seed >= 0, "the seed cannot be negative")
    found, total = _sample(_occurrences(sentences, word, aligner.l1.normalization), occurrences, seed)
    require(total > 0, f"{word!r} is not a token of the text")
    if aligner.l1.word(NORMALIZERS[aligner.l1.normalization](word)) not in aligner.l1.ids:
        log.warning("%r is not in the model's vocabulary, so the model knows little of it", word)

    mean, scale = _gaussians(aligner, found)
    l2_words, probabilities = _translations(aligner, mean)
    points = translation_profiles(probabilities, l2_words) if l2_words else mean
    groups = group(points, translations_differ if l2_words else means_differ, senses, seed)
    described = []
    for k, centre in enumerate(centres(points, groups)):
        members = (groups == k).nonzero()[0]
        closeness = points[members] @ centre / np.linalg.norm(points[members], axis=1).clip(1e-12)
        typical = _distinct_examples(found[member] for member in members[np.argsort(-closeness, kind="stable")])
        translations = _likeliest(zip(l2_words, probabilities[members].mean(0).tolist(), strict=True))
        substitutes = _substitutes(aligner, typical[:_SUBSTITUTE_SENTENCES])
        described.append(Sense(len(members) / len(found), translations, substitutes, typical))
    return Senses(word, total, described, found, groups, mean, scale)


def _occurrences(sentences: Iterable[Sentence], word: str, normalization: str) -> Iterator[Occurrence]:
    normalize = lru_cache(100_000)(lambda token: bare(NORMALIZERS[normalization](token)))
    wanted = normalize(word)
    for line, sentence in enumerate(sentences):
        tokens = list(tokens_of(sentence))
        positions = [k for k, token in enumerate(tokens) if normalize(token) == wanted]
        if positions and len(tokens) > MAX_TOKENS:
            log.warning("line %d has over %d tokens, so it is left out", line + 1, MAX_TOKENS)
        else:
            yield from (Occurrence(line, tokens, position) for position in positions)


def _sample(stream: Iterable[Occurrence], size: int, seed: int) -> tuple[list[Occurrence], int]:
    """Reservoir sampling. Returns a uniform sample in the order of the text, and the total number of occurrences."""
    kept, total, rng = list[Occurrence](), 0, random.Random(seed)
    for total, occurrence in enumerate(stream, 1):
        if total <= size:
            kept.append(occurrence)
        elif (place := rng.randrange(total)) < size:
            kept[place] = occurrence
    return sorted(kept), total


def _gaussians(aligner: "Aligner", found: Sequence[Occurrence]) -> tuple[np.ndarray, np.ndarray]:
    """The means and scales, each [occurrences, dim]."""
    rows = []
    for start in range(0, len(found), _CHUNK):
        chunk = found[start : start + _CHUNK]
        for occurrence, embedding in zip(chunk, aligner.embed([o.tokens for o in chunk]), strict=True):
            rows.append(np.stack([embedding.mean[occurrence.position], embedding.scale[occurrence.position]]))
    mean, scale = np.stack(rows, 1)
    return mean, scale


@torch.no_grad()
def _translations(aligner: "Aligner", mean: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The L2 words that are likeliest over all the means [n, dim], and their probabilities [n, words]."""
    if not aligner.forward.generates_l2:
        return [], np.zeros((len(mean), 0))
    given_z = aligner.forward.l2.given_z
    chunks = torch.from_numpy(mean).to(given_z.bias).split(_CHUNK)
    with aligner.forward.evaluating():
        translate = given_z.exact()
        totals = torch.stack([translate(z).exp().sum(0) for z in chunks]).sum(0)
        likeliest = totals.topk(min(_L2_WORDS, len(totals))).indices
        probabilities = torch.cat([translate(z)[:, likeliest].exp() for z in chunks])
    return [aligner.l2.words[k] for k in likeliest.tolist()], probabilities.cpu().numpy()


def _distinct_examples(ranked: Iterable[Occurrence]) -> list[Occurrence]:
    """The first few occurrences whose neighbouring words differ, since the most typical are often one set phrase."""
    chosen: dict[tuple[str, ...], Occurrence] = {}
    for occurrence in ranked:
        phrase = occurrence.tokens[max(0, occurrence.position - 1) : occurrence.position + 2]
        chosen.setdefault(tuple(map(str.lower, phrase)), occurrence)
    return list(chosen.values())[:_TYPICAL_SENTENCES]


def _substitutes(aligner: "Aligner", typical: Sequence[Occurrence]) -> Shares:
    if not (aligner.forward.generates_l1 and aligner.forward.latent.has_scale):  # there is no x or no z to draw
        return []
    shares = defaultdict[str, float](float)
    for occurrence in typical:
        for word, share in aligner.substitute(occurrence.tokens, occurrence.position):
            shares[word] += share / len(typical)
    return _likeliest(shares.items())


def _likeliest(shares: Iterable[tuple[str, float]]) -> Shares:
    return sorted(shares, key=lambda share: -share[1])[:_LISTED_WORDS]
