import pytest
import torch

from pyro_embedalign.errors import InputError
from pyro_embedalign.system import devices
from pyro_embedalign.system.devices import choose_device
from tests.gpu.simulator import simulated_gpu


@pytest.fixture(autouse=True)
def gpu():
    devices._warn_once.cache_clear()
    with simulated_gpu():
        yield


def kernels_fail(monkeypatch, message):
    def ones(*args, **options):
        raise torch.AcceleratorError(f"CUDA error: {message}")

    monkeypatch.setattr(torch, "ones", ones)


def test_auto_takes_a_gpu_that_works():
    assert (choose_device("auto").type, choose_device("cpu").type) == ("cuda", "cpu")


def test_auto_skips_a_gpu_without_kernels_and_warns_once(monkeypatch, caplog):
    kernels_fail(monkeypatch, "no kernel image is available for execution on the device")
    assert choose_device("auto") == choose_device("auto") == torch.device("cpu")
    (warning,) = caplog.messages
    assert "no kernels" in warning
    with pytest.raises(InputError, match="no kernels"):
        choose_device("cuda")


def test_a_full_gpu_is_not_skipped(monkeypatch):
    kernels_fail(monkeypatch, "out of memory")
    with pytest.raises(torch.AcceleratorError):
        choose_device("auto")


def test_under_torchrun_each_rank_needs_its_own_gpu(monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "1")
    with pytest.raises(InputError, match="--nproc-per-node gpu"):
        choose_device("auto")
    assert choose_device("cuda:0").index == 0
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert choose_device("auto").index == 1
