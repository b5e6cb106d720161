"""Sentences as the mean of their words' posterior means, under logistic regression (the paper's section 3.3)."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from pyro_embedalign.errors import optional
from pyro_embedalign.evaluation import senteval_data as data
from pyro_embedalign.evaluation.senteval_data import Example
from pyro_embedalign.meaning.embeddings import Embedder
from pyro_embedalign.meaning.ranking import unit

_SEED = 1111
_PARTS = ("train", "dev", "test")
_STARS = np.arange(1, 6)  # SICK's scale

Labelled = tuple[np.ndarray, np.ndarray]  # features [examples, size] and labels [examples]


def senteval(system: Embedder, root: Path) -> dict[str, Any]:
    """Accuracy, F1 and 100 times each correlation."""
    optional("sklearn", "eval")
    # All the files are read first, so that a missing one is found at once.
    tasks: dict[str, tuple[Callable[..., dict[str, float]], list[list[Example]]]] = {
        **{name: (nested_folds, [data.polarity(root, name)]) for name in data.POLARITY_FILES},
        "SST": (tuned_on_dev, [data.sst(root, part) for part in _PARTS]),
        "TREC": (tuned_by_folds, [data.trec(root, part) for part in ("train", "test")]),
        "MRPC": (tuned_by_folds, [data.mrpc(root, part) for part in ("train", "test")]),
        "SICK-R": (relatedness, [data.sick(root, part, True) for part in _PARTS]),
        "SICK-E": (tuned_on_dev, [data.sick(root, part, False) for part in _PARTS]),
    }
    sts = [data.sts14(root, part) for part in data.STS_PARTS]
    results = {name: score(*(features(system, part) for part in parts)) for name, (score, parts) in tasks.items()}
    return results | {"STS14": textual_similarity(system, sts)}


def sentence_vectors(system: Embedder, sentences: list[str]) -> np.ndarray:
    chunks = (system.embed(sentences[start : start + 5000]) for start in range(0, len(sentences), 5000))
    return np.array([e.mean.sum(0, np.float64) / max(1, len(e.mean)) for chunk in chunks for e in chunk])


def features(system: Embedder, examples: list[Example]) -> Labelled:
    """A pair of sentences u, v has the features |u - v| and u * v."""
    u, *v = _sides(system, examples)
    return np.hstack([abs(u - v[0]), u * v[0]]) if v else u, np.array([example.label for example in examples])


def nested_folds(everything: Labelled) -> dict[str, float]:
    selection = optional("sklearn.model_selection", "eval")
    scores = selection.cross_val_score(_search(everything, range(-2, 4)), *everything, cv=_folds())
    return {"accuracy": 100 * float(scores.mean())}


def tuned_by_folds(train: Labelled, test: Labelled) -> dict[str, float]:
    found, labels = _search(train, range(-1, 6)).fit(*train).predict(test[0]), test[1]
    results = {"accuracy": 100 * float((found == labels).mean())}
    if len(classes := np.unique(labels)) == 2:
        results["f1"] = 100 * float(optional("sklearn.metrics", "eval").f1_score(labels, found, pos_label=classes[1]))
    return results


def tuned_on_dev(train: Labelled, dev: Labelled, test: Labelled) -> dict[str, float]:
    models = (_classifier(train, power).fit(*train) for power in range(-2, 4))
    return {"accuracy": 100 * float(max(models, key=lambda model: model.score(*dev)).score(*test))}


def relatedness(train: Labelled, dev: Labelled, test: Labelled) -> dict[str, float]:
    """A softmax over the five stars, trained on each score as a mixture of the two stars around it."""
    shares = np.maximum(0, 1 - abs(train[1][:, None] - _STARS))
    rows, stars = shares.nonzero()
    mixed = train[0][rows], _STARS[stars]

    def correlate(model: Any, part: Labelled) -> dict[str, float]:
        return _correlations(model.predict_proba(part[0]) @ model.classes_, part[1])

    models = (_classifier(mixed, power).fit(*mixed, shares[rows, stars]) for power in range(-2, 4))
    return correlate(max(models, key=lambda model: correlate(model, dev)["pearson"]), test)


def textual_similarity(system: Embedder, parts: list[list[Example]]) -> dict[str, float]:
    """Cosines, with nothing trained. The mean over the parts."""
    results = []
    for examples in parts:
        u, v = map(unit, _sides(system, examples))
        results.append(_correlations((u * v).sum(1), np.array([example.label for example in examples])))
    return {name: float(np.mean([result[name] for result in results])) for name in results[0]}


def _sides(system: Embedder, examples: list[Example]) -> list[np.ndarray]:
    return [sentence_vectors(system, list(side)) for side in zip(*(e.sentences for e in examples), strict=True)]


def _correlations(found: np.ndarray, gold: np.ndarray) -> dict[str, float]:
    stats = optional("scipy.stats", "eval")
    return {name: 100 * float(getattr(stats, f"{name}r")(found, gold).statistic) for name in ("pearson", "spearman")}


def _classifier(train: Labelled, power: int = 0) -> Any:
    """Newton's method is the fastest with two classes, but its matrix grows with their square."""
    solver = "newton-cholesky" if len(np.unique(train[1])) == 2 else "newton-cg"
    return optional("sklearn.linear_model", "eval").LogisticRegression(
        C=2.0**power, solver=solver, tol=1e-3, random_state=_SEED
    )


def _search(train: Labelled, powers: Iterable[int]) -> Any:
    grid = {"C": [2.0**power for power in powers]}
    return optional("sklearn.model_selection", "eval").GridSearchCV(_classifier(train), grid, cv=_folds())


def _folds() -> Any:
    return optional("sklearn.model_selection", "eval").StratifiedKFold(5, shuffle=True, random_state=_SEED)
