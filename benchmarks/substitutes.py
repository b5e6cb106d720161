"""A larger dev set for lexical substitution: `python -m benchmarks.substitutes SEMCOR FOLDER`.

The trial split has 30 words, and settings that suit them need not suit others. This set has 186 more, none of which
is in the trial or the test split. Its sentences and their senses are SemCor's (Miller et al., 1993), and SEMCOR is
NLTK's copy of it. substitutes.tsv has model-labelled substitutes for each WordNet sense, best first.

Score a model with `embedalign evaluate --model DIR --data-root FOLDER --trial lst lst-sampled`.
"""

import argparse
import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

WEIGHTS = 3, 2, 1, 1  # of a sense's substitutes
CONTEXTS = 14  # of a word


class Use(NamedTuple):
    sense: str
    position: int
    tokens: list[str]


def read_uses(semcor: Path) -> dict[str, list[Use]]:
    """Under names such as leg.n. Proper names, phrases and tokens with two senses are left out."""
    uses = defaultdict(list)
    for path in sorted(semcor.glob("brown[12]/tagfiles/*.xml")):
        for sentence in ElementTree.parse(path).iter("s"):
            tokens: list[str] = []
            for word in sentence:
                parts, sense = (word.text or "").lower().split("_"), word.get("lexsn")
                if sense and ";" not in sense and len(parts) == 1 and not (word.get("pn") or word.get("rdf")):
                    tag = "nvara"[int(sense[0]) - 1]
                    uses[f"{word.get('lemma')}.{tag}"].append(Use(sense, len(tokens), tokens))
                tokens += parts
    return uses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("semcor", type=Path)
    parser.add_argument("folder", type=Path)
    args, labels = parser.parse_args(), defaultdict(dict)
    for line in Path(__file__).with_suffix(".tsv").read_text().splitlines():
        word, sense, substitutes = line.split("\t")
        labels[word][sense] = substitutes.split()
    if not (uses := read_uses(args.semcor)):
        parser.error(f"{args.semcor} has no brown1/tagfiles/*.xml")

    rng, pools, contexts, gold = random.Random(0), [], [], []
    for word, senses in labels.items():
        labelled = [use for use in uses[word] if use.sense in senses]
        counts = Counter(use.sense for use in labelled)
        labelled.sort(key=lambda use: -(rng.random() ** counts[use.sense] ** 0.5))  # which favours rare senses
        pools.append(f"{word}::" + ";".join(sorted(set().union(*senses.values()))))
        for use in labelled[:CONTEXTS]:
            answers = zip(senses[use.sense], WEIGHTS, strict=False)
            gold.append(f"{word} {len(contexts)} :: " + "".join(f"{answer} {weight};" for answer, weight in answers))
            contexts.append(f"{word}\t{len(contexts)}\t{use.position}\t{' '.join(use.tokens)}")

    (args.folder / "lst").mkdir(parents=True)
    for name, lines in {
        "lst.gold.candidates": pools,
        "lst_trial.preprocessed": contexts,
        "lst_trial.gold": gold,
    }.items():
        (args.folder / "lst" / name).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
