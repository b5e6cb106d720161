from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats import Record, pairs_from


class Dataset:
    """What we use of `datasets.Dataset`."""

    column_names = ["id", "translation"]

    def __len__(self):
        return 1

    def __iter__(self):
        yield {"id": "0", "translation": {"en": "a", "fr": "b"}}


def test_plain_pairs_pass_unchanged():
    pairs = [("a\n", "b"), (["a", "b"], ("c",)), (None, "d")]
    assert list(pairs_from(pairs)) == pairs and next(pairs_from(pairs)) is pairs[0]
    assert list(pairs_from([["a", "b"], Record(None, None, 3)])) == [("a", "b"), (None, None)]


def test_dict_rows_give_their_values_and_never_their_keys():
    assert list(pairs_from([{"en": "a", "fr": "b"}, {"fr": "d", "en": "c"}])) == [("a", "b"), ("c", "d")]
    assert list(pairs_from(Dataset())) == [("a", "b")]
    assert list(pairs_from(Dataset(), ["translation.fr", "en"])) == [("b", "a")]
    assert list(pairs_from({"en": ["a", "c"], "fr": ["b", "d"]})) == [("a", "b"), ("c", "d")]
    assert list(pairs_from(pa.table({"en": ["a"], "fr": [None]}))) == [("a", "")]
    assert list(pairs_from([("x", "a", "b")], (3, 2))) == [("b", "a")]


@pytest.mark.parametrize("dtype", [object, "string"])
def test_a_data_frames_missing_cells_are_empty_sides(dtype):
    frame = pd.DataFrame({"en": [None, "b", "c"], "fr": ["x", np.nan, "z"]}, dtype=dtype)
    series = (row for _, row in frame.iterrows())
    for rows in (
        frame,
        frame.values,
        frame.itertuples(index=False),
        frame.itertuples(),
        frame.to_dict("records"),
        series,
    ):
        assert list(pairs_from(rows)) == [("", "x"), ("b", ""), ("c", "z")]
    assert list(pairs_from(frame.assign(de="y"), ("de", "fr"))) == [("y", "x"), ("y", ""), ("y", "z")]


def test_numpy_strings_become_ordinary_ones():
    words = np.array(["a", "b"])
    for rows in (words[None], [tuple(words)], [{"en": words[0], "fr": words[1]}]):
        assert repr(list(pairs_from(rows))) == "[('a', 'b')]"
    assert repr(list(pairs_from([(words, list(words))]))) == "[(['a', 'b'], ['a', 'b'])]"


def test_a_generator_is_not_read_ahead():
    numbers = count()
    assert next(pairs_from({"en": f"a{k}", "fr": "b"} for k in numbers)) == ("a0", "b") and next(numbers) == 1


@pytest.mark.parametrize(
    "rows, fields, message",
    [
        ([{"en": "a", "fr": "b", "de": "c"}], None, "fields=.* 1 en, 2 fr, 3 de"),
        ([{"id": "q1", "text": "a"}], None, "choose the two sides"),
        ([{"en": "a", "fr": "b"}], "en", "fields must be two"),
        ([("a", "b"), {"en": "a", "fr": "b"}], None, "pair 2 is not"),
        (["ab"], None, "pair 1 is not"),
        (pd.DataFrame({"en": ["a"], "fr": ["b"]}).iterrows(), None, "pair 1: a side must be text"),
        ({"train": Dataset(), "test": Dataset()}, None, "choose one split .*train, test"),
        ({"en": "a", "fr": "b"}, None, "not one dict"),
        ({"en": ["a"], "fr": []}, None, "differ in length"),
        ("corpus.txt", None, "read_pairs"),
    ],
)
def test_errors(rows, fields, message):
    with pytest.raises(InputError, match=message):
        list(pairs_from(rows, fields))


def test_numpy_records_are_rows_with_names():
    rows = pd.DataFrame({"en": ["a", None], "fr": ["x", "y"]}).to_records()
    assert list(pairs_from(rows, ("fr", "en"))) == [("x", "a"), ("y", "")]
