"""The SVI step as CUDA graphs. On a GPU, running Python takes far longer than the arithmetic does."""

import logging
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyro_embedalign.batch import Batch
from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.errors import first_line
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.step import Step
from pyro_embedalign.training.thinning import Thinning

log = logging.getLogger(__name__)

_WAIT = "called a synchronizing"  # how torch's warning starts


class Graphs:
    """Runs a function of tensors. Once it keeps coming with the same shapes, it is captured and then replayed.

    A capture that fails has run some Python, but nothing on the GPU. `reset` undoes what that Python left behind.
    """

    def __init__(self, device: torch.device, reset: Callable[[], None]) -> None:
        self.device, self.reset, self.can_capture = device, reset, True
        self.calls: Counter[Hashable] = Counter()
        self.captured: dict[Hashable, tuple[list[Tensor], Any, torch.cuda.CUDAGraph]] = {}
        self.stream, self.pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def run(self, function: Callable[..., Any], *inputs: Tensor) -> Any:
        """Every call must do the same work. The result holds only until the next call."""
        key = tuple(tensor.shape for tensor in inputs)
        self.calls[key] += 1
        if self.can_capture and self.calls[key] == 1:  # libraries set themselves up in the first call
            with self._side_stream():
                return function(*inputs)
        if self.can_capture and self.calls[key] == 2:
            with self._side_stream(), self._watching_for_waits():
                return function(*inputs)
        if self.can_capture and key not in self.captured:
            self._capture(key, function, [tensor.clone() for tensor in inputs])
        if not self.can_capture:
            return function(*inputs)
        buffers, result, graph = self.captured[key]
        for buffer, tensor in zip(buffers, inputs, strict=True):
            buffer.copy_(tensor)
        graph.replay()
        return result

    def _capture(self, key: Hashable, function: Callable[..., Any], buffers: list[Tensor]) -> None:
        """Records the work without doing it."""
        graph = torch.cuda.CUDAGraph()
        try:
            # `torch.cuda.graph` stays on its stream when a capture fails, so ours goes around it. NCCL has threads.
            with self._side_stream(), torch.cuda.graph(graph, self.pool, self.stream, "thread_local"):
                result = function(*buffers)
        except RuntimeError as error:
            self._give_up(f"the step could not be captured as a CUDA graph ({first_line(error.__context__ or error)})")
            self.reset()
            self._release_generator()
        else:
            self.captured[key] = buffers, result, graph

    def _release_generator(self) -> None:
        """After a failed capture, some versions of torch draw no random numbers until another one has ended well."""
        graph = torch.cuda.CUDAGraph()
        with self._side_stream():
            graph.capture_begin(capture_error_mode="thread_local")
            torch.zeros(1, device=self.device)  # an empty graph gets a warning
            graph.capture_end()

    def _give_up(self, reason: str) -> None:
        log.warning("%s, so training will be slower", reason)
        self.can_capture = False
        self.captured.clear()  # their memory may be what was missing

    @contextmanager
    def _side_stream(self) -> Iterator[None]:
        """torch asks that work warms up off the default stream, as it is captured: libraries set up each stream."""
        main = torch.cuda.current_stream(self.device)
        self.stream.wait_stream(main)
        with torch.cuda.stream(self.stream):
            yield
        main.wait_stream(self.stream)

    @contextmanager
    def _watching_for_waits(self) -> Iterator[None]:
        """Gives up capturing if the work inside waits for the GPU, as a user's own component may.

        torch warns of the waits of every thread, each in its own thread. Only ours would spoil a capture.
        """
        waits: list[str] = []
        our_thread, show = threading.get_ident(), warnings.showwarning

        def note(message: Warning | str, category: type[Warning], filename: str, lineno: int, *rest: Any) -> None:
            if _WAIT not in str(message):
                show(message, category, filename, lineno, *rest)
            elif threading.get_ident() == our_thread:
                waits.append(f"{filename}, line {lineno}")

        with warnings.catch_warnings():
            warnings.filterwarnings("always", f".*{_WAIT}")
            warnings.filterwarnings("ignore", "Synchronization debug mode is a prototype")
            warnings.showwarning = note  # type: ignore[assignment]
            torch.cuda.set_sync_debug_mode("warn")
            try:
                yield
            finally:
                torch.cuda.set_sync_debug_mode("default")
        if waits:
            self._give_up(f"{waits[0]} waits for the GPU")


class CapturedStep(Step):
    """The same update over a few padded shapes. Where capturing fails, it runs as Python."""

    def __init__(self, direction: EmbedAlign, config: TrainerConfig, thinning: Thinning | None = None) -> None:
        super().__init__(direction, config, thinning)
        self.graphs = Graphs(self.device, self._forget_unfinished_step)

    def __call__(self, bitext: Bitext, pairs: np.ndarray) -> Tensor:
        """Every call must have the same `bitext`: a graph holds the spellings of its words."""
        longest = max(bitext.l1.lengths[pairs].max(), bitext.l2.lengths[pairs].max())
        batch = Batch.of(bitext, pairs, self.device, padded_width(int(longest)))
        x, y = batch.l1, batch.translation

        # Every tensor of the batch that the model reads must be an input of the graph.
        def update(x_ids: Tensor, x_mask: Tensor, y_ids: Tensor, y_mask: Tensor, hints: Tensor | None = None) -> Tensor:
            l1 = replace(x, ids=x_ids, mask=x_mask, hints=None)
            l2 = replace(y, ids=y_ids, mask=y_mask, hints=hints)
            loss = self.elbo.differentiable_loss(self.svi.model, self.svi.guide, self.thinned(Batch(l1, l2)))
            loss.backward()
            self.optimizer(None)
            return self.figures(loss.detach())

        hints = () if y.hints is None else (y.hints,)
        return self.graphs.run(update, x.ids, x.mask, y.ids, y.mask, *hints)

    def _forget_unfinished_step(self) -> None:
        self.direction.zero_grad()  # these gradients were given memory, but never computed


def padded_width(length: int) -> int:
    """A multiple of 8 up to 64, and a power of 2 beyond."""
    return -(-length // 8) * 8 if length <= 64 else 1 << (length - 1).bit_length()
