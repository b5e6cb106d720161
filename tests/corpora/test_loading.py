import pytest

from pyro_embedalign.config.settings import compose
from pyro_embedalign.corpora.loading import load_corpus


@pytest.mark.parametrize("data, sizes", [("hansards100k", {"dev": 37, "test": 447}), ("ende", {"test": 150})])
def test_real_corpora_load_with_their_gold_links(data_root, data, sizes):
    corpus = load_corpus(compose(f"data={data}", "data.limit=100").data)
    assert len(corpus.train) == 100
    assert {name: len(gold.links) for name, gold in corpus.gold.items()} == sizes
