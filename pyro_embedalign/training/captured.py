"""The SVI step as CUDA graphs. On a GPU, running Python takes far longer than the arithmetic does."""

import logging
import warnings
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyro_embedalign.batch import Batch
from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.handlers.agreement import Exchange
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.objective import loss_without_waiting
from pyro_embedalign.training.step import Step

log = logging.getLogger(__name__)


class Graphs:
    """Runs functions of tensors. One that keeps coming with the same shapes is captured, and then replayed."""

    def __init__(self, device: torch.device) -> None:
        self.device, self.can_capture = device, True
        self.calls: Counter[Hashable] = Counter()
        self.captured: dict[Hashable, tuple[list[Tensor], Any, Callable[[], None]]] = {}
        self._pool: Any = None

    def run(self, name: Hashable, function: Callable[..., Any], *inputs: Tensor) -> Any:
        """Calls with one `name` must do the same work. The result holds only until the next call."""
        key = name, *(tensor.shape for tensor in inputs)
        self.calls[key] += 1
        if key in self.captured:
            buffers, result, replay = self.captured[key]
            for buffer, tensor in zip(buffers, inputs, strict=True):
                buffer.copy_(tensor)
            replay()
            return result
        if self.calls[key] == 1 or not self.can_capture:  # libraries set themselves up in the first call
            return function(*inputs)
        if self.calls[key] == 2:
            return self.rehearse(lambda: function(*inputs))
        buffers = [tensor.clone() for tensor in inputs]
        result, replay = self.capture(lambda: function(*buffers))
        self.captured[key] = buffers, result, replay
        return result

    def rehearse(self, work: Callable[[], Any]) -> Any:
        """Does `work`, and gives up capturing if it waits for the GPU, as a user's own component may."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                result = work()
            finally:
                torch.cuda.set_sync_debug_mode("default")
        if wait := next((w for w in caught if "called a synchronizing" in str(w.message)), None):
            log.warning("%s, line %d waits for the GPU, so training will be slower", wait.filename, wait.lineno)
            self.can_capture = False
        return result

    def capture(self, work: Callable[[], Any]) -> tuple[Any, Callable[[], None]]:
        """Does `work` once, and returns its result and a function that does it again."""
        with torch.cuda.device(self.device):
            graph, self._pool = torch.cuda.CUDAGraph(), self._pool or torch.cuda.graph_pool_handle()
            with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):  # NCCL has threads
                result = work()
            graph.replay()
        return result, graph.replay


class CapturedStep(Step):
    """The same update over a few padded shapes.

    A graph cannot stop to ask the other direction for its links. So under agreement, a first graph finds ours,
    the two directions swap them, and a second graph trains.
    """

    def __init__(self, direction: EmbedAlign, config: TrainerConfig, exchange: Exchange | None = None) -> None:
        super().__init__(direction, config, exchange)
        self.exchange, self.graphs = exchange, Graphs(self.device)

    def __call__(self, bitext: Bitext, pairs: np.ndarray) -> Tensor:
        longest = max(bitext.l1.lengths[pairs].max(), bitext.l2.lengths[pairs].max())
        batch = Batch.of(bitext, pairs, self.device, padded_width(int(longest)))
        assert batch.l2 is not None
        l1, l2 = batch.l1, batch.l2
        inputs = [l1.ids, l1.mask, l2.ids, l2.mask]

        def on_batch(work: Callable[..., Any]) -> Callable[..., Any]:
            return lambda x, x_mask, y, y_mask, *rest: work(
                Batch(replace(l1, ids=x, mask=x_mask), replace(l2, ids=y, mask=y_mask)), *rest
            )

        if self.exchange and self.agreement.active:
            ours = self.graphs.run(("links", self.phase), on_batch(self._our_links), *inputs)
            inputs += map(self.exchange, ours)
        return self.graphs.run(("update", self.phase), on_batch(self._update), *inputs)

    @torch.no_grad()
    def _our_links(self, batch: Batch) -> list[Tensor]:
        """Empty if the prior, in this phase, has no site that agreement acts on."""
        found: list[Tensor] = []

        def keep(marginals: Tensor) -> Tensor:
            found.append(marginals)
            return marginals  # both sides have one width, so it has the shape of an answer

        self.agreement.exchange = keep
        loss_without_waiting(self.model, self.guide, batch)
        return found

    def _update(self, batch: Batch, theirs: Tensor | None = None) -> Tensor:
        self.agreement.exchange = None if theirs is None else lambda ours: theirs
        loss = loss_without_waiting(self.model, self.guide, batch)
        loss.backward()
        self.optimizer(None)
        return self.figures(loss.detach())


def padded_width(length: int) -> int:
    """A multiple of 8 up to 64, and a power of 2 beyond."""
    return -(-length // 8) * 8 if length <= 64 else 1 << (length - 1).bit_length()
