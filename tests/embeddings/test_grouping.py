import numpy as np
import pytest

from pyro_embedalign import InputError
from pyro_embedalign.embeddings.senses import group, means_differ, translation_profiles, translations_differ

WORDS = ["banque", "rive", "talus", "compter"]


def planted(*sizes):
    """The occurrences of group k favour word k."""
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    return translation_profiles(np.array([rng.dirichlet(1 + 12 * np.eye(4)[k]) for k in truth]), WORDS), truth


@pytest.mark.parametrize("sizes", [(60,), (40, 20), (50, 20, 5), (1, 1), (1,)])
def test_planted_groups_are_found_and_counted(sizes):
    points, truth = planted(*sizes)
    groups = group(points, translations_differ)
    assert np.bincount(groups).tolist() == list(sizes)
    assert len(set(zip(groups, truth, strict=True))) == len(sizes)


@pytest.mark.parametrize("sizes", [(50,), (30, 20, 10)])
def test_planted_means_are_found_too(sizes):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    points = np.random.default_rng(0).normal(8 * np.eye(10)[truth] + 1)
    assert group(points, means_differ).tolist() == truth.tolist()


def test_a_stray_occurrence_is_no_sense_unless_it_is_asked_for():
    truth = np.repeat([0, 1], [60, 1])
    points = np.eye(2)[truth]
    assert not group(points, translations_differ).any()
    assert group(points, translations_differ, 2).tolist() == truth.tolist()


def test_doubt_between_two_senses_is_no_third():
    points = translation_profiles(np.repeat([[1, 0], [0.55, 0.45], [0, 1]], 10, 0), WORDS[:2])
    assert group(points, translations_differ).tolist() == [0] * 20 + [1] * 10


@pytest.mark.parametrize(
    "words, count",
    [("dernier dernières", 1), ("bon bonnes", 1), ("vieux vieille", 1), ("mai peut", 2), ("par partager", 2)],
)
def test_the_forms_of_one_translation_are_one_sense(words, count):
    points = translation_profiles(np.repeat([[0.9, 0.05], [0.05, 0.9]], 10, 0), words.split())
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 1)
    assert group(points, translations_differ).max() + 1 == count


def test_more_senses_than_distinct_occurrences_are_refused():
    with pytest.raises(InputError, match="only 2 of"):
        group(np.repeat(np.eye(2), 5, 0), means_differ, 3)
