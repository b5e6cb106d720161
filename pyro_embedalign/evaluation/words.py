"""Words out of context: similarity (the paper's section 3.4), and the analogies that the slides propose."""

from pathlib import Path
from typing import Any

import numpy as np

from pyro_embedalign.embeddings.in_context import Embedder
from pyro_embedalign.embeddings.ranking import unit
from pyro_embedalign.errors import optional
from pyro_embedalign.evaluation.files import lines, locate
from pyro_embedalign.text.normalization import folded

SIMILARITY_SETS = (
    "MTurk-771", "SIMLEX-999", "WS-353-ALL", "YP-130", "VERB-143", "MEN-TR-3k", "SimVerb-3500", "RG-65",
    "WS-353-SIM", "RW-STANFORD", "WS-353-REL", "MC-30", "MTurk-287",
)  # fmt: skip
_ANALOGY_WORDS = 30_000  # the most frequent, as in word2vec's own script


def similarity(system: Embedder, root: Path) -> dict[str, Any]:
    """For each set, 100 times Spearman's ρ over the pairs whose words have vectors."""
    paths = {name: locate(root, f"wordsim/EN-{name}.txt") for name in SIMILARITY_SETS}
    spearman = optional("scipy.stats", "eval").spearmanr
    types, results = system.word_types(), {}
    vectors = dict(zip(types.words, unit(types.vectors), strict=True))
    for name, path in paths.items():
        rows = []
        for line in lines(path):
            a, b, rating = line.fields(3, None)
            rows.append((folded(a), folded(b), line.number(rating)))
        scored = [(vectors[a] @ vectors[b], gold) for a, b, gold in rows if a in vectors and b in vectors]
        rho = 100 * float(spearman(*zip(*scored, strict=True)).statistic) if len(scored) > 2 else None
        results[name] = {"rho": rho, "pairs": len(scored), "left_out": len(rows) - len(scored)}
    return results


def analogy(system: Embedder, root: Path) -> dict[str, Any]:
    """Accuracy on "a is to b as c is to d". The answer is the word nearest to b - a + c, other than those three."""
    questions: dict[str, list[list[str]]] = {"semantic": [], "syntactic": []}
    kind = "semantic"
    for line in lines(locate(root, "analogy/questions-words.txt")):
        if line.startswith(":"):
            kind = "syntactic" if line.startswith(": gram") else "semantic"
        else:
            questions[kind].append(list(map(folded, line.fields(4, None))))
    types, results = system.word_types(), {}
    ids = {word: k for k, word in enumerate(types.words[:_ANALOGY_WORDS])}
    vectors = unit(types.vectors[:_ANALOGY_WORDS])
    for kind, asked in questions.items():
        known = np.array([[ids[word] for word in words] for words in asked if all(word in ids for word in words)])
        correct = sum(_count_correct(vectors, known[start : start + 500]) for start in range(0, len(known), 500))
        accuracy = 100 * correct / len(known) if len(known) else None
        results[kind] = {"accuracy": accuracy, "questions": len(known), "left_out": len(asked) - len(known)}
    return results


def _count_correct(vectors: np.ndarray, questions: np.ndarray) -> int:
    a, b, c, d = questions.T
    scores = (vectors[b] - vectors[a] + vectors[c]) @ vectors.T
    np.put_along_axis(scores, questions[:, :3], -np.inf, 1)
    return int((scores.argmax(1) == d).sum())
