"""A Hugging Face encoder that gives one state for each of the user's tokens."""

import hashlib
import logging
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from pyro_embedalign.errors import InputError, as_device_error, first_line, optional, require
from pyro_embedalign.system.devices import isolated
from pyro_embedalign.system.processes import GLOBAL_STATE, ForkSafeLock

log = logging.getLogger(__name__)

MAX_CACHE_BYTES = 2 * 2**30
_MAX_CHARACTERS = 64  # of a token that are read
_MAX_WINDOW = 512  # pieces
_PIECES_AT_ONCE = 1024
_SAMPLED = 4096  # numbers of each tensor that tell a revision
_TOKENIZING = ForkSafeLock()  # a tokenizer cannot be used by two threads

Text = Sequence[Sequence[str]]  # sentences of tokens


class Pieces(NamedTuple):
    """Of a sentence. states: [layers, pieces, width]. sizes: [tokens], how many pieces each token has."""

    states: Tensor
    sizes: np.ndarray


class Encoder(nn.Module):
    """The first `layers` layers of the model `name`, or all of them if that is 0. A token is the mean of its pieces."""

    def __init__(self, name: str, layers: int, with_head: bool = False) -> None:
        """`with_head`, its `network` is the masked language model, and only that can be called."""
        super().__init__()
        self.config = read_config(name, layers)
        self.tokenizer = _fetch("AutoTokenizer", name, add_prefix_space=True)
        self.network = _read_network(name, self.config, "AutoModelForMaskedLM" if with_head else "AutoModel")
        probe = self.tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self.before, self.after = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        # RoBERTa's positions start at 2.
        positions = getattr(self.config, "max_position_embeddings", _MAX_WINDOW + 2) - 2
        limit = min(_MAX_WINDOW, self.tokenizer.model_max_length, positions)
        self.window = limit - len(self.before) - len(self.after)

    def forward(self, text: Text) -> list[Tensor]:
        """[tokens, width] for each sentence. A long one is read in windows that overlap by half."""
        tokens = [self.pieces_of(sentence) for sentence in text]
        flat, windows = self._windows(tokens)
        states = self._run([flat[k][start : start + self.window] for k, start in windows])

        owners = [torch.tensor([i for i, token in enumerate(sentence) for _ in token]) for sentence in tokens]
        sums = [states[0].new_zeros(len(sentence), self.config.hidden_size) for sentence in tokens]
        counts = [states[0].new_zeros(len(sentence)) for sentence in tokens]
        for (k, start), state in zip(windows, states, strict=True):
            owner = owners[k][start : start + self.window].to(state.device)
            sums[k], counts[k] = sums[k].index_add(0, owner, state), counts[k] + owner.bincount(minlength=len(sums[k]))
        return [total / count[:, None] for total, count in zip(sums, counts, strict=True)]

    def pieces(self, text: Text, layers: Sequence[int]) -> list[Pieces]:
        """The states in some `layers`, or in the last of a model that has fewer. It reads windows as `forward` does."""
        tokens = [self.pieces_of(sentence) for sentence in text]
        flat, windows = self._windows(tokens)
        depths = [min(layer, self.config.num_hidden_layers) for layer in layers]
        states = self._run([flat[k][start : start + self.window] for k, start in windows], depths)

        sums = [states[0].new_zeros(len(layers), len(pieces), self.config.hidden_size) for pieces in flat]
        counts = [states[0].new_zeros(len(pieces), 1) for pieces in flat]
        for (k, start), state in zip(windows, states, strict=True):
            sums[k][:, start : start + self.window] += state.transpose(0, 1)
            counts[k][start : start + self.window] += 1
        sizes = [np.array(list(map(len, sentence))) for sentence in tokens]
        return [Pieces(total.div_(count), size) for total, count, size in zip(sums, counts, sizes, strict=True)]

    @property
    def revision(self) -> str:
        """A digest of a sample of the weights. A hub's commit changes with the model card, and a folder has none."""
        digest = hashlib.sha256()
        for name, tensor in sorted(self.network.named_parameters()):
            if not name.startswith("pooler"):  # it is not read, and is random in a model that was saved without one
                sample = tensor.detach().flatten()[:: 1 + tensor.numel() // _SAMPLED]
                digest.update(sample.cpu().numpy().tobytes())
        return digest.hexdigest()[:12]

    def _windows(self, tokens: list[list[list[int]]]) -> tuple[list[list[int]], list[tuple[int, int]]]:
        """Each sentence's pieces, and the sentence and the start of each window."""
        flat = [[piece for token in sentence for piece in token] for sentence in tokens]
        return flat, [(k, start) for k, pieces in enumerate(flat) for start in self._starts(len(pieces))]

    def pieces_of(self, sentence: Sequence[str]) -> list[list[int]]:
        # A lone surrogate is no text to the tokenizer, and "[SEP]" in a sentence is no separator.
        tokens = [token[:_MAX_CHARACTERS].encode(errors="replace").decode() for token in sentence]
        with _TOKENIZING.taken():
            found = self.tokenizer(tokens, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        return [pieces or [self.tokenizer.unk_token_id or 0] for pieces in found]

    def _starts(self, length: int) -> list[int]:
        last = max(0, length - self.window)
        return [*range(0, last, max(1, self.window // 2)), last]

    def _run(self, windows: list[list[int]], layers: Sequence[int] = ()) -> list[Tensor]:
        """For each window, the last layer's states [pieces, width], or those of `layers` [pieces, layers, width]."""
        states: dict[int, Tensor] = {}
        device, skip = self.network.device, len(self.before)
        for batch in _by_length(windows):
            rows = [torch.tensor(self.before + windows[k] + self.after) for k in batch]
            ids = nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0).to(device)
            mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True).to(device)
            output = self.network(input_ids=ids, attention_mask=mask, output_hidden_states=bool(layers))
            hidden = torch.stack([output.hidden_states[k] for k in layers], 2) if layers else output.last_hidden_state
            states |= {k: hidden[row, skip : skip + len(windows[k])] for row, k in enumerate(batch)}
        return [states[k] for k in range(len(windows))]


class FrozenEncoder:
    """An `Encoder` that never trains, so it remembers its results. Get one from `frozen`, which shares them."""

    def __init__(self, name: str, layers: int, device: str) -> None:
        self.key, self.cache, self.size = (name, layers, device), dict[tuple[str, ...], np.ndarray](), 0
        self.expected: set[str] = set()

    @cached_property
    def encoder(self) -> Encoder:
        """Loaded late: a process that was sent the results may never need it."""
        return Encoder(*self.key[:2]).to(self.key[2]).eval()

    def loaded(self) -> Encoder:
        if "encoder" in vars(self) and not self.expected:  # and so need not wait for a thread that is training
            return self.encoder
        with isolated():  # loading draws numbers, in some runs and not others
            encoder = self.encoder
            if changed := self.expected and self.expected - {encoder.revision}:
                message = "the encoder %s has changed since the model was trained (revision %s, now %s), %s"
                log.warning(message, self.key[0], min(changed), encoder.revision, "so its results may differ")
            self.expected = set()
        return encoder

    def expect(self, revision: str | None) -> None:
        """Warns when the encoder is next used, if it is not the one that a model was trained with."""
        self.expected |= {revision} if revision else set()

    def __call__(self, text: Text) -> list[np.ndarray]:
        sentences = list(map(tuple, text))
        missing = [sentence for sentence in dict.fromkeys(sentences) if sentence not in self.cache]
        encoder = self.loaded() if missing else None
        with torch.no_grad():
            states = encoder(missing) if encoder else []
        fresh = {sentence: state.cpu().numpy() for sentence, state in zip(missing, states, strict=True)}
        if self.size < MAX_CACHE_BYTES:
            self.cache |= fresh
            self.size += sum(state.nbytes for state in fresh.values())
        return [fresh[sentence] if sentence in fresh else self.cache[sentence] for sentence in sentences]

    def __reduce__(self) -> tuple:
        """With a copy of the cache, which another thread may be adding to."""
        return frozen, self.key, {"cache": dict(self.cache), "size": self.size}

    def __deepcopy__(self, memo: object) -> "FrozenEncoder":
        return self


_FROZEN: WeakValueDictionary[tuple, FrozenEncoder] = WeakValueDictionary()


def frozen(name: str, layers: int, device: str) -> FrozenEncoder:
    return _FROZEN.setdefault((name, layers, device), FrozenEncoder(name, layers, device))


def read_config(name: str, layers: int) -> Any:
    config = _fetch("AutoConfig", name)
    require(not config.is_encoder_decoder, f"{name} is an encoder-decoder; name an encoder, such as BERT")
    require(layers >= 0, "guide.layers cannot be negative")
    config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
    return config


def _read_network(name: str, config: Any, kind: str) -> Any:
    """From safetensors, or else from pytorch_model.bin, in which `weights_only` lets no code run."""
    options = {"config": config, "dtype": torch.float32, "weights_only": True, "ignore_mismatched_sizes": True}
    network, report = _fetch(kind, name, output_loading_info=True, **options)
    # transformers gives such a weight random values. We never read the pooler's.
    unread = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    if lacking := sorted(key for key in unread if not key.startswith("pooler")):
        cause = f"{len(lacking)} of its weights are missing or of the wrong shape, such as {lacking[0]}"
        raise InputError(f"cannot load the encoder {name}: {cause}")
    return network


def _fetch(kind: str, name: str, **options: Any) -> Any:
    transformers = optional("transformers", "pretrained")
    try:
        with GLOBAL_STATE.taken(), _quiet(transformers.logging):
            return getattr(transformers, kind).from_pretrained(name, trust_remote_code=False, **options)
    except pickle.UnpicklingError:
        raise InputError(
            f"cannot load the encoder {name}: its weights are damaged, or hold more than tensors"
        ) from None
    except (OSError, ValueError, RuntimeError, EOFError, SafetensorError) as error:
        if as_device_error(error):
            raise
        raise InputError(f"cannot load the encoder {name}: {first_line(error)}") from None


@contextmanager
def _quiet(messages: Any) -> Iterator[None]:
    """transformers would draw a bar, and list the weights of the layers that we leave out."""
    hub = optional("huggingface_hub.utils", "pretrained")
    verbosity, bars = messages.get_verbosity(), messages.is_progress_bar_enabled()
    hub_is_quiet = hub.are_progress_bars_disabled()
    messages.set_verbosity_error()
    if bars:
        messages.disable_progress_bar()  # the hub's too
    try:
        yield
    finally:
        messages.set_verbosity(verbosity)
        if bars:
            messages.enable_progress_bar()
        if bars and hub_is_quiet:
            hub.disable_progress_bars()


def _by_length(windows: list[list[int]]) -> Iterator[list[int]]:
    order = sorted(range(len(windows)), key=lambda k: -len(windows[k]))
    while order:
        size = max(1, _PIECES_AT_ONCE // len(windows[order[0]]))
        yield order[:size]
        order = order[size:]
