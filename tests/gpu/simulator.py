"""A GPU for machines that have none.

Its tensors are the CPU's, with a mark on their memory. They say that they are on `cuda:0`, and keep CUDA's rules:

- An operator takes tensors of one device, but for single numbers, indices and copies. numpy cannot read them.
- A capture records operators and changes nothing. It fails if the host waits for the device: any thread, or in
  the mode "thread_local" its own.
- A replay runs those operators on the same memory, and fails if some of it has been freed.

It knows nothing of CUDA's kernels, their rounding, or work that overlaps.
"""

import threading
import warnings
import weakref
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from pyro_embedalign.training import worker

aten = torch.ops.aten
DEVICE = torch.device("cuda:0")
_BY_INDEX = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
_READ_BACK = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


def on_gpu(tensor):
    return not tensor.is_sparse and hasattr(tensor.untyped_storage(), "on_gpu")


def _mark(tensor):
    tensor.untyped_storage().on_gpu = True
    return tensor


def _tensors(values):
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, (list, tuple)):
            yield from _tensors(value)


class GPU:
    """The device's state. `graphs` are those captured so far, and `backward_streams` has one for each eager pass."""

    def __init__(self):
        self.default_stream = self.stream = Stream()
        self.graphs, self.backward_streams = [], []
        self._thread = threading.local()
        self.global_capture = None  # one in CUDA's "global" mode, which any thread's wait spoils
        self.sync_debug_mode, self.can_draw = "default", True
        self.allocating = False  # whether the call in progress makes its new tensors here

    @property
    def capturing(self):
        """The graph that this thread is capturing. `sync_debug_mode` holds for all threads, as torch's does."""
        return getattr(self._thread, "graph", None)

    @capturing.setter
    def capturing(self, graph):
        self._thread.graph = graph

    @contextmanager
    def in_this_thread(self):
        """torch's modes hold in one thread, so each thread that uses the GPU enters this."""
        with _Functions(self), _Operators(self):
            yield

    def wait(self, what):
        if graph := self.capturing or self.global_capture:
            graph.valid = False
            raise torch.AcceleratorError(f"CUDA error: operation not permitted when stream is capturing ({what})")
        if self.sync_debug_mode == "warn":
            warnings.warn(f"called a synchronizing CUDA operation ({what})", stacklevel=4)

    @contextmanager
    def allocating_here(self, here):
        before, self.allocating = self.allocating, here
        try:
            yield
        finally:
            self.allocating = before


class Stream:
    def __init__(self, device=None):
        self.awaited = []

    def wait_stream(self, other):
        self.awaited.append(other)


class _OnStream:
    """Not a generator, which would put the stream back when collected, even if `__exit__` was never called."""

    def __init__(self, gpu, stream):
        self.gpu, self.stream = gpu, stream

    def __enter__(self):
        self.before, self.gpu.stream = self.gpu.stream, self.stream

    def __exit__(self, *error):
        self.gpu.stream = self.before


class _Place:
    """A tensor as a graph knows it: a place in memory, which the graph does not keep from being freed."""

    def __init__(self, tensor):
        self.memory, self.dtype = weakref.ref(tensor.untyped_storage()), tensor.dtype
        self.layout = tensor.storage_offset(), tensor.shape, tensor.stride()

    def tensor(self):
        assert self.memory() is not None, "the graph reads memory that has been freed"
        return torch.empty(0, dtype=self.dtype).set_(self.memory(), *self.layout)


def _to_places(value):
    if isinstance(value, Tensor):
        return _Place(value) if on_gpu(value) else value.clone()  # a number on the host is fixed at capture
    return list(map(_to_places, value)) if isinstance(value, (list, tuple)) else value


def _from_places(value):
    if isinstance(value, _Place):
        return value.tensor()
    return list(map(_from_places, value)) if isinstance(value, list) else value


