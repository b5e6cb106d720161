"""Needs EMBEDALIGN_DATA. The full figures come from `make bench`."""

from benchmarks.tasks import load_task
from pyro_embedalign import train
from pyro_embedalign.links.scores import score


def test_a_short_run_of_the_aligner_on_a_small_real_corpus(data_root):
    task = load_task("xlwa/es", "dev")
    aligner = train(task.pairs, settings=["trainer.epochs=4", "dim=48"], progress=False)
    assert score(task.gold, aligner.align(task.pairs[-len(task.gold) :]))["aer"] < 24
