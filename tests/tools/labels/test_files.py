import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyro_embedalign import InputError
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.tools.labels.conll import read_conll
from pyro_embedalign.tools.labels.json_files import read_records
from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.tags import spans_of


def written(tmp_path, text):
    (tmp_path / "labels").write_bytes(text.encode())
    return tmp_path / "labels"


def spans(sentence, column=-1):
    return spans_of([row[column] for row in sentence.rows])


def copied(file, text=None):
    """What is written if each sentence is its own translation."""
    pairs = []
    for sentence in list(file):
        links = Alignment({(k, k): 1.0 for k in range(len(sentence.tokens))})
        pairs.append(
            (sentence, Translation(sentence.tokens, text or " ".join(sentence.tokens), sentence.tokens, links))
        )
    return "".join(file.write(pairs))


@pytest.mark.parametrize("tags", ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X E-X S-X O S-Y", "B-X L-X U-X O U-Y"])
def test_the_tagging_schemes_mean_the_same(tags):
    assert spans_of(tags.split()) == [(0, 2, "X"), (2, 3, "X"), (4, 5, "Y")]


def test_conll_2003_with_comments_and_awkward_tokens(tmp_path):
    text = "\ufeff-DOCSTART- -X- -X- O\r\n\r\n# id = 1\r\n# text = x O\r\n"
    text += "# # I-NP O\r\n#Paris NNP I-NP B-LOC\r\n \r\n\r\nNew York\tB-LOC"
    found = [(s.line, s.tokens, spans(s)) for s in read_conll(written(tmp_path, text))]
    assert found == [(5, ["#", "#Paris"], [(1, 2, "LOC")]), (9, ["New York"], [(0, 1, "LOC")])]


def test_columns_can_be_named(tmp_path):
    (sentence,) = read_conll(written(tmp_path, "1\tAda\tB-PER\t-\n2\twrote\tO\t-\n"), columns=(2, 3))
    assert (sentence.tokens, spans(sentence, 2)) == (["Ada", "wrote"], [(0, 1, "PER")])


@pytest.mark.parametrize(
    "line, cause",
    [("Ada", "expected a token and a tag"), ("Ada PER", "'PER' is not a tag"), ("#tag NN", "'NN' is not a tag")],
)
def test_a_bad_conll_line_is_named(line, cause, tmp_path):
    with pytest.raises(InputError, match=f"labels, line 2: {cause}"):
        list(read_conll(written(tmp_path, f"a B-X\n{line}\n")))


WORDS = st.sampled_from(["#", "#x", "O", "B-X", "é", "a\u00a0b", "\u2028", "<s>", '"', "|||", "="])
SENTENCES = st.lists(st.tuples(WORDS, st.sampled_from(["O", "B-X", "B"])), min_size=1, max_size=5)


@given(
    text=st.lists(SENTENCES, min_size=1, max_size=4),
    gap=st.sampled_from([" ", "\t", "  ", " NN "]),
    end=st.sampled_from(["\n", "\r\n"]),
)
def test_what_we_write_as_conll_reads_back(text, gap, end, tmp_path):
    again = copied(read_conll(written(tmp_path, end.join("".join(w + gap + t + end for w, t in s) for s in text))))
    assert again == "".join("".join(f"{w}\t{t}\n" for w, t in s) + "\n" for s in text)


def test_character_spans_become_the_tokens_that_they_touch(tmp_path):
    given = [{"start": 2, "end": 8, "label": "X", "id": 7}, {"start": 1, "end": 2, "label": "SPACE"}]
    file = read_records(written(tmp_path, json.dumps({"id": 3, "text": "😀 New\nYork.", "spans": given}) + "\n\n"))
    span = {"start": 3, "end": 12, "label": "X", "id": 7, "projection_score": 1.0}
    assert copied(file, "😀  New York.") == json.dumps({"text": "😀  New York.", "id": 3, "spans": [span]}) + "\n"


@pytest.mark.parametrize(
    "line, cause",
    [
        ("{", "not JSON"),
        ("[" * 100_000, "nested more than"),
        ("[]", "expected an object"),
        ('{"tokens": [1], "spans": []}', "expected an object"),
        ('{"tokens": ["a"], "spans": [{"start": 0, "end": 2}]}', "within the 1 tokens"),
        ('{"text": "a", "spans": [{"start": 0}]}', 'needs a "start"'),
        ('{"text": "ab", "spans": [{"start": 0, "end": 1, "text": "b"}]}', "text is 'b', but its offsets give 'a'"),
        ('{"text": "😀 a", "entities": [[3, 4, "X"]]}', "--utf16-offsets"),
        ('{"tokens": ["a"], "tags": ["O", "B-X"]}', "'tags' has 2 tags for 1 tokens"),
        ('{"tokens": ["a", "b"], "tags": ["B-X", "X"]}', "'X' in 'tags' is not a tag"),
        ('{"text": "a", "entities": [], "relations": [{"from_id": 1, "to_id": 2}]}', "1 names no span"),
        ('{"text": "abc d e", "tokens": ["abc", "d", "e"], "entities": [[1, 2, "X"]]}', "seem to count tokens"),
        ('{"context": "a b", "qas": [{"id": "q", "answers": [{"text": "b", "answer_start": 0}]}]}', "question q"),
        ('{"text": "a b", "entities": [], "relations": [{"left": 0, "right": 1}]}', "names no span by id"),
        ('{"text": "a b", "entities": [], "relations": ["met Arg1:T1 Arg2:T2"]}', "names no span by id"),
    ],
    ids=range(15),
)
def test_a_bad_record_is_named(line, cause, tmp_path):
    with pytest.raises(InputError, match=f"labels, line 2: .*{cause}"):
        list(read_records(written(tmp_path, '{"text": "", "spans": []}\n' + line)))


@pytest.mark.parametrize(
    "spans, cause",
    [
        ({"label": [[7, 10, "X"]]}, "'n m' in UTF-16 code units, but 'met' in characters.*--no-utf16-offsets"),
        ({"label": [[3, 6, "X"]]}, "no stretch of the text in UTF-16 code units, but 'Ann' in characters"),
        ({"entities": [[5, 8, "X"]]}, "'n m' in characters, but 'Ann' in UTF-16 code units.*--utf16-offsets"),
        ({"entities": [{"start_offset": 5, "end_offset": 8, "text": "Bob"}]}, "text is 'Bob', but .* 'Ann' in UTF-16"),
    ],
)
def test_offsets_that_do_not_fit_their_form_s_unit_are_refused(spans, cause, tmp_path):
    with pytest.raises(InputError, match=f"labels, line 1: .*{cause}"):
        list(read_records(written(tmp_path, json.dumps({"text": "😀😀 Ann met Bob"} | spans))))


def test_a_unit_that_a_later_record_disproves_is_refused(tmp_path):
    spans = [{"start": 9, "end": 12}, {"start": 9, "end": 12, "text": "Ann"}]
    text = "\n".join(json.dumps({"text": "😀😀😀😀 Ann met Bob", "spans": [span]}) for span in spans)
    with pytest.raises(InputError, match=r"labels, line 1: .* line 2 count UTF-16"):
        list(read_records(written(tmp_path, text)))


@pytest.mark.parametrize(
    "text",
    [
        "1\tAda\tO\n2\twrote\tO\n\n",
        "0\tAda\tB-PER\t-\tO\n1\tKing\tI-PER\t-\tB-X\n\n",
        "1\tAda\tPROPN\n2\twrote\tVERB\n\n",
    ],
)
def test_numbers_in_the_first_column_are_not_the_words(text, tmp_path):
    assert next(iter(read_conll(written(tmp_path, "# a comment\n" + text)))).tokens[0] == "Ada"
    assert copied(read_conll(tmp_path / "labels")) == text


@pytest.mark.parametrize("text", ["1 Ada\n2 wrote\n", "1 Ada ada PROPN\n2 wrote write VERB\n"])
def test_numbered_tokens_with_no_clear_tags_ask_for_columns(text, tmp_path):
    with pytest.raises(InputError, match="--columns"):
        read_conll(written(tmp_path, text))


def test_words_that_are_numbers_stay_words(tmp_path):
    text = "1 CD O\n2 CD O\n\nAda NNP B-PER\n"
    assert [s.tokens for s in read_conll(written(tmp_path, text))] == [["1", "2"], ["Ada"]]


def test_a_hashtag_with_a_part_of_speech_is_not_a_comment(tmp_path):
    (sentence,) = read_conll(written(tmp_path, "# from Ada\n#fun\tX\nnow\tADV\n"))
    assert sentence.tokens == ["#fun", "now"]


def test_a_file_with_no_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 1: found no labels"):
        list(read_records(written(tmp_path, '{"text": "a b", "label": ["positive"]}')))
