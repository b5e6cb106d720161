"""A tour on the synthetic sample: `python -m pyro_embedalign.demo`."""

import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from pyro_embedalign import cli, load
from pyro_embedalign.cli.console import console
from pyro_embedalign.config.compose import compose
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.links.files import format_links
from pyro_embedalign.text import sample


def show_the_papers_model(folder: Path) -> None:
    print("The paper's model, on 2,000 synthetic English-French pairs", flush=True)
    with console():
        config = compose("+experiment=enfr", "data=sample", "trainer.epochs=6", "trainer.lr=0.005")
        metrics = run_experiment(config, folder)
    print(f"\nTest AER (synthetic): {metrics['test']['aer']:.1f}\n")

    aligner = load(folder / "model")
    pairs = [(pair.l1, pair.l2) for pair in sample.generate(3, seed=3)]
    for (l1, l2), alignment in zip(pairs, aligner.align(pairs), strict=True):
        print(*l1, "|||", *l2)
        print("   ", ", ".join(f"{l1[i]}-{l2[j]}" for i, j in alignment))


def show_the_aligner(folder: Path) -> None:
    pairs = sample.generate(300, seed=0)
    corpus, gold, links = (folder / name for name in ("corpus.txt", "gold", "links"))
    corpus.write_text("".join(f"{' '.join(p.l1)} ||| {' '.join(p.l2)}\n" for p in pairs), encoding="utf-8")
    gold.write_text("".join(format_links(p.links) + "\n" for p in pairs))

    print(
        "\nThe aligner, on 300 of them\n$ embedalign align -i corpus.txt --save aligner --set trainer.epochs=5 > links",
        flush=True,
    )
    with open(links, "w") as file, redirect_stdout(file):
        cli.main(["align", "-i", str(corpus), "--save", str(folder / "aligner"), "--set", "trainer.epochs=5"])
    for pair, line in zip(pairs[:3], links.read_text().splitlines(), strict=False):
        print(*pair.l1, "|||", *pair.l2, "\n   ", line)
    print("$ embedalign score gold links")
    cli.main(["score", str(gold), str(links)])

    sentence = ["the", "doctor", "buys", "a", "big", "car"]
    aligner = load(folder / "aligner")
    print("\nSubstitutes in:", *sentence)
    for position in (1, 4, 5):
        best = aligner.substitute(sentence, position)[:3]
        print(f"    {sentence[position]}:", ", ".join(f"{word} {share:.2f}" for word, share in best))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        show_the_papers_model(Path(scratch))
        show_the_aligner(Path(scratch))
