"""Test AER and LST GAP with one extension at a time, on the same text and steps: `python -m benchmarks.extensions`.

The text is the start of hansards100k, and its dev and test pairs. Needs EMBEDALIGN_DATA and the `bench` extra.
"""

import argparse
import sys
from collections import Counter
from itertools import pairwise

from benchmarks.tasks import load_task
from pyro_embedalign import Aligner, evaluate
from pyro_embedalign.config.compose import compose
from pyro_embedalign.corpora.loading import with_other_languages
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.links.scores import score
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BASE = ["+experiment=align", "directions=forward", "decode.method=forward"]
BASE += ["trainer.epochs=2", "trainer.batch_size=48"]
VARIANTS = {
    "none": [],
    "seed 1": ["seed=1"],
    "sentence latent": ["latent=sentence"],
    "collocation": ["collocation=history"],
    "no counts": ["counts=none"],
    "no counts, collocation": ["counts=none", "collocation=history"],
    "no counts, free gate": ["counts=none", "collocation=history", "collocation.limit=1"],
    "German too": ["data=hansards_ende"],
    "MLP decoder": ["decoder=mlp"],
    "MLP head": ["head=mlp"],
    "pretrained guide": ["guide=pretrained", f"guide.name={ENCODER}", "guide.multilingual=false"],
    "known links": [],
    "glossary": [],
}


def phrases(aligner: Aligner, pairs: list[tuple[str, str]], top: int = 12) -> list[str]:
    """The commonest L2 bigrams whose second word usually follows from its history, and so has no link."""
    seen, followed = Counter[str](), Counter[str]()
    for (_, l2), alignment in zip(pairs, aligner.align(pairs), strict=True):
        linked = {j for _, j in alignment.links}
        for j, bigram in enumerate(pairwise(l2.lower().split()), 1):
            if all(map(str.isalpha, bigram)):
                seen[" ".join(bigram)] += 1
                followed[" ".join(bigram)] += j not in linked
    return [phrase for phrase, count in followed.most_common() if count > 0.8 * seen[phrase]][:top]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    args = parser.parse_args()
    dev, test = (load_task("hansards100k", split) for split in ("dev", "test"))
    labelled, scored = dev.pairs[-len(dev.gold) :], test.pairs[-len(test.gold) :]
    pairs = [*labelled, *test.pairs[: args.pairs], *scored]
    known = [*dev.gold, *[None] * (len(pairs) - len(labelled))]
    glossary = [
        (x.split()[i], y.split()[j]) for (x, y), gold in zip(labelled, dev.gold, strict=True) for i, j in gold.sure
    ]

    print("| extension | AER | LST GAP |\n" + "| --- " * 3 + "|")
    for name in args.variants:
        config, bitext = compose(*BASE, *VARIANTS[name], f"data.limit={args.pairs}"), Bitext.from_pairs(pairs)
        entries = glossary if name == "glossary" else None
        hints = UserHints(known if name == "known links" else None, glossary=entries)
        bitext = hints.added_to(with_other_languages(config.data, bitext))
        aligner = Trainer(config, bitext, progress=False).train()
        aer = score(test.gold, aligner.align(scored, glossary=entries))["aer"]
        print(f"| {name} | {aer:.1f} | {evaluate(aligner, ['lst'])['lst']['gap_cos']:.1f} |", flush=True)
        if config.collocation:
            print("Phrases:", ", ".join(phrases(aligner, pairs[:5000])), file=sys.stderr)


if __name__ == "__main__":
    main()
