"""SentEval's tasks (Conneau and Kiela, 2018): logistic regression on mean word vectors, as in section 3.3."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyro_embedalign.embeddings.in_context import Embedder
from pyro_embedalign.embeddings.ranking import unit
from pyro_embedalign.errors import optional, require
from pyro_embedalign.evaluation.files import Line, lines, locate

POLARITY_FILES = {
    "MR": ("MR/rt-polarity.pos", "MR/rt-polarity.neg"),
    "CR": ("CR/custrev.pos", "CR/custrev.neg"),
    "SUBJ": ("SUBJ/subj.objective", "SUBJ/subj.subjective"),
    "MPQA": ("MPQA/mpqa.pos", "MPQA/mpqa.neg"),
}
STS_PARTS = ("deft-forum", "deft-news", "headlines", "images", "OnWN", "tweet-news")


class Example(NamedTuple):
    sentences: tuple[str, ...]  # one, or a pair
    label: str | float


def read_polarity(root: Path, task: str) -> list[Example]:
    files = enumerate(POLARITY_FILES[task])
    return [Example((line,), label) for label, name in files for line in _lines(root, name, "latin-1")]


def read_sst(root: Path, part: str) -> list[Example]:
    rows = (line.fields(2) for line in _lines(root, f"SST/binary/sentiment-{part}"))
    return [Example((text,), label) for text, label in rows]


def read_trec(root: Path, part: str) -> list[Example]:
    rows = _lines(root, {"train": "TREC/train_5500.label", "test": "TREC/TREC_10.label"}[part], "latin-1")
    return [Example((line.partition(" ")[2],), line.partition(":")[0]) for line in rows]


def read_mrpc(root: Path, part: str) -> list[Example]:
    rows = (line.fields(5) for line in _lines(root, f"MRPC/msr_paraphrase_{part}.txt")[1:])
    return [Example((a, b), label) for label, _, _, a, b in rows]


def read_sick(root: Path, part: str, relatedness: bool) -> list[Example]:
    name = {"train": "train", "dev": "trial", "test": "test_annotated"}[part]
    rows = ((line, line.fields(5)) for line in _lines(root, f"SICK/SICK_{name}.txt")[1:])
    return [Example((a, b), line.number(score) if relatedness else kind) for line, (_, a, b, score, kind) in rows]


def read_sts14(root: Path, part: str) -> list[Example]:
    """Reads one part of STS 2014. A pair whose gold line is empty has no score, and is left out."""
    paths = [locate(root, f"senteval/STS/STS14-en-test/STS.{kind}.{part}.txt") for kind in ("input", "gs")]
    pairs, scores = (list(lines(path, keep_blank=True)) for path in paths)
    require(len(pairs) == len(scores), f"{paths[0]} has {len(pairs)} lines but {paths[1]} has {len(scores)}")
    return [Example(tuple(pair.fields(2)), x.number(x)) for pair, x in zip(pairs, scores, strict=True) if x.strip()]


def _lines(root: Path, name: str, encoding: str = "utf-8-sig") -> list[Line]:
    return list(lines(locate(root, f"senteval/{name}"), encoding))


_SEED = 1111
_PARTS = ("train", "dev", "test")
_STARS = np.arange(1, 6)  # SICK's scale

Labelled = tuple[np.ndarray, np.ndarray]  # features [examples, size] and labels [examples]


def senteval(system: Embedder, root: Path) -> dict[str, Any]:
    """Runs every task. The results are accuracy, F1 and correlations, each times 100."""
    optional("sklearn", "eval")
    # All the files are read first, so that a missing one is found at once.
    tasks: dict[str, tuple[Callable[..., dict[str, float]], list[list[Example]]]] = {
        **{name: (score_by_nested_cv, [read_polarity(root, name)]) for name in POLARITY_FILES},
        "SST": (score_with_dev_tuning, [read_sst(root, part) for part in _PARTS]),
        "TREC": (score_with_cv_tuning, [read_trec(root, part) for part in ("train", "test")]),
        "MRPC": (score_with_cv_tuning, [read_mrpc(root, part) for part in ("train", "test")]),
        "SICK-R": (relatedness, [read_sick(root, part, True) for part in _PARTS]),
        "SICK-E": (score_with_dev_tuning, [read_sick(root, part, False) for part in _PARTS]),
    }
    sts = [read_sts14(root, part) for part in STS_PARTS]
    results = {name: score(*(features(system, part) for part in parts)) for name, (score, parts) in tasks.items()}
    return results | {"STS14": textual_similarity(system, sts)}


def sentence_vectors(system: Embedder, sentences: list[str]) -> np.ndarray:
    chunks = (system.embed(sentences[start : start + 5000]) for start in range(0, len(sentences), 5000))
    return np.array([e.mean.sum(0, np.float64) / max(1, len(e.mean)) for chunk in chunks for e in chunk])


def features(system: Embedder, examples: list[Example]) -> Labelled:
    """One sentence's features are its vector. A pair with vectors u and v has the features |u - v| and u * v."""
    sides, labels = _vectors_by_side(system, examples), np.array([example.label for example in examples])
    if len(sides) == 1:
        return sides[0], labels
    u, v = sides
    return np.hstack([abs(u - v), u * v]), labels


