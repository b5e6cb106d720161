"""A model's networks: building them from a config, and reading and writing their weights."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pyro
import torch
from pyro import poutine
from torch import Tensor, nn

from pyro_embedalign.batch import Batch
from pyro_embedalign.config.components import component, is_built_in
from pyro_embedalign.config.schema import Config
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.embeddings.results import WordTypes
from pyro_embedalign.errors import require
from pyro_embedalign.guides import Guide
from pyro_embedalign.latents import Latent
from pyro_embedalign.layers import Layer
from pyro_embedalign.likelihoods import Likelihood
from pyro_embedalign.model import L2, AlignmentPrior, EmbedAlign
from pyro_embedalign.storage import tensor_files
from pyro_embedalign.storage.migrations import has_checksums, may_lack
from pyro_embedalign.storage.model_folder import WEIGHTS, SavedModel
from pyro_embedalign.system import private_names
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabularies
from pyro_embedalign.vectors import Tables, WordVectors

T = TypeVar("T")


class Networks:
    """An `EmbedAlign` for the forward direction and perhaps one for the reverse. `directions` has them in that order.

    A stored ensemble has several members in each direction. Links come from them all, and the rest from the first.
    """

    def __init__(self, directions: Sequence[EmbedAlign], has_reverse: bool, device: torch.device) -> None:
        self.directions, self.device = nn.ModuleList(directions).to(device).eval(), device
        self.forwards = list(directions[::2] if has_reverse else directions)
        self.reverses = list(directions[1::2] if has_reverse else ())
        self.forward = self.forwards[0]
        self.training_types: WordTypes | None = None  # each word's mean over the training text, if it was kept
        self._cache: dict[Hashable, tuple[list[int], Any]] = {}

    @classmethod
    def build(cls, config: Config, words: Vocabularies, device: torch.device, blank: bool = False) -> "Networks":
        """Untrained networks, or `blank` ones to load weights into."""
        has_reverse = config.directions == "both"
        sides = [words, words.flipped()] if has_reverse else [words]
        return cls([build_direction(config, side, blank) for side in sides * config.members], has_reverse, device)

    def into(self, language: str) -> "Networks":
        """The networks whose L2 is one of the other languages. They share their weights with these."""
        parts = []
        for whole in self.forwards:
            parts.append(EmbedAlign(whole.latent, whole.encoder, whole.l1_given_z, whole.other(language), {}))
            parts[-1].params = whole.params
        networks = Networks(parts, False, self.device)
        networks.training_types = self.training_types
        return networks

    def start_from_text(self, bitext: Bitext, indices: np.ndarray) -> None:
        """Shows each new guide the pairs that it will train on. The vocabularies have encoded `bitext`."""
        for members, text in ((self.forwards, bitext), (self.reverses, bitext.flipped())):
            for member in members:
                with member.evaluating():
                    member.encoder.prepare(text, indices, member.l2.given_z.vectors)

    @torch.no_grad()
    def start_from_vectors(self, l1: np.ndarray, l2: np.ndarray) -> None:
        """Adds vectors [first words, size] of one space to the words' rows, so that z starts near its translations."""
        for members, (x, y) in ((self.forwards, (l1, l2)), (self.reverses, (l2, l1))):
            for member in members:
                for table, vectors in ((member.encoder.vectors, x), (member.l2.given_z.vectors, y)):
                    added = torch.from_numpy(vectors[:, : table.dim].copy()).to(table.rows.weight)
                    table.rows.weight[: len(added), : added.shape[1]] += added

    def read_counts(self, counts: LinkCounts, is_new: bool) -> None:
        """Shows the forward direction's guide the trained counts."""
        for member in self.forwards:
            member.encoder.read_counts(counts)
            if is_new:
                member.encoder.start_from_counts(counts, member.l1_given_z.vectors, member.l2.given_z.vectors)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return as_arrays(weights(self.directions))

    def read(self, saved: SavedModel) -> None:
        """Takes the weights and the word types of a saved model."""
        path = saved.folder / WEIGHTS
        fits = fill(weights(self.directions), tensor_files.read(path, has_checksums(saved.version)), saved.version)
        require(fits, f"{path} is damaged: its tensors do not match the config and the vocabularies")
        self.training_types = saved.word_types()

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keeps what `make` returns until a weight changes, since setting up takes longer than one sentence does."""
        versions = [private_names.version(parameter) for parameter in self.directions.parameters()]
        if key not in self._cache or self._cache[key][0] != versions:
            self._cache[key] = versions, make()
        return self._cache[key][1]

    def weights_changed(self) -> None:
        """Call it after changing weights in a way that torch does not count, as through `.data`."""
        self._cache.clear()

    def __getstate__(self) -> dict[str, Any]:
        """What is cached is large, and some of it cannot be pickled."""
        return vars(self) | {"_cache": {}}


def build_direction(config: Config, words: Vocabularies, blank: bool = False) -> EmbedAlign:
    """A `blank` one is quicker to make, and is of no use until weights are loaded into it."""
    tables = component("words", config.words, Tables)
    inputs, l1_outputs, l2_outputs = tables(words.l1, words.l2, config.dim)
    outputs = {language: tables.outputs_like(l2_outputs, other) for language, other in words.others.items()}
    for vectors in () if blank else (inputs, l1_outputs, l2_outputs, *outputs.values()):
        vectors.initialize()
    guide = component("guide", config.guide, Guide, inputs, config.dim)
    guide.use_l1_outputs(l1_outputs)
    guide.head = component("head", config.head, Layer, guide.scale.in_features)
    direction = component(
        "story",
        config.story,
        EmbedAlign,
        component("latent", config.latent, Latent, config.dim),
        guide,
        _likelihood("l1_likelihood" if config.l1_likelihood else "likelihood", config, l1_outputs),
        _l2(config, l2_outputs),
        {language: _l2(config, vectors) for language, vectors in outputs.items()},
    )
    if not direction.generates_l2:
        require(direction.generates_l1, "with likelihood=none, l1_likelihood must be one that generates words")
        require(not outputs, "likelihood=none generates no L2, so it takes no data.others")
    if not is_built_in(config):
        _find_params(direction, words)
    return direction


@torch.no_grad()
def _find_params(direction: EmbedAlign, words: Vocabularies) -> None:
    """Runs the model and guide in each mode, so that each `pyro.param` exists before training or loading."""
    sides = words.l1, words.l2, *words.others.values()
    x, y, *others = (Sentences.from_tokens([side.words[:1] * 2]) for side in sides)
    bitext = words.encode(Bitext(x, y, dict(zip(words.others, others, strict=True))))
    batch = Batch.of(bitext, np.array([0]), torch.device("cpu"))
    buffers = [(buffer, buffer.clone()) for buffer in direction.buffers()]  # such as a batch norm's
    direction.params.is_open = True
    with torch.random.fork_rng([]), poutine.block(), pyro.validation_enabled(False):
        for is_training in (False, True):
            direction.train(is_training)
            direction.model(batch)
            direction.guide(batch)
        if direction.generates_l2:
            with suppress(NotImplementedError):  # a prior with sites of its own may give no links
                direction.eval().links(batch)
    direction.train().params.is_open = False
    for buffer, before in buffers:
        buffer.copy_(before)


def _l2(config: Config, vectors: WordVectors) -> L2:
    prior = component("prior", config.prior, AlignmentPrior, config.dim)
    if config.collocation:
        prior = component("collocation", config.collocation, AlignmentPrior, prior, config.dim)
    return L2(prior, _likelihood("likelihood", config, vectors))


def _likelihood(group: str, config: Config, vectors: WordVectors) -> Likelihood:
    likelihood = component(group, getattr(config, group), Likelihood, vectors)
    likelihood.decoder = component("decoder", config.decoder, Layer, vectors.dim)
    return likelihood


def weights(module: nn.Module) -> dict[str, Tensor]:
    """The state of `module`, with a tensor that has several names under the first alone."""
    first: dict[int, tuple[str, Tensor]] = {}
    for name, tensor in module.state_dict(keep_vars=True).items():
        first.setdefault(id(tensor), (name, tensor.detach()))
    return dict(first.values())


def as_arrays(tensors: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    """NumPy has no bfloat16, and single precision holds it exactly."""
    return {name: (t.float() if t.dtype == torch.bfloat16 else t).detach().cpu().numpy() for name, t in tensors.items()}


@torch.no_grad()
def fill(tensors: Mapping[str, Tensor], arrays: Iterable[tuple[str, np.ndarray]], version: int) -> bool:
    """Copies `arrays`, of that format, into `tensors`. Returns whether they had the same names and shapes."""
    left = dict(tensors)
    for name, array in arrays:
        if name not in left or left[name].shape != array.shape:
            return False
        left.pop(name).copy_(torch.from_numpy(array))
    return all(may_lack(version, name) for name in left)
