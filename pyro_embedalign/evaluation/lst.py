"""Lexical substitution (the paper's section 3.2), by ranking candidates or by sampling from the model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pyro_embedalign.aligner.neural import Aligner
from pyro_embedalign.errors import require
from pyro_embedalign.evaluation.inflection import inflect_like, lemma_of
from pyro_embedalign.evaluation.lst_data import Context, best_and_oot, gap, is_one_word, read_contexts
from pyro_embedalign.meaning.embeddings import Embedder
from pyro_embedalign.meaning.ranking import Measure, cosine, in_place, minus_kl

Rankings = list[list[str]]  # one for each context


def ranked(system: Embedder, root: Path, part: str = "test") -> dict[str, float]:
    """The paper's protocol: each candidate goes into the sentence as it is, a lemma."""
    contexts, rng = read_contexts(root, part), np.random.default_rng(0)
    measures: dict[str, Measure] = {"cos": cosine}
    if system.embed([contexts[0].tokens])[0].scale.all():
        measures["kl"] = minus_kl
    rankings = _rank(system, contexts, [c.candidates for c in contexts], measures)
    rankings["random"] = [rng.permutation(c.candidates).tolist() for c in contexts]
    return _gaps(contexts, rankings) | best_and_oot(contexts, rankings["cos"])


def inflected(system: Embedder, root: Path, part: str = "test") -> dict[str, float]:
    """Beyond the paper: each candidate takes the word's inflection, and translations are compared too."""
    contexts = read_contexts(root, part)
    measures: dict[str, Measure] = {"cos": cosine}
    if isinstance(system, Aligner) and system.forward.generates_l2:
        measures["translations"] = system.substituter.measure("translations")
    forms = [[inflect_like(word, c.tokens[c.position], c.lemma, c.tag) for word in c.candidates] for c in contexts]
    rankings = _rank(system, contexts, forms, measures)
    return _gaps(contexts, rankings) | best_and_oot(contexts, rankings["cos"])


def sampled(system: Embedder, root: Path, part: str = "test") -> dict[str, float]:
    """No candidates are given: the guesses are the lemmas of the model's first substitutes."""
    require(isinstance(system, Aligner), "sampling substitutes needs one EmbedAlign model")
    assert isinstance(system, Aligner)
    contexts, results = read_contexts(root, part), dict[str, float]()
    for name in ["direct", "pivot"] if system.forward.generates_l2 else ["direct"]:
        draws = (system.substitute(c.tokens, c.position, samples=30, pivot=name == "pivot") for c in contexts)
        guesses = [_lemmas((word for word, _ in words[:30]), c) for words, c in zip(draws, contexts, strict=True)]
        results |= {f"{measure}_{name}": value for measure, value in best_and_oot(contexts, guesses).items()}
    return results


def _rank(
    system: Embedder, contexts: list[Context], forms: Sequence[Sequence[str]], measures: dict[str, Measure]
) -> dict[str, Rankings]:
    rankings, rng = defaultdict(list), np.random.default_rng(0)
    for context, words in zip(contexts, forms, strict=True):
        gaussians, lots = in_place(system, context.tokens, context.position, words), rng.random(len(words))
        for name, measure in measures.items():  # unknown words tie, and lots decide
            rankings[name].append([context.candidates[k] for k in np.lexsort([lots, -measure(gaussians)])])
    return dict(rankings)


def _lemmas(words: Iterable[str], context: Context) -> list[str]:
    lemmas = dict.fromkeys(lemma_of(word, context.tag) for word in words)
    return [lemma for lemma in lemmas if lemma != context.lemma]


def _gaps(contexts: list[Context], rankings: dict[str, Rankings]) -> dict[str, float]:
    golds = [{word: count for word, count in c.gold.items() if is_one_word(word)} for c in contexts]
    return {
        f"gap_{name}": _percent(gap(words, gold) for words, gold in zip(ranking, golds, strict=True) if gold)
        for name, ranking in rankings.items()
    }


def _percent(values: Iterable[float]) -> float:
    return 100 * float(np.mean(list(values)))
