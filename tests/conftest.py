import os
import socket
from pathlib import Path

import pytest
import torch

from pyro_embedalign.aligner import load
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.settings import compose

torch.set_num_threads(1)  # tiny tensors are faster on one


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no GPU")


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch, tmp_path):
    """Sends any download to a closed port on this machine, and keeps the user's cache out of it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("EMBEDALIGN_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield


@pytest.fixture(scope="session")
def data_root():
    if not os.environ.get("EMBEDALIGN_DATA"):
        pytest.skip("EMBEDALIGN_DATA is not set")
    return Path(os.environ["EMBEDALIGN_DATA"]).resolve()


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory):
    """The folder of a short run of the paper's model on the synthetic sample."""
    folder = tmp_path_factory.mktemp("run")
    config = compose("+experiment=enfr", "data=sample", "trainer.epochs=4", "trainer.lr=0.01", "device=cpu")
    run_experiment(config, folder)
    return folder


@pytest.fixture(scope="session")
def paper_model(sample_run):
    return load(sample_run / "model", "cpu")