class Graph:
    """`torch.cuda.CUDAGraph`. Operators do run in a capture, to give shapes, and what they wrote is then undone."""

    def __init__(self, gpu):
        self.gpu, self.calls, self.valid, self.replays = gpu, [], True, 0
        self.own, self.overwritten = set(), {}

    def capture_begin(self, pool=None, capture_error_mode="global", **options):
        assert self.gpu.stream is not self.gpu.default_stream, "a graph cannot be captured on the default stream"
        self.gpu.capturing, self.gpu.can_draw, self.random_state = self, True, torch.get_rng_state()
        self.gpu.global_capture = self if capture_error_mode == "global" else None

    def capture_end(self):
        self.gpu.capturing = self.gpu.global_capture = None
        torch.set_rng_state(self.random_state)
        with _plain_torch():
            for memory, contents in self.overwritten.items():
                memory.copy_(contents)
            for memory in self.own:
                memory.fill_(255)  # NaN: nothing has been computed yet
        self.overwritten.clear()
        if not self.valid:
            self.gpu.can_draw = False  # as in versions of torch whose generator learns only of a capture's good end
            raise torch.AcceleratorError("CUDA error: operation failed due to a previous error during capture")
        self.gpu.graphs.append(self)

    def will_write(self, tensor):
        memory = tensor.untyped_storage()
        if memory not in self.own and memory not in self.overwritten:
            self.overwritten[memory] = memory.clone()

    def record(self, operator, args, kwargs, new):
        """`new` has the results that are in new memory, by their position among all the results."""
        self.own.update(tensor.untyped_storage() for tensor in new.values())
        places = {k: _Place(tensor) for k, tensor in new.items()}
        self.calls.append((operator, _to_places(args), {k: _to_places(v) for k, v in kwargs.items()}, places))

    def replay(self):
        self.replays += 1
        with _plain_torch():
            for operator, args, kwargs, places in self.calls:
                result = operator(*_from_places(args), **{k: _from_places(v) for k, v in kwargs.items()})
                results = list(_tensors([result]))
                for k, place in places.items():
                    place.tensor().copy_(results[k])


@contextmanager
def _plain_torch():
    with torch._C.DisableTorchFunction(), _disable_current_modes(), torch.no_grad():
        yield


@cache
def _written_arguments(operator):
    arguments = enumerate(operator._schema.arguments)
    return [(k, argument.name) for k, argument in arguments if argument.alias_info and argument.alias_info.is_write]


class _Operators(TorchDispatchMode):
    """Below autograd, so that it sees the backward pass too: checks each operator, and marks its results."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # importing it takes seconds

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        gpu, kwargs = self.gpu, kwargs or {}
        if operator.is_view or torch.Tag.inplace_view in operator.tags:
            return operator(*args, **kwargs)
        with torch._C.DisableTorchFunction():
            inputs = list(_tensors([*args, *kwargs.values()]))
            if not (any(map(on_gpu, inputs)) if inputs else gpu.allocating):
                return operator(*args, **kwargs)
            written = [args[k] if k < len(args) else kwargs.get(name) for k, name in _written_arguments(operator)]
            written = list(_tensors(written))
            self._check(operator, args, inputs, written)
            for tensor in written if gpu.capturing else ():
                gpu.capturing.will_write(tensor)
            result = operator(*args, **kwargs)
            old = [tensor.untyped_storage() for tensor in inputs]
            new = {k: _mark(t) for k, t in enumerate(_tensors([result])) if t.untyped_storage() not in old}
            if gpu.capturing and (new or written):
                gpu.capturing.record(operator, args, kwargs, new)
            return result

    def _check(self, operator, args, inputs, written):
        kind, on_host = operator.overloadpacket, [tensor for tensor in inputs if not on_gpu(tensor)]
        if kind is aten.copy_:
            waits, on_host = bool(on_host), []
        elif kind in _BY_INDEX and on_gpu(args[0]):
            indices = list(_tensors(args[1]))
            waits = any(index.dtype == torch.bool or not on_gpu(index) for index in indices)
            on_host = [tensor for tensor in _tensors(args[2:]) if not on_gpu(tensor)]
        else:
            waits = not _READ_BACK.isdisjoint(operator.tags)
        takes_numbers = kind not in (aten.cat, aten.stack) and all(map(on_gpu, written))
        if any(tensor.dim() or not takes_numbers for tensor in on_host):
            raise RuntimeError(f"Expected all tensors to be on the same device, but {operator} got cuda:0 and cpu")
        if waits:
            self.gpu.wait(operator)
        if torch.Tag.nondeterministic_seeded in operator.tags and not self.gpu.can_draw:
            raise RuntimeError("Offset increment outside graph capture encountered unexpectedly.")


class _Functions(TorchFunctionMode):
    """What Python sees: where a tensor says that it is, how it moves, and where a new one is made."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if name == "__get__":
            answers = {"device": DEVICE, "is_cuda": True, "is_cpu": False}
            attribute = getattr(function.__self__, "__name__", "")
            return answers[attribute] if attribute in answers and on_gpu(args[0]) else function(*args)
        if name in ("device", "_parse_to"):
            return function(*args, **kwargs)
        if name in ("to", "cpu", "cuda", "type_as") and not args[0].is_meta:
            return self._to(name, args[0], args[1:], kwargs)

        here = any(map(on_gpu, _tensors([*args, *kwargs.values()])))
        if here and name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() first.")
        if here and name == "tolist":
            self.gpu.wait(name)
        if name == "backward" and not self.gpu.capturing:
            self.gpu.backward_streams.append(self.gpu.stream)
        target = here
        if kwargs.get("device") is not None:
            target = torch.device(kwargs["device"]).type == "cuda"
            kwargs = kwargs | {"device": "cpu"} if target else kwargs
        if name in ("tensor", "as_tensor", "asarray", "new_tensor"):  # these are made on the host, and then copied
            return self._move(function(*args, **kwargs), target)
        with self.gpu.allocating_here(target):
            result = function(*args, **kwargs)
        return self._move(result, target) if "device" in kwargs or name == "__deepcopy__" else result

    def _to(self, name, tensor, args, kwargs):
        target, dtype = {"cpu": False, "cuda": True}.get(name, on_gpu(tensor)), tensor.dtype
        for value in (*args, *kwargs.values()):
            if isinstance(value, Tensor):
                target, dtype = on_gpu(value), value.dtype
            elif isinstance(value, (str, torch.device)):
                target = torch.device(value).type == "cuda"
            elif isinstance(value, torch.dtype):
                dtype = value
        return self._move(tensor.to(dtype, copy=kwargs.get("copy", False)), target)

    def _move(self, tensor, target):
        if on_gpu(tensor) == target:
            return tensor
        self.gpu.wait("a copy between devices")
        return _Move.apply(tensor, target)


