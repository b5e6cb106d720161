"""The files of SentEval's tasks (Conneau and Kiela, 2018), under `senteval/`."""

from pathlib import Path
from typing import NamedTuple

from pyro_embedalign.errors import require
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
