"""The aligners that we are measured against: `python -m benchmarks.peers NAME L1 L2 FOLDER`.

Each is run in a process of its own, so that its time and memory can be measured.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from pyro_embedalign.config import DEFAULT_ENCODER
from pyro_embedalign.links.files import Link, format_links

BERT = "google-bert/bert-base-multilingual-cased"


def eflomal(l1: Path, l2: Path, folder: Path) -> None:
    """At its defaults. Writes the two directions, which the caller symmetrises."""
    from eflomal import Aligner

    outputs = {"links_filename_fwd": str(folder / "forward"), "links_filename_rev": str(folder / "reverse")}
    with open(l1, encoding="utf-8") as source, open(l2, encoding="utf-8") as target:
        Aligner().align(source, target, **outputs)


def bert_aligner() -> Callable[[tuple[str, str]], set[Link]]:
    """awesome-align without fine-tuning (Dou and Neubig, 2021): pieces that attend to each other in layer 8."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(BERT)
    encoder = AutoModel.from_pretrained(BERT, num_hidden_layers=8).eval()

    @torch.no_grad()
    def align(pair: tuple[str, str]) -> set[Link]:
        inputs = tokenizer(
            [line.split() for line in pair],
            is_split_into_words=True,
            padding=True,
            truncation=True,
            return_tensors="pt",
        )
        states = encoder(**inputs).last_hidden_state
        words = [{k: w for k, w in enumerate(inputs.word_ids(side)) if w is not None} for side in (0, 1)]
        similarity = states[0, list(words[0])] @ states[1, list(words[1])].T
        mutual = torch.minimum(similarity.softmax(0), similarity.softmax(1)) > 1e-3
        l1_words, l2_words = (list(side.values()) for side in words)
        return {(l1_words[i], l2_words[j]) for i, j in mutual.nonzero().tolist()}

    return align


def mbert(l1: Path, l2: Path, folder: Path) -> None:
    sides = (path.read_text(encoding="utf-8").splitlines() for path in (l1, l2))
    links = map(bert_aligner(), zip(*sides, strict=True))
    (folder / "links").write_text("".join(format_links(pair) + "\n" for pair in links))


def labse(l1: Path, l2: Path, folder: Path) -> None:
    """AccAlign without its adapter (Wang et al., 2022): pieces that attend to each other in LaBSE's layer 6.

    It encodes batches of like lengths, so its time is a fair one to compare with.
    """
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    encoder = AutoModel.from_pretrained(DEFAULT_ENCODER, num_hidden_layers=6).eval()
    sources, targets = (path.read_text(encoding="utf-8").splitlines() for path in (l1, l2))
    waiting, states, owners = sorted({*sources, *targets}, key=len), {}, {}
    while batch := waiting[-32:]:
        del waiting[-32:]
        words = [line.split() for line in batch]
        inputs = tokenizer(words, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt")
        with torch.no_grad():
            hidden = encoder(**inputs).last_hidden_state
        for row, line in enumerate(batch):
            owners[line] = [word for word in inputs.word_ids(row) if word is not None]
            states[line] = hidden[row, 1 : 1 + len(owners[line])]
    with open(folder / "links", "w") as output:
        for x, y in zip(sources, targets, strict=True):
            similarity = states[x] @ states[y].T
            mutual = torch.minimum(similarity.softmax(0), similarity.softmax(1)) > 0.1
            print(format_links({(owners[x][i], owners[y][j]) for i, j in mutual.nonzero().tolist()}), file=output)


if __name__ == "__main__":
    {"eflomal": eflomal, "mbert": mbert, "labse": labse}[sys.argv[1]](*map(Path, sys.argv[2:]))
