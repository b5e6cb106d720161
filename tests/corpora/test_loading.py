import pytest

from pyro_embedalign.config.compose import compose
from pyro_embedalign.corpora.loading import load_corpus
from pyro_embedalign.errors import InputError


@pytest.mark.parametrize("data, sizes", [("hansards100k", {"dev": 37, "test": 447}), ("ende", {"test": 150})])
def test_real_corpora_load_with_their_gold_links(data_root, data, sizes):
    corpus = load_corpus(compose(f"data={data}", "data.limit=100").data)
    assert len(corpus.train) == 100
    assert {name: len(gold.links) for name, gold in corpus.gold.items()} == sizes


def test_an_experiment_reads_raw_text(tmp_path):
    for name, line in (("a", "I like music."), ("b", "我喜欢音乐。")):
        (tmp_path / name).write_text(line, encoding="utf-8")
    corpus = load_corpus(compose("data=files", f"data.l1={tmp_path}/a", f"data.l2={tmp_path}/b", "data.raw=true").data)
    assert corpus.train.l1.written(0) == ["I", "like", "music", "."]
    assert corpus.train.l2.written(0)[-3:] == ["喜欢", "音乐", "。"]


def test_an_experiment_refuses_a_structured_file_as_a_side(tmp_path):
    (tmp_path / "a.po").write_text('msgid "sun"\nmsgstr "Sonne"\n')
    with pytest.raises(InputError, match="a.po looks like PO"):
        load_corpus(compose("data=files", f"data.l1={tmp_path}/a.po", f"data.l2={tmp_path}/a.po").data)
