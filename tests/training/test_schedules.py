import pytest

from pyro_embedalign.config.compose import compose
from pyro_embedalign.config.schema import KLConfig, TrainerConfig
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.schedules import Plan, epochs_and_batch_size, kl_weight, trainable

BITEXT = Bitext.from_pairs((pair.l1, pair.l2) for pair in sample.generate(60, 0))


@pytest.mark.parametrize("step, weight", [(499, 0), (500, 0.001), (10_000, 0.02), (500_000, 1), (900_000, 1)])
def test_the_papers_annealing(step, weight):
    assert kl_weight(compose().trainer.kl, step, 0.5) == pytest.approx(weight)
    assert kl_weight(KLConfig(anneal=False), step, 0.5) == 1


@pytest.mark.parametrize("progress, weight", [(0, 0), (0.165, 0.025), (0.9, 0.05)])
def test_the_aligners_annealing(progress, weight):
    assert kl_weight(compose("trainer=sparse").trainer.kl, 7, progress) == pytest.approx(weight)


@pytest.mark.parametrize(
    "pairs, tokens, expected",
    [(1, 1, (12, 16)), (1300, 99, (12, 16)), (10**5, 60, (1, 48)), (10**5, 20.5, (2, 48)), (10**7, 500, (1, 128))],
)
def test_epochs_and_batch_size_follow_the_corpus_unless_given(pairs, tokens, expected):
    assert epochs_and_batch_size(compose("trainer=sparse", "trainer.batch_scale=1").trainer, pairs, tokens) == expected
    assert epochs_and_batch_size(compose("trainer=paper").trainer, pairs, tokens) == (30, 100)


def test_ranks_share_out_every_pair_in_equal_numbers_of_steps():
    config = compose("trainer.batch_size=9").trainer
    plans = [Plan(BITEXT, config, 0, rank, 3) for rank in range(3)]
    shares = [{int(pair) for batch in plan.batches(1) for pair in batch} for plan in plans]
    assert set.union(*shares) == set(range(60)) and max(map(len, shares)) <= 27
    assert {plan.steps_per_epoch for plan in plans} == {3}


def test_long_and_empty_pairs_are_left_out_unless_most_are_long():
    bitext = Bitext.from_pairs([("a", "b"), ("a b", "b"), ("a " * 9, "b"), ("", "b")])
    assert trainable(bitext, TrainerConfig(max_length=5)).tolist() == [True, True, False, False]
    assert trainable(Bitext.from_pairs([("a " * 9, "b")]), TrainerConfig(max_length=5)).tolist() == [True]


@pytest.mark.parametrize("pairs, share, expected", [(100, 0.1, 100), (60_000, 0.1, 20_000), (60_000, 0.5, 30_000)])
def test_an_epoch_has_a_share_of_a_large_corpus(pairs, share, expected):
    plan = Plan(Bitext.from_pairs([("a", "b")] * pairs), compose(f"trainer.share={share}").trainer, 0)
    assert len({int(k) for batch in plan.batches(0) for k in batch}) == expected


@pytest.mark.parametrize(("effort", "epochs", "steps"), [(10, 1, 20), (20, 1, 40), (60, 3, 120), (1000, 12, 480)])
def test_a_taught_model_reads_its_effort_times_the_root_of_the_pairs(effort, epochs, steps):
    bitext = Bitext.from_pairs([("a b", "c d")] * 400)
    plan = Plan(bitext, TrainerConfig(epochs=None, batch_size=10, effort=effort), seed=0)
    assert (plan.epochs, plan.steps) == (epochs, steps)


@pytest.mark.parametrize(
    "experiment, size, expected", [("align", 10_000, 5_000), ("align", 40_000, 12_000), ("fast", 40_000, 5_000)]
)
def test_the_default_reads_three_tenths_of_a_large_corpus(experiment, size, expected):
    config = compose(f"+experiment={experiment}", "trainer.distinct=false", "trainer.batch_size=100").trainer
    plan = Plan(Bitext.from_pairs([("a", "b")] * size), config, seed=0)
    assert plan.epochs * sum(map(len, plan.batches(0))) == expected


@pytest.mark.parametrize("trainer, expected", [("sparse", [True, True, False, True]), ("paper", [True] * 4)])
def test_the_aligner_trains_on_one_copy_of_a_pair_and_the_paper_on_all(trainer, expected):
    bitext = Bitext.from_pairs([("a b", "c"), ("a", "b c"), ("a b", "c"), ("b a", "c")])
    assert trainable(bitext, compose(f"trainer={trainer}").trainer).tolist() == expected
