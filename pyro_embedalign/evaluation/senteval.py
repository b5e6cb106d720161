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


def polarity(root: Path, task: str) -> list[Example]:
    files = enumerate(POLARITY_FILES[task])
    return [Example((line,), label) for label, name in files for line in _lines(root, name, "latin-1")]


def sst(root: Path, part: str) -> list[Example]:
    rows = (line.fields(2) for line in _lines(root, f"SST/binary/sentiment-{part}"))
    return [Example((text,), label) for text, label in rows]


def trec(root: Path, part: str) -> list[Example]:
    rows = _lines(root, {"train": "TREC/train_5500.label", "test": "TREC/TREC_10.label"}[part], "latin-1")
    return [Example((line.partition(" ")[2],), line.partition(":")[0]) for line in rows]


def mrpc(root: Path, part: str) -> list[Example]:
    rows = (line.fields(5) for line in _lines(root, f"MRPC/msr_paraphrase_{part}.txt")[1:])
    return [Example((a, b), label) for label, _, _, a, b in rows]


def sick(root: Path, part: str, relatedness: bool) -> list[Example]:
    name = {"train": "train", "dev": "trial", "test": "test_annotated"}[part]
    rows = ((line, line.fields(5)) for line in _lines(root, f"SICK/SICK_{name}.txt")[1:])
    return [Example((a, b), line.number(score) if relatedness else kind) for line, (_, a, b, score, kind) in rows]


def sts14(root: Path, part: str) -> list[Example]:
    """A pair whose line of gold is empty has no score."""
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
    """Accuracy, F1 and 100 times each correlation."""
    optional("sklearn", "eval")
    # All the files are read first, so that a missing one is found at once.
    tasks: dict[str, tuple[Callable[..., dict[str, float]], list[list[Example]]]] = {
        **{name: (nested_folds, [polarity(root, name)]) for name in POLARITY_FILES},
        "SST": (tuned_on_dev, [sst(root, part) for part in _PARTS]),
        "TREC": (tuned_by_folds, [trec(root, part) for part in ("train", "test")]),
        "MRPC": (tuned_by_folds, [mrpc(root, part) for part in ("train", "test")]),
        "SICK-R": (relatedness, [sick(root, part, True) for part in _PARTS]),
        "SICK-E": (tuned_on_dev, [sick(root, part, False) for part in _PARTS]),
    }
    sts = [sts14(root, part) for part in STS_PARTS]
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
