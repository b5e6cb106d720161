import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyro_embedalign import InputError
from pyro_embedalign.labels.conll import read_conll, spans_of
from pyro_embedalign.labels.json_lines import read_records


def written(tmp_path, text):
    (tmp_path / "labels").write_bytes(text.encode())
    return tmp_path / "labels"


@pytest.mark.parametrize("tags", ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O U-Y"])
def test_the_tagging_schemes_mean_the_same(tags):
    assert spans_of(tags.split()) == [(0, 2, "X"), (2, 3, "X"), (4, 5, "Y")]


def test_conll_2003_with_comments_and_awkward_tokens(tmp_path):
    text = "\ufeff-DOCSTART- -X- -X- O\r\n\r\n# id = 1\r\n# text = x O\r\n"
    text += "# # I-NP O\r\n#Paris NNP I-NP B-LOC\r\n \r\n\r\nNew York\tB-LOC"
    found = [(s.line, s.tokens, s.spans) for s in read_conll(written(tmp_path, text))]
    assert found == [(5, ["#", "#Paris"], [(1, 2, "LOC")]), (9, ["New York"], [(0, 1, "LOC")])]


def test_columns_can_be_named(tmp_path):
    (sentence,) = read_conll(written(tmp_path, "1\tAda\tB-PER\t-\n2\twrote\tO\t-\n"), columns=(2, 3))
    assert (sentence.tokens, sentence.spans) == (["Ada", "wrote"], [(0, 1, "PER")])


@pytest.mark.parametrize(
    "line, cause",
    [("Ada", "expected a token and a tag"), ("Ada PER", "'PER' is not a tag"), ("#tag NN", "'NN' is not a tag")],
)
def test_a_bad_conll_line_is_named(line, cause, tmp_path):
    with pytest.raises(InputError, match=f"labels, line 2: {cause}"):
        list(read_conll(written(tmp_path, f"a O\n{line}\n")))


WORDS = st.sampled_from(["#", "#x", "O", "B-X", "é", "a\u00a0b", "\u2028", "<s>", '"', "|||", "="])
SENTENCES = st.lists(st.tuples(WORDS, st.sampled_from(["O", "B-X", "B"])), min_size=1, max_size=5)


@given(
    text=st.lists(SENTENCES, min_size=1, max_size=4),
    gap=st.sampled_from([" ", "\t", "  ", " NN "]),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_what_we_write_as_conll_reads_back(text, gap, end, tmp_path):
    sentences = list(read_conll(written(tmp_path, end.join("".join(w + gap + t + end for w, t in s) for s in text))))
    assert [s.tokens for s in sentences] == [[word for word, _ in s] for s in text]
    again = "".join(s.translated("", s.tokens, s.spans) for s in sentences)
    assert again == "".join("".join(f"{w}\t{t}\n" for w, t in s) + "\n" for s in text)


def test_character_spans_become_the_tokens_that_they_touch(tmp_path):
    spans = [{"start": 2, "end": 8, "label": "X", "id": 7}, {"start": 1, "end": 2, "label": "SPACE"}]
    (record,) = read_records(written(tmp_path, json.dumps({"id": 3, "text": "😀 New\nYork.", "spans": spans}) + "\n\n"))
    assert record.spans == [(1, 3, "X"), (0, 0, "SPACE")]
    line = record.translated("à  Nueva York", ["à", "Nueva", "York"], [record.spans[0], None])
    assert json.loads(line) == {
        "id": 3,
        "text": "à  Nueva York",
        "spans": [{"start": 3, "end": 13, "label": "X", "id": 7}],
    }


@pytest.mark.parametrize(
    "line, cause",
    [
        ("{", "not JSON"),
        ("[" * 100_000, "recursion"),
        ("[]", "expected an object"),
        ('{"tokens": [1], "spans": []}', "expected an object"),
        ('{"tokens": ["a"], "spans": [{"start": 0, "end": 2}]}', "within the 1 tokens"),
        ('{"text": "a", "spans": [[0, 1, "X"]]}', 'needs a "start"'),
    ],
    ids=range(6),
)
def test_a_bad_record_is_named(line, cause, tmp_path):
    with pytest.raises(InputError, match=f"labels, line 2: .*{cause}"):
        list(read_records(written(tmp_path, '{"text": "", "spans": []}\n' + line)))