class _Move(torch.autograd.Function):
    @staticmethod
    def forward(ctx, tensor, target):
        ctx.target = target
        with _plain_torch():
            return _mark(tensor.clone()) if target else tensor.clone()

    @staticmethod
    def backward(ctx, gradient):
        return _Move.apply(gradient, not ctx.target), None


@contextmanager
def simulated_gpu():
    """Inside, and in this thread, torch finds one GPU. So does the process that trains the reverse direction."""
    gpu, group = GPU(), torch.optim.Optimizer._group_tensors_by_device_and_dtype

    def by_device(lists, with_indices=False):
        return {(lists[0][0].device, dtype): found for (_, dtype), found in group(lists, with_indices).items()}

    cuda = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "current_device": lambda: 0,
        "set_device": lambda device: None,
        "get_device_properties": lambda device: SimpleNamespace(uuid="simulated"),
        "get_rng_state": lambda device: torch.get_rng_state(),
        "set_rng_state": lambda state, device: None,
        "synchronize": lambda device=None: gpu.wait("synchronize"),
        "set_sync_debug_mode": lambda mode: setattr(gpu, "sync_debug_mode", mode),
        "is_current_stream_capturing": lambda: gpu.capturing is not None,
        "Stream": Stream,
        "stream": lambda stream: _OnStream(gpu, stream),
        "current_stream": lambda device=None: gpu.stream,
        "CUDAGraph": lambda: Graph(gpu),
        "graph_pool_handle": lambda: (0, 1),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, replacement in cuda.items():
            patch.setattr(torch.cuda, name, replacement)
        patch.setattr(torch._C, "_host_emptyCache", lambda: None, raising=False)
        patch.setattr(torch.optim.Optimizer, "_group_tensors_by_device_and_dtype", staticmethod(by_device))
        patch.setattr(worker, "_START", f"import {__name__} as s\nwith s.simulated_gpu(): exec({worker._START!r})")
        # An LSTM is then made of plain operators.
        patch.setattr(torch.backends.mkldnn, "enabled", False)
        patch.setattr(torch.backends.cudnn, "enabled", False)
        with gpu.in_this_thread():
            yield gpu