def score_by_nested_cv(everything: Labelled) -> dict[str, float]:
    """Accuracy by nested cross-validation, for a task that has no test set."""
    selection = optional("sklearn.model_selection", "eval")
    scores = selection.cross_val_score(_grid_search(everything, range(-2, 4)), *everything, cv=_folds())
    return {"accuracy": 100 * float(scores.mean())}


def score_with_cv_tuning(train: Labelled, test: Labelled) -> dict[str, float]:
    """Test accuracy, and F1 if there are two classes. Cross-validation on `train` chooses the regularisation."""
    found, labels = _grid_search(train, range(-1, 6)).fit(*train).predict(test[0]), test[1]
    results = {"accuracy": 100 * float((found == labels).mean())}
    if len(classes := np.unique(labels)) == 2:
        results["f1"] = 100 * float(optional("sklearn.metrics", "eval").f1_score(labels, found, pos_label=classes[1]))
    return results


def score_with_dev_tuning(train: Labelled, dev: Labelled, test: Labelled) -> dict[str, float]:
    """Test accuracy, with the regularisation that does best on `dev`."""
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
    """The correlation of cosines with the gold scores, averaged over the parts. Nothing is trained."""
    results = []
    for examples in parts:
        u, v = map(unit, _vectors_by_side(system, examples))
        results.append(_correlations((u * v).sum(1), np.array([example.label for example in examples])))
    return {name: float(np.mean([result[name] for result in results])) for name in results[0]}


def _vectors_by_side(system: Embedder, examples: list[Example]) -> list[np.ndarray]:
    return [sentence_vectors(system, list(side)) for side in zip(*(e.sentences for e in examples), strict=True)]


def _correlations(found: np.ndarray, gold: np.ndarray) -> dict[str, float]:
    stats = optional("scipy.stats", "eval")
    return {name: 100 * float(getattr(stats, f"{name}r")(found, gold).statistic) for name in ("pearson", "spearman")}


def _classifier(train: Labelled, power: int = 0) -> Any:
    """Logistic regression with C = 2 ** `power`.

    The exact Newton solver is the fastest for two classes, but its Hessian grows with the square of their number.
    """
    solver = "newton-cholesky" if len(np.unique(train[1])) == 2 else "newton-cg"
    return optional("sklearn.linear_model", "eval").LogisticRegression(
        C=2.0**power, solver=solver, tol=1e-3, random_state=_SEED
    )


def _grid_search(train: Labelled, powers: Iterable[int]) -> Any:
    grid = {"C": [2.0**power for power in powers]}
    return optional("sklearn.model_selection", "eval").GridSearchCV(_classifier(train), grid, cv=_folds())


def _folds() -> Any:
    return optional("sklearn.model_selection", "eval").StratifiedKFold(5, shuffle=True, random_state=_SEED)
