"""A real GPU, watched as the simulated one is, so that one test can run on either."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch

from tests.gpu.simulator import simulated_gpu


@contextmanager
def real_gpu():
    gpu = SimpleNamespace(graphs=[], backward_streams=[], default_stream=torch.cuda.default_stream())
    backward = torch.Tensor.backward

    class Graph(torch.cuda.CUDAGraph):
        replays = 0

        def capture_end(self):
            super().capture_end()
            gpu.graphs.append(self)

        def replay(self):
            self.replays += 1
            super().replay()

    def watched_backward(tensor, *args, **kwargs):
        if tensor.is_cuda and not torch.cuda.is_current_stream_capturing():
            gpu.backward_streams.append(torch.cuda.current_stream())
        backward(tensor, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "CUDAGraph", Graph)
        patch.setattr(torch.Tensor, "backward", watched_backward)
        patch.setattr(torch.backends.cudnn, "allow_tf32", False)  # its rounding is coarser than the tests allow
        yield gpu


@pytest.fixture(params=[simulated_gpu, pytest.param(real_gpu, marks=pytest.mark.gpu)], ids=["simulated", "real"])
def kind_of_gpu(request):
    return request.param


@pytest.fixture
def gpu(kind_of_gpu):
    """A test that asks for this late, through `request`, must name `kind_of_gpu` too."""
    with kind_of_gpu() as device:
        yield device
