from contextlib import nullcontext

import numpy as np
import pytest

from pyro_embedalign import InputError
from pyro_embedalign.hints.known_links import known_pairs
from pyro_embedalign.hints.partial_links import partial_pairs
from pyro_embedalign.hints.user_hints import UserHints, read_known_text
from pyro_embedalign.text.tokenizers import Tokenization

RAW = Tokenization("raw")
CORPUS = [("a b", "x y"), ("c", "")]
GOLD = [(["red", "car"], ["voiture", "rouge"], [(0, 1), (1, 0)]), (["yes"], ["oui"], [(0, 0)])]


def known(texts):
    l1, l2 = texts.training.l1, texts.training.l2
    return [(l1.written(k), l2.written(k), sorted(gold.sure)) for k, gold in known_pairs(texts.training).items()]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "gold").write_bytes(content.encode())
        return UserHints(known_text=read_known_text(tmp_path / "gold"), text_name="gold").texts(CORPUS, Tokenization())

    return read


def test_known_text_is_trained_on_and_is_no_part_of_the_corpus():
    texts = UserHints(partial_links=[{(0, 1): True}], known_text=GOLD).texts(iter(CORPUS), Tokenization())
    assert (len(texts.corpus), len(texts.training)) == (2, 4)
    assert known(texts) == GOLD and known_pairs(texts.corpus) == {}
    assert partial_pairs(texts.corpus) == partial_pairs(texts.training) == {0: {(0, 1): True}}


def test_with_known_text_the_known_links_are_its_own():
    links = ["0-1 1-0", np.array([[0, 0]])]
    assert known(UserHints(links, known_text=[row[:2] for row in GOLD]).texts(CORPUS, Tokenization())) == GOLD


@pytest.mark.parametrize(
    "content",
    [
        "red car ||| voiture rouge ||| 0-1 1-0\nyes|||oui|||0-0",
        "\ufeffred car\tvoiture rouge\t0-1:0.9 1-0 0?0\t\r\n\t\t\r\nno\tnon\r\nyes\toui\t0-0\r\n",
        "\nred\tcar ||| voiture  rouge ||| 0-1\t1-0 \nno ||| ||| \nyes ||| oui ||| 0-0\n",
    ],
    ids=["bars", "a spreadsheet's", "untidy"],
)
def test_a_file_has_three_columns(content, read):
    assert known(read(content)) == GOLD


@pytest.mark.parametrize(
    "content, cause",
    [
        ("a ||| x ||| 0-0\nb y 0-0\n", r"gold, line 2: expected L1, L2 and their links with \|\|\| between, found 1"),
        ("a\tx\t0-0\tchecked\n", "gold, line 1: expected L1, L2 and their links with tabs between, found 4"),
        ("en\tfr\tlinks\n", "gold, line 1, column 3: 'links' is not a link"),
        ("\na ||| x ||| 1-1\n", "gold, line 2: link 1-1 is outside sentences of 1 and 1 tokens; links count from 0"),
        ("a ||| x\n", "gold has no links"),
    ],
)
def test_a_bad_line_is_named(content, cause, read):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_known_text_from_a_spreadsheet_loses_its_quoting(tmp_path):
    (tmp_path / "known").write_text('"say ""yes"""\toui\t0-0\n')
    assert [row[:2] for row in read_known_text(tmp_path / "known")] == [('say "yes"', "oui")]


@pytest.mark.parametrize(
    "line, warning",
    [
        ("a " * 2001 + "\tx\t0-0", "an empty or too long pair is left out"),
        ("a" * 10**6 + "\tx\t0-0", "an empty or too long pair is left out"),
    ],
    ids=["many tokens", "many characters"],
)
def test_a_doubtful_line_gets_a_warning(line, warning, read, caplog):
    read(f"yes\toui\t0-0\n{line}\n")
    assert f"gold, line 2: {warning}" in caplog.text


def expecting(is_refused, name):
    return pytest.raises(InputError, match=f"{name}, line 1: tokenising cuts") if is_refused else nullcontext()


@pytest.mark.parametrize(
    "rows, is_refused",
    [
        ([("yes, red", "oui, rouge", "0-0 1-1")], True),
        ([("yes, red", "oui, rouge", "0-0 2-2")], False),
        ([("yes red,", "oui rouge,", "0-0 1-1")], False),
        ([("yes, red car", "oui, auto rouge", "0-0 1-1")], False),
        ([("yes, red car", "oui auto rouge", "0-0 1-2")], True),
        ([("yes, red", "oui, rouge", "0-0 1-1"), ("no.", "non.", "0-0 1-1")], False),
    ],
    ids=["spaces", "tokens", "the same words", "no sign", "a comma to a word", "another pair shows tokens"],
)
def test_gold_links_that_tokenising_would_shift_are_refused(rows, is_refused):
    with expecting(is_refused, "known_text"):
        UserHints(known_text=rows).texts([("a", "x")], RAW)
    with expecting(is_refused, "known_links"):
        UserHints([row[2] for row in rows]).texts(RAW(row[:2] for row in rows), RAW)


@pytest.mark.parametrize(
    "choices, is_refused", [({(1, 2): True}, True), ({(1, 2): False}, False), ({(2, 2): True}, False)]
)
def test_a_required_link_that_tokenising_would_move_to_a_comma_is_refused(choices, is_refused):
    with expecting(is_refused, "partial_links"):
        UserHints(partial_links=[choices]).texts(RAW([("yes, red car", "oui auto rouge")]), RAW)


@pytest.mark.parametrize(
    "knowledge, cause",
    [
        (UserHints(known_text="gold.txt"), "known_text, line 1: expected"),
        (UserHints([[(0, 0)]], known_text=GOLD), "known_text, line 1 has links, and so has known_links"),
        (UserHints([(0, 0)]), "known_links, pair 1: expected a list"),
        (UserHints([None, [(0.5, 0)]]), "known_links, pair 2: expected a list"),
    ],
)
def test_arguments_of_the_wrong_shape_are_refused(knowledge, cause):
    with pytest.raises(InputError, match=cause):
        knowledge.texts(CORPUS, Tokenization())
