"""The lexical substitution task of McCarthy and Navigli (2007): its files and its measures."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pyro_embedalign.errors import require
from pyro_embedalign.evaluation.files import lines, locate
from pyro_embedalign.text.tokens import split

Gold = Mapping[str, float]  # how many people gave each substitute

_READABLE = re.compile(r"\w[\w'\s-]+$", re.ASCII)  # what score.pl keeps of an answer


@dataclass(frozen=True)
class Context:
    """`tag` is n, v, a or r. `candidates` are the lemma's pooled substitutes that are one word."""

    lemma: str
    tag: str
    tokens: list[str]
    position: int
    candidates: list[str]
    gold: Gold


def is_one_word(substitute: str) -> bool:
    return not {" ", "-"} & set(substitute)


def read_contexts(root: Path, part: str) -> list[Context]:
    """Those of `part`, trial or test, that have gold substitutes."""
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


def gap(ranked: Sequence[str], gold: Gold) -> float:
    """Generalised average precision (Kishida, 2005): 1 if `ranked` starts with `gold` in falling order."""

    def total(weights: np.ndarray) -> float:
        return (weights.cumsum() / np.arange(1, len(weights) + 1))[weights > 0].sum()

    return total(np.array([gold.get(word, 0) for word in ranked])) / total(np.sort(list(gold.values()))[::-1])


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
    """The answers as `score.pl` reads them, or none if it leaves the context out.

    It drops `pn`, which marks a proper name, and then needs two answers. The rest are accidents of its patterns,
    which published figures share: any answer with pn in it goes, as does one of a single letter, and
    `11.27 kilograms` is read as `27 kilograms`.
    """
    answers = {word: count for word, count in gold.items() if "pn" not in word}
    if sum(answers.values()) < 2:
        return {}
    return {read[0].replace("'", "", 1): count for word, count in answers.items() if (read := _READABLE.search(word))}


def credit(guesses: Sequence[str], gold: Gold) -> float:
    """The share of people's answers that are among `guesses`. A hyphen and a space are alike, but case matters."""
    counts = {word.replace("-", " "): count for word, count in gold.items()}
    return sum(counts.get(_respelled(guess), 0) for guess in set(guesses)) / sum(gold.values())


def _respelled(guess: str) -> str:
    """As `score.pl` does. It also lists American spellings, but a slip of syntax leaves that table unused."""
    return re.sub(r"^non[\s-]", "non", guess).replace("-", " ").replace("'", "", 1)
