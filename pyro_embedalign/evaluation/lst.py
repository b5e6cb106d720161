"""The lexical substitution task of McCarthy and Navigli (2007), as in the paper's section 3.2: files and measures."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.embeddings.in_context import Embedder
from pyro_embedalign.embeddings.ranking import Measure, cosine, in_place, minus_kl
from pyro_embedalign.errors import optional, require
from pyro_embedalign.evaluation.files import lines, locate
from pyro_embedalign.text.tokenizers import split

_PARTS_OF_SPEECH = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


@lru_cache(maxsize=2**16)
def inflect_like(candidate: str, word: str, lemma: str, tag: str) -> str:
    """Inflects `candidate` as `word` inflects `lemma`. It stays as it is if either form is not known."""
    inflections = optional("lemminflect", "eval").getAllInflections
    lemma_forms, candidate_forms = (inflections(base, _PARTS_OF_SPEECH.get(tag)) for base in (lemma, candidate))
    for form, spellings in lemma_forms.items():
        if word != lemma and word in spellings and form in candidate_forms:
            return candidate_forms[form][0]
    return candidate


@lru_cache(maxsize=2**16)
def lemma_of(word: str, tag: str) -> str:
    lemmas = optional("lemminflect", "eval").getAllLemmas(word, _PARTS_OF_SPEECH.get(tag))
    return next(iter(lemmas.values()), [word])[0]


Gold = Mapping[str, float]  # how many people gave each substitute

_SCORED_PART = re.compile(r"\w[\w'\s-]+$", re.ASCII)  # what score.pl keeps of an answer


@dataclass(frozen=True)
class Context:
    """One item of the task. `tag` is n, v, a or r. `candidates` are the lemma's pooled one-word substitutes."""

    lemma: str
    tag: str
    tokens: list[str]
    position: int
    candidates: list[str]
    gold: Gold


def is_one_word(substitute: str) -> bool:
    return not {" ", "-"} & set(substitute)


def read_contexts(root: Path, part: str) -> list[Context]:
    """Reads the contexts of `part`, trial or test, that have gold substitutes."""
    pools, gold, contexts = {}, {}, []
    for line in lines(locate(root, "lst/lst.gold.candidates")):
        target, pool = line.fields(2, "::")
        pools[target] = sorted({word for word in pool.split(";") if word and is_one_word(word)})
    for line in lines(locate(root, f"lst/lst_{part}.gold")):
        key, answers = line.fields(2, "::")
        counted = (answer.strip().rpartition(" ") for answer in answers.split(";") if answer.strip())
        gold[tuple(key.split())] = {word: line.number(count) for word, _, count in counted}
    # The published test file has stray bytes that are not UTF-8.
    for line in lines(locate(root, f"lst/lst_{part}.preprocessed"), "latin-1"):
        target, key, position, sentence = line.fields(4)
        lemma, *tags = target.split(".")  # as in stand.n.v, where the pool is that of the first tag
        pool, tokens = ".".join([lemma, *tags[:1]]), split(sentence)
        require(pool in pools, f"{line.place}: lst.gold.candidates has no {pool}")
        require(0 <= line.number(position) < len(tokens), f"{line.place}: position {position} is outside the sentence")
        if gold.get((target, key)):
            contexts.append(
                Context(lemma, tags[-1], tokens, int(line.number(position)), pools[pool], gold[target, key])
            )
    require(bool(contexts), f"no context of lst_{part}.preprocessed has an answer in lst_{part}.gold")
    return contexts


def gap(ranking: Sequence[str], gold: Gold) -> float:
    """Generalised average precision (Kishida, 2005): 1 if `ranking` starts with `gold` in falling order."""

    def total(weights: np.ndarray) -> float:
        return (weights.cumsum() / np.arange(1, len(weights) + 1))[weights > 0].sum()

    return total(np.array([gold.get(word, 0) for word in ranking])) / total(np.sort(list(gold.values()))[::-1])


def best_and_oot(contexts: Sequence[Context], rankings: Sequence[Sequence[str]]) -> dict[str, float]:
    """The recall, in percent, that the task's `score.pl` gives the first guess of each ranking, and the first ten.

    A context with no guess scores 0. A repeated guess counts once, where the script would pay for it again.
    """
    golds = (scored_gold(context.gold) for context in contexts)
    items = [(ranking, gold) for ranking, gold in zip(rankings, golds, strict=True) if gold]
    require(bool(items), "no context has the two answers that best and oot need")
    return {
        name: 100 * sum(credit(ranking[:guesses], gold) for ranking, gold in items) / len(items)
        for name, guesses in (("best", 1), ("oot", 10))
    }


