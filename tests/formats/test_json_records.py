import json

import pandas as pd
import pytest

from pyro_embedalign.errors import InputError
from pyro_embedalign.formats.records import MAX_DEPTH
from pyro_embedalign.text.lines import MAX_LINE_CHARACTERS

PAIRS = [("a cat", "o pisică"), ("b", "c")]
NESTED = [{"id": k, "translation": {"en": x, "ro": y}} for k, (x, y) in enumerate(PAIRS)]


def lines(items, end="\n"):
    return "".join(json.dumps(item) + end for item in items)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.txt"])
def test_layouts_of_the_same_records(opened, name):
    pretty = "".join(json.dumps(item, indent="\t") for item in NESTED)
    texts = [lines(NESTED), "\ufeff\n" + lines(NESTED, "\r\n\r\n"), json.dumps(NESTED), json.dumps(NESTED, indent=1)]
    for text in [*texts, pretty, lines(NESTED, "\r"), lines(NESTED).encode("utf-16")]:
        records = opened(name, text)
        assert (records.languages, list(records)) == (("en", "ro"), [(*pair, k) for k, pair in enumerate(PAIRS)])


@pytest.mark.parametrize("fields", [("translation.ro", "translation.en"), ("ro", "en"), ("Romanian", "eng"), (3, 2)])
def test_ways_to_name_the_sides(read, fields):
    assert read("a.jsonl", lines(NESTED), *fields) == [(y, x) for x, y in PAIRS]


def test_records_that_are_lists(read):
    tokens = [(["a", "cat"], ["un", "chat"]), (["b"], ["c"])]
    for pairs in (PAIRS, tokens):
        assert read("a.json", json.dumps(pairs)) == read("a.json", lines(pairs)) == pairs


@pytest.mark.parametrize("indent", [None, 1])
def test_records_inside_an_object(read, indent):
    features = [{"name": "translation"}]
    for whole in ({"corpus": NESTED}, {"name": "x", "features": features, "rows": NESTED, "tags": [], "count": 2}):
        assert read("a.json", json.dumps(whole, indent=indent)) == PAIRS
    long = [("a" * 5_000, "b")] * 210
    assert read("a.json", json.dumps({"data": long}, indent=indent)) == long
    with pytest.raises(InputError, match="both 'train' and 'test'"):
        read("a.json", json.dumps({"train": long, "test": PAIRS}, indent=indent))


def test_a_record_may_have_an_array_of_its_own(read):
    record = {"data": [{"k": 1}], "en": "a", "fr": "b"}
    assert read("a.jsonl", lines([record, record])) == [("a", "b")] * 2


def test_each_layout_of_pandas_is_read_or_explained(read):
    frame = pd.DataFrame([("a cat", "un chat"), ("a dog", "un chien")], columns=["en", "fr"])
    for orient in ("records", "split", "table"):
        assert read("a.json", frame.to_json(orient=orient), "fr", "en") == [("un chat", "a cat"), ("un chien", "a dog")]
    for text in (frame.to_json(), frame.to_json(orient="index"), json.dumps(frame.to_dict("list"))):
        with pytest.raises(InputError, match="orient='records'"):
            read("a.json", text, "en", "fr")


def test_cells(read):
    text = '{"b": "x", "a": "y"}\n{"a": "1\\n2", "b": null}\n{"a": NaN, "b": 12}\n{"a": "\\ud83d"}\n'
    assert read("a.jsonl", text) == [("x", "y"), ("", "1 2"), ("12", ""), ("", "\ufffd")]


def test_an_array_may_have_what_python_writes(read):
    rows = [(float("nan"), 'a, NaN, "NaN" \\'), ("\ud83d,\ude00 😀", "\\ud83d"), ("Infinity", 1.5)] * 2_000
    pairs = [("", rows[0][1]), ("\ufffd,\ufffd 😀", "\\ud83d"), ("Infinity", "1.5")] * 2_000
    assert read("a.json", json.dumps(rows)) == pairs


def test_a_null_in_the_first_record_hides_no_key(read):
    assert read("a.jsonl", lines([{"translation": None}, {"translation": {"en": "a", "fr": "b"}}])) == [
        ("", ""),
        ("a", "b"),
    ]


def test_a_first_record_without_l1_does_not_swap_the_sides(read):
    assert read("a.jsonl", lines([{"fr": "x"}, {"en": "a", "fr": "b"}])) == [("", "x"), ("a", "b")]


def test_an_array_is_read_across_blocks_whatever_its_length(read):
    pairs = [(f"é{k}\\" * 600, "x") for k in range(300)]
    text = json.dumps([{"en": x, "fr": y, "ok": True} for x, y in pairs])
    assert len(text) > MAX_LINE_CHARACTERS and read("a.json", text) == pairs


def test_a_record_past_the_limit_keeps_its_place(read):
    items = [{"en": "a" * (MAX_LINE_CHARACTERS + 1), "fr": "b"}, {"en": "c", "fr": "d"}]
    assert read("a.jsonl", lines(items)) == [(None, None), ("c", "d")]
    assert read("a.json", json.dumps(items)) == [(None, "b"), ("c", "d")]


@pytest.mark.parametrize("around", ["{}\n", "[{}]"])
def test_the_limit_on_nesting(read, around):
    def nested(depth):
        return around.format('{"en": "a", "fr": "b", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}")

    assert read("a.json", nested(MAX_DEPTH)) == [("a", "b")]
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(InputError, match=f"line 1: nested more than {MAX_DEPTH} deep"):
            read("a.json", nested(depth))


GOOD = '{"en": "a", "fr": "b"}'


@pytest.mark.parametrize(
    "text, message",
    [
        (f'{GOOD}\n\n{{"en": "a",\n', "a.json, line 3: not JSON"),
        (f'[\n{GOOD},\n{{"en":\n oops}}]', "a.json, line 4: not JSON"),
        (f"[\n{GOOD},\n", "line 3: not JSON: the file ends too early"),
        (f"[{GOOD} {GOOD}]", "line 1: not JSON"),
        (f'{GOOD}\n{{"en": [1], "fr": "b"}}\n', "line 2: a side must be text"),
        (f"{GOOD}\n" * 100 + '{"de": "a"}\n', "line 101: it has neither en nor fr"),
        (f"{GOOD}\n3\n", "line 2: expected an object"),
        (f"[{GOOD}, {'9' * 5_000}]", "over 4,000 digits"),
        ("{0-1", "line 1: not JSON"),
        ("[]", "a.json has no records"),
        ('{"en": "a", "fr": "b", "de": "c"}', "--fields.* 1 en, 2 fr, 3 de"),
        ('{"tokens": ["Ann", "left"], "tags": ["B-PER", "O"]}', "choose the two sides"),
        ('{"en": ["a cat", "a dog"], "fr": ["un chat", "un chien"]}', "a whole table in one object"),
        ('[\n{"en": "é", "fr": "b"}]'.encode("latin-1"), "line 2: not utf-8 text"),
    ],
    ids=range(14),
)
def test_errors_name_the_file_and_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.json", text)
