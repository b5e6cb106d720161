"""Every kind of aligner can be pickled, and works in other processes."""

import pickle
import subprocess
import sys

import pytest

from pyro_embedalign import from_encoder, load
from tests.conftest import FIXTURES
from tests.test_isolation import PAIRS, trained
from tests.tiny import as_guide

OUTSIDE = "prior=tests.handlers.outside.Sloped"

# The parent has used torch's threads before it forks, which is what made a child hang.
WORKERS = """
import multiprocessing, pickle, sys
import torch
import pyro_embedalign
from pyro_embedalign import load

def links(aligner, pairs):
    torch.ones(2**20).sum()
    aligner = load(aligner, "cpu") if isinstance(aligner, str) else aligner
    return [found.links for found in aligner.align(pairs)]

def inherited(k):
    return links(aligners[k], pairs)

if __name__ == "__main__":
    torch.set_num_threads(2)
    with open(sys.argv[1], "rb") as file:
        aligners, pairs = pickle.load(file)
    expected = [links(aligner, pairs) for aligner in aligners]
    pyro_embedalign.train(pairs, counts_only=True)
    assert multiprocessing.get_start_method(allow_none=True) is None, "the caller can no longer choose it"
    for method in ["spawn", "fork"][: 1 + (sys.platform == "linux")]:
        with multiprocessing.get_context(method).Pool(2 if method == "fork" else 1) as pool:
            assert pool.starmap_async(links, [(aligner, pairs) for aligner in aligners]).get(150) == expected
            assert method != "fork" or pool.map_async(inherited, range(len(aligners))).get(150) == expected
    assert torch.get_num_threads() == 2 and [links(aligner, pairs) for aligner in aligners] == expected
"""


def assert_pickles(aligner):
    before = pickle.dumps(aligner)
    links = aligner.align(PAIRS)
    if aligner.networks:
        aligner.substitute("the car", 1, samples=5, pivot=True)
    assert pickle.loads(before).align(PAIRS) == pickle.loads(pickle.dumps(aligner)).align(PAIRS) == links


@pytest.mark.parametrize("name, counts_only", [("format1", False), ("format2", True), ("corrected", True)])
def test_a_loaded_aligner_pickles_before_and_after_use(name, counts_only):
    assert_pickles(load(FIXTURES / name / "model", "cpu", counts_only=counts_only))


def test_a_trained_aligner_pickles_before_and_after_use():
    assert_pickles(trained())


@pytest.mark.slow
def test_every_kind_works_in_forked_and_spawned_workers(bilingual, model, tmp_path):
    guide = *as_guide(bilingual), "directions=forward"
    aligners = [
        trained(),
        trained(OUTSIDE),
        trained(encoder=bilingual),
        trained(*guide),
        trained(*guide, "guide.tune=0.5"),
        from_encoder(bilingual, "cpu"),
        load(model, "cpu"),
        load(FIXTURES / "format2" / "model", counts_only=True),
        load(FIXTURES / "corrected" / "model"),
    ]
    for aligner in aligners:
        assert_pickles(aligner)
    (tmp_path / "aligners").write_bytes(pickle.dumps(([*aligners, str(model)], PAIRS)))
    (tmp_path / "workers.py").write_text(f"import sys; sys.path.append({str(FIXTURES.parents[1])!r})\n{WORKERS}")
    subprocess.run([sys.executable, tmp_path / "workers.py", tmp_path / "aligners"], check=True, timeout=400)
