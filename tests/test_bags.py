import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

from pyro_embedalign import bags
from tests.tiny import gradients


@pytest.mark.parametrize("dtype", [torch.float, torch.double])
def test_the_compiled_mean_of_pieces_equals_its_reference(dtype):
    table = torch.nn.Embedding(7, 5, sparse=True, dtype=dtype)
    rows, weights = torch.tensor([[3, 3, 6], [0, -1, -1], [6, 2, -1]], dtype=torch.int32), torch.randn(3, 5)
    means = [mean(table, rows) for mean in (bags.fast, bags.reference)]
    assert_close(*means)
    assert_close(*(gradients((mean * weights).sum(), table) for mean in means))


@pytest.mark.slow
def test_a_sparse_gradient_gives_no_warning():
    """In a new process, since torch 2.11 warns only of the first sparse tensor."""
    script = "import torch; from pyro_embedalign import bags\n"
    script += "bags.fast(torch.nn.Embedding(2, 2), torch.tensor([[1]], dtype=torch.int32)).sum().backward()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
