"""Needs EMBEDALIGN_DATA. The full figures come from `make bench`."""

from benchmarks.tasks import load_task
from pyro_embedalign import train
from pyro_embedalign.alignment.scores import score


def test_the_default_aligner_on_a_small_real_corpus(data_root):
    task = load_task("xlwa/es", "dev")
    aligner = train(task.pairs, progress=False)
    assert score(task.gold, aligner.align(task.pairs[-len(task.gold) :]))["aer"] < 20
