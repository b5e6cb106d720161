"""Starting from a saved model, with room for the words of new text."""

import torch
from torch import Tensor, nn

from pyro_embedalign.errors import require
from pyro_embedalign.guides import Guide
from pyro_embedalign.likelihoods import Likelihood
from pyro_embedalign.subwords import SubwordVectors
from pyro_embedalign.vectors import WordVectors


@torch.no_grad()
def copy_weights(old: nn.Module, new: nn.Module) -> None:
    """Gives `new`, which has larger vocabularies, what `old` has learned. New words keep their random rows."""
    sources, targets = old.state_dict(), new.state_dict()
    require(sources.keys() == targets.keys(), "a model to start from must keep its sizes and components")

    def move(name: str, old_rows: Tensor, new_rows: Tensor) -> None:
        if name in targets:  # a fixed bias is not part of the state
            _copy_rows(sources[name], old_rows, targets.pop(name), new_rows)

    for name, module in new.named_modules(remove_duplicate=False):
        if isinstance(module, WordVectors):
            move(f"{name}.rows.weight", *_shared_words(old.get_submodule(name), module))
        if isinstance(module, Likelihood):
            move(f"{name}.bias", *_shared_words(old.get_submodule(f"{name}.vectors"), module.vectors))
        if isinstance(module, SubwordVectors):
            # The new table is a multiple of the old, so a piece's hash finds a copy of the row that it had.
            rows, size = torch.arange(len(module.pieces.weight)), len(sources[f"{name}.pieces.weight"])
            move(f"{name}.pieces.weight", rows % size, rows)
            del targets[f"{name}.spellings"]
        for buffer in module.counted if isinstance(module, Guide) else ():
            del targets[f"{name}.{buffer}"]
    for name, target in targets.items():
        require(sources[name].shape == target.shape, f"a model to start from must keep its sizes, and {name} differs")
        target.copy_(sources[name])


def _shared_words(old: nn.Module, new: WordVectors) -> tuple[Tensor, Tensor]:
    assert isinstance(old, WordVectors)
    ids = new.vocabulary.ids
    return torch.tensor([(k, ids[word]) for k, word in enumerate(old.vocabulary.words) if word in ids]).unbind(1)  # type: ignore[return-value]


def _copy_rows(source: Tensor, old_rows: Tensor, target: Tensor, new_rows: Tensor) -> None:
    require(source.shape[1:] == target.shape[1:], "a model to start from must keep its sizes")
    target[new_rows] = source[old_rows].to(target.device)
