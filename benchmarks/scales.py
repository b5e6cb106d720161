"""Whether a Gaussian's scale means anything: `python -m benchmarks.scales --model DIR`. Needs EMBEDALIGN_DATA.

Over the frequent words of a sample of Hansards, it prints Spearman's correlation of a word's mean log scale with its
frequency, with the entropy of its translations, and with that entropy when frequency is held fixed. `embed` builds its
scale from the same counts as that entropy, so --semcor adds an independent measure: the entropy of a word's senses.
"""

import argparse
import os
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from benchmarks.substitutes import read_uses
from pyro_embedalign import Aligner, lexicon
from pyro_embedalign.aligner import load
from pyro_embedalign.cli.console import console
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import read_parallel
from pyro_embedalign.text.normalization import NORMALIZERS

_CHUNK = 2_000  # sentences in memory at once


def mean_log_scales(aligner: Aligner, sentences: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """For each L1 word of the model: the mean over its occurrences and dimensions, and how often it occurs."""
    normalize, unknown = NORMALIZERS[aligner.l1.normalization], len(aligner.l1)
    words, values = [], []
    for start in range(0, len(sentences), _CHUNK):
        for embedding in aligner.embed(sentences[start : start + _CHUNK]):
            words += [aligner.l1.ids.get(normalize(token), unknown) for token in embedding.tokens]
            values += np.log(embedding.scale).mean(1).tolist()
    totals, counts = (np.bincount(words, weights, unknown + 1)[:unknown] for weights in (values, None))
    return totals / counts.clip(1), counts


def counted_links(counts: LinkCounts) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of words that training linked: the L1 word's id, and the count."""
    l1_units, _, links = counts.table.entries()
    is_word = l1_units <= len(counts.units[0].vocabulary)  # the stems come after, and 0 is no word
    return l1_units[is_word] - 1, links[is_word]


def found_links(aligner: Aligner, pairs: Sequence[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
    """As `counted_links`, from the model's own links of `pairs`."""
    entries = lexicon(aligner.align(pairs), normalizations=aligner.vocabularies.normalizations)
    known = [entry for entry in entries if entry.l1 in aligner.l1.ids]
    return np.array([aligner.l1.ids[entry.l1] for entry in known], int), np.array([entry.links for entry in known])


def sense_entropies(aligner: Aligner, semcor: Path, min_count: int) -> np.ndarray:
    """[L1 words]: of the senses that SemCor's annotators gave each, or NaN if they met it under `min_count` times."""
    ids = aligner.l1.ids
    uses = ((use.tokens[use.position], lemma, use.sense) for lemma, some in read_uses(semcor).items() for use in some)
    senses = Counter(use for use in uses if use[0] in ids)
    words, counts = np.array([ids[word] for word, _, _ in senses]), np.array(list(senses.values()))
    return np.where(np.bincount(words, counts, len(ids)) >= min_count, entropies(words, counts, len(ids)), np.nan)


def entropies(words: np.ndarray, links: np.ndarray, size: int) -> np.ndarray:
    """[size]: of each word's links, in bits. It is NaN for a word with none."""
    totals = np.bincount(words, links, size)
    shares = links / totals[words]
    return np.where(totals > 0, np.bincount(words, -shares * np.log2(shares), size), np.nan)


def spearman(x: np.ndarray, y: np.ndarray, fixed: np.ndarray | None = None) -> float:
    """With `fixed`, the partial correlation: that of what its ranks leave unexplained of theirs."""
    ranks = np.column_stack([rankdata(x), rankdata(y)])
    if fixed is not None:
        known = np.column_stack([rankdata(fixed), np.ones(len(fixed))])
        ranks = ranks - known @ np.linalg.lstsq(known, ranks, rcond=None)[0]
    return float(np.corrcoef(ranks.T)[0, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, metavar="DIR", help="a saved model of English and French")
    parser.add_argument("--every", type=int, default=10, metavar="N", help="reads one pair in N of hansards100k")
    parser.add_argument("--min-count", type=int, default=10, metavar="N", help="of a word, in the sample")
    parser.add_argument("--semcor", type=Path, metavar="DIR", help="NLTK's copy of SemCor")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    require("EMBEDALIGN_DATA" in os.environ, "EMBEDALIGN_DATA is not set")
    require(args.every > 0 and args.min_count > 0, "--every and --min-count must be positive")
    aligner, folder = load(args.model, args.device), Path(os.environ["EMBEDALIGN_DATA"]) / "hansards"
    require(aligner.forward.latent.has_scale, "this model has points and not Gaussians, so no scale")
    pairs = list(islice(read_parallel(folder / "train100k.en.xz", folder / "train100k.fr.xz"), 0, None, args.every))

    links = counted_links(aligner.counts) if aligner.counts else found_links(aligner, pairs)
    scale, occurrences = mean_log_scales(aligner, [l1 for l1, _ in pairs])
    entropy = entropies(*links, len(aligner.l1))
    kept = (occurrences >= args.min_count) & ~np.isnan(entropy)
    require(kept.sum() > 3, "too few of the model's words are frequent in the sample")
    scale, entropy, frequency = scale[kept], entropy[kept], np.array(aligner.l1.counts)[kept]

    source = "the model's link counts" if aligner.counts else "the model's links of the sample"
    print(f"{kept.sum():,} words of {len(pairs):,} pairs; frequency in training; translations from {source}")
    print(
        "scale, 5th, 50th and 95th percentile", *(f"{value:.3f}" for value in np.exp(np.percentile(scale, [5, 50, 95])))
    )
    print(f"scale with frequency                 {spearman(scale, frequency):+.2f}")
    print(f"scale with entropy                   {spearman(scale, entropy):+.2f}")
    print(f"scale with entropy, frequency fixed  {spearman(scale, entropy, frequency):+.2f}")
    print(f"entropy with frequency               {spearman(entropy, frequency):+.2f}")
    if args.semcor:
        senses = sense_entropies(aligner, args.semcor, args.min_count)[kept]
        met = ~np.isnan(senses)
        for name, values in (("scale", scale), ("entropy", entropy)):
            rho = spearman(values[met], senses[met], frequency[met])
            print(f"{name + ' with senses, frequency fixed':37}{rho:+.2f}, over {met.sum():,} words")


if __name__ == "__main__":
    with console():
        main()
