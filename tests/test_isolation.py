"""Calling us changes no global state of the caller's, and that state does not change our results."""

import gc
import logging
import pickle
import random
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyro
import pytest
import torch

from pyro_embedalign import from_encoder, load, train
from pyro_embedalign.system.devices import available_threads, using_threads
from pyro_embedalign.text import sample
from tests.corrector import test_corrector as corrected
from tests.training.test_resume import same

PAIRS = [(pair.l1, pair.l2) for pair in sample.generate(12, 0)]
TINY = ["dim=4", "trainer.epochs=2", "trainer.processes=1", "trainer.sync_every=1", "counts.sweeps=1"]


def trained(*settings, **options):
    return train(PAIRS, settings=[*TINY, *settings], device="cpu", progress=False, **options)


def weights(seed):
    return trained(seed=seed).networks.directions.state_dict()


@pytest.fixture(scope="module")
def expected():
    return weights(0)


def global_state():
    logger = logging.getLogger("pyro_embedalign")
    return {
        "torch": torch.get_rng_state().tolist(),
        "numpy": pickle.dumps(np.random.get_state()),
        "random": random.getstate(),
        "threads": torch.get_num_threads(),
        "grad": torch.is_grad_enabled(),
        "denormals": sys.float_info.min / 2,
        "params": list(pyro.get_param_store()),
        "validation": [part.is_validation_enabled() for part in (pyro.infer, pyro.distributions, pyro.poutine)],
        "torch's validation": torch.distributions.Distribution._validate_args,
        "signals": [signal.getsignal(number) for number in signal.Signals],
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "logging": (logger.level, logger.handlers[:], logging.root.level, logging.root.handlers[:]),
        "warnings": warnings.filters[:],
    }


@pytest.fixture
def unusual_state():
    with pyro.get_param_store().scope(), using_threads(3):
        pyro.param("mine", torch.zeros(1))
        torch.distributions.Distribution.set_default_validate_args(False)
        torch.set_flush_denormal(True)
        yield
        torch.set_flush_denormal(False)
        torch.distributions.Distribution.set_default_validate_args(True)


def test_the_callers_state_is_left_as_it_was(expected, unusual_state, tmp_path):
    before = global_state()
    trained("threads=1", checkpoint=tmp_path / "checkpoint").save(tmp_path / "model")
    aligner = load(tmp_path / "model", "cpu")
    assert aligner.align(PAIRS) and aligner.substitute("the car", 1, samples=5)
    assert global_state() == before


@pytest.mark.slow
def test_so_is_that_of_transformers(bilingual):
    from huggingface_hub.utils import are_progress_bars_disabled
    from transformers import logging as messages

    def state():
        return (
            global_state(),
            messages.get_verbosity(),
            messages.is_progress_bar_enabled(),
            are_progress_bars_disabled(),
        )

    messages.set_verbosity_warning()
    messages.enable_progress_bar()
    from_encoder(bilingual, "cpu").align(PAIRS)  # transformers' own imports add filters of warnings
    before = state()
    from_encoder(bilingual, "cpu", settings=["similarity.layers=[1]"]).align(PAIRS)
    trained(encoder=bilingual)
    assert state() == before and before[1:] == (logging.WARNING, True, False)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_it_trains_and_loads_in_any_grad_mode(mode, expected, tmp_path):
    with mode():
        aligner = trained()
        aligner.save(tmp_path / "model")
        copies = load(tmp_path / "model", "cpu"), pickle.loads(pickle.dumps(aligner))
        links = aligner.align(PAIRS)
        assert not torch.is_grad_enabled()
    assert same(aligner.networks.directions.state_dict(), expected)
    assert all(copy.align(PAIRS) == links for copy in copies)


@pytest.mark.slow
def test_a_corrector_trains_in_inference_mode():
    with torch.inference_mode():
        aligner = corrected.trained(corrected.LINKS[:32])
    assert aligner.corrector and corrected.aer(aligner) < 5


def test_threads_train_what_each_would_alone(expected):
    before = global_state()
    with ThreadPoolExecutor(3) as pool:
        first, other, again = pool.map(weights, [0, 1, 0])
    assert same(first, expected) and same(again, expected) and not same(other, expected)
    assert global_state() == before


def test_threads_that_overlap_put_back_the_callers_thread_count():
    entered, released, seen = threading.Event(), threading.Event(), []

    def second():
        seen.append(available_threads(None))
        with using_threads(2):
            entered.set()
            released.wait(60)

    before, thread = torch.get_num_threads(), threading.Thread(target=second)
    with using_threads(before + 2):
        thread.start()
        entered.wait(60)
    released.set()
    thread.join()
    with ThreadPoolExecutor(1) as pool:
        assert seen == [before] and pool.submit(torch.get_num_threads).result() == before