def scored_gold(gold: Gold) -> Gold:
    """The gold answers as `score.pl` reads them. The result is empty if the script skips the context.

    The script drops `pn`, which marks a proper name, and then needs two answers. We also copy the side effects of its
    regular expressions, since published figures include them: it drops any answer that contains "pn" or is one letter,
    and reads `11.27 kilograms` as `27 kilograms`.
    """
    answers = {word: count for word, count in gold.items() if "pn" not in word}
    if sum(answers.values()) < 2:
        return {}
    return {
        read[0].replace("'", "", 1): count for word, count in answers.items() if (read := _SCORED_PART.search(word))
    }


def credit(guesses: Sequence[str], gold: Gold) -> float:
    """The share of people's answers that are among `guesses`. A hyphen and a space are alike, but case matters."""
    counts = {word.replace("-", " "): count for word, count in gold.items()}
    return sum(counts.get(_normalize_guess(guess), 0) for guess in set(guesses)) / sum(gold.values())


def _normalize_guess(guess: str) -> str:
    """Normalises a guess as `score.pl` does. A bug in that script leaves its table of American spellings unused."""
    return re.sub(r"^non[\s-]", "non", guess).replace("-", " ").replace("'", "", 1)


Rankings = list[list[str]]  # one for each context


def evaluate_ranking(system: Embedder, root: Path, part: str = "test") -> dict[str, float]:
    """Ranks the candidates by the paper's protocol: each goes into the sentence as a lemma, with no inflection."""
    contexts, rng = read_contexts(root, part), np.random.default_rng(0)
    measures: dict[str, Measure] = {"cos": cosine}
    if system.embed([contexts[0].tokens])[0].scale.all():
        measures["kl"] = minus_kl
    rankings = _rank(system, contexts, [c.candidates for c in contexts], measures)
    rankings["random"] = [rng.permutation(c.candidates).tolist() for c in contexts]
    return _gap_scores(contexts, rankings) | best_and_oot(contexts, rankings["cos"])


def evaluate_inflected(system: Embedder, root: Path, part: str = "test") -> dict[str, float]:
    """Goes beyond the paper: candidates take the word's inflection, and are also ranked by their translations."""
    contexts = read_contexts(root, part)
    measures: dict[str, Measure] = {"cos": cosine}
    if isinstance(system, Aligner) and system.forward.generates_l2:
        measures["translations"] = system.embedder.substituter.measure("translations")
    forms = [[inflect_like(word, c.tokens[c.position], c.lemma, c.tag) for word in c.candidates] for c in contexts]
    rankings = _rank(system, contexts, forms, measures)
    return _gap_scores(contexts, rankings) | best_and_oot(contexts, rankings["cos"])


def evaluate_sampling(system: Embedder, root: Path, part: str = "test") -> dict[str, float]:
    """Scores substitutes that the model samples with no list of candidates. The guesses are their lemmas."""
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
    alone = isinstance(system, Aligner) and system.forward.encoder.has_word_priors
    for context, words in zip(contexts, forms, strict=True):
        gaussians = in_place(system, context.tokens, context.position, words, alone)
        tie_breakers = rng.random(len(words))  # unknown words all get the same score
        for name, measure in measures.items():
            best_first = np.lexsort([tie_breakers, -measure(gaussians)])
            rankings[name].append([context.candidates[k] for k in best_first])
    return dict(rankings)


def _lemmas(words: Iterable[str], context: Context) -> list[str]:
    lemmas = dict.fromkeys(lemma_of(word, context.tag) for word in words)
    return [lemma for lemma in lemmas if lemma != context.lemma]


def _gap_scores(contexts: list[Context], rankings: dict[str, Rankings]) -> dict[str, float]:
    """The mean GAP of each measure's rankings, in percent, against the gold substitutes that are one word."""
    golds = [{word: count for word, count in c.gold.items() if is_one_word(word)} for c in contexts]
    return {
        f"gap_{name}": _mean_percent(gap(words, gold) for words, gold in zip(ranking, golds, strict=True) if gold)
        for name, ranking in rankings.items()
    }


def _mean_percent(values: Iterable[float]) -> float:
    return 100 * float(np.mean(list(values)))
