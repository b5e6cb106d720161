"""A Hugging Face encoder that gives one state for each of the user's tokens."""

import hashlib
import os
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
from pyro_embedalign.pretrained.cpu_linear import use_onednn
from pyro_embedalign.pretrained.final_norm import skip_final_norm
from pyro_embedalign.pretrained.splitting import Splitter, has_words
from pyro_embedalign.system.devices import isolated
from pyro_embedalign.system.processes import GLOBAL_STATE

MAX_CACHE_BYTES = 2 * 2**30
_MAX_WINDOW = 512  # pieces
_PIECES_AT_ONCE = 1024
_SAMPLED = 4096  # numbers of each tensor that tell a revision
_PROBE = ("The", "the", "Été", "unbelievably", "2019.", "Москва", "東京")  # shows how a tokenizer folds and cuts
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"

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
        self.config = read_config(name)
        is_cut = 0 < layers < self.config.num_hidden_layers
        if is_cut:
            self.config.num_hidden_layers = layers
        self.tokenizer = _read_tokenizer(name)
        self.splitter = Splitter(self.tokenizer)
        self.network = _read_network(name, self.config, "AutoModelForMaskedLM" if with_head else "AutoModel")
        use_onednn(self.network)
        probe = self.tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self.before, self.after = ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
        # RoBERTa's positions start at 2.
        positions = getattr(self.config, "max_position_embeddings", _MAX_WINDOW + 2) - 2
        limit = min(_MAX_WINDOW, self.tokenizer.model_max_length, positions)
        self.window = limit - len(self.before) - len(self.after)
        if is_cut:
            skip_final_norm(self.network, ids)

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

    @cached_property
    def input_vectors(self) -> np.ndarray:
        """[pieces, width]: what the first layer reads of each piece. On a CPU it is no copy."""
        return self.network.get_input_embeddings().weight.detach().cpu().numpy()

    @property
    def revision(self) -> str:
        """Digests of samples of the weights and of the tokenizer.

        A hub's commit changes with the model card, and a folder has none.
        """
        digest = hashlib.sha256()
        for name, tensor in sorted(self.network.named_parameters()):
            if not name.startswith("pooler"):  # it is not read, and is random in a model that was saved without one
                sample = tensor.detach().flatten()[:: 1 + tensor.numel() // _SAMPLED]
                digest.update(sample.cpu().numpy().tobytes())
        size = self.tokenizer.vocab_size
        pieces = self.tokenizer.convert_ids_to_tokens(list(range(0, size, 1 + size // _SAMPLED)))
        tokenizer = hashlib.sha256(ascii([pieces, self.pieces_of(_PROBE)]).encode())
        return f"{digest.hexdigest()[:12]}-{tokenizer.hexdigest()[:6]}"

    def _windows(self, tokens: list[list[list[int]]]) -> tuple[list[list[int]], list[tuple[int, int]]]:
        """Each sentence's pieces, and the sentence and the start of each window."""
        flat = [[piece for token in sentence for piece in token] for sentence in tokens]
        return flat, [(k, start) for k, pieces in enumerate(flat) for start in self._starts(len(pieces))]

    def pieces_of(self, sentence: Sequence[str]) -> list[list[int]]:
        return self.splitter.in_sentence(sentence)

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
            hidden = output.last_hidden_state
            if layers:  # some versions of transformers list the last layer's states before their norm
                by_layer = [*output.hidden_states[:-1], hidden]
                hidden = torch.stack([by_layer[k] for k in layers], 2)
            states |= {k: hidden[row, skip : skip + len(windows[k])] for row, k in enumerate(batch)}
        return [states[k] for k in range(len(windows))]


class _Shared:
    """An encoder and its results, held once for all the models of a process that name it."""

    def __init__(self, key: tuple[str, int, str]) -> None:
        self.key, self.cache, self.size = key, dict[tuple[str, ...], np.ndarray](), 0
        self._encoder: Encoder | None = None

    @property
    def is_loaded(self) -> bool:
        return self._encoder is not None

    @property
    def encoder(self) -> Encoder:
        """Loaded late: a process that was sent the results may never need it."""
        if self._encoder is None:  # or else it need not wait for a thread that is training
            name, layers, device = self.key
            with isolated():  # loading draws numbers, in some runs and not others
                self._encoder = self._encoder or Encoder(name, layers).to(device).eval()
        return self._encoder

    @cached_property
    def revision(self) -> str:
        return self.encoder.revision


_SHARED: WeakValueDictionary[tuple[str, int, str], _Shared] = WeakValueDictionary()


class FrozenEncoder:
    """One model's use of an `Encoder` that never trains, and so remembers its results. Get one from `frozen`.

    `expected` is the revision that the model was trained with. It is not shared, since another model may fit.
    """

    def __init__(self, shared: _Shared, expected: str | None) -> None:
        self.shared, self.key, self.expected = shared, shared.key, expected

    def expect(self, revision: str | None) -> None:
        """From now on, every use is an error if the encoder has another revision."""
        self.expected = revision

    def require_unchanged(self) -> None:
        if not self.expected or self.shared.revision.startswith(self.expected):  # an older one has only the weights'
            return
        if _SHARED.get(self.key) is self.shared:
            _SHARED.pop(self.key, None)  # so that a model that is loaded later reads the files, which may be put back
        raise InputError(
            f"the encoder {self.key[0]} has changed since the model was trained "
            f"(revision {self.expected}, now {self.shared.revision}); "
            "put back the encoder that it was trained with, or train a new model"
        )

    def loaded(self) -> Encoder:
        self.require_unchanged()
        return self.shared.encoder

    def __call__(self, text: Text) -> list[np.ndarray]:
        self.require_unchanged()  # even if another model has left all the results
        sentences, shared = list(map(tuple, text)), self.shared
        missing = [sentence for sentence in dict.fromkeys(sentences) if sentence not in shared.cache]
        encoder = shared.encoder if missing else None
        with torch.no_grad():
            states = encoder(missing) if encoder else []
        fresh = {sentence: state.cpu().numpy() for sentence, state in zip(missing, states, strict=True)}
        if shared.size < MAX_CACHE_BYTES:
            shared.cache |= fresh
            shared.size += sum(state.nbytes for state in fresh.values())
        return [fresh[sentence] if sentence in fresh else shared.cache[sentence] for sentence in sentences]

    def __reduce__(self) -> tuple:
        """With a copy of the cache, which another thread may be adding to."""
        return frozen, (*self.key, self.expected), (dict(self.shared.cache), self.shared.size)

    def __setstate__(self, results: tuple[dict[tuple[str, ...], np.ndarray], int]) -> None:
        if not self.shared.is_loaded:  # one that is loaded may have other weights than the sender's
            self.shared.cache, self.shared.size = results

    def __deepcopy__(self, memo: object) -> "FrozenEncoder":
        return self


def frozen(name: str, layers: int, device: str, expected: str | None = None) -> FrozenEncoder:
    key = name, layers, device
    return FrozenEncoder(_SHARED.setdefault(key, _Shared(key)), expected)


def read_config(name: str) -> Any:
    config = _fetch("AutoConfig", name)
    require(not config.is_encoder_decoder, f"{name} is an encoder-decoder; name an encoder, such as BERT")
    require(hasattr(config, "num_hidden_layers"), f"{name} is no plain text encoder; name one, such as BERT")
    return config


def _read_tokenizer(name: str) -> Any:
    advice = "save the tokenizer in the same folder as the weights, with its save_pretrained"
    problem = f"cannot load the encoder {name}: its tokenizer's files are missing or damaged"
    try:
        tokenizer = _from_pretrained("AutoTokenizer", name, add_prefix_space=True)
    except Exception as error:  # each kind fails in its own way, and the tokenizers library with a bare Exception
        if as_device_error(error):
            raise
        raise InputError(f"{problem} ({first_line(error)}); {advice}") from None
    require(has_words(tokenizer), f"{problem}, so every word would be unknown; {advice}")
    return tokenizer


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
    optional("transformers", "pretrained")  # its error is a ValueError too, and is not to be reworded
    try:
        return _from_pretrained(kind, name, **options)
    except pickle.UnpicklingError:
        raise InputError(
            f"cannot load the encoder {name}: its weights are damaged, or hold more than tensors"
        ) from None
    except (OSError, ValueError, RuntimeError, EOFError, SafetensorError) as error:
        if as_device_error(error):
            raise
        raise InputError(f"cannot load the encoder {name}: {first_line(error)}") from None


def _from_pretrained(kind: str, name: str, **options: Any) -> Any:
    transformers = optional("transformers", "pretrained")
    with GLOBAL_STATE.taken(), _quiet(transformers.logging), _without_conversion():
        return getattr(transformers, kind).from_pretrained(name, trust_remote_code=False, **options)


@contextmanager
def _without_conversion() -> Iterator[None]:
    """For a hub model with only .bin weights, transformers would start a thread that asks the hub to convert it."""
    before = os.environ.get(_NO_CONVERSION)
    os.environ[_NO_CONVERSION] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[_NO_CONVERSION]
        else:
            os.environ[_NO_CONVERSION] = before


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
