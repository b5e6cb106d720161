from collections import Counter

import numpy as np
import pytest
import torch

from pyro_embedalign import InputError
from pyro_embedalign.batch import Batch
from pyro_embedalign.config.compose import compose
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabularies, Vocabulary
from pyro_embedalign.training.thinning import Thinning

CPU = torch.device("cpu")


class SameLetters:
    def add(self, grids, l1, l2, indices):
        for grid, k in zip(grids, indices, strict=True):
            same = [[x.upper() == y for y in l2.written(k)] for x in l1.written(k)]
            grid += np.log(0.02)
            grid[1 : 1 + len(same), 1 : 1 + len(same[0])][np.array(same)] = 0


def thinned(pairs, threshold):
    torch.manual_seed(0)
    bitext = Bitext.from_pairs(pairs)
    words = Vocabularies.from_bitext(bitext, bitext.complete, 1000)
    batch = Batch.of(words.encode(bitext).with_hints(SameLetters()), np.arange(len(pairs)), CPU)
    return Thinning(words.l1, threshold, CPU)(batch)


def spelled(side, mask):
    return [side.strings[k] for k in side.ids[mask]]


def test_each_kept_word_comes_with_its_translation_and_its_hint():
    batch = thinned([("a b c unlinked", "C X B A"), ("b", "B"), ("lone c", "Y")], threshold=1)
    assert batch.l1.mask.sum(1).tolist() == [4, 1, 2] and batch.l2.mask.sum(1).tolist() == [3, 1, 0]
    assert spelled(batch.l1, batch.l2.mask) == spelled(batch.l2, batch.l2.mask)
    assert torch.equal(batch.l2.hints[0, :3, 1:4] == 0, torch.eye(3, dtype=torch.bool))


def test_rare_words_are_kept_and_frequent_ones_thinned():
    sentences = [f"the of rare{k} and to" for k in range(400)]
    batch = thinned([(sentence, sentence.upper()) for sentence in sentences], threshold=0.001)
    kept = Counter(word.rstrip("0123456789") for word in spelled(batch.l1, batch.l1.mask))
    assert batch.l1.ids.shape == (400, 1) and kept["rare"] > 320 and 0 < kept["the"] < 30


def test_the_counts_are_those_that_word2vec_would_leave():
    assert Vocabulary(["a", "b", "c"], [90, 9, 1]).thinned(0.025).tolist() == pytest.approx([15, 22.5**0.5, 1])


def test_it_needs_the_counts_and_a_story_without_word_order():
    with pytest.raises(InputError, match="counts=none needs trainer.thinning=null"):
        compose("trainer.thinning=0.001")
    with pytest.raises(InputError, match="this prior or collocation needs"):
        compose("+experiment=align", "trainer.thinning=0.001")
    with pytest.raises(InputError, match="data.others needs trainer.thinning=null"):
        compose("+experiment=embed", "data=hansards_ende")
